// Follows one warp through a function until what is known of its registers no longer changes.
import { instructionsOf, perCode } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";
import type { Register } from "../../model/instruction.js";
import { controlFlowOf } from "../control-flow.js";
import { solve } from "../dataflow.js";
import { postDominatorsOf } from "../dominators.js";
import { effectsOf } from "../effects.js";
import { blockLivenessOf } from "../liveness.js";
import { isWithin, type Loop, loopsOf, rowsIn } from "../loops.js";
import { RegisterSet } from "../register-set.js";
import { ALWAYS, among, type Condition } from "./condition.js";
import { Machine, type ResultCache } from "./machine.js";
import { contentFor, isCondition, type Setting } from "./semantics.js";
import { steeringRows } from "./slice.js";
import { entryState, MAX_FORKS, meet, type State, sameState, widen } from "./state.js";
import { isExact, type LaneMask, Spread, type Value, varying } from "./value.js";

/** What a warp does at a memory access or a conditional branch that it reaches. */
export interface Observation {
  enabled: Condition;
  address: Value | null;
  sharedAddress: Value | null;
}

/** By row. */
export type Observations = (Observation | undefined)[];

/** A state on its way along one edge. */
interface Arrival {
  from: number;
  to: number;
  state: State;
}

/** A value that still changes after this many visits to a loop's header is unknown. Halving 2^31 takes 32. */
const MAX_VISITS = 48;

/** What every warp's run needs to know of the code. */
export const outlineOf = perCode((code) => {
  const { blocks, order } = controlFlowOf(code);
  const rank = new Map(order.map((block, at) => [block, at]));
  const live = new Map<number, Register[]>();
  const written = new Map<Loop, Set<Register>>();
  const closesCycle = (from: number, to: number): boolean => rank.get(from)! >= rank.get(to)!;
  return {
    closesCycle,
    headers: new Set(order.filter((to) => blocks[to]!.predecessors.some((from) => closesCycle(from, to)))),
    liveAt(block: number): Register[] {
      if (!live.has(block)) live.set(block, blockLivenessOf(code).leaving.get(block)!.toArray());
      return live.get(block)!;
    },
    writtenIn(loop: Loop): Set<Register> {
      if (!written.has(loop)) {
        const [ids, effects] = [new Set<Register>(), effectsOf(code)];
        for (const row of rowsIn(code, loop)) for (const id of effects[row]!.writes) ids.add(id);
        written.set(loop, ids);
      }
      return written.get(loop)!;
    },
  };
});

/** The work that a block needs. Most rows only compute with data, on which no address or branch depends. */
interface Agenda {
  rows: number[];
  /** Those last written by other rows, or no longer live. Forgetting them spares copying and merging them. */
  forgotten: Register[];
}

const agendasOf = perCode((code) => {
  const [instructions, effects, steering] = [instructionsOf(code), effectsOf(code), steeringRows(code)];
  const agendas = controlFlowOf(code).blocks.map(({ start, end }, block): Agenda => {
    const live = blockLivenessOf(code).entering.get(block);
    const rows: number[] = [];
    const forgotten = new RegisterSet();
    for (let row = start; row < end; row++) {
      const { memory, flow } = instructions[row]!;
      if (steering[row] || memory || flow) rows.push(row);
      for (const id of effects[row]!.reads) if (!live?.has(id)) forgotten.add(id);
      for (const id of effects[row]!.writes) {
        if (steering[row] && live?.has(id)) forgotten.delete(id);
        else forgotten.add(id);
      }
    }
    return { rows, forgotten: forgotten.toArray() };
  });
  return { agendas, steering };
});

/** The outermost loop that an edge leaves. */
export function loopLeft(code: Code, from: number, to: number): Loop | null {
  const { blocks } = controlFlowOf(code);
  const { at } = loopsOf(code);
  const destination = at(blocks[to]!.start);
  let left: Loop | null = null;
  for (let loop = at(blocks[from]!.start); loop && !isWithin(destination, loop); loop = loop.parent) left = loop;
  return left;
}

/** The state along each edge out of a block, given under which condition its last row branches or leaves. */
function departures(code: Code, from: number, state: State, enabled: Condition): Arrival[] {
  const { successors, callee, leaves } = controlFlowOf(code).blocks[from]!;
  const decides = successors.length > 1 || (leaves !== null && callee === null);
  if (!decides) return successors.map((to) => ({ from, to, state }));
  const along = (to: number): State | null => {
    const indirect = successors.length > 2 || !successors.includes(from + 1);
    const taken = to !== from + 1;
    const loop = loopLeft(code, from, to);
    // Sooner or later every lane leaves a loop.
    const active = loop || indirect ? state.active : taken ? enabled.mayHold : enabled.mayFail;
    if (active === 0) return null;
    const { spread } = enabled;
    if (spread === Spread.None || successors.length === 1)
      return { active, registers: state.registers, forks: state.forks };
    const forks = [...state.forks.filter(({ block }) => block !== from), { block: from, taken, spread }];
    if (!loop) return { active, registers: state.registers, forks };
    const registers = state.registers.copy();
    // Lanes leave in different iterations, each with that iteration's values.
    for (const id of outlineOf(code).writtenIn(loop)) {
      const held = registers.get(id);
      const fixed = held && !isCondition(held.content) && isExact(held.content);
      if (held && !fixed) registers.set(id, { origin: held.origin, content: contentFor(id, varying(spread)) });
    }
    return { active, registers, forks };
  };
  const arrivals: Arrival[] = [];
  for (const to of successors) {
    const left = along(to);
    if (left) arrivals.push({ from, to, state: left });
  }
  return arrivals;
}

