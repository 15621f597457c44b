// How a change in what instructions ask of memory passes down to L1, L2 and DRAM.

import { type ExecutedCode, total } from "../../analysis/profile/executed-code.js";
import { fetchesPerByte } from "../../analysis/profile/reuse.js";
import { SECTOR_BYTES, SECTORS_PER_LINE } from "../../model/sizes.js";
import { ratio } from "../../quantities/arithmetic.js";
import type { Cost } from "./cost.js";

/** About how many cycles a row occupies L1: one a wavefront, and one for each 128-byte line. */
export function l1Cycles({ profile, executions, instructions }: ExecutedCode, row: number): number {
  if (!instructions[row]!.memory && instructions[row]!.category !== "warp-communication") return 0;
  if (instructions[row]!.memory?.space === "constant") return 0;
  const lines = ((profile.globalSectors?.[row] ?? 0) + (profile.localSectors?.[row] ?? 0)) / SECTORS_PER_LINE;
  return Math.max(executions[row]!, lines + (profile.sharedWavefronts?.[row] ?? 0));
}

/** The share of L1's work that is left when each row keeps its share in `kept`. */
export function l1Share(executed: ExecutedCode, kept: ReadonlyMap<number, number>): number {
  let [before, after] = [0, 0];
  for (const row of executed.rows()) {
    const cycles = l1Cycles(executed, row);
    before += cycles;
    after += cycles * (kept.get(row) ?? 1);
  }
  return before === 0 ? 1 : after / before;
}

/** The share of a row's latency that it would have with no queues. The rest is spent behind other traffic. */
export function unqueuedShare({ unloaded, latencyShares, demand, geometry }: Cost, row: number): number {
  const warpCycles = demand.latency * geometry.residentWarps * geometry.sms * geometry.ghz;
  return Math.min(1, ratio(unloaded!.rows[row]!, latencyShares.rows![row]! * warpCycles) ?? 1);
}

/** The shares of L2's and DRAM's work left when instructions ask for only these sectors: no level passes on more. */
export function lowerLevelShares(
  { traffic }: Cost,
  readSectors: number,
  writeSectors: number,
): { l2: number; dram: number } {
  const share = (reads: number | null, writes: number | null, scale: number): number =>
    reads === null || writes === null || reads + writes === 0
      ? 1
      : (Math.min(reads, readSectors * scale) + Math.min(writes, writeSectors * scale)) / (reads + writes);
  return {
    l2: share(traffic.l2ReadSectors, traffic.l2WriteSectors, 1),
    dram: share(traffic.dramReadBytes, traffic.dramWriteBytes, SECTOR_BYTES),
  };
}

/** The share of L2's work left with `gain` times fewer loads. It still has to deliver each byte once. */
export function l2Share({ traffic }: Cost, gain: number): number {
  const [reads, writes] = [traffic.l2ReadSectors ?? 0, traffic.l2WriteSectors ?? 0];
  const once = Math.min(reads, (traffic.dramReadBytes ?? 0) / SECTOR_BYTES);
  return ratio(Math.max(reads / gain, once) + writes, reads + writes) ?? 1;
}

/** The global sectors that loads and that writes ask for, less those that `spared` takes off each row. */
export function globalSectors(
  executed: ExecutedCode,
  spared?: (row: number) => number,
): [reads: number, writes: number] {
  const reads = (row: number): boolean => /^(load|copy|prefetch)$/.test(executed.instructions[row]!.memory?.kind ?? "");
  const count = (rows: number[]): number =>
    rows.reduce((left, row) => left - (spared?.(row) ?? 0), total(executed.profile.globalSectors, rows));
  return [
    count(executed.rows((_, row) => reads(row))),
    count(executed.rows(({ memory }, row) => memory && !reads(row))),
  ];
}

/** From this many loads of each byte on, keeping data close is worth a thought. */
export const LEAST_REUSE = 3;

/** How many times warps fetch each byte of their data, which the DRAM traffic stands for. */
export function globalReuse({ traffic }: Cost, executed: ExecutedCode): number {
  // Results can stay in L2, but what is written beyond its size and never reaches DRAM was written over.
  const mostResults = (traffic.dramWriteBytes ?? Infinity) + (traffic.l2CapacityBytes ?? Infinity);
  const results = Math.min((traffic.l2WriteSectors ?? 0) * SECTOR_BYTES, mostResults);
  return fetchesPerByte(executed, Math.max(traffic.dramReadBytes ?? Infinity, results));
}
