// How much of a kernel a finding covers. All faults of one kind share an id, and often one finding.
import { lineKey } from "../../model/code.js";
import type { Finding, Location } from "../../model/finding.js";
import { formatNumber, plural } from "../../model/format.js";
import { SPACE_OF_FINDING } from "./unseen.js";

/** Only a finding from the code has more than its id: a measured one is placed by samples, and its cost is in the time. */
export interface FindingExtent {
  id: string;
  /** How many have the fault. */
  instructions?: number;
  /** How many source lines they are on. Left out without line info. */
  lines?: number;
  /** How many times the least possible an access takes: in sectors, or in passes over the banks. */
  degree?: number;
}

/** The compiler moves spills about at any edit, and figures such as the stack say how bad they are. */
const TOLD_BY_FIGURES = new Set(["local-memory", "scalar-spills", "low-occupancy", "no-tensor-cores"]);

function degreeOf({ evidence }: Finding): number {
  const value = (name: string) => Number(evidence.find(({ quantity }) => quantity === name)?.value);
  return value("conflict degree") || value("sectors per request") / value("ideal sectors per request") || 0;
}

export const placesOf = (findings: Finding[]): Location[] =>
  findings.flatMap(({ location, related }) => (location ? [location, ...related] : []));

/** Of the findings with this id. */
export function extentOf(id: string, all: Finding[]): FindingExtent {
  const findings = all.filter((finding) => finding.id === id && finding.basis === "static");
  const places = placesOf(findings);
  if (places.length === 0 || TOLD_BY_FIGURES.has(id)) return { id };
  const lines = new Set(places.filter(({ file }) => file !== null).map(lineKey));
  // A mild finding can have the greater degree, which would hide a change in the serious one's.
  const likely = findings.filter(({ unlikely }) => !unlikely);
  return {
    id,
    instructions: new Set(places.flatMap(({ offsets }) => offsets)).size,
    lines: lines.size || undefined,
    degree: Math.max(...(likely.length > 0 ? likely : findings).map(degreeOf)) || undefined,
  };
}

/**
 * How `now` is worse than `was`, or null. Each faulty access counts. The instructions of other faults come and go with
 * any edit, so there the lines must be more too.
 */
export function worsening(was: FindingExtent, now: FindingExtent): string | null {
  // With fewer instructions, the degree can be that of an access which was there before, behind a costlier one.
  if (now.degree! > was.degree! && now.instructions! >= was.instructions!)
    return `${formatNumber(now.degree!)} times the least cost, up from ${formatNumber(was.degree!)}`;
  if (!(now.instructions! > was.instructions!)) return null;
  if (now.lines! > was.lines!) return `on ${now.lines} lines, up from ${was.lines}`;
  const counts = SPACE_OF_FINDING.has(now.id) || !now.lines || !was.lines;
  return counts ? `at ${plural(now.instructions!, "instruction")}, up from ${was.instructions}` : null;
}
