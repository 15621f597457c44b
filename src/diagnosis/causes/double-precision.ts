// Double-precision arithmetic on data that is not double, or on a GPU with few units for it.

import { defUseOf } from "../../analysis/def-use.js";
import { loopsOf } from "../../analysis/loops.js";
import { helpersOf } from "../../analysis/profile/data-flow.js";
import { type ExecutedCode, isGlobal, total } from "../../analysis/profile/executed-code.js";
import { instructionsOf } from "../../isa/instructions.js";
import { changesPrecision, readsPair, widensSmallInteger, worksOnDoubles } from "../../isa/nvidia/idioms.js";
import { formatCount, formatPercent } from "../../model/format.js";
import { type Instruction, type Register, registersOf } from "../../model/instruction.js";
import { ratio } from "../../quantities/arithmetic.js";
import { FIXED } from "../calibration.js";
import { type Cause, type Fault, type Fix, fact, inCode } from "../cause.js";
import { type Change, each } from "../cost/change.js";
import { busyPercent } from "../cost/cost.js";
import { doubleSlots } from "../cost/static-time.js";
import { limitsOf } from "../cost/time-model.js";
import { weightOf } from "../place.js";
import { hasRows, type Subject, type WithRows } from "../subject.js";
import { dependencyChain } from "./dependency-chain.js";

/** Conversions run at an eighth of the rate of float arithmetic or less, on every GPU. */
const WASTE = { conversion: 8, arithmetic: 4 };
/** Of the kernel's instructions. It is low, since most GPUs are far slower at doubles than the figures above say. */
const NOTABLE_SHARE = 0.02;
/** A library function has many times more arithmetic than conversions, and takes moves for its constants. */
const LIBRARY_MATH = { perConversion: 4, constants: 0.3 };

const TO_FLOAT: Omit<Fix, "change"> = {
  action: "Keep the arithmetic in float",
  advice: {
    neutral:
      "Make the constants, parameters and variables on this line single precision, and call the single-precision functions.",
    cuda: "Write float literals (0.5f, not 0.5), call the float functions (expf, sqrtf), and make the parameters and variables on this line float.",
    triton: "Convert the operands and the accumulator to tl.float32, and pass no float64 tensor.",
  },
};
const GIVE_UP_DOUBLES: Omit<Fix, "change"> = {
  action: "Compute in float",
  advice: {
    neutral: "If the accuracy allows it, compute in float. This GPU runs FP64 at a small fraction of its FP32 rate.",
    caller: "If the accuracy allows it, pass float32 data. This GPU runs FP64 at a small fraction of its FP32 rate.",
  },
  lowersPrecision: true,
};

const converts = (one: Instruction): boolean => changesPrecision(one) || widensSmallInteger(one);
const movesPairs = (one: Instruction): boolean => isGlobal(one) && (one.memory!.bytes ?? 0) >= 8;

/** Whether doubles come from global memory or go to it, in which case they are meant. It reads in address order. */
function holdsDoubles({ instructions, rows }: ExecutedCode): boolean {
  const origins = new Map<Register, Instruction | undefined>();
  return rows().some((row) => {
    const instruction = instructions[row]!;
    const { sources, writes, operation, memory, category } = instruction;
    const inputs = registersOf(...sources.filter(({ kind }) => kind === "register")).map((id) => origins.get(id));
    for (const id of writes) origins.set(id, operation === "move" || operation === "select" ? inputs[0] : instruction);
    if (memory) return movesPairs(instruction) && inputs.some((input) => input?.type === "fp64");
    const takesDouble = category === "fp64" || (changesPrecision(instruction) && readsPair(instruction));
    return takesDouble && inputs.some((input) => input && movesPairs(input));
  });
}

/** Whether a loop keeps a total in double, which no stray constant brings about. */
function keepsTotal({ code, instructions }: ExecutedCode, math: number[]): boolean {
  const adds = new Set(math.filter((row) => instructions[row]!.operation === "add" && loopsOf(code).at(row)));
  return [...adds].some((row) =>
    defUseOf(code)
      .definitions(row)
      .some((from) => from >= row && adds.has(from)),
  );
}

/** The FP64 pipe of a data-centre GPU has half the FP32 rate, and that of the others a thirty-second or less. */
const hasSlowDoubles = ({ machine, cost }: Subject): boolean =>
  2 * machine.fp64Lanes < machine.fp32Lanes && cost !== null && limitsOf(cost.demand)[0]![0] === "fp64";

