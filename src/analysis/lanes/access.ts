// What one warp's access costs, given its addresses: sectors in global memory, and passes through shared memory's banks.

import type { Instruction } from "../../model/instruction.js";
import { LINE_BYTES, SECTOR_BYTES, WIDEST_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import { hasLane, LANES, type LaneMask, lanesIn, Spread, trailingZeros, type Value } from "./value.js";

const BANKS = 32;
const BANK_BYTES = 4;

/** One request by one warp. */
export interface Request {
  address: Value;
  lanes: LaneMask;
  /** Per lane. */
  bytes: number;
}

export interface Cost {
  actual: number;
  /** If the same data were laid out as well as can be. */
  ideal: number;
}

/** A lane's address as one number. Different bases lie far apart, each at the start of a sector and of the banks. */
export const placeOf = ({ offsets, groups }: Value, lane: number): number => offsets[lane]! + groups[lane]! * 2 ** 33;

const hasSeveralBases = ({ address: { groups, spread }, lanes }: Request): boolean =>
  spread !== Spread.None &&
  groups.some((group, lane) => hasLane(lanes, lane) && group !== groups[trailingZeros(lanes)]);

/** How the addresses of the active lanes vary, beyond their known offsets. */
export const spreadOf = (request: Request): Spread => (hasSeveralBases(request) ? request.address.spread : Spread.None);

/** The stretches of `unitBytes` in which lanes' addresses lie, by number. Lanes are mostly in order, so this beats a Set. */
function unitsOf({ address, lanes }: Request, unitBytes: number): number[] {
  const units: number[] = [];
  let highest = -Infinity;
  for (let lane = 0; lane < LANES; lane++) {
    if (!hasLane(lanes, lane)) continue;
    const unit = Math.floor(placeOf(address, lane) / unitBytes);
    if (unit > highest || (unit < highest && !units.includes(unit))) units.push(unit);
    highest = Math.max(highest, unit);
  }
  return units;
}

export const distinctAddresses = (request: Request): number => unitsOf(request, 1).length;

/** How many bases, such as the starts of rows, the lanes' addresses count from. */
export const distinctBases = ({ address, lanes }: Request): number =>
  new Set(lanesIn(lanes).map((lane) => address.groups[lane])).size;

/** The most lanes that name one address. */
export function mostSharers({ address, lanes }: Request): number {
  const places = lanesIn(lanes).map((lane) => placeOf(address, lane));
  return Math.max(1, ...places.map((place) => places.filter((other) => other === place).length));
}

const sectorsOf = (request: Request): Cost => ({
  actual: unitsOf(request, SECTOR_BYTES).length,
  ideal: Math.ceil((distinctAddresses(request) * request.bytes) / SECTOR_BYTES),
});

/** The sectors that the requests touch between them. A base is taken to start a sector, and a pitch to be longer than one. */
export function sectorCost(requests: readonly Request[]): Cost {
  if (requests.length === 1) return sectorsOf(requests[0]!);
  const sectors = new Set<number>();
  const sizes = new Map<number, number>();
  for (const request of requests) {
    for (const lane of lanesIn(request.lanes)) {
      const start = placeOf(request.address, lane);
      sizes.set(start, Math.max(request.bytes, sizes.get(start) ?? 0));
      sectors.add(Math.floor(start / SECTOR_BYTES));
    }
  }
  const bytes = sum(sizes.values());
  return { actual: sectors.size, ideal: Math.ceil(bytes / SECTOR_BYTES) };
}

/** Of the steps between neighbours. The rest can be those from the end of one row of a block to the next. */
const REGULAR_SHARE = 0.7;

/** The distance in bytes between most neighbouring lanes that share a base. Null if there is no such one. */
export function strideOf({ address: { offsets, groups }, lanes }: Request): number | null {
  const steps: number[] = [];
  for (let lane = 1; lane < LANES; lane++) {
    if (hasLane(lanes & (lanes << 1), lane) && groups[lane] === groups[lane - 1] && offsets[lane] !== offsets[lane - 1])
      steps.push(Math.abs(offsets[lane]! - offsets[lane - 1]!));
  }
  if (steps.every((step) => step === steps[0])) return steps[0] ?? null;
  const median = steps.toSorted((a, b) => a - b)[steps.length >> 1];
  return steps.filter((step) => step === median).length > REGULAR_SHARE * steps.length ? median! : null;
}

/** Wide loads are served for twice as many lanes at once when lanes read in pairs, as 0 and 1 or as 0 and 2. */
function readsInPairs({ address: { offsets, groups }, lanes }: Request): boolean {
  const agree = (a: number, b: number): boolean =>
    !hasLane(lanes, b) || (offsets[a] === offsets[b] && groups[a] === groups[b]);
  return [1, 2].some((distance) => lanesIn(lanes).every((lane) => agree(lane, lane ^ distance)));
}

/** The sets of lanes that shared memory serves one after another. Only lanes of one set can conflict. */
function phasesOf(request: Request, { opcode, memory }: Instruction): Request[] {
  // These move 8x8 matrices, and each lane names a row of 16 bytes.
  const matrices = opcode === "LDSM" || opcode === "STSM" ? request.bytes / 4 : 0;
  const bytes = matrices ? WIDEST_BYTES : Math.min(WIDEST_BYTES, 2 ** Math.ceil(Math.log2(request.bytes)));
  const paired = !matrices && memory?.kind === "load" && bytes > BANK_BYTES && readsInPairs(request);
  const size = Math.min(LANES, ((BANKS * BANK_BYTES) / bytes) * (paired ? 2 : 1));
  const first = size === LANES ? -1 : (1 << size) - 1;
  const phases: Request[] = [];
  for (let phase = 0; phase < (matrices || LANES / size); phase++) {
    const lanes = request.lanes & (first << (phase * size));
    if (lanes !== 0) phases.push({ address: request.address, lanes, bytes });
  }
  return phases;
}

/** With a pitch that is not known, this is the least that any pitch of its alignment gives. */
function conflictDegree(phase: Request): number {
  const { address, bytes } = phase;
  // An access is aligned to its size, so wide ones meet in all their banks or in none.
  const slotBytes = Math.max(BANK_BYTES, bytes);
  const slots = (BANKS * BANK_BYTES) / slotBytes;
  // A pitch can move an access only among the slots that lie a multiple of it apart.
  const classes = hasSeveralBases(phase) ? Math.min(slots, Math.ceil(2 ** address.alignment / slotBytes)) : slots;
  const load = new Array<number>(classes).fill(0);
  let most = 0;
  for (const word of unitsOf(phase, slotBytes)) most = Math.max(most, ++load[word & (classes - 1)]!);
  return Math.ceil(most / (slots / classes));
}

/** Passes through shared memory, and the most that one set of lanes needs: 1 is free of conflicts. */
export function bankCost(request: Request, instruction: Instruction): Cost & { degree: number } {
  const degrees = phasesOf(request, instruction).map(conflictDegree);
  const actual = sum(degrees);
  return { actual, ideal: degrees.length, degree: Math.max(1, ...degrees) };
}

const LINES_PER_PASS = 4;

/** L1 has the banks of shared memory, and looks up only a few lines in a pass. */
export function excessPasses(request: Request, instruction: Instruction): number {
  const { actual, ideal } = bankCost(request, instruction);
  return Math.max(actual, unitsOf(request, LINE_BYTES).length / LINES_PER_PASS) - ideal;
}
