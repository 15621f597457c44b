// How much a kernel does with what it loads.

import { SECTOR_BYTES } from "../../model/sizes.js";
import { ratio } from "../../quantities/arithmetic.js";
import { dataRows } from "./data-flow.js";
import { type ExecutedCode, idealSectors, isGlobalLoad, threadBytes, total } from "./executed-code.js";

/** The multiply-adds of the floating-point type that has most of them. */
function multiplyAdds(executed: ExecutedCode): number[] {
  return (["fp32", "fp16", "fp64"] as const)
    .map((wanted) => executed.rows(({ operation, type }) => operation === "multiply-add" && type === wanted))
    .reduce((most, rows) => (total(executed.executions, rows) > total(executed.executions, most) ? rows : most));
}

/** A product's own multiply-adds. Those of integers count only where they work on loaded data, and not on indices. */
export function productRows(executed: ExecutedCode): number[] {
  const data = dataRows(executed);
  const integers = executed.rows(
    ({ operation, category, opcode }, row) =>
      ((operation === "multiply-add" && category === "integer") || opcode === "IDP") && data.has(row),
  );
  const floats = multiplyAdds(executed);
  return total(executed.executions, integers) > 2 * total(executed.executions, floats) ? integers : floats;
}

/** Multiply-adds for each 4-byte word that a thread loads. A narrower load costs as much as a word. */
export function mathPerWord(executed: ExecutedCode): number {
  const loads = executed.rows((one) => one.memory?.kind === "load" && one.memory.space !== "constant");
  const { trueThreadExecutions: threads } = executed.profile;
  const words = Math.max(threadBytes(executed, loads) / 4, total(threads, loads));
  return ratio(total(threads, productRows(executed)), words) ?? Number.POSITIVE_INFINITY;
}

/** How many times warps fetch each byte of a footprint. A broadcast takes L1 as long as two sectors do. */
export function fetchesPerByte(executed: ExecutedCode, footprintBytes: number): number {
  const loads = executed.rows(isGlobalLoad);
  const sectors = Math.max(idealSectors(executed, loads), total(executed.executions, loads) * 2);
  return ratio(sectors * SECTOR_BYTES, footprintBytes) ?? 1;
}

/** With more math per loaded word than this, a kernel already has a register tile. */
export const TILED_MATH_PER_WORD = 1.5;
