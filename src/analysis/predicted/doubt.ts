// A prediction's counts and traffic, with what it had to guess taken to be lighter or heavier.

import { instructionsOf } from "../../isa/instructions.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { ratio, sum } from "../../quantities/arithmetic.js";
import { isWrite } from "../patterns/value-flow.js";
import { COUNTS, type Counts } from "./counts.js";
import type { PredictedProfile } from "./profile.js";
import { type Flows, NEIGHBOURS_SHARE } from "./traffic.js";

/**
 * At 0 the guesses stand. At -1, guessed branches are not taken, loops run once, and unknown addresses hit in L1.
 * At 1, loops run `TRIPS_SPREAD` times as often, every unknown sector comes from DRAM, and unknown atomics share a word.
 * Beyond 1, only the loops grow further.
 */
export type Doubt = number;
const TRIPS_SPREAD = 32;

/** The share of L2 that still holds written data when a launch ends. Fitted to streams on an H100 and an H200. */
const L2_DIRTY = 0.35;
/** Atomics at unknown addresses are taken to spread over this many sectors. */
const SCATTERED_SECTORS = 2 ** 12;

/** The share of the copy engine's loads that is taken to miss L2 in a product of matrices, whose tiles many blocks read. */
const PRODUCT_FROM_DRAM = 0.1;

export interface Estimate {
  counts: Counts;
  flows: Flows;
  /** The sectors that the copy engine asks for. */
  copied: number;
  /** The atomics that L2 carries out, and the most of them that one sector takes in turn. */
  atomics: { steps: number; hottest: number };
}

export function estimateOf({ code, counts: guessed, traffic, residence }: PredictedProfile, doubt: Doubt): Estimate {
  const [kept, worse] = [Math.min(1, 1 + doubt), Math.min(1, Math.max(0, doubt))];
  const trips = doubt < 0 ? kept : TRIPS_SPREAD ** doubt;
  const factors = guessed.executions.map((all, row) =>
    all === 0
      ? 1
      : Math.max(
          0,
          1 + (guessed.guessedByBranch[row]! * (kept - 1) + guessed.guessedByTrips[row]! * (trips - 1)) / all,
        ),
  );
  const counts = { ...guessed };
  for (const name of COUNTS) counts[name] = guessed[name].map((count, row) => count * factors[row]!);
  const growthOf = (name: keyof Counts, writes: boolean): number => {
    const own = (column: Float64Array) =>
      sum(column.filter((_, row) => isWrite(instructionsOf(code)[row]!) === writes));
    return ratio(own(counts[name]), own(guessed[name])) ?? 1;
  };

  const { known, scattered, hottestAtomicSteps } = traffic;
  const [growth, writeGrowth] = [growthOf("globalSectors", false), growthOf("globalSectors", true)];
  const fromDram = (ideal: number, all: number): number => kept * ideal + (ideal > 0 ? worse * (all - ideal) : 0);
  // From the fewest sectors that would hold the data to one for each lane, with the guess halfway.
  const fromL2 = (ideal: number, all: number): number =>
    ideal > 0 ? ideal * (all / ideal) ** ((kept + worse) / 2) : all;
  const multiplies = instructionsOf(code).some(({ category }) => category === "tensor-core");
  const [copied, copiedShare] = multiplies
    ? [scattered.copied * (1 - NEIGHBOURS_SHARE), PRODUCT_FROM_DRAM]
    : [scattered.copied, 1];
  const written = writeGrowth * (known.dramWrites + fromDram(scattered.idealWrites, scattered.writes));
  const flows = {
    l2Reads: growth * (known.l2Reads + copied + kept * fromL2(scattered.idealReads, scattered.reads)),
    l2Writes: writeGrowth * (known.l2Writes + fromL2(scattered.idealWrites, scattered.writes)),
    dramReads:
      growth *
      (known.dramReads + copied * copiedShare ** (1 - worse) * kept + fromDram(scattered.idealReads, scattered.reads)),
    dramWrites: Math.max(0, written - (L2_DIRTY * residence.l2Bytes) / SECTOR_BYTES),
  };
  const hottest = Math.max(
    hottestAtomicSteps,
    scattered.tableSteps,
    scattered.atomicSteps / SCATTERED_SECTORS ** (1 - worse),
  );
  return {
    counts,
    flows,
    copied: growth * scattered.copied,
    atomics: { steps: sum(counts.atomicSteps), hottest: hottest * growthOf("atomicSteps", true) },
  };
}
