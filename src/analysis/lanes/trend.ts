// What a loop's iterations have shown so far, and how many more will go the same way.
//
// Counters and pointers grow by a fixed step, and so does the gap between the two sides of a comparison. No outcome
// changes before a gap closes, so a run can move the registers on by that many steps without running them.

import type { Register } from "../../model/instruction.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { add, scale } from "./arithmetic.js";
import { isCondition } from "./semantics.js";
import type { State } from "./state.js";
import { exact, isExact, type LaneMask, lanesIn, type PerLane, perLane, type Value, ZERO } from "./value.js";

/** Two equal steps make a trend. */
const OBSERVATIONS = 3;
/** A register with a greater step is a hash or a random number, whose wrapping carries into nothing. */
const LARGEST_STRIDE = 2 ** 28;

/** The common step of three successive values in these lanes, or null. */
function stepOf([a, b, c]: (Value | null | undefined)[], lanes: number[]): PerLane | null {
  if (!a || !b || !c) return null;
  const step = perLane((lane) => c.offsets[lane]! - b.offsets[lane]!);
  return lanes.every((lane) => ((b.offsets[lane]! - a.offsets[lane]!) | 0) === step[lane]) ? step : null;
}

/** How many steps a word can take before it passes zero, which it may have to wrap around to do. */
function stepsToZero(word: number, step: number): number {
  return step === 0 ? Number.POSITIVE_INFINITY : Math.floor(((step > 0 ? ~word : word) >>> 0) / Math.abs(step));
}

/** The same before it reaches zero. A gap of zero has had its outcome, and the next one can differ. */
const stepsWithSign = (gap: number, step: number): number =>
  gap === 0 && step !== 0 ? 0 : stepsToZero(step < 0 ? gap - 1 : gap, step);

export interface Iteration {
  /** By the row of each comparison that ran, its first operand less its second. Null where that is not a known integer. */
  gaps: Map<number, Value | null>;
  /** By row, the low word of the first address that it accessed. */
  addresses: Map<number, number>;
}

export interface Horizon {
  /** Iterations that can be passed over. */
  iterations: number;
  /** Whether an exit may come sooner, because it tests something that is not known or does not move evenly. */
  uneven: boolean;
}

export class Trend {
  private seen: (Iteration & { after: State })[] = [];

  /**
   * `counts` tells the rows that write integers, since a float's bits grow evenly only for a while.
   * `exits` are the comparisons that end the loop.
   */
  constructor(
    private readonly counts: (origin: number) => boolean,
    private readonly exits: ReadonlySet<number>,
  ) {}

  get isEmpty(): boolean {
    return this.seen.length === 0;
  }

  forget(): void {
    this.seen = [];
  }

  /** The state before the first iteration, which saves one where they are costly. */
  start(before: State): void {
    this.seen = [{ gaps: new Map(), addresses: new Map(), after: before }];
  }

  record(iteration: Iteration, after: State): void {
    this.seen = [...this.seen.slice(1 - OBSERVATIONS), { ...iteration, after }];
  }

  /** The registers that move evenly, with their steps. */
  steps(): Map<Register, Value> {
    const steps = new Map<Register, Value>();
    const { registers, active } = this.seen.at(-1)!.after;
    const lanes = lanesIn(active);
    for (const id of registers.changedFrom(this.seen[0]!.after.registers)) {
      const held = registers.get(id)!;
      if (!this.counts(held.origin)) continue;
      const contents = this.seen.map(({ after }) => after.registers.get(id)?.content);
      const step = stepOf(
        contents.map((content) => (content && !isCondition(content) ? content : null)),
        lanes,
      );
      if (step && lanes.some((lane) => step[lane] !== 0)) steps.set(id, exact(step));
    }
    return steps;
  }

  /** Null until there is a trend, and where nothing ends it. With `exitsOnly`, other outcomes may change on the way. */
  horizon(exitsOnly: boolean): Horizon | null {
    if (this.seen.length < OBSERVATIONS) return null;
    const { gaps, after } = this.seen.at(-1)!;
    let [untilExit, untilChange, uneven] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY, false];
    for (const [row, gap] of gaps) {
      const isExit = this.exits.has(row);
      const step = this.stepOfGap(row);
      uneven ||= isExit && !step;
      if (!step || !gap) continue;
      const room = least(after.active, (lane) => stepsWithSign(gap.offsets[lane]!, step[lane]!));
      // A gap that has to wrap around is opening.
      const closes = room * least(after.active, (lane) => Math.abs(step[lane]!) || Number.POSITIVE_INFINITY) < 2 ** 31;
      if (isExit && (closes || exitsOnly)) untilExit = Math.min(untilExit, room);
      else if (!exitsOnly) untilChange = Math.min(untilChange, room);
    }
    return untilExit === Number.POSITIVE_INFINITY ? null : { iterations: Math.min(untilExit, untilChange), uneven };
  }

  /** Two gaps are enough if they differ by a counter's step. */
  private stepOfGap(row: number): PerLane | null {
    const lanes = lanesIn(this.seen.at(-1)!.after.active);
    const [first, second, third] = this.seen.map(({ gaps }) => gaps.get(row));
    if (first !== undefined || !second || !third) return stepOf([first, second, third], lanes);
    const step = perLane((lane) => third.offsets[lane]! - second.offsets[lane]!);
    const matches = ({ offsets }: Value) => lanes.every((lane) => Math.abs(offsets[lane]!) === Math.abs(step[lane]!));
    return matches(ZERO) || [...this.steps().values()].some(matches) ? step : null;
  }

  /** Iterations until the lower word of a pointer wraps, which must be run so that it carries. */
  beforeCarry(steps: ReadonlyMap<Register, Value>): number {
    const { registers, active } = this.seen.at(-1)!.after;
    let room = Number.POSITIVE_INFINITY;
    for (const [id, { offsets: step }] of steps) {
      const value = registers.get(id)!.content as Value;
      const inLane = (lane: number) =>
        stepsToZero(value.offsets[lane]!, Math.abs(step[lane]!) > LARGEST_STRIDE ? 0 : step[lane]!);
      if (isExact(value)) room = Math.min(room, least(active, inLane));
    }
    return room;
  }

  /** After how many iterations every address is back at the same place in a sector. */
  period(): number {
    const [before, last] = this.seen.slice(-2).map(({ addresses }) => addresses);
    let bits = SECTOR_BYTES;
    for (const [row, address] of last!) bits |= address - (before!.get(row) ?? address);
    return SECTOR_BYTES / (bits & -bits);
  }
}

const least = (lanes: LaneMask, of: (lane: number) => number): number => Math.min(...lanesIn(lanes).map(of));

/** The state so many iterations later. Registers without a step stay as they are, which stands for any of their values. */
export function advanced(state: State, steps: ReadonlyMap<Register, Value>, iterations: number): State {
  const registers = state.registers.copy();
  for (const [id, step] of steps) {
    const held = registers.get(id);
    if (held && !isCondition(held.content))
      registers.set(id, { ...held, content: add(held.content, scale(step, iterations)) });
  }
  return { ...state, registers };
}
