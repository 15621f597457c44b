import { WireType } from "@bufbuild/protobuf/wire";
import type { MetricInstances, Metrics, MetricValue } from "../../model/metrics.js";
import type { Message } from "./message.js";
import type { MetricNames } from "./metric-names.js";
import { unitOf } from "./units.js";
import { type Cursor, Damage, tagOf } from "./wire.js";

const RESULT = { nameId: tagOf(1, WireType.Varint), value: tagOf(2), instances: tagOf(3) };
const INSTANCE = { id: tagOf(1), value: tagOf(2) };
const VALUE = {
  text: tagOf(1),
  float: tagOf(2, WireType.Bit32),
  double: tagOf(3, WireType.Bit64),
  narrow: tagOf(4, WireType.Varint),
  wide: tagOf(5, WireType.Varint),
};

/** A ratio of two zeros is stored as NaN, which JSON cannot carry and which measures nothing. */
const finite = (value: number): number | null => (Number.isFinite(value) ? value : null);

// Each of these reads the message that the cursor stands at, and moves the cursor.

function scalar(cursor: Cursor): MetricValue {
  const { start, end } = cursor;
  for (let at = start; at < end; at = cursor.end) {
    cursor.moveTo(at, end);
    if (cursor.tag === VALUE.wide || cursor.tag === VALUE.narrow) return cursor.integer();
    if (cursor.tag === VALUE.double) return finite(cursor.double());
    if (cursor.tag === VALUE.float) return finite(cursor.float());
    if (cursor.tag === VALUE.text) return cursor.text();
  }
  return null;
}

/** -1 where there is none. */
function nameId(cursor: Cursor): number {
  const { start, end } = cursor;
  for (let at = start; at < end; at = cursor.end) {
    cursor.moveTo(at, end);
    if (cursor.tag === RESULT.nameId) return Number(cursor.integer());
  }
  return -1;
}

const total = (cursor: Cursor): MetricValue =>
  cursor.find(RESULT.value, cursor.start, cursor.end) ? scalar(cursor) : null;

function instances(cursor: Cursor): MetricInstances | null {
  const ids: MetricValue[] = [];
  const values: MetricValue[] = [];
  const limit = cursor.end;
  for (let at = cursor.start; cursor.find(RESULT.instances, at, limit); ) {
    const { start, end } = cursor;
    ids.push(cursor.find(INSTANCE.id, start, end) ? scalar(cursor) : null);
    values.push(cursor.find(INSTANCE.value, start, end) ? scalar(cursor) : null);
    at = end;
  }
  return values.length === 0 ? null : { ids: ids.some((id) => id !== null) ? ids : null, values };
}

/** The metrics in `field` of a result. Only their names are decoded here, since most are never asked for. */
export function readMetrics(
  result: Message,
  field: number,
  names: MetricNames,
  onDamage: (cause: string) => void,
): Metrics {
  // As `salvage`, without a closure for each value.
  const decode = <T>(cursor: Cursor, part: (cursor: Cursor) => T): T | null => {
    try {
      return part(cursor);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      onDamage(error.message);
      return null;
    }
  };
  const [entries, ids]: [number[], number[]] = [[], []];
  result.each(field, (entry, cursor) => {
    entries.push(entry);
    ids.push(decode(cursor, nameId) ?? -1);
  });
  const { names: listed, positions, incomplete } = names.layoutOf(ids);
  if (incomplete) onDamage("their names are missing");
  const byName =
    <T>(part: (cursor: Cursor) => T) =>
    (name: string): T | null => {
      const position = positions.get(name);
      return position === undefined ? null : decode(result.cursorAt(entries[position]!), part);
    };
  return {
    names: () => listed,
    value: byName(total),
    unit: (name) => (positions.has(name) ? unitOf(name) : null),
    instances: byName(instances),
  };
}
