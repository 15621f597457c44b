// Strided accesses in code that was not run, which are likely to cost less than their sectors suggest.
import { append } from "../../model/grouping.js";
import { hasIncrement } from "../given-strides.js";
import { loopsOf } from "../loops.js";
import { addressWriters } from "./data-flow.js";
import { type ExecutedCode, isGlobal, isGlobalLoad, threadBytes } from "./executed-code.js";
import { type GlobalLayout, takesPieces } from "./layout.js";

const VECTOR_BYTES = 16;
const LINE_BYTES = 128;
/** Of the bytes that a kernel loads. */
const HEADER_SHARE = 0.25;

/** Elements that the code also moves as a vector are what is left at a row's end, which few threads reach. */
export function withoutTails(executed: ExecutedCode, rows: number[]): number[] {
  const { instructions, layout } = executed;
  if (!layout || rows.length === 0) return rows;
  const memoryOf = (row: number) => instructions[row]!.memory!;
  const baseOf = (row: number): string => `${memoryOf(row).kind} ${addressWriters(executed, row)}`;
  const vectors = new Map<string, number[]>();
  for (const row of executed.rows((one) => isGlobal(one) && one.memory!.bytes === VECTOR_BYTES))
    append(vectors, baseOf(row), memoryOf(row).address?.offset ?? 0);
  const isTail = (row: number): boolean => {
    const offset = memoryOf(row).address?.offset ?? 0;
    const holds = (start: number): boolean => offset >= start && offset < start + VECTOR_BYTES;
    return memoryOf(row).bytes !== VECTOR_BYTES && !!vectors.get(baseOf(row))?.some(holds);
  };
  return vectors.size > 0 ? rows.filter((row) => !isTail(row)) : rows;
}

/** A load from packed records, whose other bytes the kernel reads too: only L1 sees the waste, and little of it. */
function isServedByL1(executed: ExecutedCode, rows: number[], worst: number, layout: GlobalLayout): boolean {
  const { stride, bytes, pitched, sharesSectors, addresses, actual } = layout;
  if (!isGlobalLoad(executed.instructions[worst]!) || stride === bytes) return false;
  const lanesShareSectors = actual < addresses;
  // The gaps within a piece of a row are there for other loads to fill.
  if (takesPieces(layout) && lanesShareSectors) return true;
  if (stride === null) return !pitched && sharesSectors && lanesShareSectors;
  const loads = executed.rows(isGlobalLoad);
  const alike = rows.filter(
    (row) => isGlobalLoad(executed.instructions[row]!) && executed.layout!.global(row)?.stride === stride,
  );
  const isHeader = threadBytes(executed, alike) < HEADER_SHARE * threadBytes(executed, loads);
  return stride < LINE_BYTES && (sharesSectors || isHeader);
}

/** `worst` is the costliest of the scattered `rows`. */
export function isMildStride(executed: ExecutedCode, rows: number[], worst: number): boolean {
  const [layout, { code }] = [executed.layout?.global(worst), executed];
  if (!layout) return false;
  const isIncrement = layout.pitched && !loopsOf(code).at(worst) && hasIncrement(code, worst);
  return isIncrement || isServedByL1(executed, rows, worst, layout);
}
