// What an instruction does, in terms that hold for any vendor. Analyses read this and never the text.

import type { Bytes, Offset } from "./units.js";
import type { WaveUnit } from "./wave.js";

export type MemorySpace = "global" | "shared" | "local" | "constant" | "generic" | "texture" | "tensor";

export type Category =
  | `memory-${MemorySpace}`
  | "integer"
  | "fp16"
  | "fp32"
  | "fp64"
  | "comparison"
  | "conversion"
  | "special-function"
  | "data-movement"
  | "warp-communication"
  | "control-flow"
  | "synchronization"
  | "tensor-core"
  | "uniform"
  | "other"
  | "unknown";

/** What can be told of an instruction at a glance. Instructions of a known kind share one object. */
export interface InstructionKind {
  readonly opcode: string;
  readonly category: Category;
  /** Present for AMD. */
  readonly unit?: WaveUnit;
}

/**
 * What is computed, whichever opcode or unit does it: `IMAD.MOV` is a move, and `UIADD3` an add.
 * It describes the instruction as a whole; `sources` still holds every operand, in the order of the text.
 */
export type Operation =
  | "move"
  | "add"
  | "multiply"
  | "multiply-add"
  | "shift-add"
  | "min"
  | "max"
  | "abs"
  | "select"
  | "compare"
  | "logic"
  | "shift"
  | "permute"
  | "convert"
  | "round"
  | "exp2"
  | "log2"
  | "reciprocal"
  | "rsqrt"
  | "sqrt"
  | "sin"
  | "cos"
  | "tanh"
  | "shuffle"
  | "vote"
  | "warp-reduce"
  | "matrix-multiply"
  | "memory"
  | "barrier"
  | "other";

/** "fp16" stands for every floating-point type narrower than 32 bits. */
export type DataType = "integer" | "fp16" | "fp32" | "fp64";

/**
 * "vector" has a value per lane (R, VGPR) and "scalar" one per warp (UR, SGPR); "accumulator" is AMD's AGPR.
 * "state" holds the few named ones: convergence barriers, the condition code.
 */
export const REGISTER_FILES = ["vector", "scalar", "accumulator", "predicate", "scalar-predicate", "state"] as const;
export type RegisterFile = (typeof REGISTER_FILES)[number];

/** One 32-bit register or one predicate. Neighbours in a file are neighbouring numbers. */
export type Register = number;
export const REGISTERS_PER_FILE = 1024;
export const REGISTER_LIMIT = REGISTER_FILES.length * REGISTERS_PER_FILE;

export const register = (file: RegisterFile, index: number): Register =>
  REGISTER_FILES.indexOf(file) * REGISTERS_PER_FILE + index;
export const fileOf = (id: Register): RegisterFile => REGISTER_FILES[Math.floor(id / REGISTERS_PER_FILE)]!;
export const indexInFile = (id: Register): number => id % REGISTERS_PER_FILE;

interface Decorated {
  text: string;
  /** `-x`. */
  negated: boolean;
  /** `|x|`. */
  absolute: boolean;
  /** `~x`, or `!p`. */
  inverted: boolean;
  /** What follows a dot, such as the lane selector "H0_H0". "reuse" is among them. */
  suffixes: readonly string[];
}

export interface RegisterOperand extends Decorated {
  kind: "register";
  file: RegisterFile;
  /** Null for the constants RZ and URZ (zero), PT and UPT (true). */
  first: Register | null;
  /** How many consecutive registers it spans. */
  count: number;
}

export interface ImmediateOperand {
  kind: "immediate";
  text: string;
  value: number;
}

/** `c[bank][index + offset]`. */
export interface ConstantOperand extends Decorated {
  kind: "constant";
  /** A register where the bank is chosen at run time. */
  bank: number | RegisterOperand;
  index: RegisterOperand | null;
  offset: number;
}

