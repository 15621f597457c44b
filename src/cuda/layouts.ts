// The other ways to lay out one product's operands, which may be worth a copy.

import { roundUp } from "../model/rounding.js";
import { LINE_BYTES } from "../model/sizes.js";
import type { GemmRoute } from "./api.js";
import { ELEMENTS } from "./elements.js";
import { ALIGNMENT_BYTES } from "./lt.js";
import type { Matrix, Problem } from "./problem.js";

export interface Layout {
  route: GemmRoute;
  /** What cuBLAS is given. An operand that is not the caller's own object is a copy, padded with zeros. */
  problem: Problem;
}

/** The smallest size from `size` up whose elements take a multiple of 16 bytes. */
export const alignedSize = (size: number, { type }: Problem): number =>
  roundUp(size, ALIGNMENT_BYTES / ELEMENTS[type].bytes);

function isAligned({ columns, ld, stride }: Matrix, problem: Problem): boolean {
  return [columns, ld, problem.batch > 1 ? stride : 0].every((size) => alignedSize(size, problem) === size);
}

/** A new home for `original`, which the product sees as height×width. */
function alignedCopy(original: Matrix, problem: Problem, height: number, width: number, transposed: boolean): Matrix {
  const [rows, columns] = transposed ? [width, height] : [height, width];
  // Rows that start on a cache line are read in the fewest pieces.
  const line = LINE_BYTES / ELEMENTS[problem.type].bytes;
  const ld = columns > line ? roundUp(columns, line) : alignedSize(columns, problem);
  return { rows, columns, ld, stride: original.stride === 0 ? 0 : rows * ld, transposed };
}

/** Which way round B is fastest depends on the GPU, the precision and the shape. */
const withEitherB = (problem: Problem): Problem[] =>
  [true, false].map((transposed) => ({
    ...problem,
    b: alignedCopy(problem.b, problem, problem.k, problem.n, transposed),
  }));

function packed(given: Problem): Problem[] {
  return withEitherB(given).filter(({ b }) => b.transposed !== given.b.transposed || b.ld !== given.b.ld);
}

/** A transposed A is turned as well, since tensor cores read 32-bit operands along k. */
function padded(given: Problem): Problem[] {
  const { m } = given;
  const [n, k] = [alignedSize(given.n, given), alignedSize(given.k, given)];
  const a = isAligned(given.a, given) && !given.a.transposed ? given.a : alignedCopy(given.a, given, m, k, false);
  const c = isAligned(given.c, given) ? given.c : alignedCopy(given.c, given, m, n, false);
  if (a === given.a && c === given.c) return [];
  return withEitherB({ ...given, n, k, a, c });
}

/** The simplest comes first. */
export function layoutsOf(given: Problem): Layout[] {
  return [
    { route: "tuned", problem: given },
    ...packed(given).map((problem): Layout => ({ route: "packed", problem })),
    ...padded(given).map((problem): Layout => ({ route: "padded", problem })),
  ];
}
