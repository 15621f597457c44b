// Shared-memory accesses in which several lanes need different words of one bank.

import { sourceOf, valueWriters } from "../../analysis/profile/data-flow.js";
import {
  type ExecutedCode,
  isAtomic,
  isGlobalLoad,
  total,
  usesTensorCores,
} from "../../analysis/profile/executed-code.js";
import type { AccessLayout } from "../../analysis/profile/layout.js";
import { formatCount, formatInteger, formatNumber } from "../../model/format.js";
import { FIXED, STATIC } from "../calibration.js";
import { type Cause, type Fault, type Fix, fact, type Place } from "../cause.js";
import { each } from "../cost/change.js";
import { busyNs, type Cost } from "../cost/cost.js";
import { savedShare, staticDemand } from "../cost/static-time.js";
import { splitByMildness, worstRow } from "../place.js";
import { hasRows, type WithRows } from "../subject.js";

/** The hardware's counter also counts clashes with global traffic. Below this share of wavefronts it shows nothing else. */
const COUNTER_NOISE = 0.25;
/** Of all passes through shared memory. */
const NOTABLE_SHARE = 0.1;
/** Shared memory takes 128 bytes a cycle, and L2 gives an SM about a quarter of that. */
const HIDDEN_DEGREE = 4;
/** From here on a stride is likely to be the length of a row. */
const SHORTEST_ROW = 64;

const IN_TRITON =
  "The compiler lays shared memory out itself, and has to transpose here. Store the operand so that the dimension that is summed over is contiguous, avoid tl.trans, or try another block shape or num_warps.";
const FOR_CALLER = "Try the other layout of each matrix: a transposed operand makes the library pick another kernel.";

const PAD_BY_ONE: Omit<Fix, "change"> = {
  action: "Pad the rows of the shared array",
  advice: {
    neutral:
      "Make neighbouring threads use neighbouring words: pad each row by one element, use an odd stride, or XOR the column with the row.",
    triton: IN_TRITON,
  },
  example: "__shared__ float tile[32][32 + 1];  // a column now spreads over all the banks",
};
/** Vector and matrix loads need aligned rows, which one more element would break. */
const PAD_ALIGNED: Omit<Fix, "change"> = {
  action: "Pad or swizzle the shared tile",
  advice: {
    neutral:
      "Pad each row of the tile by 16 bytes, or by 32 if conflicts remain, so that rows start in different banks and stay aligned. Or XOR the column, in steps of 16 bytes, with the row.",
    triton: IN_TRITON,
    caller: FOR_CALLER,
  },
  example: "__shared__ T tile[ROWS][COLUMNS + 16 / sizeof(T)];  // the leading dimension grows too",
};
/** Without tensor cores a thread chooses its own columns, and no padding parts two threads that read the same row. */
const INTERLEAVE_OR_PAD: Omit<Fix, "change"> = {
  action: "Spread a warp's wide accesses over the banks",
  advice: {
    ...PAD_ALIGNED.advice,
    neutral:
      "Where neighbouring threads go along one row, let each take the 16 bytes next to its neighbour's: eight columns a thread become two runs of four, half a tile apart. Where they go down a column, pad each row by 16 bytes.",
  },
  example: "float4 b[2] = {*(float4*)&tile[k][4 * tx], *(float4*)&tile[k][4 * tx + COLUMNS / 2]};",
};
const REINDEX: Omit<Fix, "change"> = {
  action: "Give neighbouring threads neighbouring words",
  advice: {
    neutral:
      "Index the array so that neighbouring threads take neighbouring elements, or make the stride an odd number of them.",
    triton: IN_TRITON,
  },
};

function describe(
  degree: number,
  wavefronts: number,
  ideal: number,
  where = "Threads of a warp hit different words in the same bank",
): Omit<Fault, "fix"> {
  return {
    title: `${formatNumber(Number(degree.toPrecision(2)))}-way bank conflicts in shared memory`,
    cause: `${where}, so these accesses take ${formatCount(wavefronts)} passes through shared memory where ${formatCount(ideal)} would do.`,
    evidence: [
      fact("conflict degree", degree),
      fact("shared wavefronts", wavefronts),
      fact("avoidable wavefronts", wavefronts - ideal),
    ],
    conspicuous: true,
  };
}

function fromLayout({
  degree,
  actual,
  ideal,
  pitched,
  stride,
  bytes,
}: AccessLayout & { degree: number }): Omit<Fault, "fix"> {
  // Where neighbours are side by side, it is the rows of a block that collide.
  const apart = pitched
    ? "an even number of words"
    : stride && stride !== bytes
      ? `${formatInteger(stride)} bytes`
      : null;
  const crowd = apart ? `Neighbouring threads are ${apart} apart and ${degree}` : `${degree} threads`;
  return describe(degree, actual, ideal, `${crowd}${pitched ? " or more" : ""} fall in one bank`);
}

