import { WireType } from "@bufbuild/protobuf/wire";
import { type ByteSource, sliceSource } from "../../model/bytes.js";
import type { MetricInstances, Metrics, MetricValue } from "../../model/metrics.js";
import type { Message } from "./message.js";
import type { MetricLayout, MetricNames } from "./metric-names.js";
import { unitOf } from "./units.js";
import { Cursor, Damage, tagOf } from "./wire.js";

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

/** Of the message that the cursor stands at. */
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

// These read the metric that begins at `entry`.

const nameId = (cursor: Cursor, entry: number): number => cursor.integerWithin(entry, RESULT.nameId);

function total(cursor: Cursor, entry: number): MetricValue {
  cursor.moveTo(entry, cursor.size);
  return cursor.find(RESULT.value, cursor.start, cursor.end) ? scalar(cursor) : null;
}

function instances(cursor: Cursor, entry: number): MetricInstances | null {
  cursor.moveTo(entry, cursor.size);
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

type OnDamage = (cause: string) => void;

/** As `salvage`, without a closure for each value. */
function decode<T>(
  cursor: Cursor,
  entry: number,
  part: (cursor: Cursor, entry: number) => T,
  onDamage: OnDamage,
): T | null {
  try {
    return part(cursor, entry);
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    onDamage(error.message);
    return null;
  }
}

function metricsAt(cursor: Cursor, entries: number[], { names, positions }: MetricLayout, onDamage: OnDamage): Metrics {
  const byName =
    <T>(part: (cursor: Cursor, entry: number) => T) =>
    (name: string): T | null => {
      const position = positions.get(name);
      return position === undefined ? null : decode(cursor, entries[position]!, part, onDamage);
    };
  return {
    names: () => names,
    value: byName(total),
    unit: (name) => (positions.has(name) ? unitOf(name) : null),
    instances: byName(instances),
  };
}

function rereader(bytes: ByteSource, field: number, layout: MetricLayout, onDamage: OnDamage): () => Metrics {
  return () => {
    const cursor = new Cursor(bytes.read(0, bytes.size));
    return metricsAt(cursor, cursor.findAll(tagOf(field), 0, bytes.size), layout, onDamage);
  };
}

/**
 * The metrics in `field` of a result, which was read from `bytes`. Only their names are decoded here, since most are
 * never asked for. `reread` gives them again, and holds none of their bytes until then.
 */
export function readMetrics(
  { result, bytes }: { result: Message; bytes: ByteSource },
  field: number,
  names: MetricNames,
  onDamage: OnDamage,
): { metrics: Metrics; reread: () => Metrics } {
  const { cursor } = result;
  const entries = result.entries(field);
  const layout = names.layoutOf(entries.map((entry) => decode(cursor, entry, nameId, onDamage) ?? -1));
  if (layout.incomplete) onDamage("their names are missing");
  if (entries.length > 0 && layout.names.length === 0) throw new Damage("the names of its metrics are lost");
  const { start, end } = result.extent(field);
  return {
    metrics: metricsAt(cursor, entries, layout, onDamage),
    reread: rereader(sliceSource(bytes, start, end - start), field, layout, onDamage),
  };
}
