// How many blocks of a kernel fit on one SM at a time. It gives the answers of NVIDIA's cuda_occupancy.h.

import { formatInteger } from "../model/format.js";
import { roundUp } from "../model/rounding.js";
import {
  MAX_BARRIERS_PER_BLOCK,
  MAX_REGISTERS_PER_THREAD,
  MAX_THREADS_PER_BLOCK,
  REGISTER_UNIT,
  REGISTERS_PER_SM,
  type SmLimits,
  WARP_SIZE,
} from "./nvidia.js";

export const LIMITERS = ["registers", "shared", "warps", "blocks", "barriers"] as const;
export type Limiter = (typeof LIMITERS)[number];

/** What one block asks for, in whole numbers. It has at least one thread. */
export interface BlockNeeds {
  threads: number;
  /** Per thread. */
  registers: number;
  /** Static plus dynamic, without the driver's part. Past 48 KiB, the program is taken to have opted in. */
  sharedBytes: number;
  barriers: number;
  /** The preferred size of the SM's shared memory. Without one, the driver gives as much as helps. */
  carveoutBytes?: number | undefined;
  /** From `__launch_bounds__`. */
  maxThreads?: number | undefined;
}

export interface Occupancy {
  /** 0 when the launch cannot run. */
  blocksPerSm: number;
  warpsPerSm: number;
  /** Every resource that allows no more than `blocksPerSm`. */
  limiters: Limiter[];
  /** The blocks that each resource alone would allow. Infinity for one that is not used. */
  limits: Record<Limiter, number>;
}

export const warpsPerBlock = (threads: number): number => Math.ceil(threads / WARP_SIZE);
const registersPerWarp = (registers: number) => roundUp(registers * WARP_SIZE, REGISTER_UNIT);

/** The launch check rounds a block's warps up to a multiple of 4, even on sm_60 with its 2 partitions. */
const registersAtLaunch = ({ threads, registers }: BlockNeeds) =>
  registersPerWarp(registers) * roundUp(warpsPerBlock(threads), 4);

function registerLimit(sm: SmLimits, block: BlockNeeds): number {
  if (block.registers > MAX_REGISTERS_PER_THREAD || registersAtLaunch(block) > sm.maxRegistersPerBlock) return 0;
  // A warp's registers all lie in one partition, so what is left over in each is lost.
  const warpsPerPartition = Math.floor(REGISTERS_PER_SM / sm.partitions / registersPerWarp(block.registers));
  return Math.floor((warpsPerPartition * sm.partitions) / warpsPerBlock(block.threads));
}

function sharedLimit(sm: SmLimits, { sharedBytes, carveoutBytes = Infinity }: BlockNeeds): number {
  if (sharedBytes > sm.maxSharedBytesPerBlock) return 0;
  const allocated = roundUp(sharedBytes + sm.reservedSharedBytes, sm.sharedUnitBytes);
  if (allocated === 0) return Infinity;
  // A preference gives way until one block fits.
  const wanted = Math.max(carveoutBytes, allocated);
  return Math.floor((sm.carveouts.find((size) => size >= wanted) ?? sm.carveouts.at(-1)!) / allocated);
}

function barrierLimit(sm: SmLimits, { barriers }: BlockNeeds): number {
  return barriers > MAX_BARRIERS_PER_BLOCK ? 0 : Math.floor((sm.barriers ?? Infinity) / barriers);
}

export function occupancyOf(sm: SmLimits, block: BlockNeeds): Occupancy {
  const warps = warpsPerBlock(block.threads);
  const limits = {
    registers: registerLimit(sm, block),
    shared: sharedLimit(sm, block),
    warps:
      block.threads > Math.min(MAX_THREADS_PER_BLOCK, block.maxThreads ?? Infinity)
        ? 0
        : Math.floor(sm.maxWarps / warps),
    blocks: sm.maxBlocks,
    barriers: barrierLimit(sm, block),
  };
  const blocksPerSm = Math.min(limits.registers, limits.shared, limits.warps, limits.blocks, limits.barriers);
  const limiters = LIMITERS.filter((limiter) => limits[limiter] === blocksPerSm);
  return { blocksPerSm, warpsPerSm: blocksPerSm * warps, limiters, limits };
}

/** The size that a `cudaFuncAttributePreferredSharedMemoryCarveout` of `percent` asks for. */
export function carveoutBytes(sm: SmLimits, percent: number): number {
  return Math.floor((percent * sm.carveouts.at(-1)!) / 100);
}

/** One sentence for each rule that keeps the block from being launched. */
export function launchObstacles(sm: SmLimits, block: BlockNeeds): string[] {
  const { threads, registers, sharedBytes, barriers, maxThreads = Infinity } = block;
  const obstacles: string[] = [];
  if (threads > MAX_THREADS_PER_BLOCK) {
    obstacles.push(`A block can have ${MAX_THREADS_PER_BLOCK} threads, not ${threads}.`);
  } else if (threads > maxThreads) {
    obstacles.push(`The kernel's launch bounds allow ${maxThreads} threads, not ${threads}.`);
  }
  if (registers > MAX_REGISTERS_PER_THREAD) {
    obstacles.push(`A thread can have ${MAX_REGISTERS_PER_THREAD} registers, not ${registers}.`);
  } else if (threads <= MAX_THREADS_PER_BLOCK && registerLimit(sm, block) === 0) {
    obstacles.push(
      `${threads} threads of ${registers} registers take ${formatInteger(registersAtLaunch(block))} after rounding, and a block can have ${formatInteger(sm.maxRegistersPerBlock)}.`,
    );
  }
  if (sharedLimit(sm, block) === 0) {
    obstacles.push(
      `A block can have ${formatInteger(sm.maxSharedBytesPerBlock)} bytes of shared memory on ${sm.target}, not ${formatInteger(sharedBytes)}.`,
    );
  }
  if (barrierLimit(sm, block) === 0) {
    obstacles.push(`A block can use ${MAX_BARRIERS_PER_BLOCK} barriers, not ${barriers}.`);
  }
  return obstacles;
}
