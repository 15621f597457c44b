// One thread for each row of a matrix: too few threads, far apart, each with a long loop.

import { loopsOf } from "../../analysis/loops.js";
import { multipliesMatrices } from "../../analysis/patterns/matrices.js";
import { arraysOf } from "../../analysis/profile/arrays.js";
import { addressIsLoaded, addressWriters, sourceOf } from "../../analysis/profile/data-flow.js";
import {
  type ExecutedCode,
  isGlobal,
  isGlobalLoad,
  threadBytes,
  total,
  usesTensorCores,
} from "../../analysis/profile/executed-code.js";
import { avoidable, fitsOnChip, repeatsIn } from "../../analysis/profile/passes.js";
import { walksOf } from "../../analysis/profile/walks.js";
import { WARP_SIZE } from "../../hardware/nvidia.js";
import { formatBytes, formatCount } from "../../model/format.js";
import { append } from "../../model/grouping.js";
import type { Instruction } from "../../model/instruction.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { CALLER } from "../advice.js";
import { type Cause, type Fault, type Fix, fact, whenCounted } from "../cause.js";
import { totalWarps } from "../cost/cost.js";
import { asStream } from "../cost/tuned.js";
import type { Counted } from "../subject.js";
import { dependencyChain } from "./dependency-chain.js";
import { dependentLoads } from "./dependent-loads.js";
import { expensiveMath } from "./expensive-math.js";
import { loadImbalance } from "./load-imbalance.js";
import { loopInvariantAccess } from "./loop-invariant-access.js";
import { lowOccupancy } from "./low-occupancy.js";
import { poorReuse } from "./poor-reuse.js";
import { repeatedPasses, TWO_PASSES } from "./repeated-passes.js";
import { smallGrid } from "./small-grid.js";
import { scatteredRows, uncoalescedAccess } from "./uncoalesced-access.js";

/** A shorter run is a structure's fields, or a few items. */
const LEAST_ROW_BYTES = 128;
/** From here on nearly every thread of a warp is in a sector of its own. */
const LEAST_SCATTER = 0.5;
/** Of all sectors. */
const LEAST_SHARE = 0.5;
/** Of the loads. Weights that all threads read beside their own data are half at the most. */
const BROADCAST_SHARE = 0.8;
/** Up to here a warp keeps a row in its registers. */
const WARP_ROW_BYTES = 4096;

const TITLE = "One thread walks a whole row";

/** Whether the thread's next access lies just after this one: by a fixed offset, or by a small step of its index. */
function walksOn(executed: ExecutedCode, row: number, scattered: number[]): boolean {
  const { instructions, code } = executed;
  const { address, bytes } = instructions[row]!.memory!;
  const writers = addressWriters(executed, row);
  const isNext = (other: number): boolean =>
    Math.abs(instructions[other]!.memory!.address!.offset - address!.offset) === bytes &&
    `${addressWriters(executed, other)}` === `${writers}`;
  const loop = loopsOf(code).at(row);
  const stepsOn = ({ operation, sources }: Instruction, at: number): boolean =>
    operation === "add" &&
    loopsOf(code).at(at) === loop &&
    sources.some((one) => one.kind === "immediate" && one.value > 0 && one.value <= bytes!);
  const isScaled = ({ operation, sources }: Instruction, at: number): boolean =>
    operation === "multiply-add" &&
    loopsOf(code).at(at) === loop &&
    sources.slice(0, 2).every(({ kind }) => kind !== "immediate");
  return (
    scattered.some(isNext) ||
    (loop !== null &&
      sourceOf(executed, writers, stepsOn) !== undefined &&
      sourceOf(executed, writers, isScaled) === undefined)
  );
}

/** `passes` is what to do about a row that is read several times. */
function sharedRow(team: "warp" | "block", kind: string | undefined, passes: string): Omit<Fix, "change"> {
  const action = `Give each row a ${team}`;
  const take = `Let the threads of a ${team} take neighbouring elements of one row, 16 bytes each`;
  const load = "Give each program one row or a few, load it as a block along the contiguous dimension";
  const [row, first, step] =
    team === "warp"
      ? ["blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32", "threadIdx.x % 32", 32]
      : ["blockIdx.x", "threadIdx.x", 256];
  const loop = `int row = ${row};\nfor (int c = ${first}; c < cols / 4; c += ${step})`;
  const caller = CALLER.contiguous;
  if (kind === "elementwise") {
    const example = `${loop} y4[row * cols / 4 + c] = f(x4[row * cols / 4 + c]);  // float4`;
    return { action, advice: { neutral: `${take}.`, triton: `${load}.`, caller }, example };
  }
  const through = `with warp shuffles${team === "block" ? " and shared memory" : ""}`;
  if (kind === "scan") {
    const neutral = `${take}. Scan the threads' totals ${through}, and carry the last one on to the next piece of the row.`;
    return { action, advice: { neutral, triton: `${load}, and use tl.cumsum or tl.associative_scan.`, caller } };
  }
  const combine =
    team === "warp"
      ? "for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);"
      : "sum = cub::BlockReduce<float, 256>(storage).Sum(sum);  // in thread 0";
  return {
    action,
    advice: {
      neutral: `${take}, and combine their results ${through}.${passes}`,
      triton: `${load}, and reduce it with tl.sum or tl.max.`,
      caller,
    },
    example: `${loop} sum += f(x4[row * cols / 4 + c]);  // float4\n${combine}`,
  };
}

