import type { Row } from "./units.js";

/** Of the first `count` rows, those that pass. A plain loop, since every analysis does this over whole functions. */
export function rowsWhere(count: number, passes: (row: Row) => unknown): Row[] {
  const rows: Row[] = [];
  for (let row = 0; row < count; row++) if (passes(row)) rows.push(row);
  return rows;
}

/** Makes `compute` run once for each row that is asked about. */
export function perRow<Result extends object | boolean | string | null>(
  compute: (row: Row) => Result,
): (row: Row) => Result {
  const known: (Result | undefined)[] = [];
  return (row) => {
    if (known[row] === undefined) known[row] = compute(row);
    return known[row];
  };
}
