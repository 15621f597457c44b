// Which writes each read can see, and the reverse.
//
// Listing every reaching write of every read can take quadratic space. So each read points at one value instead:
// the row that wrote it, or a merge of values where paths meet or a write is guarded. Queries unfold the merges.

import { perCode } from "../isa/instructions.js";
import type { Code } from "../model/code.js";
import { REGISTER_LIMIT, type Register } from "../model/instruction.js";
import type { Row } from "../model/units.js";
import { controlFlowOf } from "./control-flow.js";
import { type Effect, effectsOf } from "./effects.js";
import { blockLivenessOf } from "./liveness.js";

/** Stands for the write of a value that was there when the routine began. */
export const ENTRY = -1;

/**
 * A call reads and writes what its subroutine does (see `effectsOf`); inside the subroutine, arguments come from ENTRY.
 * Rows are returned in ascending order. Leave out `register` to ask about all that the row reads, or writes.
 */
export interface DefUse {
  /** The rows whose write `row` may read. */
  definitions(row: Row, register?: Register): number[];
  /** The row whose write `row` always reads, or null if there are several or it is ENTRY. It takes constant time. */
  onlyDefinition(row: Row, register: Register): number | null;
  /** The rows that may read what `row` writes. */
  uses(row: Row, register?: Register): number[];
}

/** A row, ENTRY, or from the number of rows upwards a merge. */
type Value = number;

interface Merge {
  register: Register;
  inputs: Value[];
  /** For a guarded write, whose row is the first input: the guard, as the value of its predicate and its sense. */
  condition: number | null;
}

const NO_VALUES: Value[] = [];
const NEVER_WRITTEN = -1;
/** The condition of a write to the active lanes only. */
const MASKED = -1;

class ValueGraph {
  readonly merges: Merge[] = [];
  /** For each row, the value of each of its reads. Empty for a row that never runs. */
  readonly read: Value[][];
  /** Where each register stands in an array of current values. */
  readonly slotOf = new Int16Array(REGISTER_LIMIT).fill(NEVER_WRITTEN);
  readonly slotCount: number = 0;

  constructor(readonly effects: readonly Effect[]) {
    this.read = new Array<Value[]>(effects.length).fill(NO_VALUES);
    const { slotOf } = this;
    for (let row = 0; row < effects.length; row++) {
      const { writes } = effects[row]!;
      for (let at = 0; at < writes.length; at++)
        if (slotOf[writes[at]!] === NEVER_WRITTEN) slotOf[writes[at]!] = this.slotCount++;
    }
  }

  mergeAt(value: Value): Merge | undefined {
    return value >= this.effects.length ? this.merges[value - this.effects.length] : undefined;
  }

  merge(register: Register, inputs: Value[], condition: number | null = null): Value {
    return this.effects.length + this.merges.push({ register, inputs, condition }) - 1;
  }

  /** Records what the row reads, and updates `values` with what it writes. */
  step(row: Row, values: Int32Array, blockStart: number): void {
    const { guard, reads, writes, partialWrites, mixedReads } = this.effects[row]!;
    const condition =
      guard?.first == null
        ? null
        : ((this.current(values, guard.first) + 1) * REGISTER_LIMIT + guard.first) * 2 + Number(guard.inverted);
    const read = reads.slice();
    for (let at = 0; at < reads.length; at++) {
      const value = this.current(values, reads[at]!);
      const merge = this.mergeAt(value);
      const byActive = merge?.condition === MASKED && !mixedReads?.includes(reads[at]!) ? merge.inputs[0]! : value;
      read[at] = condition === null ? byActive : this.seenUnder(byActive, condition, blockStart, row);
    }
    this.read[row] = read;
    const opposite = condition === null ? null : condition + (guard?.inverted ? -1 : 1);
    for (let at = 0; at < writes.length; at++) {
      const id = writes[at]!;
      const slot = this.slotOf[id]!;
      if (guard)
        values[slot] = this.merge(id, [row, this.seenUnder(values[slot]!, opposite, blockStart, row)], condition);
      else values[slot] = partialWrites?.includes(id) ? this.merge(id, [row, values[slot]!], MASKED) : row;
    }
  }

  private current(values: Int32Array, id: Register): Value {
    const slot = this.slotOf[id]!;
    return slot === NEVER_WRITTEN ? ENTRY : values[slot]!;
  }

  /** In another block the same predicate value can stand for another iteration's. */
  private seenUnder(value: Value, condition: number | null, blockStart: number, row: Row): Value {
    const merge = condition === null ? undefined : this.mergeAt(value);
    return merge && merge.condition === condition && merge.inputs[0]! >= blockStart && merge.inputs[0]! < row
      ? merge.inputs[0]!
      : value;
  }

  /** Drops the merges of one value with itself, which a loop makes for each register that it leaves alone. */
  simplify(): void {
    const { effects, merges } = this;
    /** By merge, or else its own value. */
    const replacements = merges.map((_, index) => effects.length + index);
    const resolve = (value: Value): Value => {
      let at = value;
      while (at >= effects.length && replacements[at - effects.length] !== at) at = replacements[at - effects.length]!;
      return at;
    };
    const drop = ({ inputs }: Merge, index: number): boolean => {
      const self = effects.length + index;
      if (replacements[index] !== self) return false;
      let kept = 0;
      let differ = false;
      for (let at = 0; at < inputs.length; at++) {
        const input = resolve(inputs[at]!);
        if (input === self) continue;
        inputs[kept++] = input;
        differ ||= input !== inputs[0];
      }
      if (!differ) replacements[index] = kept > 0 ? inputs[0]! : ENTRY;
      if (!differ || kept < inputs.length) inputs.length = differ ? kept : 0;
      return !differ;
    };
    while (merges.filter(drop).length > 0);
    this.read.forEach((values) => {
      for (let at = 0; at < values.length; at++) if (values[at]! >= effects.length) values[at] = resolve(values[at]!);
    });
  }
}

