// Which global memory the sampled warps of a launch touch, array by array, and how much of it they find in L1.
//
// The warps of a block run one after another here, and side by side on a GPU. So each has a clock that starts at zero
// and counts the lines that it has brought in. A sector is still in L1 if the SM's warps have brought in less than
// L1 holds since it was last touched, by this warp or by another at about the same point of its run.

import { instructionsOf } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";
import type { Instruction } from "../../model/instruction.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import type { Request } from "../lanes/access.js";
import { LANES, type Value } from "../lanes/value.js";
import { isWrite } from "../patterns/value-flow.js";
import type { Price } from "./requests.js";

/** Addresses, from the first byte to just past the last. */
export interface Span {
  low: number;
  high: number;
}

/** The loads of one array, or its stores and atomics. Counts are of sectors. */
export interface ArrayUse extends Span {
  isWrite: boolean;
  sectors: number;
  /** Those that no warp had touched before, as far as the iterations that were run show. */
  fresh: number;
  /** Those that had been touched, and must come from L2 all the same. */
  refetched: number;
  /** Those of them that were touched so long before that L2 may have lost them too. */
  distant: number;
  /** Those whose loads do not go through L1. */
  bypassing: number;
  /** Those of a store that L1 joins with the store just before it, to the same sectors. */
  joined: number;
  atomicSteps: number;
}

/** Sectors of accesses whose addresses are not known: all that they ask for, and the fewest that they could. */
export interface Scattered {
  reads: number;
  idealReads: number;
  writes: number;
  idealWrites: number;
  atomicSteps: number;
  /** Of atomics on a table of a known size: those that each of its sectors takes. */
  tableSteps: number;
  /** What the copy engine loads, as the barriers that wait for it are told. */
  copied: number;
}

export interface Footprint {
  /** By the array's pointer, negated for writes. */
  arrays: Map<number, ArrayUse>;
  scattered: Scattered;
}

/** The clock before and after a request. */
interface Touch {
  warp: WarpFootprint;
  clock: number;
  done: number;
}

/** A table of this size stays in the caches, whatever indexes it. */
const SMALL_TABLE = 64 * 1024;
/** What has been out of L1 for this many times its reach may be out of L2 as well. */
const FAR_REACHES = 1.5;
/** Counters on an H200 show stores of four lines being joined, and none of eight or more. */
const JOINED_LINES = 4;
/** An address belongs to the nearest pointer below it, unless that is further off than any GPU has memory. */
const LARGEST_ARRAY = 2 ** 38;

const bypassesL1 = ({ modifiers }: Instruction): boolean =>
  modifiers.includes("BYPASS") || (modifiers.includes("STRONG") && !modifiers.includes("SM"));

const USES = ["sectors", "fresh", "refetched", "distant", "bypassing", "joined", "atomicSteps"] as const;

function useIn({ arrays }: Footprint, key: number): ArrayUse {
  if (!arrays.has(key)) {
    const counts = { sectors: 0, fresh: 0, refetched: 0, distant: 0, bypassing: 0, joined: 0, atomicSteps: 0 };
    arrays.set(key, { low: Number.POSITIVE_INFINITY, high: 0, isWrite: key < 0, ...counts });
  }
  return arrays.get(key)!;
}

export const emptyFootprint = (): Footprint => ({
  arrays: new Map(),
  scattered: { reads: 0, idealReads: 0, writes: 0, idealWrites: 0, atomicSteps: 0, tableSteps: 0, copied: 0 },
});

export function addFootprint(total: Footprint, part: Footprint, times: number): void {
  for (const key of Object.keys(part.scattered) as (keyof Scattered)[])
    total.scattered[key] += times * part.scattered[key];
  for (const [key, use] of part.arrays) {
    const all = useIn(total, key);
    [all.low, all.high] = [Math.min(all.low, use.low), Math.max(all.high, use.high)];
    for (const name of USES) all[name] += times * use[name];
  }
}

/** What the warps of one block have touched so far. `reach` is how many lines of L1 each has to itself. */
export class Reuse {
  /** By sector, for loads and for writes. */
  readonly touched = [new Map<number, Touch>(), new Map<number, Touch>()];

  constructor(readonly reach: number) {}
}

