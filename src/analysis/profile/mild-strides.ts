// Strided accesses in code that was not run, which are likely to cost less than their sectors suggest.

import { append } from "../../model/grouping.js";
import { LINE_BYTES, SECTOR_BYTES, WIDEST_BYTES } from "../../model/sizes.js";
import { hasIncrement } from "../given-strides.js";
import { loopsOf } from "../loops.js";
import { arraysOf } from "./arrays.js";
import { addressWriters } from "./data-flow.js";
import { type ExecutedCode, idealSectors, isGlobal, isGlobalLoad, total } from "./executed-code.js";
import { type GlobalLayout, isScattered, takesPieces } from "./layout.js";

/** With so many more passes through L1, as for records of 64 bytes, it is slower than DRAM. */
const MILD_PASSES = 8;
/** Of the sectors that a header's loads touch. */
const PAYLOAD_SHARE = 0.5;

/** Elements that the code tests one by one, and also moves as a vector, are a row's end, which few threads reach. */
function tailsAmong(executed: ExecutedCode, rows: number[]): number[] {
  const { instructions } = executed;
  const memoryOf = (row: number) => instructions[row]!.memory!;
  const offsetOf = (row: number): number => memoryOf(row).address?.offset ?? 0;
  const baseOf = (row: number): string => `${memoryOf(row).kind} ${addressWriters(executed, row)}`;
  const vectors = executed.rows((one) => isGlobal(one) && one.memory!.bytes === WIDEST_BYTES);
  const elements = new Map<string, number[]>();
  for (const row of vectors.length > 0 ? rows : [])
    if (memoryOf(row).bytes !== WIDEST_BYTES) append(elements, `${baseOf(row)} ${offsetOf(row)}`, row);
  return vectors.flatMap((vector) => {
    const base = baseOf(vector);
    const within = Array.from(
      { length: WIDEST_BYTES },
      (_, at) => elements.get(`${base} ${offsetOf(vector) + at}`) ?? [],
    ).flat();
    return new Set(within.flatMap((row) => instructions[row]!.guard?.text ?? [])).size > 1 ? within : [];
  });
}

/** Of loads that are less than a sector apart, such as a header's fields, only one. */
function onePerSector(executed: ExecutedCode, rows: number[]): number[] {
  const sectorOf = (row: number): number =>
    Math.floor((executed.instructions[row]!.memory!.address?.offset ?? 0) / SECTOR_BYTES);
  return [...new Map(rows.map((row) => [`${addressWriters(executed, row)} ${sectorOf(row)}`, row])).values()];
}

/** The loads whose array's other loads could fill their sectors, as with a record's header and its payload. */
function headersAmong(executed: ExecutedCode, rows: number[]): number[] {
  const [arrayOf, scattered] = [arraysOf(executed.code), new Set(rows)];
  const byArray = new Map<string | null, number[]>();
  for (const row of executed.rows(isGlobalLoad)) append(byArray, arrayOf(row), row);
  byArray.delete(null);
  return [...byArray.values()].flatMap((loads) => {
    const byStride = new Map<number | null, number[]>();
    for (const row of loads) if (scattered.has(row)) append(byStride, executed.layout!.global(row)!.stride, row);
    const needed = idealSectors(executed, loads);
    const areFetchedAnyway = (alike: number[]): boolean =>
      needed - idealSectors(executed, alike) >=
      PAYLOAD_SHARE * total(executed.profile.globalSectors, onePerSector(executed, alike));
    return [...byStride.values()].filter(areFetchedAnyway).flat();
  });
}

/** Of a load from packed records whose other bytes the kernel reads too: only L1 sees the waste, and little of it. */
function isServedByL1(layout: GlobalLayout, isHeader: boolean): boolean {
  const { stride, bytes, pitched, sharesSectors, addresses, actual } = layout;
  if (stride === bytes || layout.excessPasses >= MILD_PASSES) return false;
  const lanesShareSectors = actual < addresses;
  // The gaps within a piece of a row are there for other loads to fill.
  if (takesPieces(layout) && lanesShareSectors) return true;
  if (stride === null) return !pitched && sharesSectors && lanesShareSectors;
  return stride < LINE_BYTES && (sharesSectors || isHeader);
}

/** `rows` are the scattered ones. */
export function mildStrides(executed: ExecutedCode, rows: number[]): (row: number) => boolean {
  const { layout, code, instructions } = executed;
  if (!layout || rows.length === 0) return () => false;
  const [tails, headers] = [new Set(tailsAmong(executed, rows)), new Set(headersAmong(executed, rows))];
  return (row) => {
    const own = layout.global(row)!;
    const isIncrement = own.pitched && !loopsOf(code).at(row) && hasIncrement(code, row);
    return tails.has(row) || isIncrement || (isGlobalLoad(instructions[row]!) && isServedByL1(own, headers.has(row)));
  };
}

/** The strided accesses that are not mild. */
export function seriousStrides(executed: ExecutedCode): number[] {
  const rows = executed.rows((_, row) => {
    const own = executed.layout?.global(row);
    return own && isScattered(own);
  });
  const isMild = mildStrides(executed, rows);
  return rows.filter((row) => !isMild(row));
}
