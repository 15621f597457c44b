// What a change would do to occupancy, found by asking the calculator.
import { memoized } from "../model/memo.js";
import {
  MAX_BARRIERS_PER_BLOCK,
  MAX_REGISTERS_PER_THREAD,
  MAX_THREADS_PER_BLOCK,
  type SmLimits,
  WARP_SIZE,
} from "./nvidia.js";
import { type BlockNeeds, occupancyOf } from "./occupancy.js";

/** The smallest change that fits more blocks. Every value that is not null must be met. */
export interface OccupancyStep {
  blocksPerSm: number;
  warpsPerSm: number;
  /** At most, per thread. */
  registers: number | null;
  /** At most, per block: static plus dynamic. */
  sharedBytes: number | null;
  /** At most. */
  barriers: number | null;
  /** At least: the preferred carve-out, where that is what holds shared memory back. */
  carveoutBytes: number | null;
}

/** The most that a block could use with no block lost. */
export interface Headroom {
  registers: number;
  sharedBytes: number;
}

export interface OccupancyLevel {
  /** Registers per thread, or bytes of shared memory per block. */
  upTo: number;
  blocksPerSm: number;
  warpsPerSm: number;
}

export interface BestBlockSize {
  /** The largest of `sizes`, which is the one that `cudaOccupancyMaxPotentialBlockSize` picks. */
  threads: number;
  warpsPerSm: number;
  /** Every multiple of 32 threads that reaches `warpsPerSm`, ascending. */
  sizes: number[];
}

export interface Waves {
  /** The blocks that the whole GPU holds at a time. */
  blocksPerWave: number;
  /** The grid over `blocksPerWave`. */
  count: number;
  /** The blocks of the last wave when it is not full; otherwise 0. */
  tailBlocks: number;
  /** The share of block slots in use over all waves, from 0 to 1, if every block takes equally long. */
  efficiency: number;
}

const REMEMBERED_BLOCKS = 1024;

/** For searches: a report asks about the same few blocks thousands of times. Callers share the result. */
export function perBlock<Result extends object | null>(
  compute: (sm: SmLimits, block: BlockNeeds) => Result,
): (sm: SmLimits, block: BlockNeeds) => Result {
  const remembered = memoized(
    ([sm, block]: [SmLimits, BlockNeeds]) => compute(sm, block),
    REMEMBERED_BLOCKS,
    ([{ target }, { threads, registers, sharedBytes, barriers, carveoutBytes, maxThreads }]) =>
      `${target} ${threads} ${registers} ${sharedBytes} ${barriers} ${carveoutBytes} ${maxThreads}`,
  );
  return (sm, block) => remembered([sm, block]);
}

const NEED_OF = { registers: "registers", shared: "sharedBytes", barriers: "barriers" } as const;

/** The most of one resource with which that resource allows `blocks`, by bisection. 0 if no amount does. */
function mostAllowing(sm: SmLimits, block: BlockNeeds, limiter: keyof typeof NEED_OF, blocks: number): number {
  const ceilings = {
    registers: MAX_REGISTERS_PER_THREAD,
    shared: sm.maxSharedBytesPerBlock,
    barriers: MAX_BARRIERS_PER_BLOCK,
  };
  let [low, high] = [0, ceilings[limiter]];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (occupancyOf(sm, { ...block, [NEED_OF[limiter]]: middle }).limits[limiter] >= blocks) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The smallest carve-out that holds `blocks`, or else the largest. Null if the block already prefers the largest. */
function largerCarveout(sm: SmLimits, block: BlockNeeds, blocks: number): number | null {
  const preferred = block.carveoutBytes ?? Infinity;
  const larger = sm.carveouts.filter((size) => size >= preferred).slice(1);
  const holds = (carveoutBytes: number) => occupancyOf(sm, { ...block, carveoutBytes }).limits.shared >= blocks;
  return blocks > 1 ? (larger.find(holds) ?? larger.at(-1) ?? null) : null;
}

/** Null when warp or block slots have run out: then only another block size can help. */
export const nextStep = perBlock((sm, block): OccupancyStep | null => {
  const now = occupancyOf(sm, block);
  if (now.limiters.includes("warps") || now.limiters.includes("blocks")) return null;
  const wanted = now.blocksPerSm + 1;
  const carveoutBytes = now.limits.shared < wanted ? largerCarveout(sm, block, wanted) : null;
  const changed = { ...block, carveoutBytes: carveoutBytes ?? block.carveoutBytes };
  const lower = (limiter: keyof typeof NEED_OF): number | null => {
    if (occupancyOf(sm, changed).limits[limiter] >= wanted) return null;
    changed[NEED_OF[limiter]] = mostAllowing(sm, changed, limiter, wanted);
    return changed[NEED_OF[limiter]];
  };
  const [registers, sharedBytes, barriers] = [lower("registers"), lower("shared"), lower("barriers")];
  const { blocksPerSm, warpsPerSm } = occupancyOf(sm, changed);
  return { blocksPerSm, warpsPerSm, registers, sharedBytes, barriers, carveoutBytes };
});

/** Null for a block that cannot be launched. */
export function headroom(sm: SmLimits, block: BlockNeeds): Headroom | null {
  const { blocksPerSm } = occupancyOf(sm, block);
  if (blocksPerSm === 0) return null;
  return {
    registers: mostAllowing(sm, block, "registers", blocksPerSm),
    sharedBytes: mostAllowing(sm, block, "shared", blocksPerSm),
  };
}

/** Every level of occupancy that one resource leads to when the others stay, from the least use to the most. */
export function occupancyLevels(sm: SmLimits, block: BlockNeeds, limiter: "registers" | "shared"): OccupancyLevel[] {
  const levels: OccupancyLevel[] = [];
  for (let use = 0; ; ) {
    const { blocksPerSm, warpsPerSm } = occupancyOf(sm, { ...block, [NEED_OF[limiter]]: use });
    if (blocksPerSm === 0) return levels;
    const upTo = mostAllowing(sm, block, limiter, blocksPerSm);
    levels.push({ upTo, blocksPerSm, warpsPerSm });
    use = upTo + 1;
  }
}

/** Shared memory per block is taken to stay as it is. Null when no size can be launched. */
export function bestBlockSize(sm: SmLimits, block: BlockNeeds): BestBlockSize | null {
  const candidates = Array.from({ length: MAX_THREADS_PER_BLOCK / WARP_SIZE }, (_, index) => (index + 1) * WARP_SIZE);
  const warps = candidates.map((threads) => occupancyOf(sm, { ...block, threads }).warpsPerSm);
  const warpsPerSm = Math.max(0, ...warps);
  if (warpsPerSm === 0) return null;
  const sizes = candidates.filter((_, index) => warps[index] === warpsPerSm);
  return { threads: sizes.at(-1)!, warpsPerSm, sizes };
}

/** Both counts are at least 1. */
export function wavesOf(gridBlocks: number, blocksPerWave: number): Waves {
  const count = gridBlocks / blocksPerWave;
  return { blocksPerWave, count, tailBlocks: gridBlocks % blocksPerWave, efficiency: count / Math.ceil(count) };
}
