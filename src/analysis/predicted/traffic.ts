// What reaches L2 and DRAM, from the footprints of the sampled blocks. The caches start empty.
//
// An array's footprint is the lesser of two bounds: the span of its addresses, and the sectors that were new when
// they were asked for. What is asked for beyond the footprint is reuse, and hits where the data in use fits the cache.

import { append } from "../../model/grouping.js";
import { LINE_BYTES, SECTOR_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import { type ArrayUse, addFootprint, emptyFootprint, type Scattered, type Span } from "./footprints.js";
import type { SampledBlock } from "./sample.js";

/** How a launch lies on a GPU. */
export interface Residence {
  sms: number;
  blocks: number;
  /** At once, on an SM with work. */
  blocksPerSm: number;
  l1Bytes: number;
  l2Bytes: number;
}

/** In sectors. */
export interface Flows {
  l2Reads: number;
  l2Writes: number;
  dramReads: number;
  dramWrites: number;
}

export interface PredictedTraffic {
  /** Of the accesses whose addresses are known. Written data counts even if it is still in L2 at the end. */
  known: Flows;
  scattered: Scattered;
  /** The most atomics that one sector has to take in turn, of those whose addresses are known. */
  hottestAtomicSteps: number;
}

/** The sectors of local memory that a launch asks for, and those that a block's stacks take. */
export interface StackUse {
  reads: number;
  writes: number;
  perBlock: number;
}

/** The share of L2 that one set of data can fill before it starts to miss: a large L2 keeps copies in both halves. */
const L2_USABLE = 0.6;
/** Of what blocks read in common, the share that comes from a neighbour's request. Fitted to products of matrices. */
export const NEIGHBOURS_SHARE = 0.3;

/** One array's loads, or its writes, over the whole launch. In sectors. */
interface ArrayTotals {
  isWrite: boolean;
  /** What the launch touches, and what one block does. */
  whole: number;
  perBlock: number;
  asked: number;
  /** Beyond each block's footprint: what it asks for again after a long while, and what L1 has certainly lost. */
  again: number;
  refetched: number;
  distant: number;
  bypassing: number;
  joined: number;
  atomicSteps: number;
  /** Whether later blocks lie further on in it, so that those that run together have only a stretch of it. */
  isSwept: boolean;
  /** From its first sector to its last. */
  span: number;
}

/** An index that overflowed can give an address too large for a double to tell from the next. */
const sectorsIn = ({ low, high }: Span): number =>
  Math.max(1, Math.ceil(high / SECTOR_BYTES) - Math.floor(low / SECTOR_BYTES));

/** The share of reuse that misses a cache, for data of `size` that is gone through again and again. */
const missShare = (size: number, capacity: number): number => 1 - Math.min(1, capacity / size) ** 2;

function totalsOf(uses: [SampledBlock, ArrayUse][], blocks: number): ArrayTotals {
  const total = (key: "sectors" | "bypassing" | "joined" | "atomicSteps") =>
    sum(uses.map(([{ weight }, use]) => weight * use[key]));
  const asked = total("sectors");
  const span = sectorsIn({
    low: Math.min(...uses.map(([, { low }]) => low)),
    high: Math.max(...uses.map(([, { high }]) => high)),
  });
  // Reuse was followed in a few blocks, and the others are taken to be like them.
  const followed = uses.filter(([block]) => block.followed).map(([, use]) => use);
  const like = followed.length > 0 ? followed : uses.map(([, use]) => ({ ...use, fresh: use.sectors }));
  const scaled = (of: (use: ArrayUse) => number) =>
    (asked * sum(like.map(of))) / sum(like.map(({ sectors }) => sectors));
  const own = Math.max(
    1,
    scaled((use) => Math.min(use.fresh, sectorsIn(use))),
  );
  const starts = uses.toSorted(([a], [b]) => a.position - b.position).map(([, { low }]) => low);
  return {
    isWrite: uses[0]![1].isWrite,
    whole: Math.min(span, own),
    perBlock: own / blocks,
    asked,
    again: Math.max(0, scaled(({ fresh }) => fresh) - own),
    refetched: scaled(({ refetched }) => refetched),
    distant: scaled(({ distant }) => distant),
    bypassing: total("bypassing"),
    joined: total("joined"),
    atomicSteps: total("atomicSteps"),
    isSwept: starts.every((low, at) => at === 0 || low >= starts[at - 1]!) && starts.at(-1)! > starts[0]!,
    span,
  };
}

/** The atomics that one place has to take in turn. A line lies in one slice of L2, and `running` is the share of the blocks that run at once. */
function turnsOf({ atomicSteps, whole, perBlock, span, isSwept }: ArrayTotals, running: number): number {
  const share = isSwept ? Math.max(running, perBlock / whole) : 1;
  const lines = 1 + (span * share * SECTOR_BYTES) / LINE_BYTES;
  return atomicSteps / Math.max(1, Math.min(whole * share, isSwept ? lines : whole));
}

export function trafficOf(
  sampled: SampledBlock[],
  stack: StackUse,
  { sms, blocks, blocksPerSm, l1Bytes, l2Bytes }: Residence,
): PredictedTraffic {
  const byArray = new Map<number, [SampledBlock, ArrayUse][]>();
  for (const block of sampled)
    for (const [key, use] of block.arrays) if (use.sectors > 0) append(byArray, key, [block, use]);
  const arrays = [...byArray.values()].map((uses) => totalsOf(uses, blocks));
  const reads = arrays.filter(({ isWrite }) => !isWrite);
  const [l1, l2] = [l1Bytes / SECTOR_BYTES, (L2_USABLE * l2Bytes) / SECTOR_BYTES];
  const resident = Math.min(blocks, blocksPerSm * sms);

  // Blocks that run together share what they can, but no more than the rows and columns of a square would.
  const inUse = ({ whole, perBlock }: ArrayTotals): number =>
    Math.min(whole, Math.max(perBlock * Math.sqrt(resident), (whole * resident) / blocks));
  const pastL1 = missShare(
    stack.perBlock * blocksPerSm + sum(reads.map(({ whole, perBlock }) => Math.min(whole, perBlock * blocksPerSm))),
    l1,
  );
  const pastL2 = missShare(stack.perBlock * resident + sum(arrays.map(inUse)), l2);
  const pastWave = missShare(sum(reads.map(({ whole }) => whole)), l2);

  // L1 writes local memory through, as it does global. Much of it is read back soon, so it misses less than its size says.
  const reloads = stack.reads * missShare(stack.perBlock * blocksPerSm, l1) ** 2;
  const spilled = missShare(stack.perBlock * resident, l2) ** 2;
  const known: Flows = {
    l2Reads: reloads,
    l2Writes: stack.writes,
    dramReads: reloads * spilled,
    dramWrites: stack.writes * spilled,
  };
  for (const array of arrays) {
    const { whole, perBlock, asked, again, refetched, distant, bypassing } = array;
    const inWaves = Math.max(0, (inUse(array) * blocks) / resident - whole) * pastWave * missShare(whole, l2 / 4);
    const fromDram = whole + inWaves + (whole / (perBlock * blocks)) * (again + distant) * pastL2;
    if (array.isWrite) {
      known.l2Writes += Math.max(whole, asked - array.joined);
      known.dramWrites += fromDram;
      if (array.atomicSteps > 0) known.dramReads += whole;
      continue;
    }
    // A small array stays in each SM's L1 from one block to the next.
    const first = Math.min(perBlock * blocks, whole * sms + perBlock * blocks * missShare(whole, l1 / 2));
    const cached = first + again * pastL1 + refetched;
    const common = NEIGHBOURS_SHARE * Math.max(0, first - whole);
    known.l2Reads += bypassing + cached * (1 - bypassing / asked) - common;
    known.dramReads += Math.min(fromDram, cached + bypassing);
  }

  const all = emptyFootprint();
  for (const block of sampled) addFootprint(all, block, block.weight);
  return {
    known,
    scattered: all.scattered,
    hottestAtomicSteps: Math.max(0, ...arrays.map((array) => turnsOf(array, resident / blocks))),
  };
}
