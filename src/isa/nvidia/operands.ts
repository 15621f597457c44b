// The syntax of SASS operands. How many registers one spans depends on the opcode: see widths.ts.
import {
  type AddressOperand,
  fileOf,
  indexInFile,
  type Operand,
  type Register,
  type RegisterFile,
  type RegisterOperand,
  register,
} from "../../model/instruction.js";

const CONVERGENCE_BARRIERS = 16;
/** The carry and sign flags of GPUs before Volta. */
export const CONDITION_CODE = register("state", CONVERGENCE_BARRIERS);
/** P0 to P6. */
const PREDICATES = 7;

const FILES: [prefix: string, file: RegisterFile, size: number][] = [
  ["R", "vector", 255],
  ["UR", "scalar", 255],
  ["P", "predicate", PREDICATES],
  ["UP", "scalar-predicate", PREDICATES],
  ["B", "state", CONVERGENCE_BARRIERS],
];

type NamedRegister = [file: RegisterFile, first: Register | null, count: number];

const REGISTERS = new Map<string, NamedRegister>([
  ["RZ", ["vector", null, 1]],
  ["URZ", ["scalar", null, 1]],
  ["PT", ["predicate", null, 1]],
  ["UPT", ["scalar-predicate", null, 1]],
  ["PR", ["predicate", register("predicate", 0), PREDICATES]],
  ["UPR", ["scalar-predicate", register("scalar-predicate", 0), PREDICATES]],
  ["CC", ["state", CONDITION_CODE, 1]],
]);
for (const [prefix, file, size] of FILES) {
  for (let index = 0; index < size; index++) REGISTERS.set(prefix + index, [file, register(file, index), 1]);
}

export function registerName(id: Register): string {
  if (id === CONDITION_CODE) return "CC";
  return `${FILES.find(([, file]) => file === fileOf(id))?.[0]}${indexInFile(id)}`;
}

const NUMBER = /^([-+]?)(?:(0x[\da-f]+|\d+(?:\.\d*)?(?:e[-+]?\d+)?)|(INF)|[QS]?NAN)(\.NEG)?$/i;
const DECORATED = /^([-~!]*)(\|?)(\w+)((?:\[[^[\]]*\])*)([\w.|]*)$/;
const NO_SUFFIXES: readonly string[] = [];

function parseNumber(text: string): number | null {
  const [whole, sign, digits, infinity, negative] = NUMBER.exec(text) ?? [];
  if (!whole) return null;
  const magnitude = digits ? Number(digits) : infinity ? Number.POSITIVE_INFINITY : Number.NaN;
  return sign === "-" || negative ? -magnitude : magnitude;
}

function decorations(text: string, signs: string, bar: string, tail: string) {
  return {
    text,
    negated: signs.includes("-"),
    absolute: bar !== "",
    inverted: signs.includes("~") || signs.includes("!"),
    suffixes: tail.includes(".") ? tail.replaceAll("|", "").split(".").slice(1) : NO_SUFFIXES,
  };
}

function registerOperand(
  [file, first, count]: NamedRegister,
  text: string,
  signs: string,
  bar: string,
  tail: string,
): RegisterOperand {
  // Most operands come through here, and a spread is slow.
  const { negated, absolute, inverted, suffixes } = decorations(text, signs, bar, tail);
  return { kind: "register", text, file, first, count, negated, absolute, inverted, suffixes };
}

