// Adds to the resources' times the latency that the code has, and fits both to a launch's duration.

import { type ExecutedCode, idealSectors, isGlobalLoad } from "../../analysis/profile/executed-code.js";
import { unloadedCycles } from "../../analysis/unloaded-cycles.js";
import type { Machine } from "../../hardware/machine.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { ratio, sum } from "../../quantities/arithmetic.js";
import { MODEL } from "../calibration.js";
import type { Cost, LatencyShares } from "./cost.js";
import { type Demand, latencyImplied, type Resource, resourceTimes, timeOf } from "./time-model.js";

/** A cost whose demand has no latency yet. */
export type BareCost = Omit<Cost, "latencyShares" | "unloaded">;

/** A warp waits for the slowest sector of a request, so a miss counts against the fewest sectors that it could have had. */
function offChipCycles({ traffic, machine, geometry }: BareCost, executed: ExecutedCode): number {
  const asked = idealSectors(executed, executed.rows(isGlobalLoad));
  const pastL1 = Math.min(1, ratio(traffic.l2ReadSectors, asked) ?? 1);
  const pastL2 = Math.min(pastL1, ratio(traffic.dramReadBytes, asked * SECTOR_BYTES) ?? pastL1);
  const { l2, dram } = machine.latencyNs;
  return (1 - pastL1) * machine.latencyCycles.l1 + ((pastL1 - pastL2) * l2 + pastL2 * dram) * geometry.ghz;
}

/** Time that the counters leave unexplained goes first to a unit that is near enough to its peak to be the cause. */
function stretchBottleneck(demand: Demand, durationNs: number, machine: Machine): Demand {
  const running = durationNs - demand.fixed;
  const reach = ([resource, ns]: [Resource, number]): number =>
    ns *
    (resource === "atomics"
      ? machine.sameAddressAtomicCycles * MODEL.knownShortfall
      : resource in machine.attainable
        ? MODEL.knownShortfall
        : MODEL.shortfall);
  const top = resourceTimes(demand).reduce((most, one) => (reach(one) > reach(most) ? one : most));
  if (reach(top) < running) return demand;
  const stretched = (factor: number): Demand => ({
    ...demand,
    busy: new Map(demand.busy).set(top[0], demand.busy.get(top[0])! * factor),
  });
  let [low, high] = [1, running / top[1]];
  while (high - low > 1e-3) {
    const middle = (low + high) / 2;
    if (timeOf(stretched(middle)) > durationNs) high = middle;
    else low = middle;
  }
  return stretched(low);
}

/** The latency that the code does not explain goes to the rows that have more samples than their unloaded time. */
function shareOut(
  unloaded: Float64Array,
  turnover: number,
  growth: number,
  samples: Float64Array | undefined,
): LatencyShares {
  const modelled = sum(unloaded) + turnover;
  const whole = modelled * Math.max(1, growth);
  const perSample = (whole - turnover) / (sum(samples ?? []) || 1);
  const surplus = unloaded.map((cycles, row) => Math.max(0, (samples?.[row] ?? 0) * perSample - cycles));
  const weights = sum(surplus) > 0 ? surplus : unloaded;
  const perWeight = (whole - modelled) / sum(weights);
  return {
    rows: unloaded.map((cycles, row) => (cycles + weights[row]! * perWeight) / whole),
    turnover: turnover / whole,
  };
}

/** The latency that the code explains. `turnover` is in cycles of warps, as the rows' are. */
export function modelledLatency(bare: BareCost, executed: ExecutedCode | null) {
  const { machine, geometry } = bare;
  const { sms, blocks, ghz, residentWarps, warpsPerBlock } = geometry;
  const toNs = (warpCycles: number): number => warpCycles / (residentWarps * sms * ghz);
  const turnover = Math.max(0, blocks * warpsPerBlock - residentWarps * sms) * machine.blockTurnoverCycles;
  const cycles = executed && offChipCycles(bare, executed);
  const unloaded = executed && {
    rows: unloadedCycles(executed.code, executed.executions, executed.profile, cycles!, machine.latencyCycles),
    offChipCycles: cycles!,
  };
  return { unloaded, turnover, turnoverNs: toNs(turnover), ns: toNs(sum(unloaded?.rows ?? []) + turnover) };
}

/** `samples` say at which rows warps spend their time. */
export function fitCost(bare: BareCost, executed: ExecutedCode | null, samples = executed?.blame?.samples): Cost {
  const { machine, durationNs, demand } = bare;
  const { unloaded, turnover, turnoverNs, ns } = modelledLatency(bare, executed);
  const longest = (durationNs - demand.fixed) / demand.skew;
  const modelled = Math.min(longest, unloaded ? ns : MODEL.leastLatency * longest);
  const stretched = stretchBottleneck({ ...demand, latency: modelled }, durationNs, machine);
  const latency = Math.max(modelled, latencyImplied(stretched, durationNs));
  const latencyShares = unloaded
    ? shareOut(unloaded.rows, turnover, latency / modelled, samples)
    : { rows: null, turnover: Math.min(MODEL.mostTurnover, turnoverNs / latency) };
  return { ...bare, demand: { ...stretched, latency }, latencyShares, unloaded };
}