function buildValues(code: Code): ValueGraph {
  const { blocks, order, routines } = controlFlowOf(code);
  const { leaving: liveAtStart } = blockLivenessOf(code);
  const graph = new ValueGraph(effectsOf(code));
  const entries = new Set(routines.map(({ entry }) => entry));
  const atEnd = new Map<number, Int32Array>();
  const unfinished: [Merge, predecessors: number[]][] = [];

  const valuesAtStart = (index: number): Int32Array => {
    const { predecessors } = blocks[index]!;
    const known = predecessors.filter((from) => atEnd.has(from)).map((from) => atEnd.get(from)!);
    const later = predecessors.filter((from) => !atEnd.has(from));
    if (entries.has(index)) known.push(new Int32Array(graph.slotCount).fill(ENTRY));
    const values = known[0]!.slice();
    if (known.length + later.length === 1) return values;
    for (const id of liveAtStart.get(index)!.toArray()) {
      const slot = graph.slotOf[id]!;
      if (slot === NEVER_WRITTEN || (later.length === 0 && known.every((from) => from[slot] === values[slot])))
        continue;
      values[slot] = graph.merge(
        id,
        known.map((from) => from[slot]!),
      );
      if (later.length > 0) unfinished.push([graph.merges.at(-1)!, later]);
    }
    return values;
  };

  for (const index of order) {
    const values = valuesAtStart(index);
    const { start, end } = blocks[index]!;
    for (let row = start; row < end; row++) graph.step(row, values, start);
    atEnd.set(index, values);
  }
  for (const [merge, predecessors] of unfinished) {
    for (const from of predecessors) merge.inputs.push(atEnd.get(from)![graph.slotOf[merge.register]!]!);
  }
  graph.simplify();
  return graph;
}

/** Gives the rows and merges that take a value, in any register or in one. */
function consumersOf({ effects, merges, read }: ValueGraph): (value: Value, register?: Register) => Value[] {
  // One linked list for each value, in flat arrays: a large function has a million entries.
  const latest = new Int32Array(effects.length + merges.length).fill(-1);
  const [takers, registers, earlier]: [Value[], Register[], number[]] = [[], [], []];
  const note = (value: Value, taker: Value, register: Register): void => {
    if (value === ENTRY) return;
    earlier.push(latest[value]!);
    registers.push(register);
    latest[value] = takers.push(taker) - 1;
  };
  read.forEach((values, row) => {
    for (let at = 0; at < values.length; at++) note(values[at]!, row, effects[row]!.reads[at]!);
  });
  merges.forEach(({ inputs, register }, index) => {
    for (const input of inputs) note(input, effects.length + index, register);
  });
  return (value, register) => {
    const found: Value[] = [];
    for (let at = latest[value]!; at >= 0; at = earlier[at]!)
      if (register === undefined || registers[at] === register) found.push(takers[at]!);
    return found;
  };
}

/** The graph itself, for a pass that walks all of it: unfolding the merges of every read would be quadratic. */
export const valueGraphOf = perCode(buildValues);

const takersOf = perCode((code) => consumersOf(valueGraphOf(code)));

function queries(code: Code, mostValues: number): DefUse {
  const graph = valueGraphOf(code);
  const { effects, read } = graph;

  /** The rows among `start`, and those reached from its merges by `next`, the nearest first. */
  const unfold = (start: Value[], next: (merge: Value) => Value[]): number[] => {
    if (start.length === 1 && start[0]! < effects.length) return start;
    const seen = new Set(start);
    for (const value of seen) {
      if (value >= effects.length && seen.size < start.length + mostValues)
        for (const other of next(value)) seen.add(other);
    }
    return [...seen].filter((value) => value < effects.length).sort((a, b) => a - b);
  };

  return {
    definitions(row, register) {
      const values = read[row]!.filter((_, at) => register === undefined || effects[row]!.reads[at] === register);
      return unfold(values, (merge) => graph.mergeAt(merge)!.inputs);
    },
    onlyDefinition(row, register) {
      const value = read[row]![effects[row]!.reads.indexOf(register)] ?? ENTRY;
      return value !== ENTRY && value < effects.length ? value : null;
    },
    uses(row, register) {
      const takers = (value: Value): Value[] => takersOf(code)(value, register);
      return unfold(takers(row), takers);
    },
  };
}

export const defUseOf = perCode((code) => queries(code, Infinity));

const NEARBY_VALUES = 256;

/**
 * As `defUseOf`, but of a variable that hundreds of branches set, it gives only the nearest rows. That keeps a pass
 * linear which asks at every row. It is for choosing what to point at, never for a proof.
 */
export const nearbyDefUseOf = perCode((code) => queries(code, NEARBY_VALUES));

/** Tells in constant time whether all the writes that a row may read from a register pass a test. ENTRY never does. */
export function writtenOnlyBy(code: Code, passes: (row: Row) => boolean): (row: Row, id: Register) => boolean {
  const { effects, merges, read } = valueGraphOf(code);
  const takers = takersOf(code);
  const fails = new Uint8Array(effects.length + merges.length);
  const pending = [...effects.keys()].filter((row) => !passes(row));
  for (const [index, { inputs }] of merges.entries()) if (inputs.includes(ENTRY)) pending.push(effects.length + index);
  for (const value of pending) {
    if (fails[value]) continue;
    fails[value] = 1;
    for (const taker of takers(value)) if (taker >= effects.length) pending.push(taker);
  }
  return (row, id) => fails[read[row]![effects[row]!.reads.indexOf(id)] ?? ENTRY] === 0;
}
