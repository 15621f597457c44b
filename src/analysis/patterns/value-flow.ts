// Where values go: through registers, shared memory and the stack, but not into addresses or branches.
//
// A node is a row, one of def-use's merges, or a state of memory. Every question is one walk over this graph.
import { instructionsOf } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";
import {
  type Instruction,
  type Operand,
  type Register,
  type RegisterOperand,
  register,
  registersOf,
} from "../../model/instruction.js";
import { rowsWhere } from "../../model/rows.js";
import { ENTRY, valueGraphOf } from "../def-use.js";
import { usersOf } from "../graph.js";
import { type Loops, loopsOf } from "../loops.js";

export type Node = number;
/** 1 for each node of a set. */
export type Marks = Uint8Array;

/** Bounds a search backwards, which keeps the whole analysis linear. */
const MAX_ORIGINS = 48;

/** The files of predicates and state come last. */
const FIRST_PREDICATE = register("predicate", 0);
export const holdsData = (id: Register): boolean => id < FIRST_PREDICATE;

export const isVariable = (operand: Operand | undefined): operand is RegisterOperand & { first: Register } =>
  operand?.kind === "register" && operand.first !== null && holdsData(operand.first);

export const isGlobal = ({ memory }: Instruction): boolean =>
  memory?.space === "global" || memory?.space === "generic" || memory?.space === "texture";
export const isShared = ({ memory }: Instruction): boolean => memory?.space === "shared" || memory?.space === "tensor";
export const isLoad = (instruction: Instruction): boolean =>
  instruction.memory?.kind === "load" && (isGlobal(instruction) || isShared(instruction));
export const isWrite = ({ memory }: Instruction): boolean => memory?.kind === "store" || memory?.kind === "atomic";

export const isSharedWrite = (instruction: Instruction): boolean => isShared(instruction) && isWrite(instruction);
export const onTensorCores = ({ operation }: Instruction): boolean => operation === "matrix-multiply";

/** The operands whose values go into the result, or into memory. */
function dataOperands({ operation, sources, results }: Instruction): readonly Operand[] {
  if (operation === "shuffle") return sources.slice(0, 1);
  // Compilers fill the unused half of a 16-bit value with whatever its register held.
  const padded = operation === "permute" && /^0x76(10|32)$/.test(sources[1]?.text ?? "");
  return padded && sources[2]?.text.startsWith(results[0]?.text ?? "?") ? sources.slice(0, 1) : sources;
}

/** Whether it passes a value on, at most in another format. Integer forms unpack 16-bit floats and widen. */
function copies({ operation, type, sources }: Instruction): boolean {
  if (operation === "move" || operation === "convert" || operation === "permute" || operation === "select") return true;
  const unpacks = type === "integer" && (operation === "multiply" || operation === "shift" || operation === "logic");
  return unpacks && sources.filter(isVariable).length === 1;
}

export class ValueFlow {
  readonly loops: Loops;
  readonly inputs: Node[][];
  readonly users: Node[][];
  /** Merges, stack slots, and the rows that copy. */
  readonly copying: Marks;
  /** The rows that load from global or shared memory. */
  readonly loads: number[];
  /** The rows that read a special register, such as the index of a thread. */
  readonly specialReads: number[];
  /** The loads, and the tensor instructions, which can read memory themselves. */
  readonly sources: number[];
  /** Everything computed from the sources. */
  readonly data: Marks;
  /** The rows that write global memory, or write shared memory for a copy engine to take it there. */
  readonly outputs: number[];
  /** Everything that the outputs are computed from. */
  readonly useful: Marks;
  /** Keeps a walk out of shared memory, where unrelated values mix. */
  readonly inRegisters: (node: Node) => boolean;
  private readonly values;
  private readonly computing: number[];

  /** `instructions` may describe the rows in other terms, with the same reads and writes. */
  constructor(
    readonly code: Code,
    readonly instructions: readonly Instruction[] = instructionsOf(code),
  ) {
    this.loops = loopsOf(code);
    this.values = valueGraphOf(code);
    this.inputs = this.instructions.map((_, row) => this.registerInputs(row));
    for (const { inputs } of this.values.merges) this.inputs.push(inputs.filter(isNode));
    this.linkStack();
    const copyingNodes = this.inputs.length;
    this.inRegisters = (node) => node < copyingNodes;
    this.linkShared();
    this.copying = new Uint8Array(this.inputs.length).fill(1, this.instructions.length, copyingNodes);
    this.instructions.forEach((instruction, row) => {
      if (copies(instruction) || instruction.memory?.space === "local") this.copying[row] = 1;
    });
    this.users = usersOf(this.inputs);
    this.loads = this.rows(isLoad);
    this.specialReads = this.rows(({ sources }) => sources[0]?.kind === "special");
    this.sources = [...this.loads, ...this.rows(onTensorCores)];
    this.data = this.after(this.sources);
    this.computing = this.rows((_, row) => this.data[row]);
    // Only a copy of no fixed size can go outwards.
    const copiesOut = this.instructions.some(({ memory }) => memory?.kind === "copy" && memory.bytes === null);
    this.outputs = this.rows((one) => isWrite(one) && (isGlobal(one) || (copiesOut && isShared(one))));
    this.useful = this.before(this.outputs);
  }

  rows(test: (instruction: Instruction, row: number) => unknown): number[] {
    return rowsWhere(this.instructions.length, (row) => test(this.instructions[row]!, row));
  }

  /** Like `rows`, among those that compute with data: in library code, a small part of all. */
  dataRows(test: (instruction: Instruction, row: number) => unknown): number[] {
    return this.computing.filter((row) => test(this.instructions[row]!, row));
  }

