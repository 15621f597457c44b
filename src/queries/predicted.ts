// What a prediction says of a launch as a whole.

import { groupByLine, locate } from "../analysis/location.js";
import type { PredictedProfile } from "../analysis/predicted/profile.js";
import type { Unknown } from "../analysis/predicted/tally.js";
import { total } from "../analysis/profile/executed-code.js";
import type { PlacedLaunch, PredictedCost } from "../diagnosis/cost/predicted.js";
import type { Card } from "../hardware/cards.js";
import { lineKey } from "../model/code.js";
import type { Location } from "../model/finding.js";
import { SECTOR_BYTES } from "../model/sizes.js";
import { sum } from "../quantities/arithmetic.js";

export interface Predicted {
  gpu: Card;
  /** From the code and the launch alone, with empty caches. A measured duration does not change it. */
  durationNs: number;
  /** It is wider for what is not known. With unknown "trips" or a "call", the launch can take longer still. */
  durationRange: [low: number, high: number];
  /** By warps. Where these counts rest on a guess, a measured duration moves them. */
  executedInstructions: number;
  globalSectors: number;
  sharedWavefronts: number;
  /** Between the SMs and L2. */
  l2Bytes: number;
  dramBytes: number;
  /** How many warps were run to stand for the launch. */
  sampledWarps: number;
  /** What had to be guessed, by line. The most executed come first. */
  unknowns: { kind: Unknown; locations: Location[] }[];
}

/** Whether nothing bounds the time from above. */
export const isOpenEnded = ({ unknowns }: Pick<Predicted, "unknowns">): boolean =>
  unknowns.some(({ kind }) => kind === "trips" || kind === "call");

/** With more of its instructions guessed than this, a finding's figures are guesses too. */
const NOTABLE_GUESS = 0.25;

type Claim = { cause: string | null; location: Location | null; related?: Location[] };

/** A finding or a plan's step says so where its figures rest on what the code does not show. */
export function withGuessesNamed<T extends Claim>(finding: T, { code, counts, guesses }: PredictedProfile): T {
  const offsets = new Set([finding.location, ...(finding.related ?? [])].flatMap((place) => place?.offsets ?? []));
  const rows = [...code.offsets.keys()].filter((row) => offsets.has(code.offsets[row]!));
  const least = NOTABLE_GUESS * total(counts.executions, rows);
  const scattered = rows.filter((row) => guesses.get(row) === "address");
  const guessed = [
    total(counts.executions, scattered) > least ? "the addresses" : [],
    total(counts.guessedByTrips, rows) + total(counts.guessedByBranch, rows) > least ? "how often this code runs" : [],
  ].flat();
  if (guessed.length === 0 || finding.cause === null) return finding;
  return { ...finding, cause: `${finding.cause} These figures rest on a guess at ${guessed.join(" and at ")}.` };
}

const KINDS: Unknown[] = ["trips", "call", "copy", "address", "branch"];

export function predictedOf(
  { card, profile }: PlacedLaunch,
  { estimate, durationNs, durationRange }: PredictedCost,
): Predicted {
  const { code, guesses, sampledWarps } = profile;
  const { counts, flows } = estimate;
  const lineOf = (row: number): string => lineKey(code.positions[row]) || `${row}`;
  // An unrolled loop has branches for its remainder, which are no news beside the loop itself.
  const looping = new Set([...guesses.keys()].filter((row) => guesses.get(row) === "trips").map(lineOf));
  const placesOf = (kind: Unknown): Location[] => {
    const rows = [...guesses.keys()]
      .filter((row) => guesses.get(row) === kind && !(kind === "branch" && looping.has(lineOf(row))))
      .sort((a, b) => a - b);
    return groupByLine(code, rows, (row) => counts.executions[row]!).map((onLine) => locate(code, onLine));
  };
  return {
    gpu: card,
    durationNs,
    durationRange,
    executedInstructions: Math.round(sum(counts.executions)),
    globalSectors: Math.round(sum(counts.globalSectors)),
    sharedWavefronts: Math.round(sum(counts.sharedWavefronts)),
    l2Bytes: Math.round(flows.l2Reads + flows.l2Writes) * SECTOR_BYTES,
    dramBytes: Math.round(flows.dramReads + flows.dramWrites) * SECTOR_BYTES,
    sampledWarps,
    unknowns: KINDS.map((kind) => ({ kind, locations: placesOf(kind) })).filter(
      ({ locations }) => locations.length > 0,
    ),
  };
}
