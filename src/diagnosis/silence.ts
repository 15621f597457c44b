// Takes the lines that the user has accepted out of a fault, before it is priced, planned or shown.
import { locate } from "../analysis/location.js";
import { perCode } from "../isa/instructions.js";
import type { Code, SourcePosition } from "../model/code.js";
import type { Cause, Fault } from "./cause.js";
import { everyPlace, weightOf } from "./place.js";
import type { Silences, Subject } from "./subject.js";

/** With less than this left of its weight, a priced fault is gone. With more than the rest, its price still holds. */
const NEGLIGIBLE_SHARE = 0.1;

const headOf = perCode(({ positions }) => positions.find(Boolean));

function isSilencedThroughout(code: Code, id: string, silences: Silences): boolean {
  const head = headOf(code);
  return !!head && !head.caller && silences(id, head, true);
}

/** Of rows on one line, those that no comment accepts: on that line, at a call that it was inlined into, or at the kernel's head. */
export function rowsNotSilenced(code: Code, rows: number[], id: string, silences: Silences): number[] {
  const { file, line } = locate(code, rows);
  if ((file !== null && silences(id, { file, line: line! })) || isSilencedThroughout(code, id, silences)) return [];
  const inChain = (frame: SourcePosition | null): boolean =>
    frame !== null && (silences(id, frame) || inChain(frame.caller));
  return rows.filter((row) => !inChain(code.positions[row]!));
}

/** Null when nothing is left of it. */
export function withoutSilenced(
  { code, executed, cost, silences }: Subject,
  id: string,
  { summary }: Cause,
  fault: Fault,
): Fault | null {
  const { place } = fault;
  const placed = place?.code ?? executed?.charged ?? code;
  if (!silences || !placed) return fault;
  if (!place?.rows.some((row) => placed.positions[row])) {
    const suspects = fault.suspects?.() ?? [];
    const isAccepted = suspects.length > 0 && suspects.every((line) => silences(id, line));
    return isAccepted || isSilencedThroughout(placed, id, silences) ? null : fault;
  }
  const lines = everyPlace(placed, place).map((rows) => rowsNotSilenced(placed, rows, id, silences));
  const left = { ...place, rows: lines.flat() };
  if (left.rows.length === place.rows.length) return fault;
  const share = weightOf(left) / weightOf(place);
  if (left.rows.length === 0 || (cost && share < NEGLIGIBLE_SHARE)) return null;
  const fix = share > 1 - NEGLIGIBLE_SHARE ? {} : { fix: { ...fault.fix, change: null }, further: undefined };
  // The words and the figures are those of the heaviest line.
  const words =
    lines[0]!.length > 0
      ? {}
      : { title: summary, cause: "The worst line is silenced, and this one has the same fault.", evidence: [] };
  return { ...fault, place: left, timeShare: fault.timeShare && fault.timeShare * share, ...fix, ...words };
}
