// Tiles that are too small, so that the same data is loaded over and over: from shared memory, from L1, or from L2.

import { loopsOf } from "../../analysis/loops.js";
import { multipliesMatrices } from "../../analysis/patterns/matrices.js";
import { arraysOf } from "../../analysis/profile/arrays.js";
import { addressIsLoaded, dataRows, helpersOf } from "../../analysis/profile/data-flow.js";
import {
  type ExecutedCode,
  isGlobalLoad,
  isGlobalStore,
  isSharedLoad,
  loadsBySpace,
  threadBytes,
  total,
} from "../../analysis/profile/executed-code.js";
import { bytesMoved, worksOnRows } from "../../analysis/profile/passes.js";
import { fetchesPerByte, mathPerWord, productRows, TILED_MATH_PER_WORD } from "../../analysis/profile/reuse.js";
import {
  copiesAsynchronously,
  narrowFeeds,
  type TensorWork,
  tensorWorkOf,
} from "../../analysis/profile/tensor-work.js";
import { WARP_SIZE } from "../../hardware/nvidia.js";
import { formatBytes, formatNumber, formatPercent, plural } from "../../model/format.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { FIXED } from "../calibration.js";
import { type Cause, type Fault, type Fix, fact, whenCounted } from "../cause.js";
import { type Change, each } from "../cost/change.js";
import { busyNs, busyPercent, type Cost, issueNs, totalWarps } from "../cost/cost.js";
import { globalReuse, LEAST_REUSE, l1Cycles, l2Share, unqueuedShare } from "../cost/traffic.js";
import {
  asScalarProduct,
  asStream,
  asTensorProduct,
  bestFeeding,
  mathBesideProducts,
  multiplyAddNs,
} from "../cost/tuned.js";
import type { Counted } from "../subject.js";
import { bankConflicts } from "./bank-conflicts.js";
import { dependentLoads } from "./dependent-loads.js";
import { legacyMma } from "./legacy-mma.js";
import { narrowAccess } from "./narrow-access.js";
import { shallowPipeline } from "./shallow-pipeline.js";
import { uncoalescedAccess } from "./uncoalesced-access.js";

/** One output a thread takes two loads for a multiply-add. An 8×8 register tile does 4 for each word that it loads. */
const UNTILED_MATH_PER_WORD = 0.5;
const LARGE_TILE_MATH_PER_WORD = 3.5;
/** The outputs of a block in a tuned product. */
const TILE = { large: 128 * 128, small: 64 * 64 };
/** A grid of larger tiles must still give this share of the SMs a block. */
const FILLED = 0.9;
/** A store that runs more often than this in each thread keeps a running sum, and is no new output. */
const MOST_TILES = 64;
/** Shared memory must be read this many times over for a tile in registers to be worth it. */
const LEAST_SHARED_REUSE = 8;
/** Threads that load each byte this often are pairing everything with everything. */
const ALL_PAIRS_REUSE = 128;

const SHARE_NEIGHBOURS: Omit<Fix, "change"> = {
  action: "Compute several outputs in each thread",
  advice: {
    neutral:
      "Let each thread compute several neighbouring outputs from values kept in registers, and stage what a block shares in shared memory.",
    triton:
      "Let each program compute a two-dimensional block of outputs, so that a loaded block serves many of them. For a product, use tl.dot.",
  },
  example: `float sum[4] = {};
for (int k = 0; k < taps; k++) {
  float w = weight[k];  // loaded once, used four times
  for (int j = 0; j < 4; j++) sum[j] += w * in[4 * i + j + k];
}`,
};

const registerTile = (isStaged: boolean): Omit<Fix, "change"> => ({
  action: "Give each thread a 4×4 tile of outputs",
  advice: {
    neutral: `Let each thread compute a 4×4 tile of outputs in registers, from 64×64 tiles ${isStaged ? "in" : "that the block stages in"} shared memory. That makes two multiply-adds for each word loaded.`,
    triton: "Multiply with tl.dot, on blocks of 64×64×32 with num_warps=4.",
  },
  example: `float sum[4][4] = {};  // 16×16 threads for a 64×64 tile
for (int k = 0; k < 16; k++) {
  float a[4], b[4];
  for (int i = 0; i < 4; i++) a[i] = As[k][4 * ty + i], b[i] = Bs[k][4 * tx + i];
  for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) sum[i][j] += a[i] * b[j];
}`,
});

