import { targetOf } from "../../formats/device-attributes.js";
import { isIntegrated } from "../../quantities/integrated.js";
import { SAME_WITHIN_PERCENT, UNITS, type Unit, utilizationOf } from "../../quantities/utilization.js";
import type { Quantities } from "../../quantities/vocabulary.js";

export type Bound = "memory" | "compute" | "latency";

export interface UnitLoad {
  unit: Unit;
  side: "memory" | "compute";
  /** Of the unit's peak, over the whole launch. */
  percent: number;
}

/** Step 1: how close the hardware units came to their peaks. */
export interface SpeedOfLight {
  /** Nsight Compute's "Compute (SM) Throughput". */
  computePercent: number | null;
  /** Nsight Compute's "Memory Throughput". */
  memoryPercent: number | null;
  /** Busiest first. */
  units: UnitLoad[];
  /** The unit that sets the higher of the two figures. Null when the input does not break that figure down. */
  limiter: Unit | null;
  /** Whether no figure here covers DRAM, which may then be saturated while all of them are low. */
  dramUnmeasured: boolean;
}

/** Below this on both sides, no unit explains the time. Nsight Compute draws the line at the same place. */
export const BUSY_PERCENT = 60;
/** From here on a unit is as good as saturated, whatever the unmeasured ones did. */
export const SATURATED_PERCENT = 80;

export function speedOfLight(quantities: Quantities): SpeedOfLight | null {
  const units: UnitLoad[] = [];
  utilizationOf(quantities).forEach((percent, unit) => {
    units.push({ unit, side: UNITS[unit].side, percent });
  });
  units.sort((a, b) => b.percent - a.percent);
  const computePercent = quantities.get("computePercent");
  const memoryPercent = quantities.get("memoryPercent");
  if (units.length === 0 && computePercent === null && memoryPercent === null) return null;
  const highest = Math.max(computePercent ?? 0, memoryPercent ?? 0);
  const limiter = units[0] && units[0].percent >= highest - SAME_WITHIN_PERCENT ? units[0].unit : null;
  const has = (unit: Unit) => units.some((load) => load.unit === unit);
  // Where a table was pasted without the GPU's name, it is the missing row that tells.
  const mayLackDram = () => isIntegrated(quantities.metrics) || (has("l2") && !targetOf(quantities.metrics));
  const dramUnmeasured = !has("dram") && (memoryPercent === null || mayLackDram());
  return { computePercent, memoryPercent, units, limiter, dramUnmeasured };
}

/** The load of the busiest part of the GPU, named or not. */
export function peakPercent({ computePercent, memoryPercent, units }: SpeedOfLight): number {
  return Math.max(computePercent ?? 0, memoryPercent ?? 0, units[0]?.percent ?? 0);
}

export function boundOf(light: SpeedOfLight): Bound | null {
  const { computePercent, memoryPercent, limiter } = light;
  const peak = peakPercent(light);
  if (computePercent === null || memoryPercent === null || light.dramUnmeasured) {
    if (peak < SATURATED_PERCENT) return null;
  } else if (peak < BUSY_PERCENT) {
    return "latency";
  }
  if (limiter) return UNITS[limiter].side;
  return (memoryPercent ?? 0) >= (computePercent ?? 0) ? "memory" : "compute";
}
