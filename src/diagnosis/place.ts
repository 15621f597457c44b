// From the rows at fault to lines of source.
import { groupByLine, locate } from "../analysis/location.js";
import { type Code, lineKey } from "../model/code.js";
import type { Location } from "../model/finding.js";
import { append } from "../model/grouping.js";
import type { Fault, Place } from "./cause.js";

const MAX_OFFSETS = 32;

export const weightOf = ({ rows, weight }: Place): number => rows.reduce((all, row) => all + weight(row), 0);

/** With less of a fault's weight, its mild rows are not worth a finding of their own. */
const LEAST_MILD_SHARE = 0.1;

/** A fault for the serious rows and an unlikely one for the mild, so that neither hides nor inflates the other. */
export function splitByMildness(
  place: Place,
  isMild: (row: number) => boolean,
  faultAt: (place: Place) => Fault,
): Fault[] {
  const [mild, serious]: [number[], number[]] = [[], []];
  for (const row of place.rows) (isMild(row) ? mild : serious).push(row);
  if (weightOf({ ...place, rows: mild }) < LEAST_MILD_SHARE * weightOf(place)) return [faultAt(place)];
  const unlikely = { ...faultAt({ ...place, rows: mild }), unlikely: true };
  return serious.length > 0 ? [faultAt({ ...place, rows: serious }), unlikely] : [unlikely];
}

/** The row that a finding describes: the heaviest on the line where it is placed. */
export const worstRow = (code: Code, { rows, weight }: Place): number => groupByLine(code, rows, weight)[0]![0]!;

/** The lines that hold at least a tenth of the heaviest one's weight, heaviest first. */
export function heaviestPlaces(
  code: Code,
  { rows, weight }: Place,
  most: number,
): { location: Location; rows: number[] }[] {
  const lines = groupByLine(code, rows, weight);
  const least = weightOf({ rows: lines[0] ?? [], weight }) / 10;
  return lines
    .slice(0, most)
    .filter((line) => weightOf({ rows: line, weight }) >= least)
    .map((line) => ({ location: locate(code, line.slice(0, MAX_OFFSETS)), rows: line }));
}

/** The rows of each line, heaviest first. Several lines of a library can turn out to be one of the user's. */
export function everyPlace(code: Code, { rows, weight }: Place): number[][] {
  const lines = new Map<string, number[]>();
  for (const onLine of groupByLine(code, rows, weight)) {
    const key = lineKey(locate(code, onLine));
    for (const row of onLine) append(lines, key, row);
  }
  return [...lines.values()];
}