const largeRegisterTile = (cost: Cost, mathNs: number): Fix => ({
  action: "Grow the tile to 8×8, and load the next one early",
  advice: {
    neutral:
      "Let 256 threads compute 8×8 outputs each of a 128×128 tile, as two runs of four in each direction, 64 apart. Keep A transposed in shared memory so that both operands are read 16 bytes at a time, and load the next tiles into registers while these are multiplied. cuBLAS already does all that.",
    triton: "Use blocks of 128×128×32, with num_warps=8 and num_stages=3.",
  },
  example: `float4 a[2] = {*(float4*)&As[k][4 * ty], *(float4*)&As[k][4 * ty + 64]};
float4 b[2] = {*(float4*)&Bs[k][4 * tx], *(float4*)&Bs[k][4 * tx + 64]};
// … 64 multiply-adds, while the next tiles' loads are in flight`,
  change: { atMost: asScalarProduct(cost, mathNs) },
});

/** For a product too small to fill the GPU with large tiles. */
const tunedSmallTile = (cost: Cost, mathNs: number): Fix => ({
  action: "Read the tiles 16 bytes at a time, and load the next one early",
  advice: {
    neutral:
      "Keep A transposed in shared memory so that both operands are read 16 bytes at a time, and load the next tiles into registers while these are multiplied. A larger tile would leave SMs idle.",
    triton: "Use num_stages=3. A larger block would leave SMs idle.",
  },
  change: { atMost: asScalarProduct(cost, FIXED.smallTileTime * mathNs) },
});

function repeatedLoads({ executed, cost }: Counted): [global: number[], shared: number[]] {
  const repeats = (row: number): boolean =>
    loopsOf(executed.code).at(row) !== null || executed.executions[row]! >= totalWarps(cost) / 2;
  // A table that is indexed by data cannot be tiled.
  const canBeTiled = (row: number): boolean => repeats(row) && !addressIsLoaded(executed, row);
  const [global, shared] = loadsBySpace(executed);
  return [global.filter(canBeTiled), shared.filter(canBeTiled)];
}

/** `overhead` is what else shrinks with the loads. */
function tiled({ cost, pattern }: Counted, rows: number[], overhead: number[], gain: number): Change {
  // Outside a GEMM the loads that go away were hits. Only their queue goes with them, and that forms while L1 is busy.
  const l1Load = Math.min(1, (busyNs(cost, "l1") * cost.demand.skew) / cost.durationNs);
  const misses = (row: number): number => (pattern?.kind === "gemm" ? 0 : 1 - l1Load * (1 - unqueuedShare(cost, row)));
  const kept = each([...rows, ...overhead], 1 / gain);
  return {
    executions: kept,
    l1: kept,
    waits: each(rows, (row) => Math.max(1 / gain, misses(row))),
    resources: { l2: l2Share(cost, gain) },
  };
}

/** A loop that meets every item of one set with every item of another can be tiled as a product is. */
function allPairs({ executed, cost }: Counted): Fix | undefined {
  const data = dataRows(executed);
  const math = executed.rows(
    ({ memory, flow }, row) => data.has(row) && !memory && !flow && loopsOf(executed.code).at(row),
  );
  const loaded = threadBytes(
    executed,
    executed.rows((one) => isGlobalLoad(one) || isSharedLoad(one)),
  );
  if (math.length === 0 || loaded < ALL_PAIRS_REUSE * (cost.traffic.dramReadBytes ?? Infinity)) return undefined;
  return {
    action: "Tile it as a matrix product is tiled",
    advice: {
      neutral:
        "Stage a tile of each input in shared memory, read it 16 bytes at a time, and let each thread keep 16 results or more in registers.",
      triton: "Use blocks of 64×64 or more, with num_warps=4 or 8.",
    },
    change: { atMost: asScalarProduct(cost, issueNs(cost, total(executed.executions, math))) },
  };
}

/** Each array that a stencil reads is as large as its result. */
function stencilBytes(executed: ExecutedCode): number {
  const arrays = new Set(executed.rows(isGlobalLoad).map(arraysOf(executed.code))).size;
  return arrays * bytesMoved(executed, executed.rows(isGlobalStore));
}

