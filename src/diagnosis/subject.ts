// What every cause is given: a kernel, and its profile from whichever source.
import type { ExecutedCode } from "../analysis/profile/executed-code.js";
import type { Machine } from "../hardware/machine.js";
import type { Code, LineText } from "../model/code.js";
import type { Finding, Pattern } from "../model/finding.js";
import type { CompilerNote, Resources } from "../model/kernel.js";
import type { Shader } from "../model/shader.js";
import type { Authorship } from "./authorship.js";
import type { Cost } from "./cost/cost.js";

/** Whether the user has accepted the finding `id` on a line, or with `isHead` in all of a kernel that begins there. */
export type Silences = (id: string, at: { file: string; line: number }, isHead?: boolean) => boolean;

export interface KernelFacts extends Authorship {
  target: string | null;
  machine: Machine;
  resources: Resources;
  /** Null for a compiler's log, and for a report or a binary whose code could not be read. */
  code: Code | null;
  pattern: Pattern | null;
  notes: readonly CompilerNote[];
  shader: Shader | null;
  silences?: Silences;
  /** Only for choosing the line that is named. No cause depends on it. */
  lineText?: LineText;
}

export interface Profile {
  basis: Finding["basis"];
  /** Null where instructions were not counted. */
  executed: ExecutedCode | null;
  /** Null for a static profile, which ranks findings and prices none. */
  cost: Cost | null;
}

export interface Subject extends KernelFacts, Profile {}

export type Timed = Subject & { cost: Cost };
export type WithRows = Subject & { executed: ExecutedCode };
/** A launch whose instructions were counted, by counters or by a prediction. */
export type Counted = Timed & WithRows;

export const isTimed = (subject: Subject): subject is Timed => subject.cost !== null;
export const hasRows = (subject: Subject): subject is WithRows => subject.executed !== null;
export const isCounted = (subject: Subject): subject is Counted => isTimed(subject) && hasRows(subject);

/** The share of a launch's latency that some rows are at fault for. */
export const latencyShare = ({ cost }: Counted, rows: Iterable<number>): number =>
  Array.from(rows).reduce((all, row) => all + cost.latencyShares.rows![row]!, 0);
