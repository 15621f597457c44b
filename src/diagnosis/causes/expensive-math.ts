// Functions that no instruction does, which the compiler expands into long sequences.

import { groupByLine } from "../../analysis/location.js";
import { loopsOf } from "../../analysis/loops.js";
import { sourceOf } from "../../analysis/profile/data-flow.js";
import { withDivisionLines } from "../../analysis/profile/division-lines.js";
import { type ExecutedCode, isGlobal, isGlobalLoad, shareOf, total } from "../../analysis/profile/executed-code.js";
import { type Expanded, expansionsIn, scaffolding } from "../../analysis/profile/expansions.js";
import type { Machine } from "../../hardware/machine.js";
import { type Expansion, type MathFunction, startsWideDivision } from "../../isa/nvidia/idioms.js";
import { formatNumber, formatPercent } from "../../model/format.js";
import type { Instruction } from "../../model/instruction.js";
import { sum } from "../../quantities/arithmetic.js";
import { type Advice, reworded } from "../advice.js";
import { type Cause, type Fault, fact, inCode } from "../cause.js";
import { each } from "../cost/change.js";
import { totalWarps } from "../cost/cost.js";
import { issueSlots, savedShare, staticDemand, withCachedLoads } from "../cost/static-time.js";
import { worstRow } from "../place.js";
import type { Subject } from "../subject.js";
import { dependencyChain } from "./dependency-chain.js";

/** Without a price, the share of the kernel's time that they must take if caches serve its loads. */
const NOTABLE_SHARE = 0.15;

const FAST = "or compile with -use_fast_math, if a few bits less accuracy will do";
const approximate = (name: string, cuda: string, triton: string): Advice => ({
  neutral: `Use the approximate ${name}, through the compiler's fast-math option, if a few bits less accuracy will do.`,
  cuda: `${cuda}, ${FAST}.`,
  triton,
});
const fromLibdevice = (names: string): string =>
  `Use ${names} from triton.language.extra.libdevice, if a few bits less accuracy will do.`;
const RECIPROCAL = "Where the divisor does not change, multiply by a reciprocal that is computed once.";

const ADVICE: Record<MathFunction, Advice> = {
  "integer division": {
    neutral:
      "Make the divisor a compile-time constant, or a power of two so that it becomes a shift and a mask, or step the quotient and remainder as counters.",
    cuda: "Make the divisor a compile-time constant (a template parameter), or a power of two so that it becomes a shift and a mask, or step the quotient and remainder as counters.",
    triton:
      "Make the divisor a tl.constexpr, or give each dimension an axis of the grid so that no index has to be split.",
  },
  "precise division": {
    neutral: RECIPROCAL,
    cuda: `Multiply by a reciprocal that is computed once, use __fdividef, ${FAST}.`,
    triton: `${RECIPROCAL} The / operator is faster than tl.div_rn.`,
  },
  "double division": { neutral: RECIPROCAL },
  "precise square root": approximate(
    "root",
    "Use rsqrtf where you divide by the root",
    "Use tl.rsqrt where you divide by the root, and tl.sqrt rather than tl.sqrt_rn.",
  ),
  "precise reciprocal": approximate("reciprocal", "Use __fdividef or rsqrtf", "Use the / operator, or tl.rsqrt."),
  "precise sine or cosine": approximate(
    "sine and cosine",
    "Use __sinf, __cosf or __sincosf",
    fromLibdevice("fast_sinf or fast_cosf"),
  ),
  powf: approximate(
    "power",
    "Multiply for small whole powers (x * x), use __powf",
    `Multiply for small whole powers (x * x). ${fromLibdevice("fast_powf")}`,
  ),
  "precise logarithm": approximate("logarithm", "Use __logf", fromLibdevice("fast_logf")),
  "precise exponential": approximate("exponential", "Use __expf", "Use tl.exp or tl.exp2 rather than libdevice.exp."),
  tanhf: approximate("tanh", "Use the tanh.approx instruction", "Write it as 2 * tl.sigmoid(2 * x) - 1."),
};

/** Only an elementwise operator has a kernel that does without coordinates. */
const NO_COORDINATES =
  "It splits each index into coordinates. Pass contiguous tensors of one shape, which need no such split.";

const NARROW_FIRST =
  "Keep the indices and sizes 32 bits wide and unsigned, since 64-bit division also needs a test and a subroutine.";

/** The share of an instruction's executions that the cheap form keeps. */
function keptOf({ opcode, category }: Instruction, kind: Expansion, share: number): number {
  if (opcode === "MUFU" && kind.keepsSpecial) return 1;
  return category === "special-function" || category === "conversion" || opcode === "FCHK" ? 0 : share;
}