/** Only a window that slides over its data can be held whole.  */
function allInRegisters(subject: Counted): Fix | undefined {
  const { executed, cost, pattern } = subject;
  if (!/^(stencil|convolution)$/.test(pattern?.kind ?? "")) return allPairs(subject);
  const results = pattern?.kind === "stencil" ? stencilBytes(executed) : Infinity;
  return {
    action: "Slide a window of inputs through registers",
    advice: {
      neutral:
        "Let each thread compute a patch of outputs, such as 4 wide and 8 high, from inputs that it loads once, 16 bytes at a time. Make the filter's size a compile-time constant, and test the borders once for the whole patch.",
    },
    change: asStream(cost, executed, { sharedBytes: Math.min(results, cost.traffic.dramReadBytes ?? Infinity) }),
  };
}

function inScalarProduct(subject: Counted): Fault | null {
  const { executed, cost, pattern } = subject;
  const perWord = mathPerWord(executed);
  const [global, shared] = repeatedLoads(subject);
  const isStaged = total(executed.executions, shared) > total(executed.executions, global);
  const rows = [...global, ...shared];
  const math = productRows(executed);
  if (rows.length === 0 || math.length === 0 || perWord >= LARGE_TILE_MATH_PER_WORD) return null;
  const isGemm = multipliesMatrices(pattern);
  const [tall, wide] = pattern?.mainLoop?.registerTile ?? [1, 1];
  // A thread may compute several tiles in turn.
  const outputs = Math.max(
    totalWarps(cost) * WARP_SIZE * tall * wide,
    total(
      executed.profile.trueThreadExecutions,
      executed.rows((one, row) => isGlobalStore(one) && executed.executions[row]! <= MOST_TILES * totalWarps(cost)),
    ),
  );
  const fills = (tile: number): boolean => isGemm && outputs >= FILLED * cost.geometry.sms * tile;
  const mathNs = multiplyAddNs(cost, executed, math);
  const large = fills(TILE.large) ? largeRegisterTile(cost, mathNs) : null;
  const tuned = fills(TILE.small) ? tunedSmallTile(cost, mathNs) : undefined;
  const loopOf = loopsOf(executed.code).at;
  const loops = new Set(rows.map((row) => loopOf(row)));
  // With a register tile, the loop does everything but its math for several outputs at once.
  const data = dataRows(executed);
  const overhead = executed.rows(({ memory }, row) => (memory || !data.has(row)) && loops.has(loopOf(row)));
  // A thread that has a row of outputs already is part of the way there.
  const ahead = isGemm ? Math.max(1, perWord / UNTILED_MATH_PER_WORD) : 1;
  const change = tiled(subject, rows, overhead, Math.max(1, FIXED[isStaged ? "stagedTileGain" : "tileGain"] / ahead));
  const small =
    perWord < TILED_MATH_PER_WORD ? { ...(isGemm ? registerTile(isStaged) : SHARE_NEIGHBOURS), change } : null;
  const fix = small ?? large;
  if (!fix) return null;
  const loaded = threadBytes(executed, isStaged ? shared : global);
  return {
    title: "Too little math per load",
    cause: `The ratio of multiply-adds to loaded words is only ${formatNumber(perWord)}, so threads load ${formatBytes(loaded)} from ${isStaged ? "shared" : "global"} memory and the loads, not the math, set the pace.`,
    evidence: [fact("multiply-adds per loaded word", perWord), fact("bytes loaded by threads", loaded, "byte")],
    place: { rows, weight: (row) => l1Cycles(executed, row) },
    fix,
    ...(small && { further: large ?? (isGemm ? tuned : allInRegisters(subject)) }),
    explains: isGemm ? [dependentLoads] : [],
  };
}

function amongNeighbours(subject: Counted, reuse: number): Fault | null {
  const { executed, cost } = subject;
  const [rows] = repeatedLoads(subject);
  if (rows.length === 0) return null;
  const [loaded, dramBytes] = [threadBytes(executed, rows), cost.traffic.dramReadBytes ?? 0];
  // A tile still loads its border, so it wins back only part of the repetition.
  const gain = Math.min(FIXED.tileGain, reuse ** FIXED.haloPower);
  return {
    title: "The same data is loaded again and again",
    cause: `Threads load ${formatBytes(loaded)} of which only ${formatBytes(dramBytes)} come from DRAM: the rest is the same data fetched again through the caches.`,
    evidence: [fact("bytes loaded by threads", loaded, "byte"), fact("bytes read from DRAM", dramBytes, "byte")],
    place: { rows, weight: (row) => l1Cycles(executed, row) },
    fix: { ...SHARE_NEIGHBOURS, change: tiled(subject, rows, helpersOf(executed, rows), gain) },
    further: allInRegisters(subject),
  };
}

