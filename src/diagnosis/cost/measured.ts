// What a launch asked of the GPU, from its own counters, fitted to its measured duration.
import type { ExecutedCode } from "../../analysis/profile/executed-code.js";
import type { Sections } from "../../analysis/sections/sections.js";
import { boundOf } from "../../analysis/sections/speed-of-light.js";
import type { Machine } from "../../hardware/machine.js";
import { smLimits } from "../../hardware/nvidia.js";
import { warpsPerBlock } from "../../hardware/occupancy.js";
import { ratio, sum } from "../../quantities/arithmetic.js";
import type { Quantities } from "../../quantities/vocabulary.js";
import { MODEL } from "../calibration.js";
import type { Cost, Geometry, Traffic } from "./cost.js";
import { fitCost } from "./fit.js";
import type { Resource } from "./time-model.js";

function geometryOf({ get }: Quantities, target: string | null, durationNs: number): Geometry | null {
  const [sms, blocks, threads] = [get("smCount"), get("blocks"), get("threadsPerBlock")];
  const ghz = ratio(get("smHz"), 1e9) ?? ratio(get("elapsedCycles"), durationNs);
  if (!sms || !blocks || !threads || !ghz) return null;
  const perBlock = warpsPerBlock(threads);
  const offered = Math.max(1, blocks / sms) * perBlock;
  const capacity = get("theoreticalWarpsPerSm") || null;
  const [sm, registers] = [smLimits(target ?? ""), get("registers")];
  const sharedBytes = Math.round((get("staticSharedBytes") ?? 0) + (get("dynamicSharedBytes") ?? 0));
  const needs =
    sm && registers ? { sm, block: { threads, registers, sharedBytes, barriers: get("barriers") ?? 1 } } : null;
  return {
    sms,
    blocks,
    warpsPerBlock: perBlock,
    capacity,
    residentWarps: Math.min(capacity ?? offered, offered),
    ghz,
    needs,
  };
}

const trafficOf = ({ get }: Quantities): Traffic => ({
  dramReadBytes: get("dramReadBytes"),
  dramWriteBytes: get("dramWriteBytes"),
  l2ReadSectors: get("l2ReadSectors"),
  l2WriteSectors: get("l2WriteSectors"),
  l2Requests: get("l2Requests"),
  l2CapacityBytes: get("l2CapacityBytes"),
  peakDramBytesPerSecond: get("peakDramBytesPerSecond"),
});

/** Contended atomics all go to a few L2 slices, and barely show in the average. */
function busiestAtomicPercent({ get }: Quantities, { sameAddressAtomicCycles }: Machine): number {
  const stated = get("busiestAtomicUnitPercent");
  if (stated !== null) return stated;
  const average = get("atomicUnitPercent") ?? 0;
  const unevenness = ratio(get("busiestL2SliceCycles"), get("l2SliceCycles")) ?? 1;
  const busiest = 100 * (ratio(get("busiestL2SliceCycles"), get("l2ElapsedCycles")) ?? 0);
  return average > 0 && unevenness > 2 ? Math.max(average, busiest / sameAddressAtomicCycles) : average;
}

function busyTimes(
  quantities: Quantities,
  { speedOfLight }: Sections,
  machine: Machine,
  durationNs: number,
): Map<Resource, number> {
  const attainable: Partial<Record<Resource, number>> = machine.attainable;
  const busy = new Map<Resource, number>();
  const load = (resource: Resource, percent: number) =>
    busy.set(resource, durationNs * Math.min(1, percent / 100 / (attainable[resource] ?? 1)));
  for (const { unit, percent } of speedOfLight?.units ?? []) load(unit, percent);
  load("atomics", busiestAtomicPercent(quantities, machine));
  // A throughput that no unit explains still takes its time. No fix is credited with lowering it.
  if (speedOfLight && !speedOfLight.limiter)
    load("unnamed", Math.max(speedOfLight.computePercent ?? 0, speedOfLight.memoryPercent ?? 0));
  return busy;
}

/** Every SM also starts with empty instruction and constant caches, which no fix changes. */
function fixedCost({ stalls }: Sections, { emptyLaunchNs }: Machine, durationNs: number): number {
  const cold = stalls?.reasons.filter(({ reason }) => reason === "no_instruction" || reason === "imc_miss");
  const coldShare = sum(cold?.map(({ percent }) => percent / 100) ?? []);
  const { least, most } = MODEL.coldStartNs;
  const coldNs = Math.max(least, Math.min(most, coldShare * (durationNs - emptyLaunchNs)));
  return Math.min(emptyLaunchNs + coldNs, MODEL.mostFixed * durationNs);
}

/** Null when the input lacks the duration, the grid or the throughputs, of which DRAM's is one. */
export function measuredCost(
  { target, machine }: { target: string | null; machine: Machine },
  quantities: Quantities,
  sections: Sections,
  executed: ExecutedCode | null,
): Cost | null {
  const { get } = quantities;
  const durationNs = get("durationNs");
  const geometry = durationNs ? geometryOf(quantities, target, durationNs) : null;
  const light = sections.speedOfLight;
  if (!durationNs || !geometry || !light || light.computePercent === null || light.memoryPercent === null) return null;
  // The time that no unit explains may be all DRAM's, and then no fix for waiting would gain any of it.
  if (light.dramUnmeasured && boundOf(light) === null) return null;
  const { sms, blocks, ghz } = geometry;
  const demand = {
    fixed: fixedCost(sections, machine, durationNs),
    busy: busyTimes(quantities, sections, machine, durationNs).set(
      "block-start",
      (blocks * machine.blockStartCycles) / ghz,
    ),
    latency: 0,
    skew: Math.max(1, sms / blocks, ratio(get("busiestSmCycles"), get("smActiveCycles")) ?? 1),
  };
  return fitCost({ machine, durationNs, geometry, traffic: trafficOf(quantities), sections, demand }, executed);
}
