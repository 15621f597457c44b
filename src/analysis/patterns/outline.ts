// What can be settled before data flow. Library kernels are long, and most of their length is index arithmetic.
import { instructionSetOf, kindsOf } from "../../isa/instructions.js";
import { rowAt } from "../../isa/offsets.js";
import type { Code } from "../../model/code.js";
import type { Category, Instruction } from "../../model/instruction.js";
import { rowsWhere } from "../../model/rows.js";
import { elementwiseOver, limitsFloats } from "./elementwise.js";
import { ALONG_Y } from "./layouts.js";
import { type Match, UNKNOWN } from "./match.js";
import { tensorProduct } from "./matrices.js";
import { rowsOf } from "./step.js";
import { isGlobal, isLoad } from "./value-flow.js";

interface Row {
  row: number;
  instruction: Instruction;
}

const GLOBAL_MEMORY: Category[] = ["memory-global", "memory-generic", "memory-texture"];
const EXCHANGES: Category[] = ["warp-communication", "memory-shared", "memory-tensor"];
const FLOATS: Category[] = ["fp16", "fp32", "fp64"];
const INDEXING = new Set<Category>(["integer", "comparison", "data-movement", "uniform", "memory-constant"]);

const MOVE_TO_ITSELF = /^\w+ (\w+), \1$/;
const MAX_IDLE_SHARE = 0.02;
/** Following so few costs nothing, and shows neighbours whose addresses are computed apart. */
const SHORT_ROWS = 200;

/** How many rounds of an unrolled loop over dimensions are kept, and the fewest that make one. */
const DIMENSIONS = { kept: 2, least: 8 };

/** The function with only these rows, at their own offsets. */
export function partOf(code: Code, rows: number[]): Code {
  const pick = <Value>(column: ArrayLike<Value>) => rows.map((row) => column[row]!);
  return {
    ...code,
    kinds: code.kinds && pick(code.kinds),
    offsets: new Uint32Array(pick(code.offsets)),
    text: pick(code.text),
    partial: new Uint8Array(pick(code.partial)),
    control: new Int32Array(pick(code.control)),
    positions: pick(code.positions),
  };
}

/** Whether two loads from one base are at most two elements apart. */
function areNeighbours({ memory: a }: Instruction, { memory: b }: Instruction): boolean {
  const distance = Math.abs((a?.address?.offset ?? 0) - (b?.address?.offset ?? 0));
  return distance > 0 && distance <= 2 * (a?.bytes ?? 0);
}

/** Only narrow loads: a thread's consecutive vectors are its own elements. */
function hasNeighbours(loads: Row[]): boolean {
  const latest = new Map<number | undefined, Instruction>();
  return loads.some(({ instruction: load }) => {
    const previous = latest.get(load.reads[0]);
    latest.set(load.reads[0], load);
    return previous && (load.memory?.bytes ?? 0) <= 8 && areNeighbours(load, previous);
  });
}

/** A function's rows by category, parsed only when asked for. */
export class Outline {
  private readonly categories: Category[];
  private readonly byCategory = new Map<Category, number[]>();

  constructor(private readonly code: Code) {
    this.categories = kindsOf(code).map(({ category }) => category);
    this.categories.forEach((category, row) => {
      if (this.byCategory.get(category)?.push(row) === undefined) this.byCategory.set(category, [row]);
    });
  }

  rows(...categories: Category[]): number[] {
    return categories.flatMap((category) => this.byCategory.get(category) ?? []).sort((a, b) => a - b);
  }

  /** Null when it takes data flow to tell. */
  match(): Match | null {
    if (this.isUnoptimized()) return UNKNOWN;
    const special = this.parse("special-function").map(({ instruction }) => instruction.operation);
    const tensor = this.rows("tensor-core");
    if (tensor.length > 0) return special.includes("exp2") ? null : tensorProduct(this.code, tensor);
    // Integer division takes a reciprocal.
    if (this.rows(...EXCHANGES).length > 0 || special.some((operation) => operation !== "reciprocal")) return null;

    const accesses = this.parse(...GLOBAL_MEMORY).filter(({ instruction }) => isGlobal(instruction));
    const loads = accesses.filter(({ instruction }) => isLoad(instruction));
    const stores = accesses.filter(({ instruction }) => instruction.memory?.kind === "store");
    if (loads.length + stores.length < accesses.length || hasNeighbours(loads) || this.hasSecondAxis()) return null;
    if (this.code.text.length <= SHORT_ROWS && loads.length > 1) return null;
    if (this.hasLoop() || this.parse(...FLOATS).some(({ instruction }) => limitsFloats(instruction))) return null;
    return stores.length > 0 ? elementwiseOver(rowsOf(loads), rowsOf(stores)) : UNKNOWN;
  }

  /**
   * The function as if its tensors had few dimensions. Libraries unroll an offset's calculation for 25 of them, with
   * an exit after each, and repeat that for every access: two thirds of a reduction kernel, through which no data flows.
   */
  shortened(): Code {
    const { code } = this;
    const control = this.parse("control-flow");
    const isTarget = new Set(control.map(({ instruction }) => rowAt(code.offsets, instruction.flow?.target ?? 0)));
    const leavesAlike = (previous: Row, { row, instruction: { flow } }: Row) =>
      flow?.kind === "branch" &&
      flow.conditional &&
      flow.target === previous.instruction.flow?.target &&
      !isTarget.has(row) &&
      this.categories
        .slice(previous.row + 1, row)
        .every((one, at) => INDEXING.has(one) && !isTarget.has(previous.row + 1 + at));

    const dropped = new Uint8Array(code.text.length);
    for (let first = 0, end = 1; first < control.length; first = end++) {
      while (end < control.length && leavesAlike(control[end - 1]!, control[end]!)) end++;
      if (end - first < DIMENSIONS.least) continue;
      dropped.fill(1, control[first + DIMENSIONS.kept - 1]!.row + 1, control[end - 1]!.row + 1);
    }
    return dropped.includes(1)
      ? partOf(
          code,
          rowsWhere(dropped.length, (row) => !dropped[row]),
        )
      : code;
  }

  /** A debug build calls a function for every intrinsic, which hides the flow. Only it moves registers to themselves. */
  private isUnoptimized(): boolean {
    const idle = this.rows("data-movement").filter((row) => MOVE_TO_ITSELF.test(this.code.text[row]!));
    return idle.length > this.code.text.length * MAX_IDLE_SHARE;
  }

  private hasLoop(): boolean {
    return this.parse("control-flow").some(
      ({ row, instruction: { flow } }) =>
        flow?.kind === "branch" && (flow.target ?? Infinity) < this.code.offsets[row]!,
    );
  }

  private hasSecondAxis(): boolean {
    return this.code.text.some((text) => text.endsWith(".Y") && ALONG_Y.test(text.slice(text.lastIndexOf(" ") + 1)));
  }

  private parse(...categories: Category[]): Row[] {
    const rows = this.rows(...categories);
    const instructions = instructionSetOf(this.code).parse(partOf(this.code, rows));
    return instructions.map((instruction, at) => ({ row: rows[at]!, instruction }));
  }
}