/** `base * scale + uniform + offset`, in bytes. A part with `count` 2 is 64 bits wide. */
export interface AddressOperand {
  kind: "address";
  text: string;
  base: RegisterOperand | null;
  scale: number;
  uniform: RegisterOperand | null;
  offset: number;
  /** Says how to reach the memory (cache policy, matrix layout); it is not added to the address. */
  descriptor: RegisterOperand | null;
}

/** "special" is a hardware value such as `SR_TID.X`, "name" any other word or symbol, "unknown" was not understood. */
export interface NamedOperand {
  kind: "special" | "name" | "unknown";
  text: string;
}

export type Operand = RegisterOperand | ImmediateOperand | ConstantOperand | AddressOperand | NamedOperand;

export interface MemoryAccess {
  /** A "copy" goes from memory to memory; an "atomic" includes reductions, which return nothing. */
  kind: "load" | "store" | "atomic" | "copy" | "prefetch";
  /** For a copy, the side outside this SM. */
  space: MemorySpace;
  /** Per lane. Null where the instruction does not fix it. */
  bytes: Bytes | null;
  address: AddressOperand | ConstantOperand | null;
  /** The shared-memory side of a copy. */
  sharedAddress: AddressOperand | null;
}

export interface Flow {
  /**
   * A "branch" with no target is indirect, and a "call" with none leaves this code. "diverge" opens a region in which
   * lanes may part (its target is where they meet again) and "reconverge" closes it; both go on to the next instruction.
   */
  kind: "branch" | "call" | "return" | "exit" | "diverge" | "reconverge";
  /** An offset in this function. */
  target: Offset | null;
  /** Whether execution may go on to the next instruction instead. */
  conditional: boolean;
}

/** D[m,n] += A[m,k] * B[k,n], by `lanes` threads together. */
export interface MatrixShape {
  m: number;
  n: number;
  k: number;
  lanes: number;
  inputBits: number;
  accumulatorBits: number;
  sparse: boolean;
}

/** Rows with the same text can share one object, so an instruction is identified by its row. */
export interface Instruction {
  text: string;
  /** The predicate under which it runs. Where it is false, `writes` keep their values. */
  guard: RegisterOperand | null;
  opcode: string;
  modifiers: readonly string[];
  /** The operands that are written, then the rest: together, all of them in the order of the text. */
  results: readonly Operand[];
  sources: readonly Operand[];
  /** Every register of every operand, the guard and implicit ones included, once each. */
  reads: readonly Register[];
  writes: readonly Register[];
  category: Category;
  operation: Operation;
  /** What it computes on (a conversion: what it gives). Null where it only moves bits. */
  type: DataType | null;
  memory: MemoryAccess | null;
  flow: Flow | null;
  matrix: MatrixShape | null;
  /** False when the opcode or an operand is not known. `reads` and `writes` are then a guess. */
  understood: boolean;
}

/** The register operands within an operand: itself, or the parts of an address. */
export function registerParts(operand: Operand): RegisterOperand[] {
  if (operand.kind === "register") return [operand];
  const parts =
    operand.kind === "address"
      ? [operand.base, operand.uniform, operand.descriptor]
      : operand.kind === "constant"
        ? [operand.bank, operand.index]
        : [];
  return parts.filter((part) => part !== null && typeof part === "object");
}

/** Every register that the operands name, once each. */
export function registersOf(...operands: readonly Operand[]): Register[] {
  const found: Register[] = [];
  for (let at = 0; at < operands.length; at++) {
    const operand = operands[at]!;
    if (operand.kind === "register") addRegisters(found, operand);
    else if (operand.kind !== "immediate") for (const part of registerParts(operand)) addRegisters(found, part);
  }
  // Pushing leaves room for 16 more, and a function keeps two such lists for each row.
  return found.slice();
}

function addRegisters(found: Register[], { first, count }: RegisterOperand): void {
  if (first === null) return;
  const end = first + Math.min(count, REGISTERS_PER_FILE - indexInFile(first));
  for (let id = first; id < end; id++) if (!found.includes(id)) found.push(id);
}
