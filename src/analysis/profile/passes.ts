// Passes over the same data, and the footprint that is left when each byte is read and written once.

import type { Pattern } from "../../model/finding.js";
import { append } from "../../model/grouping.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import { loopsOf } from "../loops.js";
import { arraysOf } from "./arrays.js";
import {
  type ExecutedCode,
  idealSectors,
  isBarrier,
  isGlobalLoad,
  isGlobalStore,
  threadBytes,
} from "./executed-code.js";

/** The loads or the stores of one array between two reductions. */
interface Pass {
  rows: number[];
  bytes: number;
}

export interface Repeats {
  /** The accesses that would go if the data were kept on the chip. */
  rows: number[];
  /** The most times that one array is read. */
  passes: number;
  /** What one pass over the largest array moves. */
  arrayBytes: number;
  /** What the repeated accesses move. */
  readBytes: number;
  writeBytes: number;
}

/** A smaller part of an array's traffic is the remainder of an unrolled loop, or a border. */
const WHOLE_PASS = 0.7;

/**
 * Numbers the stretches of code between which a thread needs all of a row: a barrier or a shuffle parts them, and so
 * does the end of a loop.
 */
function stagesOf({ code, instructions, rows }: ExecutedCode): Map<number, number> {
  const stages = new Map<number, number>();
  let [stage, loop] = [0, loopsOf(code).at(0)];
  for (const row of rows()) {
    const here = loopsOf(code).at(row);
    if (isBarrier(instructions[row]!) || instructions[row]!.category === "warp-communication" || here !== loop) stage++;
    loop = here;
    stages.set(row, stage);
  }
  return stages;
}

function wholePasses(executed: ExecutedCode, rows: number[], stages: Map<number, number>, arrayBytes: number): Pass[] {
  const byStage = new Map<number, number[]>();
  for (const row of rows) append(byStage, stages.get(row)!, row);
  const passes = [...byStage.values()].map((own) => ({ rows: own, bytes: bytesMoved(executed, own) }));
  const most = Math.max(arrayBytes, ...passes.map(({ bytes }) => bytes));
  return passes.filter(({ bytes }) => bytes >= WHOLE_PASS * most);
}

/** Threads that read one word together ask for less than their sum, and a strided access for less than its sectors. */
export const bytesMoved = (executed: ExecutedCode, rows: number[]): number =>
  Math.min(threadBytes(executed, rows), idealSectors(executed, rows) * SECTOR_BYTES);

/** Null when no array is passed over twice. */
export function repeatsIn(executed: ExecutedCode): Repeats | null {
  const byArray = new Map<string, number[]>();
  for (const row of executed.rows((one) => isGlobalLoad(one) || isGlobalStore(one))) {
    const array = arraysOf(executed.code)(row);
    if (array !== null) append(byArray, array, row);
  }
  const stages = stagesOf(executed);
  const repeats: Repeats = { rows: [], passes: 1, arrayBytes: 0, readBytes: 0, writeBytes: 0 };
  for (const rows of byArray.values()) {
    const writes = wholePasses(
      executed,
      rows.filter((row) => isGlobalStore(executed.instructions[row]!)),
      stages,
      0,
    );
    const reads = wholePasses(
      executed,
      rows.filter((row) => isGlobalLoad(executed.instructions[row]!)),
      stages,
      writes[0]?.bytes ?? 0,
    );
    // What the kernel wrote itself, it need not read at all.
    const isOwn = (writes[0]?.rows[0] ?? Infinity) < (reads[0]?.rows[0] ?? 0);
    const [again, early] = [reads.slice(isOwn ? 0 : 1), writes.slice(0, -1)];
    if (again.length === 0) continue;
    repeats.rows.push(...[...again, ...early].flatMap((pass) => pass.rows));
    repeats.passes += again.length;
    repeats.arrayBytes = Math.max(repeats.arrayBytes, reads[0]!.bytes);
    repeats.readBytes += sum(again.map(({ bytes }) => bytes));
    repeats.writeBytes += sum(early.map(({ bytes }) => bytes));
  }
  return repeats.rows.length > 0 ? repeats : null;
}

/** What a block can keep in its registers, with room for a second block. */
const KEPT_BYTES = 128 * 1024;

export const fitsOnChip = (rowBytes: number): boolean => rowBytes <= KEPT_BYTES;

/** The repeats that a rewrite saves. A row that does not fit is read once for its statistics, and again for the result. */
export function avoidable(repeats: Repeats, rowBytes: number): Repeats {
  if (fitsOnChip(rowBytes)) return repeats;
  const { rows, passes, readBytes, arrayBytes } = repeats;
  return {
    ...repeats,
    rows: rows.slice(0, Math.floor((rows.length * (passes - 2)) / (passes - 1))),
    readBytes: readBytes - arrayBytes,
    arrayBytes: 2 * arrayBytes,
  };
}

/** Whether a kernel reduces whole rows. What it loads again is a row's next pass or its weights, which no tile saves. */
export const worksOnRows = (pattern: Pattern | null): boolean =>
  /^(softmax|normalization|matrix-vector)$/.test(pattern?.kind ?? "");
