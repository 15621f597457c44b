// What a cause yields: evidence, and a fix that can be priced and worded.
import type { Code, SourcePosition } from "../model/code.js";
import type { Advice } from "./advice.js";
import type { Change } from "./cost/change.js";
import type { Limit } from "./cost/time-model.js";
import { type Counted, isCounted, type Subject } from "./subject.js";

/**
 * "resources" is a compiler's log, and "sass" and "amd-code" are code that was not run. "totals" and "instructions"
 * are profiles without and with counts for each instruction.
 */
export type FindingBasis = "resources" | "sass" | "amd-code" | "totals" | "instructions";

export interface Fix {
  /** What to do, in a few words: the title of a plan's step. */
  action: string;
  advice: Advice;
  /** A few lines of CUDA C++ in the shape of the fix. */
  example?: string;
  /** Null where it cannot be priced. */
  change: Change | null;
  /** Whether it ties the code to this architecture. A plan first does what works on every GPU. */
  isUnportable?: boolean;
  /** Such a fix is an offer of its own, and never a step of a plan. */
  lowersPrecision?: boolean;
}

export interface Fact {
  quantity: string;
  value: number | string;
  unit: string;
  /** The instructions that it concerns, where those are not the finding's own. */
  rows?: readonly number[];
}

/** The instructions at fault. A row's weight is about how many instructions' time it wastes over the whole profile. */
export interface Place {
  rows: readonly number[];
  weight(row: number): number;
  /** The code with the lines that they belong on, where the line table has others. */
  code?: Code;
}

/** A fault that is present. Whether it matters is for the time model to say. */
export interface Fault {
  title: string;
  cause: string;
  evidence: Fact[];
  place?: Place;
  /** The lines that a shader's SPIR-V shows to have the cause, for machine code that has none. */
  suspects?(): SourcePosition[];
  fix: Fix;
  /** What to do after `fix`, for more of the same gain. Its change is that of both together. */
  further?: Fix | undefined;
  /** The causes that are only symptoms of this one, and that its fix removes too. */
  explains?: Cause[];
  /** Whether it is worth telling the user when the fix would gain nothing, because they can see it elsewhere. */
  conspicuous?: boolean;
  /** Whether it is too small a part of the work to report where it cannot be priced. */
  minor?: boolean;
  /** Without a price, the share of the kernel's time that it is likely to waste, where that is not its place's weight. */
  timeShare?: number | undefined;
  /** See `Finding.unlikely`. */
  unlikely?: boolean;
  /** Whether it would change with the shape of the block. */
  dependsOnBlock?: boolean;
}

export interface Cause {
  /** A title that holds for all its faults. */
  summary: string;
  /** The kinds of input in which its absence means something. */
  seenIn: readonly FindingBasis[];
  /** The limits that it could be behind. A launch without instruction counts gets its static finding only with one. */
  showsAs?: readonly Limit[];
  find(subject: Subject): Fault[] | Fault | null;
}

export const fact = (quantity: string, value: number | string, unit = ""): Fact => ({ quantity, value, unit });

/** A figure of the whole kernel. Nothing for one that is not known. */
export const stated = (quantity: string, value: number | null | undefined, unit: string): Fact[] =>
  value == null ? [] : [{ quantity, value, unit, rows: [] }];

/** How many instructions of some kind the code has. */
export const inCode = (quantity: string, rows: readonly number[]): Fact => ({
  quantity,
  value: rows.length,
  unit: "inst",
  rows,
});

/** For a cause that only a launch with counts for each instruction can show. */
export const whenCounted =
  (find: (subject: Counted) => Fault | null): Cause["find"] =>
  (subject) =>
    isCounted(subject) ? find(subject) : null;

/** A fix and its further one as a single step, for when the first gains little without the second. */
export function together(first: Fix, further: Fix): Fix {
  const dialects = new Set([...Object.keys(first.advice), ...Object.keys(further.advice)] as (keyof Advice)[]);
  const both = (dialect: keyof Advice): string =>
    [first, further].map(({ advice }) => advice[dialect] ?? advice.neutral).join(" ");
  const advice = Object.fromEntries(
    [...dialects].map((dialect) => [dialect, dialect === "caller" ? first.advice.caller : both(dialect)]),
  );
  return { ...first, advice: { ...advice, neutral: both("neutral") }, change: further.change };
}