/** Largest first: its sides, and the warps that compute it. */
const TENSOR_TILES: [m: number, n: number, warps: number][] = [
  [128, 256, 8],
  [128, 128, 8],
  [128, 64, 4],
  [64, 64, 4],
];
/** A tile is small when the next one would load this many times less for the same math. */
const LEAST_TILE_GAIN = { always: 1.4, whenL2IsNext: 1.2 };
/** Of the tensor cores' time. */
const L2_NEXT = 0.75;
/** A warp with a 32×32 tile reads each operand from shared memory for two products. */
const LEAST_ACCUMULATORS = 64;

/** The side of the square tile that does as much math for each byte loaded. */
const sideOf = (m: number, n: number): number => (2 * m * n) / (m + n);

interface Tiling {
  /** The bytes that the SMs load, and the side of the square tile that would load as much. */
  asked: number;
  side: number;
  better: (typeof TENSOR_TILES)[number];
  /** How many times less the better tile loads. */
  gain: number;
}

/** Null when the tile is large enough, or a larger one would leave SMs idle. */
function tilingOf({ executed, cost, pattern }: Counted, work: TensorWork, isAsynchronous: boolean): Tiling | null {
  const { geometry, traffic } = cost;
  // The copy engine's traffic is counted only where it reaches L2.
  const asked = bytesMoved(executed, work.feeds) || (traffic.l2ReadSectors ?? 0) * SECTOR_BYTES;
  // A matrix that is read once, as in a product with a few rows, has no reuse to gain.
  const isReused = asked >= LEAST_REUSE * Math.min(traffic.dramReadBytes ?? 0, traffic.l2CapacityBytes ?? Infinity);
  const isAttention = pattern?.kind === "attention";
  const outputs = totalWarps(cost) * WARP_SIZE * work.accumulators;
  const widest = isAsynchronous && !isAttention ? Infinity : 128;
  const better = TENSOR_TILES.find(([m, n]) => outputs >= FILLED * geometry.sms * m * n && n <= widest);
  if (!work.flops || !work.loop || !asked || !isReused || !better) return null;
  const [m, n] = better;
  const side = (work.flops * work.inputBytes) / asked;
  // Attention keeps its queries, so its tile's other side is as long as it likes.
  const gain = (isAttention ? 2 * m : sideOf(m, n)) / side;
  const isL2Next = copiesAsynchronously(executed, work) && busyNs(cost, "l2") > L2_NEXT * busyNs(cost, "tensor");
  const least = LEAST_TILE_GAIN[isL2Next ? "whenL2IsNext" : "always"];
  const starvesWarps = work.isSynchronous && work.accumulators < LEAST_ACCUMULATORS && m >= 128 && !isAttention;
  return gain >= least || starvesWarps ? { asked, side, better, gain: Math.max(1, gain) } : null;
}

function largerTile(
  { executed, pattern }: Counted,
  work: TensorWork,
  [m, n, warps]: Tiling["better"],
): Omit<Fix, "change"> {
  if (pattern?.kind === "attention") {
    return {
      action: `Give each block ${m} queries`,
      advice: {
        neutral: `Let each block take ${m} queries, and 64 keys or more in each step, so that the keys and values are loaded fewer times.`,
        triton: `Raise the block sizes to BLOCK_M=${m} queries and BLOCK_N=64 keys or more, with num_warps=${warps} and num_stages=3.`,
      },
    };
  }
  const triton = `Raise the block sizes to BLOCK_M=${m}, BLOCK_N=${n} and BLOCK_K=${128 / work.inputBytes}, with num_warps=${warps} and num_stages=3.`;
  const action = `Give each block a ${m}×${n} tile`;
  if (!work.isSynchronous) {
    return {
      action,
      advice: {
        neutral: `Let ${warps / 4} warpgroups compute a ${m}×${n} tile, each with instructions as wide as the tile.`,
        triton,
      },
    };
  }
  const staged = `Let ${warps} warps compute a ${m}×${n} tile, so that each fragment that a warp loads serves several products. Copy the operands to padded shared memory 16 bytes a thread, ${128 / work.inputBytes} along K at a time.`;
  return {
    action: executed.rows(isSharedLoad).length > 0 ? action : `${action}, staged in shared memory`,
    advice: {
      neutral: `${staged} Keep to 128 registers, so that two blocks fit on an SM.`,
      cuda: `${staged} Add __launch_bounds__(${warps * WARP_SIZE}, 2), so that two blocks fit on an SM.`,
      triton,
    },
    example: `fragment<accumulator, 16, 16, ${32 / work.inputBytes}, float> sum[4][2];  // a warp's 64×32
for (int i = 0; i < 4; i++) load_matrix_sync(a[i], &As[wy + 16 * i][k], A_STRIDE);
for (int j = 0; j < 2; j++) load_matrix_sync(b[j], &Bs[k][wx + 16 * j], B_STRIDE);
for (int i = 0; i < 4; i++) for (int j = 0; j < 2; j++) mma_sync(sum[i][j], a[i], b[j], sum[i][j]);`,
  };
}

