// What each row does to registers, with a call standing for everything that its subroutine does.
import { instructionsOf, perCode } from "../isa/instructions.js";
import { fileOf, type Instruction, type Register } from "../model/instruction.js";
import { type Block, controlFlowOf, type Routine } from "./control-flow.js";
import { solve } from "./dataflow.js";
import { addEdge, depthFirst, type GraphNode } from "./graph.js";
import { coverageOf } from "./masks/coverage.js";
import { partialWritesOf } from "./masks/partial-writes.js";
import { RegisterSet, UNION } from "./register-set.js";

export interface Effect extends Pick<Instruction, "guard" | "reads" | "writes"> {
  /** Under a mask of active lanes: the writes that leave other lanes a value which is still needed. */
  partialWrites?: readonly Register[];
  /** And the reads that take in such lanes. */
  mixedReads?: readonly Register[];
}

/** A guard as a number: its predicate and its sense. The opposite guard differs in the lowest bit. */
function conditionOf({ guard }: Effect): number | null {
  return guard ? (guard.first ?? -1) * 2 + Number(guard.inverted) : null;
}

/**
 * The registers that are live at a block's start, given those at its end. `visit` sees, for each row from the last,
 * those live after it.
 *
 * A guarded write leaves the old value for the other lanes, so alone it ends no life. It does when every later read
 * has the same guard, or when a write with the opposite guard follows. Both are tracked within the block.
 */
export function liveAtStart(
  effects: readonly Effect[],
  { start, end }: Block,
  liveAtEnd: RegisterSet,
  visit?: (row: number, live: RegisterSet) => void,
): RegisterSet {
  const live = liveAtEnd.copy();
  const onlyUnder = new Map<Register, number>();
  for (let row = end - 1; row >= start; row--) {
    visit?.(row, live);
    const effect = effects[row]!;
    // Nearly every row has no guard, and none below it that matters.
    if (!effect.guard && onlyUnder.size === 0 && !effect.partialWrites) live.replace(effect.writes, effect.reads);
    else stepUnderGuards(effect, live, onlyUnder);
  }
  return live;
}

/** `onlyUnder` has the live registers that are needed under only one condition. */
function stepUnderGuards(effect: Effect, live: RegisterSet, onlyUnder: Map<Register, number>): void {
  const { reads, writes } = effect;
  const condition = conditionOf(effect);
  for (const id of writes) {
    if (effect.partialWrites?.includes(id)) continue;
    if (condition === null || onlyUnder.get(id) === condition) {
      live.delete(id);
      onlyUnder.delete(id);
    } else if (live.has(id) && !onlyUnder.has(id)) onlyUnder.set(id, condition ^ 1);
  }
  if (onlyUnder.size > 0) forgetConditions(onlyUnder, writes);
  for (const id of reads) {
    if (condition !== null && !live.has(id) && id !== effect.guard?.first) onlyUnder.set(id, condition);
    else if (onlyUnder.get(id) !== condition) onlyUnder.delete(id);
    live.add(id);
  }
}

/** Above a write to a predicate, a guard on it means something else. */
function forgetConditions(onlyUnder: Map<Register, number>, written: readonly Register[]): void {
  for (const predicate of written) {
    if (!fileOf(predicate).endsWith("predicate")) continue;
    onlyUnder.forEach((condition, id) => {
      if (condition >> 1 === predicate) onlyUnder.delete(id);
    });
  }
}

/** Callees come before their callers, except in a recursion. */
function calleesFirst(blocks: Block[], routines: Routine[]): Routine[] {
  const indexOf = new Map<number | null, number>(routines.map(({ entry }, index) => [entry, index]));
  const calls = routines.map((): GraphNode => ({ successors: [], predecessors: [] }));
  for (const [caller, routine] of routines.entries()) {
    for (const block of routine.blocks) {
      const callee = indexOf.get(blocks[block]!.callee);
      if (callee !== undefined) addEdge(calls, caller, callee);
    }
  }
  const seen = new Uint8Array(routines.length);
  return routines.flatMap((_, index) => depthFirst(calls, index, seen)).map((index) => routines[index]!);
}

function summarize(effects: readonly Effect[], blocks: Block[], routine: Routine): Omit<Effect, "guard"> {
  const { leaving } = solve(blocks, routine.blocks, {
    ...UNION,
    direction: "backward",
    initial: () => new RegisterSet(),
    transfer: (block, live) => liveAtStart(effects, blocks[block]!, live),
  });
  const rows = routine.blocks.flatMap((block) => effects.slice(blocks[block]!.start, blocks[block]!.end));
  const written = RegisterSet.of(rows.flatMap(({ writes }) => writes));
  return { reads: leaving.get(routine.entry)!.toArray(), writes: written.toArray() };
}

/** One effect for each row. A call that leaves this code has only the effect of its own operands. */
export const effectsOf = perCode((code): readonly Effect[] => {
  const { blocks, routines } = controlFlowOf(code);
  const effects: Effect[] = instructionsOf(code).slice();
  for (const [row, partialWrites] of partialWritesOf(code)) effects[row] = { ...effects[row]!, partialWrites };
  for (const [row, mixedReads] of coverageOf(code)?.mixedReads ?? []) effects[row] = { ...effects[row]!, mixedReads };
  for (const routine of calleesFirst(blocks, routines).filter(({ callers }) => callers.length > 0)) {
    const { reads, writes } = summarize(effects, blocks, routine);
    for (const caller of routine.callers) {
      const row = blocks[caller]!.end - 1;
      const { guard, reads: own } = effects[row]!;
      effects[row] = { guard, reads: [...new Set([...own, ...reads])], writes };
    }
  }
  return effects;
});
