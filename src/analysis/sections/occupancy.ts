import { LIMITERS } from "../../hardware/occupancy.js";
import type { KernelKind } from "../../model/kernel.js";
import { ifAnyMeasured } from "../../quantities/arithmetic.js";
import type { Quantities } from "../../quantities/vocabulary.js";

const LIMITS = {
  registers: "blockLimitRegisters",
  shared: "blockLimitShared",
  warps: "blockLimitWarps",
  blocks: "blockLimitBlocks",
  barriers: "blockLimitBarriers",
} as const;

/** Step 4: how full of warps the SMs were, as the profiler gives it. */
export interface MeasuredOccupancy {
  achievedPercent: number | null;
  theoreticalPercent: number | null;
  achievedWarpsPerSm: number | null;
  /** How many fit at once. */
  warpsPerSm: number | null;
  blocksPerSm: number | null;
  /** The resources that allow no further block. */
  limiters: (keyof typeof LIMITS)[];
  /** The grid, in multiples of the blocks that the GPU holds at once. */
  waves: number | null;
}

export function measuredOccupancy({ get }: Quantities, kind: KernelKind): MeasuredOccupancy | null {
  // For a range or graph the profiler gives each launch figure's maximum over the kernels, which describes none of them.
  const ofLaunch: Quantities["get"] = (quantity) => (kind === "launch" ? get(quantity) : null);
  const limits = LIMITERS.map((limiter) => ofLaunch(LIMITS[limiter]));
  const known = limits.filter((blocks) => blocks !== null);
  const blocksPerSm = known.length === 0 ? null : Math.min(...known);
  const measured = ifAnyMeasured({
    achievedPercent: get("achievedOccupancyPercent"),
    theoreticalPercent: ofLaunch("theoreticalOccupancyPercent"),
    achievedWarpsPerSm: get("achievedWarpsPerSm"),
    warpsPerSm: ofLaunch("theoreticalWarpsPerSm"),
    blocksPerSm,
    waves: ofLaunch("waves"),
  });
  const tightest = LIMITERS.filter((_, at) => blocksPerSm !== null && limits[at] === blocksPerSm);
  // For a kernel without shared memory, the profiler repeats the number of block slots as its limit.
  const usesNone = get("staticSharedBytes") === 0 && get("dynamicSharedBytes") === 0;
  const limiters = usesNone && tightest.length > 1 ? tightest.filter((limiter) => limiter !== "shared") : tightest;
  return measured && { ...measured, limiters };
}