const SPARSE_ROW: Omit<Fix, "change"> = {
  action: "Give each row a warp",
  advice: {
    neutral:
      "Let the threads of a warp take neighbouring entries of one row, and combine their results with warp shuffles.",
    triton: "Give each program one row, load its entries as a masked block, and reduce it with tl.sum.",
  },
  example: `int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
for (int at = starts[row] + threadIdx.x % 32; at < starts[row + 1]; at += 32) sum += values[at] * x[columns[at]];
for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);`,
};

/** A block has one row, but each of its threads goes through all of it for the same statistics. */
function inEveryThread({ executed, cost, pattern }: Counted): Fault | null {
  if (!/^(softmax|normalization)$/.test(pattern?.kind ?? "")) return null;
  const { code, executions, profile } = executed;
  const loads = executed.rows(isGlobalLoad);
  const isBroadcast = (row: number): boolean =>
    profile.globalSectors?.[row] === executions[row] &&
    (profile.trueThreadExecutions?.[row] ?? 0) > LEAST_SCATTER * WARP_SIZE * executions[row]!;
  const rows = loads.filter((row) => isBroadcast(row) && loopsOf(code).at(row));
  if (rows.length === 0 || total(executions, rows) < BROADCAST_SHARE * total(executions, loads)) return null;
  const loops = new Set(rows.map((row) => loopsOf(code).at(row)));
  const count = total(executions, rows) / totalWarps(cost);
  return {
    title: "Every thread walks the whole row",
    cause: `Each thread loads the same ${formatCount(count)} values as the others of its warp, so they all work out the same result.`,
    evidence: [fact("loads per thread", count)],
    place: { rows, weight: (row) => executions[row]! },
    fix: {
      ...sharedRow("block", pattern?.kind, ""),
      action: "Share the row among the block's threads",
      change: asStream(cost, executed, { rows: executed.rows((_, row) => loops.has(loopsOf(code).at(row))) }),
    },
    explains: [dependentLoads, dependencyChain, repeatedPasses, poorReuse, expensiveMath],
  };
}

function inOneThread({ executed, cost, pattern }: Counted): Fault | null {
  const { code, profile, instructions } = executed;
  const isAlone = cost.geometry.needs?.block.threads === 1;
  const scattered = (isAlone ? executed.rows(isGlobal) : scatteredRows(executed)).filter(
    (row) =>
      instructions[row]!.memory!.address &&
      profile.globalSectors![row]! >= LEAST_SCATTER * (profile.trueThreadExecutions?.[row] ?? Infinity),
  );
  const neighbours = (at: number): number[] => scattered.slice(Math.max(0, at - 8), at + 8);
  // A sparse matrix's rows begin at loaded offsets.
  const rows = scattered.filter((row, at) =>
    addressIsLoaded(executed, row) ? walksOf(code)(row) : walksOn(executed, row, neighbours(at)),
  );
  if (
    rows.length === 0 ||
    total(profile.globalSectors, rows) < LEAST_SHARE * total(profile.globalSectors, executed.rows())
  )
    return null;

  const repeats = repeatsIn(executed);
  const byArray = new Map<string, number[]>();
  for (const row of rows)
    if (!repeats?.rows.includes(row)) append(byArray, `${instructions[row]!.memory!.kind} ${arraysOf(code)(row)}`, row);
  const threads = profile.trueThreadExecutions![executed.rows()[0]!]!;
  const rowBytes = Math.max(...Array.from(byArray.values(), (own) => threadBytes(executed, own))) / threads;
  // Where neighbours read much the same bytes, as under a sliding window, few of them pass through L2.
  const { l2ReadSectors, l2WriteSectors } = cost.traffic;
  const throughL2 = ((l2ReadSectors ?? Infinity) + (l2WriteSectors ?? 0)) * SECTOR_BYTES;
  if (!(rowBytes >= LEAST_ROW_BYTES) || throughL2 < (rowBytes * threads) / 2) return null;
  // A single thread's row is all the data, which takes a grid.
  if (threads === 1) return null;
  const team = rowBytes <= WARP_ROW_BYTES ? "warp" : "block";
  const passes = fitsOnChip(rowBytes) ? " Keep the row in registers between the passes." : ` ${TWO_PASSES}`;
  return {
    title: TITLE,
    cause: `Each of ${formatCount(threads)} threads goes through about ${formatBytes(rowBytes)} on its own. ${isAlone ? "The other 31 lanes of its warp are idle" : "A warp's 32 addresses are then a row apart, so each takes a sector of its own"}, and the threads are too few and too slow to keep the memory busy.`,
    evidence: [fact("bytes per row", rowBytes, "byte"), fact("threads", threads, "thread")],
    place: { rows, weight: (row) => profile.excessGlobalSectors![row]! },
    fix: {
      ...(rows.every((row) => addressIsLoaded(executed, row))
        ? SPARSE_ROW
        : sharedRow(team, pattern?.kind, repeats ? passes : "")),
      change: asStream(cost, executed, { repeats: repeats && avoidable(repeats, rowBytes) }),
    },
    explains: [
      uncoalescedAccess,
      smallGrid,
      dependentLoads,
      dependencyChain,
      repeatedPasses,
      poorReuse,
      loopInvariantAccess,
      loadImbalance,
      lowOccupancy,
    ],
  };
}

function find(subject: Counted): Fault | null {
  const { executed, pattern } = subject;
  // In a product of matrices a thread is meant to follow a row, and what it lacks is a tile.
  if (multipliesMatrices(pattern) || pattern?.kind === "convolution" || usesTensorCores(executed)) return null;
  return inOneThread(subject) ?? inEveryThread(subject);
}

export const rowPerThread: Cause = {
  summary: TITLE,
  seenIn: ["instructions"],
  find: whenCounted(find),
};
