// What a warp's registers hold at one place in the code, and how that merges where paths meet.
import type { Register } from "../../model/instruction.js";
import { type Condition, choose, chooseCondition, sameCondition } from "./condition.js";
import { type ReadonlyRegisterMap, RegisterMap } from "./register-map.js";
import { type Content, contentFor, isCondition } from "./semantics.js";
import { type LaneMask, Spread, sameValue, UNKNOWN, type Value } from "./value.js";

export interface Held {
  content: Content;
  /** The row that wrote it, or below zero the block that merged it. Equal contents of different origin are unrelated. */
  origin: number;
}

/** One side of a branch that parted the lanes in a way that is not known. */
export interface Fork {
  block: number;
  taken: boolean;
  spread: Spread;
}

export interface State {
  /** The lanes that can be here. */
  active: LaneMask;
  registers: ReadonlyRegisterMap<Held>;
  /** The forks that the lanes have passed and not yet come back from. */
  forks: readonly Fork[];
}

/** Forks that never meet again would pile up, so only the latest are kept. */
export const MAX_FORKS = 16;

const AT_ENTRY = -1;
const mergedAt = (block: number): number => AT_ENTRY - 1 - block;

export const heldIn = (registers: State["registers"], id: Register): Held =>
  registers.get(id) ?? { content: contentFor(id, UNKNOWN), origin: AT_ENTRY };

/** Both are of one register, and so of one kind. */
export const chooseContent = (by: Condition, a: Content, b: Content): Content =>
  isCondition(a) ? chooseCondition(by, a, b as Condition) : choose(by, a, b as Value);

export const sameContent = (a: Content, b: Content): boolean =>
  isCondition(a) ? sameCondition(a, b as Condition) : sameValue(a, b as Value);
const sameFork = (a: Fork, b: Fork): boolean => a.block === b.block && a.taken === b.taken && a.spread === b.spread;

export function sameState(a: State, b: State): boolean {
  const isAlike = (id: Register): boolean => {
    const held = a.registers.get(id);
    const other = b.registers.get(id);
    return !!held && other?.origin === held.origin && sameContent(held.content, other.content);
  };
  return (
    a.active === b.active &&
    a.forks.length === b.forks.length &&
    a.forks.every((fork, at) => sameFork(fork, b.forks[at]!)) &&
    a.registers.changedFrom(b.registers).every(isAlike) &&
    b.registers.changedFrom(a.registers).every((id) => a.registers.get(id))
  );
}

/** Why lanes arriving from the two sides may be in the warp together. */
export function partedBy(a: State, b: State): Spread {
  const opposed = a.forks.filter(({ block, taken }) => b.forks.some((f) => f.block === block && f.taken !== taken));
  return Math.max(Spread.None, ...opposed.map(({ spread }) => spread));
}

/** Two paths that meet at `block`. Only the `live` registers are kept. */
export function meet(a: State, b: State, block: number, live: readonly Register[]): State {
  const cameByB = { mayHold: b.active, mayFail: a.active, spread: a.active & b.active ? partedBy(a, b) : Spread.None };
  const registers = a.registers.emptied();
  for (const id of live) {
    // A register that one path never wrote is read only after the other.
    const first = a.registers.get(id) ?? b.registers.get(id);
    if (!first) continue;
    const second = b.registers.get(id) ?? first;
    if (first === second || (first.origin === second.origin && first.origin !== mergedAt(block)))
      registers.set(id, first);
    else registers.set(id, { content: chooseContent(cameByB, second.content, first.content), origin: mergedAt(block) });
  }
  const forks = [...a.forks, ...b.forks.filter((fork) => !a.forks.some((other) => sameFork(fork, other)))];
  return { active: a.active | b.active, registers, forks: forks.slice(-MAX_FORKS) };
}

/** What a loop's header held before, widened to cover a new arrival. The lanes of one iteration move together. */
export function widen(before: State, now: State, block: number, live: readonly Register[], giveUp: boolean): State {
  const anyIteration = { mayHold: -1, mayFail: -1, spread: Spread.None };
  const registers = before.registers.emptied();
  for (const id of live) {
    const old = before.registers.get(id) ?? now.registers.get(id);
    if (!old) continue;
    const fresh = now.registers.get(id) ?? old;
    const joined = old === fresh ? old.content : chooseContent(anyIteration, fresh.content, old.content);
    const settled = sameContent(joined, old.content);
    const origin = old.origin === fresh.origin ? old.origin : mergedAt(block);
    if (settled && origin === old.origin) registers.set(id, old);
    else registers.set(id, { content: giveUp && !settled ? lost(id) : joined, origin });
  }
  return { active: before.active | now.active, registers, forks: before.forks };
}

const lost = (id: Register): Content => contentFor(id, UNKNOWN);

/** Nothing is known of the `given` registers, and the others are not yet written. */
export function entryState(active: LaneMask, given: readonly Register[]): State {
  const registers = new RegisterMap<Held>();
  for (const id of given) registers.set(id, { content: lost(id), origin: AT_ENTRY });
  return { active, registers, forks: [] };
}
