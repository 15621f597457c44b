import { instructionsOf, perCode } from "../isa/instructions.js";
import { takesQuotient } from "../isa/nvidia/idioms.js";
import type { Code } from "../model/code.js";
import type { Operand } from "../model/instruction.js";
import { perRow } from "../model/rows.js";
import { controlFlowOf } from "./control-flow.js";
import { defUseOf } from "./def-use.js";
import { type Lanes, semanticsOf } from "./lanes/lanes.js";
import { loopsOf } from "./loops.js";

const MAX_STEPS = 40;

/** The addresses of a function share most of their terms. */
function remembered(test: (code: Code, row: number) => boolean): typeof test {
  const verdictsOf = perCode((code) => perRow((row) => test(code, row)));
  return (code, row) => verdictsOf(code)(row);
}

const writersOf = (code: Code, at: number, operand: Operand | undefined): number[] =>
  operand?.kind === "register" && operand.first !== null && !operand.file.endsWith("predicate")
    ? defUseOf(code).definitions(at, operand.first)
    : [];

/** Whether a row multiplies by one of the kernel's parameters. */
const isByGivenStride = remembered((code, row) => {
  const instructions = instructionsOf(code);
  const isGiven = (at: number, operand: Operand, depth = 2): boolean =>
    operand.kind === "constant" ||
    (depth > 0 &&
      writersOf(code, at, operand).some(
        (from) =>
          /^(move|memory)$/.test(instructions[from]?.operation ?? "") &&
          instructions[from]!.sources.some((one) => isGiven(from, one, depth - 1)),
      ));
  const { operation, sources } = instructions[row]!;
  return operation.startsWith("multiply") && sources.slice(0, 2).some((factor) => isGiven(row, factor));
});

/** How many indices an address sums, if each has a stride from the kernel's parameters, and otherwise 0. */
function givenStrides(code: Code, row: number): number {
  const instructions = instructionsOf(code);
  const { address } = instructions[row]!.memory!;
  const terms = new Set(
    address?.kind === "address" && address.offset === 0 ? writersOf(code, row, address.base ?? undefined) : [],
  );
  let strided = 0;
  for (const at of terms) {
    const { opcode, operation, sources, memory } = instructions[at] ?? {};
    if (!sources || terms.size > MAX_STEPS || sources.some(({ kind }) => kind === "special")) return 0;
    if ((memory && memory.space !== "constant") || takesQuotient(instructions[at]!)) return 0;
    // IMAD.IADD has a factor of 1, which is no addend.
    const addends = opcode === "IMAD" ? sources.slice(2) : sources;
    if (operation === "add" && addends.some((one) => one.kind === "immediate" && one.value !== 0)) return 0;
    const isStrided = isByGivenStride(code, at);
    strided += Number(isStrided);
    for (const operand of sources.slice(isStrided ? 2 : 0))
      for (const from of writersOf(code, at, operand)) terms.add(from);
  }
  return strided;
}

/** Whether a value, give or take a sum, is clamped or tested for its sign: what is done to a coordinate near a border. */
const isTestedForBorder = remembered((code, row) => {
  const instructions = instructionsOf(code);
  const reached = new Set(defUseOf(code).uses(row));
  for (const at of reached) {
    const { operation, sources } = instructions[at]!;
    const hasZero = sources
      .slice(0, 2)
      .some(
        (one) =>
          (one.kind === "register" && one.first === null && one.file === "vector") ||
          (one.kind === "immediate" && one.value === -1),
      );
    if (hasZero && /^(min|max|compare)$/.test(operation)) return true;
    if (/^(add|move|logic)$/.test(operation) && reached.size < MAX_STEPS)
      for (const use of defUseOf(code).uses(at)) reached.add(use);
  }
  return false;
});

/** Whether an address has a term such as `x * stride - padding`. That stride is a filter's step, mostly 1 or 2. */
function stepsLikeFilter(code: Code, row: number): boolean {
  const instructions = instructionsOf(code);
  const { address } = instructions[row]!.memory!;
  const terms = new Set(address?.kind === "address" ? writersOf(code, row, address.base ?? undefined) : []);
  for (const at of terms) {
    const { sources, memory } = instructions[at] ?? {};
    if (!sources || memory || takesQuotient(instructions[at]!)) continue;
    const isStrided = isByGivenStride(code, at);
    // The block's size is given too, and signed division tests the sign of a thread's number.
    const isThreadNumber = writersOf(code, at, sources[2]).some((from) =>
      instructions[from]?.sources.some((one) => semanticsOf(code).indexAxis(one)?.of === "thread"),
    );
    if (isStrided && !isThreadNumber && isTestedForBorder(code, at)) return true;
    if (terms.size > MAX_STEPS) return false;
    for (const operand of sources.slice(isStrided ? 2 : 0))
      for (const from of writersOf(code, at, operand)) terms.add(from);
  }
  return false;
}

/** The quotients among the nearest terms of some rows. */
function quotientsBehind(code: Code, rows: number[]): number[] {
  const instructions = instructionsOf(code);
  const terms = new Set(rows);
  const quotients: number[] = [];
  for (const at of terms) {
    const instruction = instructions[at];
    if (!instruction || instruction.memory) continue;
    if (takesQuotient(instruction)) quotients.push(at);
    else if (terms.size < 2 * MAX_STEPS)
      for (const operand of instruction.sources) for (const from of writersOf(code, at, operand)) terms.add(from);
  }
  return quotients;
}

function followsThread(code: Code, row: number): boolean {
  const instructions = instructionsOf(code);
  const terms = new Set([row]);
  for (const at of terms) {
    const { sources = [] } = instructions[at] ?? {};
    if (sources.some((one) => semanticsOf(code).indexAxis(one)?.of === "thread")) return true;
    if (terms.size < 4 * MAX_STEPS)
      for (const one of sources) for (const from of writersOf(code, at, one)) terms.add(from);
  }
  return false;
}

/** Pairs of quotients between which a loop runs, and which are each thread's own. */
const windowLimitsOf = perCode((code) => {
  const { blocks } = controlFlowOf(code);
  const limits = loopsOf(code).all.map(({ latches }) => {
    const tests = latches.flatMap((latch) => defUseOf(code).definitions(blocks[latch]!.end - 1));
    return quotientsBehind(code, tests).filter((row) => followsThread(code, row));
  });
  return new Set(limits.filter(({ length }) => length > 1).flat());
});

/**
 * Whether an address follows a loop over a window whose limits are quotients, as from `(x - size) / stride`. That
 * divisor is a filter's step too, so lanes do not share the quotient, and what it adds can cancel their stride.
 */
function walksWindow(code: Code, row: number): boolean {
  const { address } = instructionsOf(code)[row]!.memory!;
  const limits = windowLimitsOf(code);
  if (limits.size === 0 || address?.kind !== "address") return false;
  return quotientsBehind(code, writersOf(code, row, address.base ?? undefined)).some((at) => limits.has(at));
}

/** Whether an address is one index times a parameter, as in BLAS's `x[i * incx]`, where that is mostly 1. */
export const hasIncrement = (code: Code, row: number): boolean => givenStrides(code, row) === 1;

const hasGivenStrides = remembered(
  (code, row) => givenStrides(code, row) > 1 || stepsLikeFilter(code, row) || walksWindow(code, row),
);

/**
 * Whether a global access's lanes lie a stride apart that may well be one element. In a view of a tensor, one of the
 * strides most likely is, and the code does not tell which.
 */
export function isStridedView(code: Code, lanes: Lanes, row: number): boolean {
  return !!lanes.sectors(row)?.pitched && hasGivenStrides(code, row);
}
