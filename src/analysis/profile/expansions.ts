// The rows that the compiler's expansions of division, roots and the like take up.
import {
  type Expansion,
  expansionMarkedBy,
  QUOTIENT_LENGTH,
  startsDivision,
  startsWideDivision,
  takesQuotient,
} from "../../isa/nvidia/idioms.js";
import type { Operand } from "../../model/instruction.js";
import { controlFlowOf } from "../control-flow.js";
import { defUseOf } from "../def-use.js";
import type { ExecutedCode } from "./executed-code.js";

const isZero = ({ text }: Operand): boolean => /^(?:-?S?RZ|0)$/.test(text);

export interface Expanded {
  kind: Expansion;
  mark: number;
  rows: number[];
  /** Where it stands in the source: its mark, or the calls of a subroutine. */
  uses: number[];
}

/** The arithmetic that data flow ties to the mark on its source line, nearest first. */
function expansionAt(executed: ExecutedCode, mark: number, length: number, taken: ReadonlySet<number>): number[] {
  const { code, instructions, executions } = executed;
  const defUse = defUseOf(code);
  const line = code.positions[mark];
  const belongs = (row: number): boolean =>
    row >= 0 &&
    !taken.has(row) &&
    !instructions[row]!.memory &&
    executions[row]! > 0 &&
    executions[row]! <= executions[mark]! &&
    code.positions[row]?.line === line?.line &&
    code.positions[row]?.file === line?.file;
  const found = new Set([mark]);
  for (const row of found) {
    if (found.size >= length) break;
    // A guard ties the branch round a slow path to its check.
    for (const next of [...defUse.uses(row), ...defUse.definitions(row)])
      if (found.size < length && belongs(next)) found.add(next);
  }
  return [...found];
}

/** A 64-bit division is a subroutine. It counts as its callers' work. */
function subroutineAt({ code, executions }: ExecutedCode, row: number): Pick<Expanded, "rows" | "uses"> | null {
  const { routines, blocks, blockOf } = controlFlowOf(code);
  const routine = routines.slice(1).find((one) => one.blocks.includes(blockOf[row]!));
  if (!routine) return null;
  const rows = routine.blocks.flatMap((block) =>
    Array.from({ length: blocks[block]!.end - blocks[block]!.start }, (_, at) => blocks[block]!.start + at),
  );
  return {
    rows: rows.filter((at) => executions[at]! > 0),
    uses: routine.callers.map((block) => blocks[block]!.end - 1),
  };
}

/** Functions such as `log` take an approximate reciprocal too. Its lower word is zero, where a division's is not. */
function isPartOfFunction({ code, instructions }: ExecutedCode, mark: number): boolean {
  const { uses, onlyDefinition } = defUseOf(code);
  const lower = instructions[mark]!.writes[0]! - 1;
  return uses(mark).some((use) => {
    const writer = instructions[onlyDefinition(use, lower) ?? -1];
    return writer?.operation === "move" && writer.sources.every(isZero);
  });
}

/** In address order. No row is in two of them. */
export function expansionsIn(executed: ExecutedCode): Expanded[] {
  const dividesAtRunTime = executed.rows(startsDivision).length > 0;
  const taken = new Set<number>();
  return executed.rows(expansionMarkedBy).flatMap((mark) => {
    const instruction = executed.instructions[mark]!;
    const kind = taken.has(mark) ? undefined : expansionMarkedBy(instruction);
    if (!kind || (takesQuotient(instruction) && !dividesAtRunTime)) return [];
    if (kind.name === "double division" && isPartOfFunction(executed, mark)) return [];
    const length = takesQuotient(instruction) ? QUOTIENT_LENGTH : kind.length;
    const called = startsWideDivision(instruction) ? subroutineAt(executed, mark) : null;
    const found = called ?? { rows: expansionAt(executed, mark, length, taken), uses: [mark] };
    for (const row of found.rows) taken.add(row);
    return { kind, mark, ...found };
  });
}

/** The bookkeeping of the branches round slow paths, which lies among the expansions on their line. */
export function scaffolding(
  { code, instructions, rows }: ExecutedCode,
  expanded: ReadonlyMap<number, unknown>,
): number[] {
  const near = (row: number): boolean =>
    [-2, -1, 1, 2, 3].some(
      (step) => expanded.has(row + step) && code.positions[row + step]?.line === code.positions[row]?.line,
    );
  const isForward = (row: number): boolean =>
    (instructions[row]!.flow?.target ?? Number.POSITIVE_INFINITY) > code.offsets[row]!;
  return rows(({ flow }, row) => flow && flow.kind !== "exit" && isForward(row) && !expanded.has(row) && near(row));
}
