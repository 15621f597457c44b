// A profile's rows: how often each instruction runs, and what traffic it makes. Counters, a prediction or assumed
// trip counts fill in the same columns.
import { instructionsOf } from "../../isa/instructions.js";
import type { Code, PlacedCode } from "../../model/code.js";
import type { Instruction } from "../../model/instruction.js";
import type { Metrics } from "../../model/metrics.js";
import { rowsWhere } from "../../model/rows.js";
import { type InstructionProfile, instructionProfile } from "../../quantities/instruction-profile.js";
import { type Blame, blameOf } from "../blame.js";
import type { LaneLayout } from "./layout.js";
import { withCallersLines } from "./subroutine-lines.js";

export interface ExecutedCode {
  code: Code;
  /** The same, with the lines that findings are placed on. */
  charged: Code;
  instructions: readonly Instruction[];
  profile: InstructionProfile;
  executions: Float64Array;
  /** Null without stall samples. */
  blame: Blame | null;
  /** What the address analysis adds to a static profile, whose columns are only likely. Null for the others. */
  layout: LaneLayout | null;
  /** The rows that ran and pass `test`, in address order. */
  rows(test?: (instruction: Instruction, row: number) => unknown): number[];
}

/** Null when no instruction ran. */
export function executedCode(
  code: Code,
  profile: InstructionProfile,
  layout: LaneLayout | null = null,
): ExecutedCode | null {
  const { executions } = profile;
  const ran = executions ? rowsWhere(executions.length, (row) => executions[row]! > 0) : [];
  if (!executions || ran.length === 0) return null;
  const instructions = instructionsOf(code);
  return {
    code,
    charged: withCallersLines(code, executions),
    instructions,
    profile,
    executions,
    blame: blameOf(code, profile),
    layout,
    rows: (test) => (test ? ran.filter((row) => test(instructions[row]!, row)) : ran),
  };
}

/** Null unless the code is known and its instructions were counted. */
export function measuredCode(metrics: Metrics, placed: PlacedCode | undefined): ExecutedCode | null {
  if (!placed || metrics.value("inst_executed") === null || placed.code.text.every((text) => text === "")) return null;
  const profile = instructionProfile(metrics, placed);
  return profile && executedCode(placed.code, profile);
}

/** The sum of a column over some rows. A column that was not collected adds nothing. */
export function total(column: Float64Array | null | undefined, rows: Iterable<number>): number {
  let sum = 0;
  for (const row of rows) sum += column?.[row] ?? 0;
  return sum;
}

/** The rows' share of all instructions executed. */
export const shareOf = ({ executions, rows: all }: ExecutedCode, rows: Iterable<number>): number =>
  total(executions, rows) / total(executions, all());

/** What the rows' threads ask for, before any coalescing or broadcast. */
export const threadBytes = ({ profile, instructions }: ExecutedCode, rows: number[]): number =>
  rows.reduce(
    (all, row) => all + (profile.trueThreadExecutions?.[row] ?? 0) * (instructions[row]!.memory?.bytes ?? 0),
    0,
  );

/** The sectors that the rows would ask for if they were coalesced. */
export const idealSectors = ({ profile }: ExecutedCode, rows: readonly number[]): number =>
  total(profile.globalSectors, rows) - total(profile.excessGlobalSectors, rows);

export const isGlobal = ({ memory }: Instruction): boolean => memory?.space === "global" || memory?.space === "generic";
export const isGlobalLoad = (one: Instruction): boolean => isGlobal(one) && /^(load|copy)$/.test(one.memory!.kind);
export const isGlobalStore = (one: Instruction): boolean => isGlobal(one) && one.memory!.kind === "store";
export const isSharedLoad = ({ memory }: Instruction): boolean => memory?.space === "shared" && memory.kind === "load";
export const isAtomic = ({ memory }: Instruction): boolean => memory?.kind === "atomic";
export const isBarrier = ({ operation }: Instruction): boolean => operation === "barrier";
export const isMma = ({ category }: Instruction): boolean => category === "tensor-core";

/** The loads that reach global memory, and those that reach shared memory. A generic one counts where it went. */
export function loadsBySpace({ rows, profile }: ExecutedCode): [global: number[], shared: number[]] {
  const isShared = (one: Instruction, row: number): boolean =>
    isSharedLoad(one) || (isGlobalLoad(one) && one.memory!.space === "generic" && !!profile.sharedWavefronts?.[row]);
  return [rows((one, row) => isGlobalLoad(one) && !isShared(one, row)), rows(isShared)];
}

export const usesTensorCores = (executed: ExecutedCode): boolean => executed.rows(isMma).length > 0;
