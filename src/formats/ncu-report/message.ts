// Protocol Buffers without a schema: the report's readers ask for fields by number, and the rest is skipped.
import { WireType } from "@bufbuild/protobuf/wire";
import { type ByteSource, sliceSource } from "../../model/bytes.js";
import { Cursor, Damage, tagOf } from "./wire.js";

/** A run of fields with one tag takes three entries: the tag, and where the first and the last begin. */
const RUN = 3;
/** A message is read in one piece. A fully profiled launch takes a few MB. */
const MAX_MESSAGE_BYTES = 2 ** 30;

/** One message, split into fields. Values and nested messages are decoded only when asked for. */
export class Message {
  private readonly runs: number[] = [];

  static of(source: ByteSource): Message {
    if (source.size > MAX_MESSAGE_BYTES) throw new Damage(`it is larger than ${MAX_MESSAGE_BYTES / 2 ** 30} GiB`);
    return new Message(new Cursor(source.read(0, source.size)), 0, source.size);
  }

  private constructor(
    /** All parts of the outermost message share it. */
    readonly cursor: Cursor,
    start: number,
    private readonly end: number,
  ) {
    const { runs } = this;
    for (let at = start, tag = 0; at < end; at = cursor.end) {
      cursor.moveTo(at, end);
      if (cursor.tag === tag) runs[runs.length - 1] = at;
      else runs.push(cursor.tag, at, at);
      tag = cursor.tag;
    }
  }

  /** Handles to each value of a repeated field, so that they can be decoded one by one. */
  entries(field: number, type = WireType.LengthDelimited): number[] {
    const { start, end } = this.extent(field, type);
    return this.cursor.findAll(tagOf(field, type), start, end);
  }

  /** The part of the outermost message's bytes that holds all values of a field, and is a message itself. */
  extent(field: number, type = WireType.LengthDelimited): { start: number; end: number } {
    const tag = tagOf(field, type);
    const first = this.runs.findIndex((value, at) => at % RUN === 0 && value === tag);
    return first < 0 ? { start: 0, end: 0 } : { start: this.runs[first + 1]!, end: this.seek(field, type)!.end };
  }

  private cursorAt(at: number): Cursor {
    this.cursor.moveTo(at, this.end);
    return this.cursor;
  }

  /** At a field's last value, which is the one that counts. */
  private seek(field: number, type = WireType.LengthDelimited): Cursor | null {
    const { runs } = this;
    const tag = tagOf(field, type);
    for (let run = runs.length - RUN; run >= 0; run -= RUN) if (runs[run] === tag) return this.cursorAt(runs[run + 2]!);
    return null;
  }

  integer(field: number): number | string | null {
    return this.seek(field, WireType.Varint)?.integer() ?? null;
  }

  integers(field: number): (number | string)[] {
    return this.entries(field, WireType.Varint).map((at) => this.cursorAt(at).integer());
  }

  /** A count, size or enumeration. */
  number(field: number): number | null {
    const value = this.integer(field);
    return value === null ? null : Number(value);
  }

  double(field: number): number | null {
    return this.seek(field, WireType.Bit64)?.double() ?? null;
  }

  text(field: number): string | null {
    return this.seek(field)?.text() ?? null;
  }

  texts(field: number): string[] {
    return this.entries(field).map((at) => this.cursorAt(at).text());
  }

  message(field: number): Message | null {
    const cursor = this.seek(field);
    return cursor && new Message(cursor, cursor.start, cursor.end);
  }

  messages(field: number): Message[] {
    return this.entries(field).map((at) => this.messageAt(at));
  }

  messageAt(at: number): Message {
    const cursor = this.cursorAt(at);
    return new Message(cursor, cursor.start, cursor.end);
  }

  /** Where a field's value lies in the outermost message's bytes. */
  span(field: number): { start: number; size: number } | null {
    const cursor = this.seek(field);
    return cursor && { start: cursor.start, size: cursor.end - cursor.start };
  }
}

/** A tag and a length, or a tag and a number. */
const MAX_FIELD_HEAD_BYTES = 16;
const MAX_OUTLINE_FIELDS = 10_000;

/**
 * The fields of a message that is too large to read for the sake of a few: each number, and each
 * longer value as a part of `source`. Only the bytes between the values are read.
 */
export function outline(source: ByteSource): Map<number, ByteSource | number | string> {
  const fields = new Map<number, ByteSource | number | string>();
  for (let at = 0, count = 0; at < source.size; count++) {
    if (count > MAX_OUTLINE_FIELDS) throw new Damage("it has too many fields");
    const cursor = new Cursor(source.read(at, Math.min(MAX_FIELD_HEAD_BYTES, source.size - at)));
    cursor.moveTo(0, source.size - at);
    const { tag, start, end } = cursor;
    if ((tag & 7) === WireType.LengthDelimited) fields.set(tag >>> 3, sliceSource(source, at + start, end - start));
    else if ((tag & 7) === WireType.Varint) fields.set(tag >>> 3, cursor.integer());
    at += end;
  }
  return fields;
}
