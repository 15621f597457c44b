// What a launch would ask of a GPU, from a predicted profile. A measured duration, where there is one, calibrates it.

import { isWrite } from "../../analysis/patterns/value-flow.js";
import { type Doubt, type Estimate, estimateOf } from "../../analysis/predicted/doubt.js";
import { instructionProfileOf, type PredictedProfile } from "../../analysis/predicted/profile.js";
import { type ExecutedCode, executedCode, isBarrier, isGlobal, total } from "../../analysis/profile/executed-code.js";
import type { Card } from "../../hardware/cards.js";
import type { Machine } from "../../hardware/machine.js";
import type { Instruction } from "../../model/instruction.js";
import { SECTOR_BYTES, SECTORS_PER_LINE } from "../../model/sizes.js";
import { ratio, sum } from "../../quantities/arithmetic.js";
import { MODEL, PREDICTED } from "../calibration.js";
import type { Cost, Geometry, Traffic } from "./cost.js";
import { type BareCost, fitCost, modelledLatency } from "./fit.js";
import { unitCycles } from "./pipes.js";
import { type Demand, isInSm, type Resource, timeOf } from "./time-model.js";

export interface PlacedLaunch {
  profile: PredictedProfile;
  card: Card;
  machine: Machine;
  geometry: Geometry;
}

export interface PredictedCost {
  cost: Cost;
  executed: ExecutedCode;
  /** These two are what the model gives without the measured duration. */
  durationNs: number;
  durationRange: [low: number, high: number];
  /** With the guesses that explain the measured duration. */
  estimate: Estimate;
}

/** A request to L2 is for the sectors of one line. */
function requestsOf({ counts, flows, copied }: Estimate, { rows }: ExecutedCode): Record<"reads" | "writes", number> {
  const perSector = (own: number[]): number =>
    Math.min(
      1,
      ratio(total(counts.lines, own), total(counts.globalSectors, own) + total(counts.localSectors, own)) ?? 1,
    );
  return {
    reads:
      Math.max(0, flows.l2Reads - copied) * perSector(rows((one) => !isWrite(one))) +
      Math.min(copied, flows.l2Reads) / SECTORS_PER_LINE,
    writes: flows.l2Writes * perSector(rows(isWrite)),
  };
}

function busyTimes({ card, machine, geometry }: PlacedLaunch, executed: ExecutedCode, estimate: Estimate) {
  const { sms, ghz, blocks } = geometry;
  const { flows, atomics, counts } = estimate;
  const busy = new Map<Resource, number>();
  for (const [unit, cycles] of unitCycles(executed.instructions, counts, machine)) busy.set(unit, cycles / sms / ghz);
  const requests = requestsOf(estimate, executed);
  const { request, writtenSector, writeRequest } = PREDICTED.l2Cycles;
  const l2Cycles = Math.max(
    (flows.l2Reads * SECTOR_BYTES) / machine.l2BytesPerCycle,
    (requests.reads + requests.writes) * request,
    flows.l2Writes * writtenSector + requests.writes * writeRequest,
  );
  const dramNs = (1e9 * (flows.dramReads + flows.dramWrites) * SECTOR_BYTES) / card.peakMemoryBytesPerSecond;
  const atomicCycles = Math.max(atomics.hottest * machine.sameAddressAtomicCycles, (atomics.steps * request) / sms);
  return busy
    .set("tensor", (busy.get("tensor") ?? 0) / machine.attainable.tensor)
    .set("dram", dramNs / machine.attainable.dram)
    .set("l2", l2Cycles / sms / ghz)
    .set("atomics", atomicCycles / ghz)
    .set("block-start", (blocks * machine.blockStartCycles) / ghz);
}

/**
 * Beyond latencies, warps wait while their own data crosses into the SM and their own work is done. Barriers make a
 * block wait as one, so the fewer blocks an SM holds, the less of one's work hides behind another's.
 */
function serviceNs(
  { geometry }: PlacedLaunch,
  executed: ExecutedCode,
  { flows }: Estimate,
  busy: Demand["busy"],
): number {
  const { sms, ghz, residentWarps, warpsPerBlock } = geometry;
  const transfer = ((flows.l2Reads + flows.l2Writes) * SECTOR_BYTES) / PREDICTED.smBytesPerCycle / sms / ghz;
  const work = Math.max(...[...busy].map(([resource, ns]) => (isInSm(resource) ? ns : 0)));
  const inStep = executed.rows(isBarrier).length > 0 ? warpsPerBlock : 1;
  return transfer + (PREDICTED.exposedWork * work * inStep) / residentWarps;
}

const isEngineCopy = ({ memory }: Instruction): boolean => memory?.kind === "copy" && memory.bytes === null;

/**
 * By row, the cycles of warps that a block waits for the copy engine, which no register shows. With room in shared
 * memory for one step's tiles it waits for each, and with room for three it never does.
 */
function engineWaits(
  { geometry, machine }: PlacedLaunch,
  executed: ExecutedCode,
  { copied }: Estimate,
): Map<number, number> {
  const rows = executed.rows(isEngineCopy);
  // A step's copies follow each other with no wait between them, and a loop may be unrolled to several steps.
  const events = executed.rows((one) => isEngineCopy(one) || isBarrier(one) || one.modifiers.includes("PHASECHK"));
  const firsts = events.filter((row, at) => rows.includes(row) && !rows.includes(events[at - 1]!));
  const steps = Math.max(total(executed.executions, firsts), ...rows.map((row) => executed.executions[row]!));
  if (copied === 0 || steps === 0) return new Map();
  const stepBytes = (copied * SECTOR_BYTES) / steps;
  const stages = Math.max(1, Math.floor(geometry.needs!.block.sharedBytes / stepBytes));
  const exposed = Math.max(0, (PREDICTED.hidingStages - stages) / (PREDICTED.hidingStages - 1));
  const perStep = machine.latencyNs.dram * geometry.ghz + stepBytes / PREDICTED.smBytesPerCycle;
  const cycles = exposed * perStep * steps * geometry.warpsPerBlock;
  return new Map(rows.map((row) => [row, (cycles * executed.executions[row]!) / total(executed.executions, rows)]));
}

