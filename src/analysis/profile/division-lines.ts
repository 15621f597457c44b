// nvcc does a 64-bit division in 32 bits when its operands fit. It gives neither way a line, so both run on under the
// line before them, such as the head of a loop or a bounds check. So does a division of any width that it merges from
// before a loop and the end of its body.
import { instructionsOf, perCode } from "../../isa/instructions.js";
import { startsWideDivision } from "../../isa/nvidia/idioms.js";
import type { Code, LineText, SourcePosition } from "../../model/code.js";
import { type Block, controlFlowOf } from "../control-flow.js";
import { loopsOf } from "../loops.js";
import type { ExecutedCode } from "./executed-code.js";

/** How far from the line that it was given a division is looked for. */
const MOST_LINES_AWAY = 8;
const FUNCTION_EDGE = /^[{}]/;
/** A call or a macro, which may hold the division. */
const HIDING = /\b(?!(?:for|while|if)\b)\w+\s*\(|>\(|\b[A-Z][A-Z\d_]+\b/;
const COMMENT = /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*\s.*/g;

/** The blocks of both ways of each 64-bit division. */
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

/** The compiler mostly keeps the order of the source, but moves a division down to where its result is needed. */
function lineThatDivides(given: SourcePosition, textOf: LineText): SourcePosition | null {
  for (const step of [1, -1]) {
    for (let line = given.line; Math.abs(line - given.line) <= MOST_LINES_AWAY; line += step) {
      const text = textOf(given.file, line);
      if (text === undefined || FUNCTION_EDGE.test(text)) break;
      if (/[/%]/.test(text.replace(COMMENT, "")))
        return line === given.line ? given : { ...given, line, inferred: true };
    }
  }
  return null;
}

export interface DivisionLines {
  /** With each division that lacks a line on a nearby line of source that has one. */
  code: Code;
  /** The rows of those for which the source showed none. */
  astray: ReadonlySet<number>;
}

/** `rows` are of integer divisions. */
export function withDivisionLines(
  { code, charged }: ExecutedCode,
  rows: readonly number[],
  textOf: LineText | undefined,
): DivisionLines {
  const { blocks, blockOf } = controlFlowOf(code);
  const astray = new Set<number>();
  let positions: Code["positions"] | undefined;
  for (const row of rows) {
    const given = code.positions[row];
    if (!given) continue;
    const isLineless = linelessDivisionsOf(code).has(blocks[blockOf[row]!]!);
    const mayBeMerged = loopsOf(code).at(row) && !HIDING.test(textOf?.(given.file, given.line) ?? "");
    const own = isLineless || mayBeMerged ? textOf && lineThatDivides(given, textOf) : given;
    if (!own && isLineless) astray.add(row);
    if (!own || own === given) continue;
    positions ??= [...charged.positions];
    positions[row] = own;
  }
  return { code: positions ? { ...charged, positions } : charged, astray };
}
