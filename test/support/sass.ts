import type { Code } from "../../src/model/code.js";

/**
 * Builds a function from SASS, one instruction a line, 16 bytes apart.
 * A line `name:` is a label, and an operand `name` its offset.
 */
export function sass(listing: string, target: string | null = "sm_90"): Code {
  const labels = new Map<string, number>();
  const rows: string[] = [];
  for (const line of listing.split("\n").map((text) => text.trim())) {
    if (line.endsWith(":")) labels.set(line.slice(0, -1), rows.length * 16);
    else if (line) rows.push(line.replace(/\s+/g, " "));
  }
  const resolve = (word: string) => (labels.has(word) ? `0x${labels.get(word)!.toString(16)}` : word);
  return {
    vendor: "nvidia",
    target,
    mangledName: null,
    offsets: Uint32Array.from(rows, (_, row) => row * 16),
    text: rows.map((text) => text.replace(/\w+$/, resolve)),
    partial: new Uint8Array(rows.length),
    control: new Int32Array(rows.length).fill(-1),
    positions: rows.map(() => null),
  };
}

export const times = (count: number, row: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => row(at)).join("\n");

/** The address of element R0 in the array that a parameter points to. */
export const element = (bytes: number, to = "R2", base = "0x210"): string =>
  `IMAD.WIDE ${to}, R0, ${bytes}, c[0x0][${base}]`;
