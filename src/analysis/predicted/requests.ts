// What one warp's request costs in each memory. Where its addresses depend on data, they are taken to be random.

import type { Instruction } from "../../model/instruction.js";
import { LINE_BYTES, SECTOR_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import {
  bankCost,
  distinctAddresses,
  mostSharers,
  placeOf,
  type Request,
  sectorCost,
  spreadOf,
} from "../lanes/access.js";
import { LANES, lanesIn, Spread, trailingZeros } from "../lanes/value.js";

/** The most of 32 random words that fall into one of 32 banks, on average. */
const RANDOM_CONFLICTS = 3.5;

export interface Price {
  /** Sectors, wavefronts or distinct constants, and the fewest that would do. */
  actual: number;
  ideal: number;
  /** What the addresses are known to waste. Loaded indices may well be in order. */
  excess: number;
  /** Looked up in L1. */
  lines: number;
  /** The most lanes that share an address, summed over the sectors. */
  turns: number;
  /** Whether the addresses are known, but for a base that the lanes share. */
  isKnown: boolean;
}

/** A texture's coordinates are not followed: it is taken to be read in order. */
export const TEXTURE_PRICE: Price = { actual: 4, ideal: 4, excess: 0, lines: 1, turns: 4, isKnown: false };

/** Whether one is the other moved by whole lines, which changes no price. */
export function isSamePattern({ address: a, lanes }: Request, other: Request): boolean {
  const b = other.address;
  const first = trailingZeros(lanes);
  const shift = (a.offsets[first]! - b.offsets[first]!) | 0;
  if (lanes !== other.lanes || a.groups !== b.groups || a.alignment !== b.alignment || shift % LINE_BYTES !== 0)
    return false;
  for (let lane = first; lane < LANES; lane++) {
    if (lanes & (1 << lane) && ((a.offsets[lane]! - b.offsets[lane]!) | 0) !== shift) return false;
  }
  return true;
}

const isKnown = (request: Request): boolean => spreadOf(request) === Spread.None;

/** How many of `count` random places in `extent` bytes lie in different units of `unit` bytes. */
function distinctOf(request: Request, count: number, extent: number, unit: number): number {
  const units = Math.ceil(extent / unit);
  return isKnown(request) ? count : Math.max(1, -units * Math.expm1(count * Math.log1p(-1 / units)));
}

/** `extent` is how far data can move the addresses. `walks` is whether each lane goes through a stretch of its own. */
export function globalPrice(request: Request, extent: number, walks: () => boolean): Price {
  const [lines, sharers, turns] = [new Set<number>(), new Map<number, number>(), new Map<number, number>()];
  for (const lane of lanesIn(request.lanes)) {
    const place = placeOf(request.address, lane);
    const sector = Math.floor(place / SECTOR_BYTES);
    lines.add(Math.floor(place / LINE_BYTES));
    sharers.set(place, (sharers.get(place) ?? 0) + 1);
    turns.set(sector, Math.max(turns.get(sector) ?? 0, sharers.get(place)!));
  }
  const cost = sectorCost([request]);
  const actual = distinctOf(request, cost.actual, extent, SECTOR_BYTES);
  return {
    actual,
    ideal: Math.min(actual, cost.ideal),
    excess: spreadOf(request) < Spread.Data || walks() ? Math.max(0, actual - cost.ideal) : 0,
    lines: distinctOf(request, lines.size, extent, LINE_BYTES),
    turns: sum(turns.values()),
    isKnown: isKnown(request),
  };
}

export function sharedPrice(request: Request, instruction: Instruction): Price {
  const { actual, ideal } = bankCost(request, instruction);
  const { memory, modifiers } = instruction;
  const scattered =
    spreadOf(request) >= Spread.Data && 2 ** request.address.alignment < LINE_BYTES
      ? distinctAddresses(request) - 1
      : 0;
  const random = ideal * (1 + ((RANDOM_CONFLICTS - 1) * scattered) / (LANES - 1));
  // Data that moves a lane by several banks at a time can bring it together with only some of the others.
  const conflicts = Math.max(actual, Math.min(random, (actual * LINE_BYTES) / 2 ** request.address.alignment));
  // A swap reads and then writes. Other atomics on one word take turns, unless they only count the lanes.
  const swaps = modifiers.some((name) => name.startsWith("CAS"));
  const passes = memory?.kind !== "atomic" || modifiers.includes("POPC") ? 1 : swaps ? 2 : mostSharers(request);
  return {
    actual: conflicts * passes,
    ideal: ideal * passes,
    excess: actual - ideal,
    lines: 0,
    turns: 0,
    isKnown: isKnown(request),
  };
}

/** Local memory interleaves the lanes' words, so that a warp's words at one offset fill a line. */
export function localPrice(request: Request, extent: number): Price {
  const words = Math.ceil(request.bytes / 4);
  const lineOf = (lane: number): number => Math.floor(placeOf(request.address, lane) / 4);
  const linesOf = (lanes: number): number =>
    lanes && words * distinctOf(request, new Set(lanesIn(lanes).map(lineOf)).size, extent, 4 * words);
  const actual = sum([0, 8, 16, 24].map((first) => linesOf(request.lanes & (0xff << first))));
  return { actual, ideal: actual, excess: 0, lines: linesOf(request.lanes), turns: 0, isKnown: isKnown(request) };
}

export function constantPrice(request: Request, extent: number): Price {
  const actual = distinctOf(request, distinctAddresses(request), extent, request.bytes);
  return { actual, ideal: 1, excess: 0, lines: 0, turns: 0, isKnown: isKnown(request) };
}

/** For each warp's execution of a tensor instruction that reads its operands from shared memory itself. */
export function operandWavefronts({ matrix, sources }: Instruction): number {
  if (!matrix || matrix.lanes === LANES) return 0;
  const firstIsShared = sources[0]?.kind === "address";
  const bits = (matrix.n + (firstIsShared ? matrix.m : 0)) * matrix.k * matrix.inputBits;
  return (bits / 8 / LINE_BYTES) * (LANES / matrix.lanes);
}