export class WarpFootprint implements Footprint {
  readonly arrays = new Map<number, ArrayUse>();
  readonly scattered = emptyFootprint().scattered;
  private readonly instructions: readonly Instruction[];
  private clock = 0;
  /** The first and last sectors of the latest access, if that was a store. */
  private stored = "";

  /** `pointers` are in ascending order. */
  constructor(
    code: Code,
    private readonly pointers: readonly number[],
    private readonly reuse: Reuse | null,
  ) {
    this.instructions = instructionsOf(code);
  }

  repeat(times: number, run: () => void): void {
    const start = this.clock;
    run();
    this.clock += (this.clock - start) * (times - 1);
  }

  /** `extent` is how far data can move the addresses. */
  scatter(row: number, runs: number, { actual, ideal, lines, turns }: Price, extent: number): void {
    const { scattered } = this;
    const instruction = this.instructions[row]!;
    const steps = instruction.memory!.kind === "atomic" ? runs * turns : 0;
    const writes = isWrite(instruction);
    if (writes) scattered.writes += runs * actual;
    if (extent <= SMALL_TABLE) {
      scattered.tableSteps += steps / Math.ceil(extent / SECTOR_BYTES);
      return;
    }
    if (!writes) scattered.reads += runs * actual;
    scattered[writes ? "idealWrites" : "idealReads"] += runs * ideal;
    scattered.atomicSteps += steps;
    this.clock += lines;
  }

  touch(row: number, { address, lanes, bytes }: Request, upper: Value, runs: number, price: Price): void {
    const instruction = this.instructions[row]!;
    const writes = isWrite(instruction);
    const { reuse, clock } = this;
    const touched = reuse?.touched[Number(writes)];
    let [low, high, previous] = [Number.POSITIVE_INFINITY, 0, -1];
    const stamp = { clock, done: clock, warp: this };
    let [fresh, refetched, distant, brought] = [0, 0, 0, 0];
    for (let lane = 0; lane < LANES; lane++) {
      if (!(lanes & (1 << lane))) continue;
      const place = (upper.offsets[lane]! >>> 0) * 2 ** 32 + (address.offsets[lane]! >>> 0);
      low = Math.min(low, place);
      high = Math.max(high, place + bytes);
      const sector = Math.floor(place / SECTOR_BYTES);
      if (!touched || sector === previous) continue;
      previous = sector;
      const last = touched.get(sector);
      const reaches = last ? Math.abs(clock - (last.warp === this ? last.done : last.clock)) / reuse!.reach : 0;
      if (!last) fresh++;
      if (reaches > 1) refetched++;
      if (reaches > FAR_REACHES) distant++;
      if (last?.warp !== this || reaches > 1) brought++;
      touched.set(sector, stamp);
    }
    this.clock += (price.lines * brought) / price.actual;
    // Another warp's request at this point comes at the same time, and this warp's next one after it.
    stamp.done = this.clock;

    const use = this.useAt(high - 1, writes);
    use.low = Math.min(use.low, low);
    use.high = Math.max(use.high, high);
    use.sectors += runs * price.actual;
    use.fresh += runs * fresh;
    use.refetched += runs * refetched;
    use.distant += runs * distant;
    if (this.joins(instruction, { low, high }, price)) use.joined += runs * price.actual;
    if (bypassesL1(instruction)) use.bypassing += runs * price.actual;
    if (instruction.memory!.kind === "atomic") use.atomicSteps += runs * price.turns;
  }

  private joins({ memory }: Instruction, { low, high }: Span, { lines }: Price): boolean {
    const before = this.stored;
    const isSmall = memory!.kind === "store" && lines <= JOINED_LINES;
    this.stored = isSmall ? `${Math.floor(low / SECTOR_BYTES)} ${Math.ceil(high / SECTOR_BYTES)}` : "";
    return isSmall && before === this.stored;
  }

  private useAt(address: number, writes: boolean): ArrayUse {
    const pointer = this.pointers.findLast((start) => start <= address && address - start < LARGEST_ARRAY);
    const key = (writes ? -1 : 1) * (pointer ?? (Math.round(address / (2 * LARGEST_ARRAY)) * 2 * LARGEST_ARRAY || 1));
    return useIn(this, key);
  }
}