const isAwaited = (one: Instruction): boolean => isGlobal(one) && one.memory!.kind === "load";

interface Modelled {
  bare: BareCost;
  executed: ExecutedCode;
  estimate: Estimate;
  /** By row, in proportion to the time for which blocks hold their places. It stands in for stall samples. */
  held: Float64Array;
}

function modelled(launch: PlacedLaunch, doubt: Doubt): Modelled {
  const { profile, card, machine, geometry } = launch;
  const estimate = estimateOf(profile, doubt);
  const { counts, flows } = estimate;
  // A kernel runs its first instruction, whatever is guessed.
  const executed = executedCode(profile.code, instructionProfileOf(profile.code, counts))!;
  const requests = requestsOf(estimate, executed);
  const traffic: Traffic = {
    dramReadBytes: flows.dramReads * SECTOR_BYTES,
    dramWriteBytes: flows.dramWrites * SECTOR_BYTES,
    l2ReadSectors: flows.l2Reads,
    l2WriteSectors: flows.l2Writes,
    l2Requests: requests.reads + requests.writes,
    l2CapacityBytes: card.l2CacheBytes,
    peakDramBytesPerSecond: card.peakMemoryBytesPerSecond,
  };
  const fixed = machine.emptyLaunchNs + MODEL.coldStartNs.least;
  const demand: Demand = { fixed, busy: busyTimes(launch, executed, estimate), latency: 0, skew: profile.skew };
  const bare = { machine, geometry, traffic, demand, sections: null, durationNs: 0 };
  // A block holds its place until its busiest warp is done.
  const executions = counts.busiestExecutions;
  const sharedWavefronts = counts.sharedWavefronts.map(
    (all, row) => all && (all * executions[row]!) / counts.executions[row]!,
  );
  const busiest = modelledLatency(bare, {
    ...executed,
    executions,
    profile: { ...executed.profile, sharedWavefronts },
  });
  const waits = engineWaits(launch, executed, estimate);
  const waitsNs = sum(waits.values()) / (geometry.residentWarps * geometry.sms * geometry.ghz);
  demand.latency = busiest.ns + waitsNs + serviceNs(launch, executed, estimate, demand.busy);
  const held = busiest.unloaded!.rows.map(
    (cycles, row) =>
      (cycles + (waits.get(row) ?? 0)) * (isAwaited(executed.instructions[row]!) ? PREDICTED.queuedLoads : 1),
  );
  return { bare: { ...bare, durationNs: timeOf(demand) }, executed, estimate, held };
}

const BISECTIONS = 16;

/** The point between `low` and `high` at which a growing function has this value, or the nearer end. */
function solve(grows: (at: number) => number, wanted: number, low: number, high: number): number {
  let [from, to] = [low, high];
  for (let step = 0; step < BISECTIONS; step++) {
    if (grows((from + to) / 2) > wanted) to = (from + to) / 2;
    else from = (from + to) / 2;
  }
  return (from + to) / 2;
}

/** What pipes do is counted, and what the memories do is estimated, so these give way first. */
const ESTIMATED: ReadonlySet<Resource> = new Set(["dram", "l2", "l1", "atomics"]);

/** For a launch that was faster than the model, as one is whose data is already in L2. */
function shortened(demand: Demand, durationNs: number): Demand {
  const scaled = (by: number): Demand => ({
    ...demand,
    fixed: Math.min(demand.fixed, MODEL.mostFixed * durationNs),
    latency: demand.latency * by,
    busy: new Map(
      [...demand.busy].map(([resource, ns]) => [
        resource,
        ns * by ** (ESTIMATED.has(resource) ? 1 : PREDICTED.countedGive),
      ]),
    ),
  });
  return timeOf(demand) <= durationNs
    ? demand
    : scaled(2 ** solve((power) => timeOf(scaled(2 ** power)), durationNs, -64, 0));
}

export function predictedCost(launch: PlacedLaunch, measuredNs: number | null): PredictedCost {
  const central = modelled(launch, 0);
  const { durationNs } = central.bare;
  const timeAt = (doubt: Doubt): number =>
    launch.profile.guesses.size > 0 ? modelled(launch, doubt).bare.durationNs : durationNs;
  const [low, high] = [timeAt(-1), timeAt(1)];
  const margin = PREDICTED.margin + 2 * launch.profile.error;
  // What the model's own error cannot explain is put down to the guesses.
  const wanted = measuredNs ?? durationNs;
  const isOff =
    wanted > durationNs * margin
      ? high > durationNs * margin
      : wanted < durationNs / margin && low < durationNs / margin;
  const { bare, executed, estimate, held } = isOff
    ? modelled(launch, solve(timeAt, wanted, -1, PREDICTED.mostDoubt))
    : central;
  return {
    cost: fitCost({ ...bare, durationNs: wanted, demand: shortened(bare.demand, wanted) }, executed, held),
    executed,
    estimate,
    durationNs,
    durationRange: [Math.min(low, durationNs) / margin, Math.max(high, durationNs) * margin],
  };
}
