// Runs every cause over a subject, and makes findings of their faults.
import { locate } from "../analysis/location.js";
import type { Finding, Location } from "../model/finding.js";
import { wordsFor } from "./advice.js";
import type { Fault, FindingBasis } from "./cause.js";
import { type Causes, COMMON_CAUSES, type FindingId } from "./causes/common.js";
import { everyPlace, heaviestPlaces } from "./place.js";
import { withoutSilenced } from "./silence.js";
import type { Subject } from "./subject.js";

export interface KernelFinding extends Finding {
  id: FindingId;
}

export interface Found {
  id: FindingId;
  fault: Fault;
}

/** A static finding lists every line, since a baseline has to tell a new one. */
const MAX_PRICED_PLACES = 4;

function basisOf({ resources, executed, cost }: Subject): FindingBasis {
  if (resources.vendor === "amd") return "amd-code";
  if (cost) return executed ? "instructions" : "totals";
  return executed ? "sass" : "resources";
}

export function faultsOf(subject: Subject, causes: Causes = COMMON_CAUSES): Found[] {
  const basis = basisOf(subject);
  // Totals can show a cause without being able to rule it out.
  const seen = basis === "totals" ? "instructions" : basis;
  const found: Found[] = [];
  for (const id of Object.keys(causes) as FindingId[]) {
    const cause = causes[id]!;
    const faults = cause.seenIn.includes(seen) && cause.find(subject);
    if (!faults) continue;
    for (const whole of Array.isArray(faults) ? faults : [faults]) {
      const fault = withoutSilenced(subject, id, cause, whole);
      if (fault) found.push({ id, fault });
    }
  }
  return found;
}

export const explains = ({ fault }: Found, { id }: Found): boolean =>
  fault.explains?.some((cause) => cause === COMMON_CAUSES[id]) ?? false;

/** The heaviest first. */
export function placesOf({ code, executed, cost }: Subject, { place, suspects }: Fault): Location[] {
  if (!code || !place || place.rows.length === 0) return [];
  const lined = place.code ?? executed?.charged ?? code;
  if (cost) return heaviestPlaces(lined, place, MAX_PRICED_PLACES).map(({ location }) => location);
  const places = everyPlace(lined, place).map((rows) => locate(lined, rows));
  const lines = places.length === 1 && places[0]!.line === null ? (suspects?.() ?? []) : [];
  // With more lines than instructions, some were optimised away, and it is not known which.
  if (lines.length === 0 || lines.length > place.rows.length) return places;
  return lines.map(({ file, line }) => ({ ...places[0]!, file, line, inferred: true }));
}

/** With no price. */
export function findingOf(subject: Subject, { id, fault }: Found): KernelFinding {
  const [location = null, ...related] = placesOf(subject, fault);
  const offsetsOf = (rows: readonly number[]): number[] => rows.map((row) => subject.code!.offsets[row]!);
  return {
    id,
    title: fault.title,
    cause: fault.cause,
    ...wordsFor(subject, fault.fix),
    evidence: fault.evidence.map(({ rows, ...fact }) => ({
      ...fact,
      offsets: rows ? offsetsOf(rows) : (location?.offsets ?? []),
    })),
    basis: subject.basis,
    speedup: null,
    speedupRange: null,
    savedNs: null,
    nextLimit: null,
    location,
    related,
    ...(fault.fix.lowersPrecision && { lowersPrecision: true }),
    ...(fault.unlikely && { unlikely: true }),
  };
}
