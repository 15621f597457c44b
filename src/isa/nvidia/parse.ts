// From a row of SASS text to the instruction model.
import {
  type DataType,
  type Instruction,
  type Operand,
  type Operation,
  type Register,
  registersOf,
} from "../../model/instruction.js";
import { memoized } from "../../model/memo.js";
import { flowOf, namesTarget } from "./flow.js";
import { matrixShape, sizeFragments } from "./matrix.js";
import { memoryAccess } from "./memory.js";
import { categoryOf, OPCODES, type OpcodeFacts } from "./opcodes.js";
import { CONDITION_CODE, isPredicate } from "./operands.js";
import { type Mnemonic, parseMnemonic, parseStatement, REMEMBERED, type Statement, unshare } from "./statement.js";
import { conversionTypes, mayBeWide, sizeOperands } from "./widths.js";

const UNKNOWN: OpcodeFacts = { category: "unknown", operation: "other", type: null };

const SPECIAL_FUNCTIONS = new Map<string | undefined, Operation>([
  ["EX2", "exp2"],
  ["LG2", "log2"],
  ["RCP", "reciprocal"],
  ["RCP64H", "reciprocal"],
  ["RSQ", "rsqrt"],
  ["RSQ64H", "rsqrt"],
  ["SQRT", "sqrt"],
  ["SIN", "sin"],
  ["COS", "cos"],
  ["TANH", "tanh"],
]);

function operationOf({ family, modifiers, sources }: Statement, listed: Operation): Operation {
  if (family === "MUFU") return SPECIAL_FUNCTIONS.get(modifiers[0]) ?? listed;
  if (family === "IMAD" && modifiers.includes("IADD")) return "add";
  if (family === "IMAD" && sources[2]?.text.endsWith("RZ") && !modifiers.includes("X")) return "multiply";
  if (family === "BAR" && modifiers.includes("ARV")) return "other";
  if (listed !== "min") return listed;
  const choice = sources.find(isPredicate);
  if (!choice) return modifiers.includes("MX") ? "max" : "min";
  return choice.first !== null ? "select" : choice.inverted ? "max" : "min";
}

function typeOf(mnemonic: Mnemonic, facts: OpcodeFacts): DataType | null {
  const { family, modifiers } = mnemonic;
  if (facts.type === "integer" && facts.category !== "conversion" && facts.operation !== "warp-reduce")
    return "integer";
  if (facts.operation === "convert" && facts.type !== "integer") {
    // F2FP only ever narrows, and before Hopper it does not name its usual type.
    const { to } = conversionTypes(mnemonic);
    return to === "F64" ? "fp64" : to === "TF32" || (to === "F32" && family !== "F2FP") ? "fp32" : "fp16";
  }
  if (facts.operation === "memory" && !/ATOM|RED/.test(family)) return null;
  if (modifiers.some((name) => name === "F64" || name.endsWith("64H"))) return "fp64";
  if (modifiers.includes("TF32")) return "fp32";
  if (facts.operation === "matrix-multiply") return facts.type;
  if (modifiers.some((name) => /^F32(x\d)?$/.test(name))) return "fp32";
  if (modifiers.some((name) => /^B?F16(x\d)?$/.test(name))) return "fp16";
  return facts.operation === "memory" ? "integer" : facts.type;
}

/** P2R and R2P move only the predicates that their mask names. */
function maskedPredicates({ family, sources }: Statement, all: Register[], side: "results" | "sources"): Register[] {
  if (!family.includes("2")) return all;
  const mask = sources.at(-1);
  const masked = side === "results" ? /^U?R2U?P$/.test(family) : /^U?P2U?R$/.test(family);
  if (!masked || mask?.kind !== "immediate") return all;
  return all.filter((_, bit) => bit >= 7 || mask.value & (1 << bit));
}

const setsCarry = (result: Operand): boolean => result.kind === "register" && result.suffixes.includes("CC");

function readsAndWrites(statement: Statement): Pick<Instruction, "reads" | "writes"> {
  const { guard, modifiers, results, sources, beforeVolta } = statement;
  const reads = maskedPredicates(statement, registersOf(...sources), "sources");
  const writes = maskedPredicates(statement, registersOf(...results), "results");
  if (guard?.first != null && !reads.includes(guard.first)) reads.push(guard.first);
  // Before Volta the carry is implicit: `.CC` sets it, and `.X` uses it.
  if (results.some(setsCarry)) writes.push(CONDITION_CODE);
  if (beforeVolta && modifiers.includes("X")) reads.push(CONDITION_CODE);
  // It adds to what its predicate holds.
  if (statement.opcode === "R2UR" && modifiers.includes("OR"))
    reads.push(...registersOf(...results.filter(isPredicate)));
  return { reads, writes };
}

const isUnknown = ({ kind }: Operand): boolean => kind === "unknown";

const BINARY = new Set<Operation>(["add", "multiply", "multiply-add", "min", "max", "shift", "matrix-multiply"]);

/** Whether it has fewer sources than any form of its opcode, as when a line was cut short. */
function lacksSources({ family, sources }: Statement, { operation }: OpcodeFacts): boolean {
  if (operation === "vote") return !sources.some(isPredicate);
  return sources.length < (BINARY.has(operation) ? 2 : namesTarget(family) ? 1 : 0);
}

/** What follows from the mnemonic alone. */
const traitsOf = memoized((text) => {
  const mnemonic = parseMnemonic(text);
  const facts = OPCODES.get(mnemonic.opcode) ?? UNKNOWN;
  const matrix = matrixShape(mnemonic);
  const wide = matrix !== null || facts.operation === "memory" || mayBeWide(mnemonic);
  return { facts, matrix, wide, type: typeOf(mnemonic, facts) };
}, REMEMBERED);

/** No instruction comes near this, and it bounds the work that a damaged line can cause. */
const MAX_LENGTH = 2048;

/** Never throws: what is not known is marked as not `understood`. */
export function parseSass(text: string, beforeVolta = false): Instruction {
  const statement = parseStatement(text.slice(0, MAX_LENGTH), beforeVolta);
  const { facts, matrix, wide, type } = traitsOf(statement.mnemonic);
  if (wide) unshare(statement);
  const memory = facts.operation === "memory" ? memoryAccess(statement) : null;
  if (matrix) sizeFragments(statement, matrix);
  else if (wide && !memory) sizeOperands(statement);
  const { guard, opcode, modifiers, results, sources } = statement;
  const { reads, writes } = readsAndWrites(statement);
  const category = categoryOf(text);
  const disguised = category === facts.category ? null : category === "conversion" ? "convert" : "move";
  return {
    text,
    guard,
    opcode,
    modifiers,
    results,
    sources,
    reads,
    writes,
    category,
    operation: disguised ?? operationOf(statement, facts.operation),
    type: disguised === "move" ? null : type,
    memory,
    flow: flowOf(statement),
    matrix,
    understood:
      facts !== UNKNOWN && !results.some(isUnknown) && !sources.some(isUnknown) && !lacksSources(statement, facts),
  };
}
