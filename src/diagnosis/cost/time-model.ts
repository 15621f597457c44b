// A launch's time from what it asks of each resource. docs/internals/diagnosis.md gives the reasoning.
import { UNITS, type Unit } from "../../quantities/utilization.js";
import { MODEL } from "../calibration.js";

/** "unnamed" is a throughput that the input does not break down into units. */
export type Resource = Unit | "block-start" | "unnamed";
/** What can bound a launch: a resource, the latencies that too few warps leave exposed, or its fixed cost. */
export type Limit = Resource | "latency" | "launch";

export const LIMIT_LABELS: Record<Limit, string> = {
  ...(Object.fromEntries(Object.entries(UNITS).map(([unit, { label }]) => [unit, label])) as Record<Unit, string>),
  "block-start": "the rate at which blocks start",
  unnamed: "a unit that the input does not name",
  latency: "latency",
  launch: "the fixed cost of a launch",
};

/** All in nanoseconds, but for `skew`. */
export interface Demand {
  /** Starting and ending the launch. */
  fixed: number;
  /** How long each resource would need if it alone mattered, with the work spread evenly. */
  busy: ReadonlyMap<Resource, number>;
  /** How long the launch would take with no queues, at the number of warps that run at once, evenly spread. */
  latency: number;
  /** The busiest SM's time over the average SM's. It stretches latency and every resource within an SM. */
  skew: number;
}

const SHARED_BY_ALL_SMS: ReadonlySet<Resource> = new Set(["dram", "l2", "atomics", "block-start"]);
export const isInSm = (resource: Resource): boolean => !SHARED_BY_ALL_SMS.has(resource);

/** The time of each resource on the busiest SM. */
export function resourceTimes({ busy, skew }: Demand): [Resource, number][] {
  const times: [Resource, number][] = [];
  busy.forEach((ns, resource) => {
    times.push([resource, isInSm(resource) ? ns * skew : ns]);
  });
  return times;
}

// Times are joined by a smooth maximum: the root of the sum of their powers.

function throughputTime({ busy, skew }: Demand): number {
  let powers = 0;
  busy.forEach((ns, resource) => {
    powers += (isInSm(resource) ? ns * skew : ns) ** MODEL.resourceOverlap;
  });
  return powers ** (1 / MODEL.resourceOverlap);
}

export function timeOf(demand: Demand): number {
  const sharpness = MODEL.latencyOverlap;
  const powers = throughputTime(demand) ** sharpness + (demand.latency * demand.skew) ** sharpness;
  return demand.fixed + powers ** (1 / sharpness);
}

/** The latency at which the model gives `durationNs`; 0 when the resources alone take that long. */
export function latencyImplied(demand: Demand, durationNs: number): number {
  const left = (durationNs - demand.fixed) ** MODEL.latencyOverlap - throughputTime(demand) ** MODEL.latencyOverlap;
  return Math.max(0, left) ** (1 / MODEL.latencyOverlap) / demand.skew;
}

/** Longest first. */
export function limitsOf(demand: Demand): [Limit, number][] {
  const limits: [Limit, number][] = resourceTimes(demand);
  limits.push(["latency", demand.latency * demand.skew], ["launch", demand.fixed]);
  return limits.sort((a, b) => b[1] - a[1]);
}
