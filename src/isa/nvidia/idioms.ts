// The sequences that the compiler writes for what no instruction does, each known by one instruction that only it has.
import type { Instruction } from "../../model/instruction.js";
import { familyOf } from "./opcodes.js";

export type MathFunction =
  | "integer division"
  | "precise division"
  | "double division"
  | "precise square root"
  | "precise reciprocal"
  | "precise sine or cosine"
  | "powf"
  | "precise logarithm"
  | "precise exponential"
  | "tanhf";

/** A function that the compiler expands inline. */
export interface Expansion {
  name: MathFunction;
  isMark(instruction: Instruction): boolean;
  /** The most instructions that it expands to, and how many the cheap form takes. */
  length: number;
  cheapLength: number;
  /** Whether the cheap form still needs the special-function unit. */
  keepsSpecial: boolean;
}

const hasImmediate = ({ sources }: Instruction, test: (value: number) => boolean): boolean =>
  sources.some((source) => source.kind === "immediate" && test(source.value));

/** VIADD prints a negative constant as its two's complement. */
const adds = (bits: number) => (one: Instruction) =>
  one.operation === "add" && one.type === "integer" && hasImmediate(one, (value) => (value | 0) === bits);
const scalesBy = (factor: number) => (one: Instruction) =>
  one.type === "fp32" && hasImmediate(one, (value) => Math.abs(value - factor) < 1e-6);

const startsPower = adds(-0x3f3504f3);
/** Of `powf` with a constant base, only the second half is left. This is a term of its polynomial. */
const endsPower = scalesBy(0.001339135);

/** An integer division starts by converting its divisor to a float, rounded up. */
export const startsDivision = ({ opcode, modifiers }: Instruction): boolean =>
  familyOf(opcode) === "I2F" && modifiers.includes("RP");

export const startsWideDivision = (one: Instruction): boolean =>
  startsDivision(one) && one.modifiers.some((name) => name.endsWith("64"));

/** A multiplication by a reciprocal that was worked out earlier. By an immediate, it is already the cheap form. */
export const takesQuotient = (one: Instruction): boolean =>
  one.opcode === "IMAD" && one.modifiers[0] === "HI" && one.modifiers[1] === "U32" && !hasImmediate(one, () => true);

/** What is left of a division in a loop once its reciprocal has been moved out. */
export const QUOTIENT_LENGTH = 10;

// biome-ignore format: a table
const EXPANSIONS: Expansion[] = [
  { name: "integer division", length: 24, cheapLength: 3, keepsSpecial: false, isMark: (one) => startsDivision(one) || takesQuotient(one) },
  { name: "precise division", length: 10, cheapLength: 2, keepsSpecial: true, isMark: ({ opcode }) => opcode === "FCHK" },
  { name: "double division", length: 16, cheapLength: 1, keepsSpecial: false, isMark: (one) => one.operation === "reciprocal" && one.type === "fp64" },
  { name: "precise square root", length: 10, cheapLength: 1, keepsSpecial: true, isMark: adds(-0xd000000) },
  { name: "precise reciprocal", length: 10, cheapLength: 1, keepsSpecial: true, isMark: adds(0x1800000) },
  { name: "precise sine or cosine", length: 36, cheapLength: 2, keepsSpecial: true, isMark: scalesBy(2 / Math.PI) },
  { name: "powf", length: 80, cheapLength: 4, keepsSpecial: true, isMark: (one) => startsPower(one) || endsPower(one) },
  { name: "precise logarithm", length: 26, cheapLength: 2, keepsSpecial: true, isMark: adds(-0x3f2aaaab) },
  { name: "precise exponential", length: 9, cheapLength: 2, keepsSpecial: true, isMark: (one) => one.opcode === "FFMA" && one.modifiers[0] === "RM" },
  { name: "tanhf", length: 16, cheapLength: 1, keepsSpecial: true, isMark: scalesBy(2 / Math.LN2) },
];

export const expansionMarkedBy = (instruction: Instruction): Expansion | undefined =>
  EXPANSIONS.find(({ isMark }) => isMark(instruction));

export const readsPair = ({ sources }: Instruction): boolean =>
  sources.some((source) => source.kind === "register" && source.count === 2);

/** Between a double and a narrower float, either way. */
export const changesPrecision = ({ opcode, modifiers }: Instruction): boolean =>
  opcode === "F2F" && modifiers.includes("F64");

/** As in `0.299 * pixel`. A float holds such an integer exactly, which is not so for a wider one. */
export const widensSmallInteger = ({ opcode, type, modifiers }: Instruction): boolean =>
  opcode === "I2F" && type === "fp64" && modifiers.some((name) => /^[US](8|16)$/.test(name));

export const worksOnDoubles = ({ category, opcode, modifiers }: Instruction): boolean =>
  category === "fp64" ||
  opcode === "DSETP" ||
  (/^(MUFU|I2F|F2I|FRND)$/.test(opcode) && modifiers.some((modifier) => /F64|64H/.test(modifier)));

const readsDriverConstant = ({ sources }: Instruction, offsets: number[]): boolean =>
  sources.some((one) => one.kind === "constant" && one.bank === 0 && !one.index && offsets.includes(one.offset));

/**
 * The driver keeps the grid's width at one offset up to Hopper, and at another from Blackwell on. This takes a row's
 * text, since a launch without instruction counts would otherwise be parsed for it alone.
 */
export const readsGridWidth = (text: string): boolean => /c\[0x0\] ?\[0x(?:c|370)\]/.test(text);

const isWide = ({ modifiers }: Instruction): boolean => modifiers.includes("WIDE") || modifiers.includes("64");

/**
 * The high word of shared memory's base among generic addresses: a constant before Hopper, and a special register since.
 * The low word alone is also added and taken off again on the way to a shared address.
 */
export const readsSharedWindow = (one: Instruction, version: number): boolean =>
  version < 90 ? readsDriverConstant(one, isWide(one) ? [0x18] : [0x1c]) : one.sources[0]?.text === "SR_SWINHI";

/** Which space a generic address is in. */
export const queriesSpace = ({ opcode }: Instruction): boolean => opcode === "QSPC";

/** `wgmma.wait_group 0`: the warpgroup waits until none of its products is running. */
export const drainsProducts = (one: Instruction): boolean =>
  one.opcode === "WARPGROUP" && one.modifiers[0] === "DEPBAR" && hasImmediate(one, (value) => value === 0);

/** One thread that feeds the tensor cores or the copy engine is how those are meant to be used. */
export const drivesEngine = ({ opcode }: Instruction): boolean => /^(UTMA|UBLK|UTC|SYNCS)/.test(opcode);

/** A volatile or acquiring access is repeated on purpose. */
export const isVolatile = ({ modifiers }: Instruction): boolean => modifiers.includes("STRONG");
