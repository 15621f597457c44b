// The lane values of SASS operands.
import type { ConstantOperand, Operand } from "../../model/instruction.js";
import { add, carryOf, scale } from "./arithmetic.js";
import { ALWAYS, type Condition, not, undecided } from "./condition.js";
import { constantWord, LAUNCH_REGISTERS } from "./sass-constants.js";
import type { Semantics, Warp } from "./semantics.js";
import {
  constant,
  exact,
  functionOf,
  hasLane,
  isExact,
  LANE_NUMBERS,
  perLane,
  Spread,
  UNIFORM,
  UNKNOWN,
  type Value,
  ZERO,
} from "./value.js";

const LANE_REGISTERS = new Map<string, Value>([
  ["SRZ", ZERO],
  ["SR_LANEID", exact(LANE_NUMBERS)],
  ["SR_EQMASK", exact(perLane((lane) => 1 << lane))],
  ["SR_LTMASK", exact(perLane((lane) => ~(-1 << lane)))],
  ["SR_LEMASK", exact(perLane((lane) => ~(-2 << lane)))],
  ["SR_GTMASK", exact(perLane((lane) => -2 << lane))],
  ["SR_GEMASK", exact(perLane((lane) => -1 << lane))],
  // These two pack the lane's number with others.
  ["SR_TID", UNKNOWN],
  ["SR_VIRTID", UNKNOWN],
]);

export const indexAxis: Semantics["indexAxis"] = ({ kind, text }) => {
  if (kind !== "special") return null;
  const [, name, axis] = /^SR_(TID|CTAID)\.([XYZ])$/.exec(text) ?? [];
  return axis ? { of: name === "TID" ? "thread" : "block", axis: "XYZ".indexOf(axis) } : null;
};

const orUniform = (word: number | null | undefined): Value => (word == null ? UNIFORM : constant(word));

function constantValue({ bank, index, offset }: ConstantOperand, warp: Warp, word: number): Value {
  const read = (at: number) =>
    typeof bank === "number" ? constantWord(warp.setting, bank, offset + at + 4 * word) : null;
  if (index?.first == null) return orUniform(read(0));
  const indices = warp.value(index.first);
  const words = isExact(indices) && warp.setting.launch ? indices.offsets.map(read) : null;
  const known = words?.every((found, lane) => found !== null || !hasLane(warp.active, lane));
  return known ? exact(perLane((lane) => words![lane] ?? 0)) : functionOf([indices], Spread.Data);
}

/** Without the operand's sign or other decorations. */
export function plainValue(operand: Operand, warp: Warp, word: number): Value {
  switch (operand.kind) {
    case "register":
      return operand.first === null ? ZERO : warp.value(operand.first + word);
    case "immediate":
      return Number.isSafeInteger(operand.value) ? constant(Math.floor(operand.value / 2 ** (32 * word))) : UNIFORM;
    case "constant":
      return constantValue(operand, warp, word);
    case "special": {
      const index = indexAxis(operand);
      if (index) return warp.setting.index[index.of][index.axis]!;
      return LANE_REGISTERS.get(operand.text) ?? orUniform(warp.setting.launch && LAUNCH_REGISTERS.get(operand.text));
    }
    default:
      return operand.kind === "name" ? UNIFORM : UNKNOWN;
  }
}

/** A half or a byte. */
const picksPart = (suffix: string): boolean => /^[HB]\d/.test(suffix);

/** `word` 1 is the upper half of a pair. */
export function operandValue(operand: Operand | undefined, warp: Warp, word = 0): Value {
  if (!operand) return UNKNOWN;
  const value = plainValue(operand, warp, word);
  if (operand.kind !== "register" && operand.kind !== "constant") return value;
  if (operand.absolute || (operand.suffixes.length > 0 && operand.suffixes.some(picksPart))) return functionOf([value]);
  // A negated pair is inverted, and the one that is added to its lower word carries.
  if (operand.inverted || (operand.negated && word > 0)) return add(scale(value, -1), constant(-1));
  return operand.negated ? scale(value, -1) : value;
}

export function operandCondition(operand: Operand | null | undefined, warp: Warp): Condition {
  if (!operand) return ALWAYS;
  if (operand.kind !== "register") return undecided(Spread.Unknown);
  const condition = operand.first === null ? ALWAYS : warp.condition(operand.first);
  return operand.inverted ? not(condition) : condition;
}

export function addressValue(operand: Operand, warp: Warp): Value {
  const part = (register: Operand | null): Value => (register ? plainValue(register, warp, 0) : ZERO);
  if (operand.kind === "constant") return add(part(operand.index), constant(operand.offset));
  if (operand.kind !== "address") return UNKNOWN;
  return add(scale(part(operand.base), operand.scale), part(operand.uniform), constant(operand.offset));
}

export function upperAddress(operand: Operand, warp: Warp): Value {
  if (operand.kind !== "address") return UNKNOWN;
  const parts = [operand.base, operand.uniform].filter((part) => part !== null);
  const lows = parts.map((part) => plainValue(part, warp, 0));
  const highs = parts.map((part) => (part.count === 2 ? plainValue(part, warp, 1) : ZERO));
  return add(...highs, constant(operand.offset >> 31), carryOf([...lows, constant(operand.offset)], []));
}
