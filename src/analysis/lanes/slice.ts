// The rows that addresses and conditions are computed from. A run evaluates these, and only counts the rest.
import { instructionsOf, perCode } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";
import { append } from "../../model/grouping.js";
import { type Instruction, type Operand, REGISTER_LIMIT, type Register, registersOf } from "../../model/instruction.js";
import { controlFlowOf } from "../control-flow.js";
import { ENTRY, valueGraphOf } from "../def-use.js";
import { usersOf } from "../graph.js";
import { hasFixedSlot } from "../stack-slots.js";
import { isPredicate } from "./semantics.js";

/** "data" is floating-point work on loaded values: what it gives is unknown, so what it reads is not needed. */
export type Need = "evaluate" | "data" | null;

export interface Slice {
  /** By row. */
  needs: Need[];
  /** The nodes of def-use's graph that are computed from loaded values. */
  loaded: ReadonlySet<number>;
  /** For a spill or a reload, its words of the stack, numbered on from the last register. */
  slots: ReadonlyMap<number, Register[]>;
}

/** None where a store through a pointer or to an array could change them, or a subroutine has a frame of its own. */
function slotsIn(code: Code): Map<number, Register[]> {
  const slots = new Map<number, Register[]>();
  const { blockOf, routines } = controlFlowOf(code);
  const ownBlocks = new Set(routines[0]?.blocks);
  for (const [row, { memory }] of instructionsOf(code).entries()) {
    if (memory?.space === "generic" && memory.kind === "store") return new Map();
    if (memory?.space !== "local" || !memory.address || !memory.bytes) continue;
    const isSlot = memory.bytes >= 4 && hasFixedSlot(code, row);
    if ((!isSlot && memory.kind === "store") || !ownBlocks.has(blockOf[row]!)) return new Map();
    const first = REGISTER_LIMIT + Math.abs(memory.address.offset >> 2);
    if (isSlot)
      slots.set(
        row,
        Array.from({ length: memory.bytes / 4 }, (_, word) => first + word),
      );
  }
  return slots;
}

/** For an arrival at a barrier that also tells it how many bytes the copy engine will bring: that operand. */
export const expectedBytes = ({ opcode, modifiers, sources }: Instruction): Operand | undefined =>
  opcode === "SYNCS" && modifiers[0] === "ARRIVE" && !modifiers.some((name) => /^A.T[^R]$/.test(name))
    ? sources.at(-1)
    : undefined;

/** The registers that say where an instruction goes, and in which lanes it runs. */
function steeringOf(instruction: Instruction): readonly Register[] {
  const { memory, flow, guard, reads, sources } = instruction;
  if (flow || expectedBytes(instruction)) return reads;
  if (!memory) return guard ? registersOf(guard) : [];
  const addresses: Operand[] = [];
  for (const source of sources) {
    if (source.kind === "constant") addresses.push(source);
    if (source.kind === "address" && source.base) addresses.push(source.base);
    if (source.kind === "address" && source.uniform) addresses.push(source.uniform);
  }
  return [...registersOf(...addresses), ...reads.filter(isPredicate)];
}

/** As in def-use, a node is a row or a merge. A reload also depends on every spill to its slot. */
function inputsOf(code: Code, slots: Slice["slots"]): number[][] {
  const { read, merges } = valueGraphOf(code);
  const inputs = [...read, ...merges.map((merge) => merge.inputs)].map((own) => own.filter((node) => node !== ENTRY));
  const spills = new Map<Register, number[]>();
  const ofKind = (kind: string) => [...slots].filter(([row]) => instructionsOf(code)[row]!.memory!.kind === kind);
  for (const [row, words] of ofKind("store")) for (const word of words) append(spills, word, row);
  for (const [row, words] of ofKind("load")) inputs[row]!.push(...words.flatMap((word) => spills.get(word) ?? []));
  return inputs;
}

function loadedIn(code: Code, inputs: number[][], slots: Slice["slots"]): Set<number> {
  const users = usersOf(inputs);
  const loads = ({ memory, matrix }: Instruction, row: number) =>
    matrix || (memory && memory.space !== "constant" && !slots.has(row));
  // A Set's iteration reaches what is added on the way.
  const loaded = new Set(instructionsOf(code).flatMap((instruction, row) => (loads(instruction, row) ? row : [])));
  for (const node of loaded) for (const user of users[node]!) loaded.add(user);
  return loaded;
}

/** The nodes that addresses and branches read. `ENTRY` may be among them. */
function steeringNodes(code: Code, steers: (instruction: Instruction) => unknown): number[] {
  const { read, effects } = valueGraphOf(code);
  const nodes: number[] = [];
  instructionsOf(code).forEach((instruction, row) => {
    if (!steers(instruction)) return;
    for (const id of steeringOf(instruction)) nodes.push(read[row]![effects[row]!.reads.indexOf(id)] ?? ENTRY);
  });
  return nodes;
}

/** By row, 1 where an address or a branch depends on what it writes, be that data or not. */
export function steeringRows(code: Code): Uint8Array {
  const { read, merges } = valueGraphOf(code);
  const marks = new Uint8Array(read.length + merges.length);
  const pending = steeringNodes(code, ({ memory, flow }) => memory || flow);
  while (pending.length > 0) {
    const node = pending.pop()!;
    if (node === ENTRY || marks[node]) continue;
    marks[node] = 1;
    for (const input of read[node] ?? merges[node - read.length]!.inputs) pending.push(input);
  }
  return marks.subarray(0, read.length);
}

export const sliceOf = perCode((code): Slice => {
  const instructions = instructionsOf(code);
  const { blocks, routines } = controlFlowOf(code);
  const slots = slotsIn(code);
  const inputs = inputsOf(code, slots);
  const loaded = loadedIn(code, inputs, slots);
  const isData = (row: number): boolean => {
    const { type, memory, flow } = instructions[row]!;
    return loaded.has(row) && !memory && !flow && type !== null && type !== "integer";
  };

  const needed = new Set(steeringNodes(code, () => true));
  for (const [row, { flow }] of instructions.entries()) if (flow?.kind === "call") needed.add(row);
  // What a subroutine's caller will read is not known inside it.
  for (const index of routines.slice(1).flatMap((routine) => routine.blocks)) {
    for (let row = blocks[index]!.start; row < blocks[index]!.end; row++) needed.add(row);
  }
  needed.delete(ENTRY);
  for (const node of needed) {
    if (node >= instructions.length || !isData(node)) for (const input of inputs[node]!) needed.add(input);
  }
  return {
    needs: instructions.map((_, row) => (!needed.has(row) ? null : isData(row) ? "data" : "evaluate")),
    slots,
    loaded,
  };
});
