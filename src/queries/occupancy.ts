// The occupancy calculator, and the same answer for a kernel of an input.
import {
  DEFAULT_SHARED_BYTES_PER_BLOCK,
  nvidiaTarget,
  SM_LIMITS,
  type SmLimits,
  smLimits,
} from "../hardware/nvidia.js";
import {
  type BlockNeeds,
  carveoutBytes,
  LIMITERS,
  type Limiter,
  launchObstacles,
  occupancyOf,
} from "../hardware/occupancy.js";
import {
  type BestBlockSize,
  bestBlockSize,
  type Headroom,
  headroom,
  nextStep,
  type OccupancyLevel,
  type OccupancyStep,
  occupancyLevels,
  perBlock,
  type Waves,
  wavesOf,
} from "../hardware/occupancy-tuning.js";
import { type Dimensions, volumeOf } from "../model/launch.js";
import { InputError, type Warning } from "../model/problems.js";
import { SCHEMA_VERSION } from "./result.js";

export const ASSUMED_THREADS = 256;

/** How code that was not run would be launched. A size is a count, or its x, y and z. */
export interface PlannedLaunch {
  block?: number | Dimensions;
  /** In blocks. It needs `smCount`. */
  grid?: number | Dimensions;
  smCount?: number;
  /** The preferred share of the largest shared-memory size, from 0 to 100. */
  carveoutPercent?: number;
}

export interface OccupancyOptions extends PlannedLaunch {
  /** Such as "sm_90" or "9.0". */
  target: string;
  /** Per thread. */
  registers?: number;
  /** Per block: static plus dynamic. */
  sharedBytes?: number;
  barriers?: number;
}

export interface KernelOccupancy {
  threads: number;
  registers: number;
  /** Per block: static plus dynamic, without the driver's part. */
  sharedBytes: number;
  /** What was neither given nor known. Threads are then the launch bounds or 256, and the others 0. */
  assumed: ("threads" | "registers" | "staticSharedBytes" | "dynamicSharedBytes")[];
  /** 0 when the launch cannot run. */
  blocksPerSm: number;
  warpsPerSm: number;
  maxWarpsPerSm: number;
  /** Every resource that allows no further block. */
  limiters: Limiter[];
  /** The blocks that each resource alone would allow. Null for one that sets no limit. */
  limits: Record<Limiter, number | null>;
  /** Why the launch cannot run, a sentence for each reason. */
  obstacles: string[];
  /** Whether the program must raise `cudaFuncAttributeMaxDynamicSharedMemorySize` for the launch to run. */
  needsSharedOptIn: boolean;
  /** Null when warp or block slots have run out. */
  nextStep: OccupancyStep | null;
  headroom: Headroom | null;
  bestBlockSize: BestBlockSize | null;
  /** Null without a grid and a number of SMs. */
  waves: Waves | null;
}

export interface OccupancyResult extends KernelOccupancy {
  schemaVersion: 1;
  warnings: Warning[];
  target: string;
  /** What other amounts of one resource would give, ascending. */
  levels: { registers: OccupancyLevel[]; shared: OccupancyLevel[] };
}

/** A grid, and the room that the GPU has for it. */
export interface GridFit {
  blocks: number;
  smCount: number;
  /** Clusters cannot use every SM, so fewer blocks may fit than the SMs have room for. */
  maxBlocksPerWave?: number;
}

export const countOf = (size: number | Dimensions): number => (typeof size === "number" ? size : volumeOf(size));

export function requireWhole(
  what: string,
  values: (number | undefined)[],
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): void {
  const bad = values.find(
    (value) => value !== undefined && !(Number.isInteger(value) && least <= value && value <= most),
  );
  if (bad === undefined) return;
  const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
  throw new InputError("bad-option", `${what} must be a whole number, ${range}, not ${bad}.`);
}