function isHiddenByFill(executed: ExecutedCode, row: number): boolean {
  if ((executed.layout?.shared(row)?.degree ?? Infinity) > HIDDEN_DEGREE) return false;
  const { kind } = executed.instructions[row]!.memory!;
  return (
    kind === "copy" || (kind === "store" && sourceOf(executed, valueWriters(executed, row), isGlobalLoad) !== undefined)
  );
}

function faultAt({ executed, cost, machine }: WithRows, place: Place): Fault {
  const { rows } = place;
  const [wavefronts, excess] = [executed.profile.sharedWavefronts!, executed.profile.excessSharedWavefronts!];
  const layout = executed.layout?.shared(worstRow(executed.code, place));
  const needsAlignment =
    usesTensorCores(executed) || rows.some((row) => executed.instructions[row]!.memory?.bytes === 16);
  const isShortStride = layout?.stride && layout.stride !== layout.bytes && layout.stride < SHORTEST_ROW;
  const { shared, wavefront } = machine.latencyCycles;
  const latency = (count: number, row: number): number => shared + (wavefront * count) / executed.executions[row]!;
  const [all, spare] = [total(wavefronts, rows), total(excess, rows)];
  return {
    ...(layout ? fromLayout(layout) : describe(all / (all - spare), all, all - spare)),
    place,
    fix: {
      ...(isShortStride
        ? REINDEX
        : usesTensorCores(executed)
          ? PAD_ALIGNED
          : needsAlignment
            ? INTERLEAVE_OR_PAD
            : PAD_BY_ONE),
      change: cost && {
        l1: each(rows, (row) => 1 - excess[row]! / wavefronts[row]!),
        waits: each(rows, (row) => latency(wavefronts[row]! - excess[row]!, row) / latency(wavefronts[row]!, row)),
        sharedBytes: Math.ceil(
          (cost.geometry.needs?.block.sharedBytes ?? 0) * FIXED.padding[needsAlignment ? "aligned" : "word"],
        ),
      },
    },
    ...(!cost && { timeShare: savedShare(staticDemand(executed, machine), { l1: STATIC.pass * spare }) }),
    dependsOnBlock: true,
  };
}

function byInstruction(subject: WithRows): Fault[] {
  const { executed } = subject;
  const [wavefronts, excess] = [executed.profile.sharedWavefronts!, executed.profile.excessSharedWavefronts!];
  const rows = executed.rows((one, row) => !isAtomic(one) && excess[row]! > 0 && excess[row]! < wavefronts[row]!);
  if (rows.length === 0) return [];
  const minor = total(excess, rows) < NOTABLE_SHARE * total(wavefronts, executed.rows());
  const isMild = (row: number): boolean => isHiddenByFill(executed, row);
  const place = { rows, weight: (row: number) => excess[row]! };
  return splitByMildness(place, isMild, (part) => ({ ...faultAt(subject, part), minor }));
}

function byTotals(cost: Cost): Fault | null {
  const { sections, geometry } = cost;
  const memory = sections?.memory;
  const counted = (key: "wavefronts" | "bankConflicts"): number =>
    (memory?.sharedLoads?.[key] ?? 0) + (memory?.sharedStores?.[key] ?? 0);
  const exact = memory?.bankConflicts;
  const [wavefronts, excess] = exact
    ? [exact.needed, exact.needed - exact.ideal]
    : [counted("wavefronts"), counted("bankConflicts")];
  if (excess <= (exact ? 0 : COUNTER_NOISE * wavefronts) || excess >= wavefronts) return null;
  const excessNs = excess / geometry.sms / geometry.ghz;
  const l1 = Math.max(1 - excess / wavefronts, 1 - excessNs / (busyNs(cost, "l1") || excessNs));
  const ideal = wavefronts - excess;
  return { ...describe(wavefronts / ideal, wavefronts, ideal), fix: { ...PAD_BY_ONE, change: { resources: { l1 } } } };
}

export const bankConflicts: Cause = {
  summary: "Bank conflicts in shared memory",
  seenIn: ["sass", "instructions"],
  showsAs: ["l1"],
  find: (subject) =>
    hasRows(subject) && subject.executed.profile.excessSharedWavefronts && subject.executed.profile.sharedWavefronts
      ? byInstruction(subject)
      : subject.cost && byTotals(subject.cost),
};