function describe(
  { cost }: Subject,
  isAccident: boolean,
  counts: string,
): Pick<Fault, "title" | "cause" | "conspicuous"> {
  const load = cost && Math.max(busyPercent(cost, "fp64"), isAccident ? busyPercent(cost, "special-function") : 0);
  const effect =
    load === null
      ? "Doubles run at half the rate of floats at best, and at 1/32 or 1/64 on most GPUs."
      : `${counts} keep a narrow pipe busy for ${formatPercent(load)} of the launch.`;
  return {
    title: isAccident ? "Float data is computed in double precision" : "Double precision on a GPU with few FP64 units",
    cause: `${effect}${isAccident ? " One double constant or function promotes a whole expression." : ""}`,
    conspicuous: isAccident,
  };
}

function inFloat(subject: WithRows, math: number[], conversions: number[]): Change {
  const { executed } = subject;
  const count = (rows: number[]): number => total(executed.executions, rows);
  const constants = helpersOf(executed, math);
  const isLibraryMath =
    count(math) > LIBRARY_MATH.perConversion * count(conversions) &&
    count(constants) > LIBRARY_MATH.constants * count(math);
  // A GPU with few FP64 units feeds them through the queue that loads and stores use, and counts both as its work.
  const accesses = count(executed.rows(({ memory }) => memory && memory.space !== "constant"));
  const queue = hasSlowDoubles(subject) && { "load-store": accesses / (accesses + count(math) + count(conversions)) };
  return {
    executions: new Map([
      ...each(math, isLibraryMath ? FIXED.floatFunction : 1),
      ...each([...conversions, ...constants], 0),
    ]),
    waits: each(math, isLibraryMath ? FIXED.floatFunctionWaits : FIXED.floatWaits),
    resources: { fp64: 0, ...queue },
  };
}

function byInstruction(subject: WithRows): Fault | null {
  const { executed, cost, machine } = subject;
  const { executions, blame } = executed;
  const conversions = executed.rows(converts);
  const math = executed.rows((one) => worksOnDoubles(one) && !converts(one));
  if (math.length === 0) return null;
  const isAccident = conversions.length > 0 && !holdsDoubles(executed);
  if (!isAccident && !hasSlowDoubles(subject)) return null;
  const count = (rows: number[]): number => (cost ? total(executions, rows) : rows.length);
  const counts = `${formatCount(count(math))} FP64 instructions${isAccident ? ` and ${formatCount(count(conversions))} conversions` : ""}`;
  const waste = (row: number): number =>
    cost ? 1 : WASTE[converts(executed.instructions[row]!) ? "conversion" : "arithmetic"];
  const rows = [...math, ...conversions];
  const weigh = (least: number) => (row: number) =>
    executions[row]! * Math.max(least, waste(row)) + (blame?.samples[row] ?? 0);
  // On most GPUs, each takes as long as 32 or 64 instructions on floats.
  const place = { rows, weight: weigh(cost ? 1 : doubleSlots(machine)) };
  return {
    ...describe(subject, isAccident, counts),
    evidence: [fact("FP64 instructions", count(math), "inst"), fact("conversions", count(conversions), "inst")],
    place,
    fix: { ...(isAccident ? TO_FLOAT : GIVE_UP_DOUBLES), change: cost && inFloat(subject, math, conversions) },
    explains: [dependencyChain],
    unlikely: !cost && keepsTotal(executed, math),
    minor: weightOf({ rows, weight: weigh(1) }) < NOTABLE_SHARE * total(executions, executed.rows()),
  };
}

function byTotals(subject: Subject): Fault | null {
  const limiter = subject.cost?.sections?.speedOfLight?.limiter;
  if (limiter !== "fp64" && limiter !== "special-function") return null;
  const instructions = subject.code ? instructionsOf(subject.code) : [];
  const rows = [...instructions.keys()].filter((row) => converts(instructions[row]!));
  const others = instructions.filter((one) => one.category === "special-function").length;
  if (rows.length === 0 && !hasSlowDoubles(subject)) return null;
  const resources = { fp64: 0, "special-function": ratio(others, others + rows.length) ?? 1, issue: FIXED.floatIssue };
  return {
    ...describe(subject, rows.length > 0, "FP64 instructions"),
    evidence: [inCode("conversions in the code", rows)],
    place: { rows, weight: () => 1 },
    fix: { ...(rows.length > 0 ? TO_FLOAT : GIVE_UP_DOUBLES), change: { resources } },
  };
}

export const doublePrecision: Cause = {
  summary: "Arithmetic in double precision",
  seenIn: ["sass", "instructions"],
  showsAs: ["fp64", "special-function"],
  find: (subject) => (hasRows(subject) ? byInstruction(subject) : byTotals(subject)),
};