export function parseOperand(text: string): Operand {
  const plain = REGISTERS.get(text);
  if (plain) return registerOperand(plain, text, "", "", "");
  const value = parseNumber(text);
  if (value !== null) return { kind: "immediate", text, value };
  if (text.startsWith("SR")) return { kind: "special", text };
  const [whole, signs = "", bar = "", word = "", brackets = "", tail = ""] =
    DECORATED.exec(text.startsWith("[") ? `at${text}` : text) ?? [];
  // Symbols that the linker fills in, and Maxwell's sets of scoreboards.
  if (!whole) return { kind: /`\(|@\w+\(|^\{/.test(text) ? "name" : "unknown", text };
  if (brackets === "") {
    const known = REGISTERS.get(word);
    if (!known) return { kind: /^U?[RP]\d+$|^INVALID/.test(word) ? "unknown" : "name", text };
    return registerOperand(known, text, signs, bar, tail);
  }
  const parts = brackets.slice(1, -1).split("][");
  const sums = parts.map((part) => parseSum(text, part));
  const [outer, inner] = sums;
  if (!outer || sums.includes(null) || sums.length > 2) return { kind: "unknown", text };
  if (inner && (word === "c" || word === "cx")) {
    const bank = outer.uniform ?? outer.offset;
    const index = inner.base ?? inner.uniform;
    return { kind: "constant", bank, index, offset: inner.offset, ...decorations(text, signs, bar, tail) };
  }
  // Descriptors have 64 bits, but for the one that describes a tensor instruction.
  if (outer.uniform && word.endsWith("desc") && word !== "idesc") outer.uniform.count = 2;
  if (inner) return { ...inner, descriptor: outer.uniform };
  return word.endsWith("desc") ? { ...outer, uniform: null, descriptor: outer.uniform } : outer;
}

/** What stands between one pair of brackets, such as `R2.X4+UR4+-0x10`. */
function parseSum(text: string, sum: string): AddressOperand | null {
  const address: AddressOperand = {
    kind: "address",
    text,
    base: null,
    scale: 1,
    uniform: null,
    offset: 0,
    descriptor: null,
  };
  for (const term of sum.split(/\+|(?<=\w)(?=-)/)) {
    const part = parseOperand(term);
    if (part.kind === "immediate") address.offset += part.value;
    else if (part.kind === "register") {
      if (part.suffixes.includes("64")) part.count = 2;
      address.scale *= Number(part.suffixes.find((suffix) => /^X\d+$/.test(suffix))?.slice(1) ?? 1);
      address[part.file === "scalar" ? "uniform" : "base"] = part;
    } else if (part.kind === "unknown") return null;
  }
  return address;
}

// Written out, since a spread would give the copies a hidden class of their own.
function copyRegister({
  text,
  file,
  first,
  count,
  negated,
  absolute,
  inverted,
  suffixes,
}: RegisterOperand): RegisterOperand {
  return { kind: "register", text, file, first, count, negated, absolute, inverted, suffixes };
}

/** An operand whose registers can be widened without widening those of the original. */
export function copyOf(operand: Operand): Operand {
  if (operand.kind !== "address") return isData(operand) ? copyRegister(operand) : operand;
  const { text, base, scale, uniform, offset, descriptor } = operand;
  return {
    kind: "address",
    text,
    base: base && copyRegister(base),
    scale,
    uniform: uniform && copyRegister(uniform),
    offset,
    descriptor: descriptor && copyRegister(descriptor),
  };
}

/** Anything but operands with a comma and one space between them. */
const IRREGULAR = /^$|^[ ,]|[ ,]$|[^,] |,[^ ]|, ,|[({]/;

/** Commas part operands, and so does a space: `RET.REL.NODEC R4 0x0`. Groups in braces or parentheses stay whole. */
export function splitOperands(text: string): string[] {
  if (!IRREGULAR.test(text)) return text.split(", ");
  const operands: string[] = [];
  let start = 0;
  let depth = 0;
  const joined = text.includes(" [") ? text.replace(/(\bc|\]) \[/g, "$1[") : text;
  for (let at = 0; at <= joined.length; at++) {
    const character = joined[at];
    if (character === "[" || character === "(" || character === "{") depth++;
    else if (character === "]" || character === ")" || character === "}") depth--;
    else if (character === undefined || (depth <= 0 && (character === "," || character === " "))) {
      if (at > start) operands.push(joined.slice(start, at).replaceAll(" ", ""));
      start = at + 1;
    }
  }
  return operands;
}

export const isPredicate = (operand: Operand | undefined): operand is RegisterOperand =>
  operand?.kind === "register" &&
  (operand.file === "predicate" || operand.file === "scalar-predicate") &&
  operand.count === 1;

/** A general or uniform register. */
export const isData = (operand: Operand | undefined): operand is RegisterOperand =>
  operand?.kind === "register" && (operand.file === "vector" || operand.file === "scalar");

/** Whether it is PT or UPT, not inverted. */
export const isAlwaysTrue = (operand: RegisterOperand): boolean => operand.first === null && !operand.inverted;
