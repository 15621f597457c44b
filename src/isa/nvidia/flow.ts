// Where execution goes after an instruction.
import type { Flow, Instruction, RegisterOperand } from "../../model/instruction.js";
import { rowAt } from "../offsets.js";
import { opcodeSet } from "./opcodes.js";
import { CONDITION_CODE, isAlwaysTrue, isPredicate } from "./operands.js";
import type { Statement } from "./statement.js";

const KINDS = new Map(
  Object.entries({
    branch: "BRA JMP BRX BRXU JMX JMXU SYNC BRK CONT LONGJMP",
    call: "CALL CAL JCAL",
    return: "RET RTT",
    exit: "EXIT KILL KIL",
    diverge: "BSSY SSY PBK PCNT",
    reconverge: "BSYNC",
  }).flatMap(([kind, opcodes]) => opcodes.split(" ").map((opcode) => [opcode, kind as Flow["kind"]])),
);
const WITH_TARGET = opcodeSet("BRA JMP CALL CAL BSSY SSY PBK PCNT");
/** Their immediate is an offset in the function, not a base for a register or an absolute address. */
export const namesTarget = (family: string): boolean => WITH_TARGET.has(family);

const isCondition = (operand: RegisterOperand): boolean =>
  operand.first === CONDITION_CODE || (isPredicate(operand) && !isAlwaysTrue(operand));

export function flowOf({ guard, family, modifiers, sources, beforeVolta }: Statement): Flow | null {
  // Kepler has no SYNC: any instruction marked .S does its work.
  const kind = KINDS.get(family) ?? (beforeVolta && modifiers.includes("S") ? "branch" : null);
  if (!kind) return null;
  const last = sources.at(-1);
  const indirect = sources.some((source) => source.kind === "register" && source.file === "vector");
  const direct = namesTarget(family) && !modifiers.includes("ABS") && !(kind === "call" && indirect);
  const tested = sources.some((source) => source.kind === "register" && isCondition(source));
  return {
    kind,
    target: direct && last?.kind === "immediate" && Number.isInteger(last.value) ? last.value : null,
    conditional: guard !== null || tested || modifiers.includes("DIV") || modifiers.includes("CONV"),
  };
}

/** Before Volta, these jump to an address that the named opcode pushed on the warp's stack. */
const PUSHED_BY = new Map([
  ["SYNC", "SSY"],
  ["BRK", "PBK"],
  ["CONT", "PCNT"],
]);

interface Stack {
  opcode: string;
  target: number;
  below: Stack | null;
}

/** Deeper than any compiler nests, and it keeps the search short. */
const MAX_SEARCH = 256;

function entryPoppedBy({ opcode, modifiers }: Instruction, stack: Stack | null): Stack | null {
  const pusher = PUSHED_BY.get(opcode) ?? (modifiers.includes("S") ? "SSY" : null);
  let entry = pusher ? stack : null;
  for (let depth = 0; entry && entry.opcode !== pusher; depth++) entry = depth < MAX_SEARCH ? entry.below : null;
  return entry;
}

/** Gives SYNC, BRK and CONT their targets, in place, by carrying the stack along each forward path. */
export function resolveStackJumps(instructions: Instruction[], offsets: Uint32Array): void {
  const stackAt = new Map<number, Stack | null>();
  // Code that only an indirect branch reaches keeps the stack of the code above it.
  let stack: Stack | null = null;
  for (const [row, instruction] of instructions.entries()) {
    if (stackAt.has(row)) stack = stackAt.get(row)!;
    const { flow, opcode } = instruction;
    if (flow?.kind !== "diverge" && flow?.kind !== "branch") continue;
    if (flow.target === null) {
      const entry = entryPoppedBy(instruction, stack);
      if (entry) instructions[row] = { ...instruction, flow: { ...flow, target: entry.target } };
      continue;
    }
    const targetRow = rowAt(offsets, flow.target);
    if (targetRow !== null && opcode !== "PCNT" && !stackAt.has(targetRow)) stackAt.set(targetRow, stack);
    if (flow.kind === "diverge") stack = { opcode, target: flow.target, below: stack };
  }
}