export function checkPlan({ block, grid, smCount, carveoutPercent }: PlannedLaunch, sharedBytes?: number): void {
  requireWhole("A block's size", [block].flat(), 1);
  requireWhole("A grid's size", [grid].flat(), 1);
  requireWhole("The number of SMs", [smCount], 1);
  requireWhole("The carve-out's percentage", [carveoutPercent], 0, 100);
  requireWhole("Shared memory", [sharedBytes], 0);
  if (grid !== undefined && smCount === undefined) {
    throw new InputError(
      "bad-option",
      "A grid's waves depend on the GPU's number of SMs. Give it with --sms, such as 132 for an H100 SXM.",
    );
  }
}

export const plannedCarveout = (sm: SmLimits, { carveoutPercent }: PlannedLaunch): number | undefined =>
  carveoutPercent === undefined ? undefined : carveoutBytes(sm, carveoutPercent);

export const plannedGrid = ({ grid, smCount }: PlannedLaunch): GridFit | null =>
  grid === undefined || smCount === undefined ? null : { blocks: countOf(grid), smCount };

const withoutGrid = perBlock((sm, block): KernelOccupancy => {
  const { blocksPerSm, warpsPerSm, limiters, limits } = occupancyOf(sm, block);
  const finite = LIMITERS.map((limiter) => [limiter, Number.isFinite(limits[limiter]) ? limits[limiter] : null]);
  return {
    threads: block.threads,
    registers: block.registers,
    sharedBytes: block.sharedBytes,
    assumed: [],
    blocksPerSm,
    warpsPerSm,
    maxWarpsPerSm: sm.maxWarps,
    limiters,
    limits: Object.fromEntries(finite),
    obstacles: launchObstacles(sm, block),
    needsSharedOptIn: block.sharedBytes > DEFAULT_SHARED_BYTES_PER_BLOCK && limits.shared > 0,
    nextStep: nextStep(sm, block),
    headroom: headroom(sm, block),
    bestBlockSize: bestBlockSize(sm, block),
    waves: null,
  };
});

export function describeOccupancy(
  sm: SmLimits,
  block: BlockNeeds,
  grid: GridFit | null,
  assumed: KernelOccupancy["assumed"],
): KernelOccupancy {
  const described = { ...withoutGrid(sm, block) };
  const blocksPerWave = grid ? Math.min(described.blocksPerSm * grid.smCount, grid.maxBlocksPerWave ?? Infinity) : 0;
  described.assumed = assumed;
  // Whoever gets a result may change it.
  described.limiters = [...described.limiters];
  described.limits = { ...described.limits };
  described.obstacles = [...described.obstacles];
  if (grid && blocksPerWave > 0) described.waves = wavesOf(grid.blocks, blocksPerWave);
  return described;
}

/** How many blocks of a given shape fit on an SM, and what would fit more. */
export function occupancy(options: OccupancyOptions): OccupancyResult {
  const { target, block, registers, sharedBytes = 0, barriers = 0 } = options;
  const sm = smLimits(target);
  if (!sm) {
    const known = SM_LIMITS.map((limits) => limits.target).join(", ");
    throw new InputError(
      "unknown-target",
      `There are no occupancy figures for "${target}". There are for: ${known}, and for AMD's, such as gfx942.`,
    );
  }
  checkPlan(options, sharedBytes);
  requireWhole("A count of registers or barriers", [registers, barriers], 0);
  const needs = {
    threads: countOf(block ?? ASSUMED_THREADS),
    registers: registers ?? 0,
    sharedBytes,
    barriers,
    carveoutBytes: plannedCarveout(sm, options),
  };
  const assumed: KernelOccupancy["assumed"] = [];
  if (block === undefined) assumed.push("threads");
  if (registers === undefined) assumed.push("registers");
  const warnings: Warning[] = [];
  if (needs.carveoutBytes !== undefined && sm.carveouts.length === 1) {
    const message = `The shared memory of ${sm.target} has a fixed size, so the carve-out changes nothing.`;
    warnings.push({ code: "no-carveout", message, input: null });
  }
  return {
    schemaVersion: SCHEMA_VERSION,
    warnings,
    target: nvidiaTarget(target)!,
    ...describeOccupancy(sm, needs, plannedGrid(options), assumed),
    levels: { registers: occupancyLevels(sm, needs, "registers"), shared: occupancyLevels(sm, needs, "shared") },
  };
}