  /** The node that a row reads from a register, or ENTRY. */
  read(row: number, id: Register): Node {
    return this.values.read[row]![this.values.effects[row]!.reads.indexOf(id)] ?? ENTRY;
  }

  /** The node behind an operand, or ENTRY for a constant. */
  operand(row: number, operand: Operand | undefined): Node {
    return isVariable(operand) ? this.read(row, operand.first) : ENTRY;
  }

  /** The nodes that a memory access computes its address from. */
  address(row: number): Node[] {
    const address = this.instructions[row]!.memory?.address;
    if (address?.kind !== "address") return [];
    return [address.base, address.uniform].map((part) => this.operand(row, part ?? undefined)).filter(isNode);
  }

  depth(row: number): number {
    return this.loops.at(row)?.depth ?? 0;
  }

  /** `seeds`, and what is computed from them by way of nodes that `pass`. */
  after(seeds: readonly Node[], pass?: (node: Node) => unknown): Marks {
    return this.walk(seeds, this.users, pass);
  }

  /** `seeds`, and what they are computed from. */
  before(seeds: readonly Node[], pass?: (node: Node) => unknown): Marks {
    return this.walk(seeds, this.inputs, pass);
  }

  copiesOf(seeds: readonly Node[]): Marks {
    return this.after(seeds, (node) => this.copying[node]);
  }

  /** The node, and the nearest of those that it may be a copy of. */
  origins(node: Node): Node[] {
    const found = isNode(node) ? [node] : [];
    for (const at of found) {
      if (!this.copying[at]) continue;
      for (const input of this.inputs[at]!) {
        if (found.length === MAX_ORIGINS) return found;
        if (!found.includes(input)) found.push(input);
      }
    }
    return found;
  }

  /** The loads that the node may be a copy of. */
  loadsBehind(node: Node): number[] {
    return this.origins(node).filter((origin) => this.instructions[origin] && isLoad(this.instructions[origin]));
  }

  mayBeEqual(a: Node, b: Node): boolean {
    const others = this.origins(b);
    return this.origins(a).some((origin) => others.includes(origin));
  }

  private walk(seeds: readonly Node[], edges: Node[][], pass?: (node: Node) => unknown): Marks {
    const marks = new Uint8Array(edges.length);
    const pending = seeds.filter(isNode);
    for (const seed of pending) marks[seed] = 1;
    while (pending.length > 0) {
      const nexts = edges[pending.pop()!]!;
      for (let at = 0; at < nexts.length; at++) {
        const next = nexts[at]!;
        if (marks[next] || (pass && !pass(next))) continue;
        marks[next] = 1;
        pending.push(next);
      }
    }
    return marks;
  }

  private registerInputs(row: number): Node[] {
    const instruction = this.instructions[row]!;
    const { reads } = this.values.effects[row]!;
    const operands = instruction.memory ? instruction.sources.filter(isVariable) : dataOperands(instruction);
    if (this.code.vendor === "amd") {
      // Conditions are kept in the same registers as data, so only the operand's place tells them apart.
      const data = registersOf(...operands.filter(({ text }) => !text.startsWith("exec")));
      const chooses = (node: Node) => instruction.operation === "select" && this.choosesByValue(node);
      return this.values.read[row]!.filter(
        (node, at) => node !== ENTRY && (data.includes(reads[at]!) || chooses(node)),
      );
    }
    const carried = operands === instruction.sources ? null : registersOf(...operands);
    const read = this.values.read[row]!;
    const inputs = read.slice();
    let kept = 0;
    for (let at = 0; at < read.length; at++) {
      const node = read[at]!;
      if (node === ENTRY) continue;
      if (holdsData(reads[at]!) ? !carried || carried.includes(reads[at]!) : this.choosesByValue(node))
        inputs[kept++] = node;
    }
    if (kept < read.length) inputs.length = kept;
    return inputs;
  }

  /** A comparison of floats picks among data, as in a maximum. One of integers is taken for a bounds check. */
  private choosesByValue(predicate: Node): boolean {
    const writer = this.instructions[predicate];
    return writer?.category === "comparison" && writer.type !== "integer";
  }

  /** A spill's slot is known by its offset, and a load sees every store to it. */
  private linkStack(): void {
    const slots = new Map<number, Node>();
    for (const row of this.rows(({ memory }) => memory?.space === "local")) {
      const { kind, address, bytes } = this.instructions[row]!.memory!;
      const start = (address?.offset ?? 0) >> 2;
      for (let word = start; word < start + (bytes ?? 4) / 4; word++) {
        if (!slots.has(word)) slots.set(word, this.inputs.push([]) - 1);
        if (kind === "load") this.inputs[row]!.push(slots.get(word)!);
        else this.inputs[slots.get(word)!]!.push(row);
      }
    }
  }

  /** Shared addresses are not told apart: a load sees every store above it. */
  private linkShared(): void {
    let state = this.inputs.push([]) - 1;
    this.instructions.forEach((instruction, row) => {
      const multiplies = onTensorCores(instruction);
      if (!multiplies && !isShared(instruction)) return;
      const readsMemory = multiplies
        ? instruction.sources.some(({ kind }) => kind === "address")
        : instruction.memory!.kind === "load";
      if (readsMemory) this.inputs[row]!.push(state);
      if (isWrite(instruction) || instruction.results.length === 0) state = this.inputs.push([state, row]) - 1;
    });
  }
}

export const isNode = (node: Node): boolean => node !== ENTRY;
