// A profile that nothing measured: a sample of the launch's warps is run, and what they do is scaled up.

import { warpsPerBlock } from "../../hardware/occupancy.js";
import { instructionsOf } from "../../isa/instructions.js";
import type { NvidiaCode } from "../../model/code.js";
import { volumeOf } from "../../model/launch.js";
import { LINE_BYTES, SECTOR_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import type { InstructionProfile } from "../../quantities/instruction-profile.js";
import type { Counts } from "./counts.js";
import { type KnownLaunch, type Sample, type SampledBlock, sampleLaunch } from "./sample.js";
import { type PredictedTraffic, type Residence, trafficOf } from "./traffic.js";

export interface PredictedProfile extends Pick<Sample, "counts" | "guesses" | "error"> {
  code: NvidiaCode;
  residence: Residence;
  traffic: PredictedTraffic;
  sampledWarps: number;
  /** The busiest SM's work over the mean. */
  skew: number;
}

/** Blocks start in order, on whichever SM is free. The launch ends with the one whose start and length come to most. */
function skewOf(sampled: SampledBlock[], { blocks, sms }: Residence): number {
  const meanOf = (some: SampledBlock[]): number =>
    sum(some.map(({ weight, executed }) => weight * executed)) / sum(some.map(({ weight }) => weight));
  const ends = sampled.map(({ position, executed }) => {
    const earlier = sampled.filter((other) => other.position < position);
    return executed + (earlier.length > 0 ? Math.floor(position / sms) * meanOf(earlier) : 0);
  });
  return Math.max(1, Math.max(...ends) / ((meanOf(sampled) * blocks) / sms));
}

export function predictProfile(code: NvidiaCode, launch: KnownLaunch, residence: Residence): PredictedProfile {
  const warps = warpsPerBlock(volumeOf(launch.block));
  const reach = residence.l1Bytes / LINE_BYTES / (warps * residence.blocksPerSm);
  const { counts, guesses, error, blocks, warps: sampledWarps } = sampleLaunch(code, launch, reach);
  const local = (isStore: boolean) =>
    sum(counts.localSectors.filter((_, row) => (instructionsOf(code)[row]!.memory?.kind === "store") === isStore));
  const perBlock = (launch.stackBytes * volumeOf(launch.block)) / SECTOR_BYTES;
  return {
    code,
    counts,
    guesses,
    error,
    residence,
    traffic: trafficOf(blocks, { reads: local(false), writes: local(true), perBlock }, residence),
    sampledWarps,
    skew: skewOf(blocks, residence),
  };
}

/** The columns that causes read. A prediction has no stall samples. */
export function instructionProfileOf(code: NvidiaCode, counts: Counts): InstructionProfile {
  const accessBits = Float64Array.from(instructionsOf(code), ({ memory }) => 8 * (memory?.bytes ?? 0));
  return { ...counts, accessBits, samples: null, stalls: new Map() };
}
