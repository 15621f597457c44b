// nvcc does a 64-bit division in 32 bits when its operands fit. It gives neither way a line, so both run on under the
// line before them, such as the head of a loop or a bounds check.
import { instructionsOf, perCode } from "../../isa/instructions.js";
import { startsWideDivision } from "../../isa/nvidia/idioms.js";
import type { Code, LineText, SourcePosition } from "../../model/code.js";
import { type Block, controlFlowOf } from "../control-flow.js";
import type { ExecutedCode } from "./executed-code.js";

/** How far below the line that it was given a division is looked for. */
const MOST_LINES_DOWN = 8;
const COMMENT = /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*\s.*/g;

/** The blocks of both ways of each such division. */
const linelessDivisionsOf = perCode((code): ReadonlySet<Block> => {
  const { blocks, routines } = controlFlowOf(code);
  const divides = (index: number): boolean =>
    instructionsOf(code).slice(blocks[index]!.start, blocks[index]!.end).some(startsWideDivision);
  const calls = routines.flatMap((routine) =>
    routine.callers.length > 0 && routine.blocks.some(divides) ? routine.callers : [],
  );
  const tests = calls.map((call) => blocks[call]!.predecessors).filter((from) => from.length === 1);
  const ways = tests.map(([test]) => blocks[test!]!.successors).filter((to) => to.length === 2);
  return new Set(ways.flat().map((index) => blocks[index]!));
});

function lineThatDivides(given: SourcePosition, textOf: LineText): SourcePosition | null {
  for (let line = given.line; line <= given.line + MOST_LINES_DOWN; line++) {
    const text = textOf(given.file, line);
    // A brace in the first column ends the function.
    if (text === undefined || text.startsWith("}")) return null;
    if (/[/%]/.test(text.replace(COMMENT, ""))) return line === given.line ? given : { ...given, line, inferred: true };
  }
  return null;
}

export interface DivisionLines {
  /** With each such division on the next line of source that has one. */
  code: Code;
  /** Whether a row is of a division for which the source showed none. */
  isAstray(row: number): boolean;
}

export function withDivisionLines({ code, charged }: ExecutedCode, textOf: LineText | undefined): DivisionLines {
  const astray = new Set<Block>();
  let positions: Code["positions"] | undefined;
  for (const block of linelessDivisionsOf(code)) {
    const found = new Map<SourcePosition | null, SourcePosition | null>([[null, null]]);
    for (let row = block.start; row < block.end; row++) {
      const given = code.positions[row]!;
      if (!found.has(given)) found.set(given, textOf ? lineThatDivides(given!, textOf) : null);
      const own = found.get(given);
      if (given && !own) astray.add(block);
      if (!own || own === given) continue;
      positions ??= [...charged.positions];
      positions[row] = own;
    }
  }
  const { blocks, blockOf } = controlFlowOf(code);
  return {
    code: positions ? { ...charged, positions } : charged,
    isAstray: (row) => astray.has(blocks[blockOf[row]!]!),
  };
}
