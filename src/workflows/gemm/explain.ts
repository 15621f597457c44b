import { ELEMENTS } from "../../cuda/elements.js";
import { alignedSize } from "../../cuda/layouts.js";
import { flopsOf, type Matrix, operationOf, type Problem } from "../../cuda/problem.js";
import { WARP_SIZE } from "../../hardware/nvidia.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { SCHEMA_VERSION } from "../../queries/result.js";
import { cppFor } from "./cpp.js";
import type { GemmExplanation, GemmOperand, GemmShape } from "./result.js";
import { bytesOf, denseProblem, TRANSPOSITIONS } from "./shapes.js";

const ALIGNMENTS = [256, 128, 64, 32, 16, 8, 4, 2];

/** For a warp's lanes, of which at most `lanes` have an element, `step` bytes apart. */
function sectorsTouched(start: number, step: number, lanes: number): number {
  const sectors = Array.from({ length: Math.min(WARP_SIZE, lanes) }, (_, lane) =>
    Math.floor((start + lane * step) / SECTOR_BYTES),
  );
  return new Set(sectors).size;
}

function operandOf(name: GemmOperand["name"], { rows, columns, stride }: Matrix, problem: Problem): GemmOperand {
  const { bytes } = ELEMENTS[problem.type];
  const rowBytes = columns * bytes;
  // After this many rows, their starts within a sector repeat.
  const rowStarts = Array.from({ length: Math.min(rows * problem.batch, SECTOR_BYTES) }, (_, row) => row * rowBytes);
  return {
    name,
    rows,
    columns,
    stride,
    rowBytes,
    rowAlignmentBytes: ALIGNMENTS.find((alignment) => rowBytes % alignment === 0)!,
    alignedColumns: alignedSize(columns, problem),
    sectorsAlongRow: Math.max(...rowStarts.map((start) => sectorsTouched(start, bytes, columns))),
    sectorsDownColumn: sectorsTouched(0, rowBytes, rows),
  };
}

/** How a row-major product reaches cuBLAS, and how its operands lie in memory. It needs no GPU. */
export function explainGemm(shape: GemmShape): GemmExplanation {
  const problem = denseProblem(shape);
  return {
    schemaVersion: SCHEMA_VERSION,
    warnings: [],
    ...shape,
    flops: flopsOf(problem),
    bytes: bytesOf(problem),
    operands: [
      operandOf("A", problem.a, problem),
      operandOf("B", problem.b, problem),
      operandOf("C", problem.c, problem),
    ],
    mappings: TRANSPOSITIONS.map(({ id, ...flags }) => {
      const { m, n, k, a, b, c } = denseProblem({ ...shape, ...flags });
      return { id, transa: operationOf(b), transb: operationOf(a), m: n, n: m, k, lda: b.ld, ldb: a.ld, ldc: c.ld };
    }),
    cpp: cppFor(problem, problem, null),
  };
}