/** A loop that was not run can take far more trips than is assumed, and dwarf what lies outside it. */
function withinLoops(executed: ExecutedCode, expansions: Expanded[]): Expanded[] {
  const loops = loopsOf(executed.code);
  const hasLoop = executed.rows((one, row) => isGlobal(one) && loops.at(row)).length > 0;
  return hasLoop ? expansions.filter(({ uses }) => uses.some(loops.at)) : expansions;
}

function likelyCost(
  executed: ExecutedCode,
  machine: Machine,
  kept: Map<number, number>,
): Pick<Fault, "minor" | "timeShare"> {
  const issue = sum(Array.from(kept, ([row, share]) => issueSlots(executed, machine, row) * (1 - share)));
  const demand = staticDemand(executed, machine);
  return {
    timeShare: savedShare(demand, { issue }),
    minor: savedShare(withCachedLoads(demand, executed), { issue }) < NOTABLE_SHARE,
  };
}

/** No reciprocal can be worked out once for such a divisor, and doubles have no approximate division. */
function dividesByData(executed: ExecutedCode, { mark }: Expanded): boolean {
  const loops = loopsOf(executed.code);
  const varies = (row: number): boolean =>
    loops.at(row) === loops.at(mark) && executed.layout?.global(row)?.addresses !== 1;
  return sourceOf(executed, [mark], (one, row) => isGlobalLoad(one) && varies(row)) !== undefined;
}

function find({ executed, cost, machine, pattern, lineText }: Subject): Fault | null {
  if (!executed) return null;
  const expansions = cost ? expansionsIn(executed) : withinLoops(executed, expansionsIn(executed));
  if (expansions.length === 0) return null;
  const { executions, instructions } = executed;
  const kept = new Map<number, number>();
  const costs = new Map<Expansion, number>();
  const weights = new Map<number, number>();
  for (const { kind, mark, rows, uses } of expansions) {
    const spent = total(executions, rows);
    const share = Math.min(1, (kind.cheapLength * executions[mark]!) / spent);
    for (const row of rows) kept.set(row, keptOf(instructions[row]!, kind, share));
    costs.set(kind, (costs.get(kind) ?? 0) + spent);
    for (const row of uses) weights.set(row, (weights.get(row) ?? 0) + (spent * executions[row]!) / executions[mark]!);
  }
  const all = new Map([...each(scaffolding(executed, kept), 0), ...kept]);
  const share = shareOf(executed, all.keys());
  const kinds = [...costs].sort((a, b) => b[1] - a[1]);
  const [[main, mainCost]] = kinds as [[Expansion, number]];
  const divisions = expansions.filter(({ kind }) => kind.name === "integer division").flatMap(({ uses }) => uses);
  const { code, astray, wide } = withDivisionLines(executed, divisions, lineText);
  const place = { code, rows: [...weights.keys()], weight: (row: number) => weights.get(row)! };
  const isWide = main.name === "integer division" && instructions.some(startsWideDivision);
  // The title is about the line that is named.
  const namesWide =
    isWide && (wide.size === 0 || groupByLine(code, place.rows, place.weight)[0]!.some((row) => wide.has(row)));
  const names = kinds
    .filter(([, spent]) => spent > mainCost / 4)
    .map(([{ name }]) => (namesWide && name === main.name ? "64-bit integer division" : name))
    .map((name, at) => (at > 0 ? name.replace("precise ", "") : name))
    .join(", ")
    .replace(/, ([^,]*)$/, " and $1");
  const extent = cost
    ? `They are ${formatPercent(100 * share)} of all instructions executed, ${formatNumber(Math.round(total(executions, all.keys()) / totalWarps(cost)))} a thread.`
    : `They are likely to be about ${formatPercent(100 * share)} of the instructions that run.`;
  const where = astray.has(worstRow(code, place))
    ? " The compiler gives such a division no line of its own, so it may stand a few lines from the one that is named."
    : "";
  return {
    title: `Costly ${names}`,
    cause: `No single instruction gives the exact result, so the compiler writes long sequences. ${extent}${where}`,
    evidence: [
      fact("instructions in these sequences", 100 * share, "%"),
      inCode(
        "sequences in the code",
        expansions.map(({ mark }) => mark),
      ),
    ],
    place,
    fix: {
      action: `Avoid the ${names}`,
      advice: {
        ...reworded(ADVICE[main.name], (text) => (isWide ? `${NARROW_FIRST} ${text}` : text)),
        ...(main.name === "integer division" && pattern?.kind === "elementwise" && { caller: NO_COORDINATES }),
      },
      change: cost && { executions: all },
    },
    explains: [dependencyChain],
    unlikely:
      !cost &&
      main.name === "double division" &&
      expansions.every((one) => one.kind !== main || dividesByData(executed, one)),
    ...(!cost && likelyCost(executed, machine, all)),
  };
}

export const expensiveMath: Cause = {
  summary: "Costly division or math functions",
  seenIn: ["sass", "instructions"],
  showsAs: ["issue", "special-function", "fma", "alu"],
  find,
};