/** What a loop does not write is as it came in, whatever earlier visits to its header saw. */
function withInvariants(code: Code, header: number, state: State, entering: State): State {
  const loop = loopsOf(code).at(controlFlowOf(code).blocks[header]!.start);
  if (loop?.header !== header) return state;
  const written = outlineOf(code).writtenIn(loop);
  const stale = entering.registers.changedFrom(state.registers).filter((id) => !written.has(id));
  if (stale.length === 0) return state;
  const registers = state.registers.copy();
  for (const id of stale) registers.set(id, entering.registers.get(id)!);
  return { active: state.active, registers, forks: state.forks };
}

/** A subroutine is entered with nothing known of its arguments. */
export function followWarp(code: Code, setting: Setting, lanes: LaneMask, cache: ResultCache): Observations {
  const { blocks, order, routines } = controlFlowOf(code);
  const [instructions, effects] = [instructionsOf(code), effectsOf(code)];
  const { closesCycle, headers, liveAt } = outlineOf(code);
  const { agendas, steering } = agendasOf(code);
  const meetingPoint = postDominatorsOf(code).immediate;
  const entries = new Set(routines.map(({ entry }) => entry));
  const atHeader = new Map<number, { state: State; visits: number }>();
  const observations: Observations = new Array(instructions.length);

  const stateAtStart = (block: number, arrivals: readonly Arrival[]): State | undefined => {
    const own = arrivals.filter(({ to }) => to === block);
    if (own.length === 1 && !headers.has(block) && !entries.has(block)) return own[0]!.state;
    const forward = own.filter(({ from }) => !closesCycle(from, block)).map(({ state }) => state);
    if (entries.has(block)) forward.push(entryState(lanes, block === 0 ? [] : liveAt(block)));
    const met = forward.length > 0 ? [forward.reduce((a, b) => meet(a, b, block, liveAt(block)))] : [];
    if (!headers.has(block)) return met[0];
    const before = atHeader.get(block);
    const visits = (before?.visits ?? 0) + 1;
    const again = own.filter(({ from }) => closesCycle(from, block)).map(({ state }) => state);
    const states = [...(before ? [before.state] : []), ...met];
    if (again.length > 0) states.push(again.reduce((a, b) => meet(a, b, block, liveAt(block))));
    if (states.length === 0) return undefined;
    const widened = states.reduce((old, now) => widen(old, now, block, liveAt(block), visits > MAX_VISITS));
    const state = met[0] ? withInvariants(code, block, widened, met[0]) : widened;
    atHeader.set(block, { state, visits });
    return state;
  };

  const transfer = (block: number, arrivals: readonly Arrival[]): Arrival[] => {
    const { rows, forgotten } = agendas[block]!;
    const state = stateAtStart(block, arrivals);
    if (!state) {
      for (const row of rows) observations[row] = undefined;
      return [];
    }
    const machine = new Machine(setting, state, cache);
    const everywhere = among(state.active, ALWAYS);
    let enabled = everywhere;
    for (const row of rows) {
      const instruction = instructions[row]!;
      const { memory, flow } = instruction;
      enabled = machine.enter(instruction) ?? everywhere;
      if (memory || flow?.conditional) {
        const address = memory?.address ? setting.semantics.address(memory.address, machine) : null;
        const sharedAddress = memory?.sharedAddress ? setting.semantics.address(memory.sharedAddress, machine) : null;
        observations[row] = { enabled, address, sharedAddress };
      }
      if (steering[row]) machine.execute(row, instruction, effects[row]!);
    }
    for (const id of forgotten) machine.registers.delete(id);
    const forks = state.forks.filter((fork) => meetingPoint(fork.block) !== block).slice(-MAX_FORKS);
    return departures(code, block, { active: state.active, registers: machine.registers, forks }, enabled);
  };

  solve<Arrival[]>(blocks, order, {
    direction: "forward",
    initial: () => [],
    // The first list is always one that `initial` has just made.
    join(gathered, more) {
      for (const arrival of more) gathered.push(arrival);
      return gathered;
    },
    transfer,
    equal: (a, b) =>
      a.length === b.length && a.every(({ to, state }, at) => to === b[at]!.to && sameState(state, b[at]!.state)),
  });
  return observations;
}