function inTensorProduct(subject: Counted, work: TensorWork): Fault | null {
  const { executed, cost, machine } = subject;
  const isTriton = subject.language === "triton";
  // Triton picks the newer instruction by itself once a block is large enough for it.
  const upgrade = isTriton && work.isSynchronous ? machine.newerMma : null;
  const tiling = tilingOf(subject, work, upgrade !== null || !work.isSynchronous);
  if (!tiling) return null;
  const { asked, side, better, gain } = tiling;
  const rows = [...work.feeds, ...executed.rows((one, row) => isSharedLoad(one) && loopsOf(executed.code).at(row))];
  const feeding =
    isTriton || copiesAsynchronously(executed, work) ? bestFeeding(cost, work.isSynchronous && !upgrade) : "exposed";
  const tensor = busyNs(cost, "tensor") / (upgrade?.gain ?? 1);
  const resources = { l2: l2Share(cost, gain), dram: gain ** -FIXED.tileDramPower };
  const fewer = each(rows, 1 / gain);
  const shown = 8 * Math.max(1, Math.round(side / 8));
  // No block size makes Triton widen the loads that it cannot prove aligned.
  const staysNarrow = isTriton && narrowFeeds(executed, work).length > 0;
  const change = staysNarrow
    ? { executions: fewer, l1: fewer, resources }
    : { atMost: { ...asTensorProduct(tensor, mathBesideProducts(cost, executed), feeding), tensor }, resources };
  return {
    title: "The tiles are too small to feed the tensor cores",
    cause: `The SMs load ${formatBytes(asked)} from global memory, as they would with tiles of about ${shown}×${shown}, and a thread holds ${plural(work.accumulators, "sum")}. The tensor cores are busy for ${formatPercent(busyPercent(cost, "tensor"))} of the time.`,
    evidence: [
      fact("side of an equal square tile", side),
      fact("bytes loaded", asked, "byte"),
      fact("accumulators per thread", work.accumulators),
    ],
    place: { rows, weight: (row) => l1Cycles(executed, row) },
    fix: { ...largerTile(subject, work, better), change },
    explains: staysNarrow
      ? []
      : [...(isTriton ? [legacyMma, shallowPipeline, bankConflicts] : []), uncoalescedAccess, narrowAccess],
  };
}

/** Neighbours in a row meet in L1, however much else the caches lose. */
const LEAST_STENCIL_REUSE = 1.5;

function find(subject: Counted): Fault | null {
  const { executed, cost, pattern } = subject;
  const work = tensorWorkOf(executed);
  if (work) return inTensorProduct(subject, work);
  const measured = globalReuse(cost, executed);
  // A sum of planes can look like a stencil, and reads each byte once.
  const isStencil = pattern?.kind === "stencil" && !(measured > 0 && measured < LEAST_STENCIL_REUSE);
  const reuse = isStencil ? fetchesPerByte(executed, stencilBytes(executed)) : measured;
  const [fetching, staging] = loadsBySpace(executed);
  const [fetched, staged] = [fetching, staging].map((rows) => threadBytes(executed, rows));
  const rereadsShared =
    staged! >= LEAST_SHARED_REUSE * fetched! &&
    total(executed.executions, productRows(executed)) >= total(executed.executions, staging) / 2;
  const isProduct = multipliesMatrices(pattern) || /^(convolution|attention)$/.test(pattern?.kind ?? "");
  if (rereadsShared || (isProduct && reuse >= LEAST_REUSE)) return inScalarProduct(subject);
  return reuse >= LEAST_REUSE && !worksOnRows(pattern) ? amongNeighbours(subject, reuse) : null;
}

export const poorReuse: Cause = {
  summary: "The same data is loaded again and again",
  seenIn: ["instructions"],
  find: whenCounted(find),
};
