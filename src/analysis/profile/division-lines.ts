// nvcc does a 64-bit division in 32 bits when its operands fit. It gives neither way a line, so both run on under the
// line before them, such as the head of a loop or a bounds check. So does a division of any width that it merges from
// before a loop and the end of its body.
import { instructionsOf, perCode } from "../../isa/instructions.js";
import { startsWideDivision } from "../../isa/nvidia/idioms.js";
import type { Code, LineText, SourcePosition } from "../../model/code.js";
import { type Block, controlFlowOf } from "../control-flow.js";
import { loopsOf } from "../loops.js";
import type { ExecutedCode } from "./executed-code.js";
import { relined } from "./relined.js";

/** How far from the line that it was given a division is looked for. */
const MOST_LINES_AWAY = 8;
const MOST_CHARACTERS = 200;
const FUNCTION_EDGE = /^[{}]/;
/** A call or a macro, which may hold the division. */
const HIDING = /\b(?!(?:for|while|if)\b)\w+\s*\(|>\(|\b[A-Z][A-Z\d_]+\b/;
/** The first kind began above the lines in view. */
const COMMENT = /^(?:(?!\/\*)[\s\S])*?\*\/|\/\*[\s\S]*?(?:\*\/|$)|\/\/.*/g;
/** By a constant, the compiler multiplies. */
const DIVISION = /[/%](?!=?\s*[\d.])/;
const MACRO_CALL = /\b[A-Z][A-Z\d_]+\s*\(/;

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

/** The operands of a line's one division. Empty if it has several, or they are more than names. */
function onlyDivisionIn(text: string): string {
  const [, dividend, divisor] = /^[^/%]*?([\w.]+)\s*[/%]\s*([\w.]+)[^/%]*$/.exec(text.slice(0, MOST_CHARACTERS)) ?? [];
  return dividend ? `${dividend} ${divisor}` : "";
}

/** The compiler mostly keeps the order of the source, but moves a division down to where its result is needed. */
function lineThatDivides(given: SourcePosition, textOf: LineText, taken: ReadonlySet<string>): SourcePosition | null {
  const first = given.line - MOST_LINES_AWAY;
  const texts = Array.from({ length: 2 * MOST_LINES_AWAY + 1 }, (_, at) => textOf(given.file, first + at) ?? "")
    .join("\n")
    .replace(COMMENT, (comment) => comment.replace(/.+/g, " "))
    .split("\n");
  for (const step of [1, -1]) {
    for (let at = MOST_LINES_AWAY; at in texts && !FUNCTION_EDGE.test(texts[at]!); at += step) {
      if (DIVISION.test(texts[at]!) && !taken.has(onlyDivisionIn(texts[at]!)))
        return at === MOST_LINES_AWAY ? given : { ...given, line: first + at, inferred: true };
      if (MACRO_CALL.test(texts[at]!)) return null;
    }
  }
  return null;
}

function withPositions(code: Code, moved: Map<number, SourcePosition>): Code {
  if (moved.size === 0) return code;
  const key = `divisions ${Array.from(moved, ([row, { line }]) => `${row} ${line}`)}`;
  return relined(code, key, () => code.positions.map((own, row) => moved.get(row) ?? own));
}

export interface DivisionLines {
  /** With each division that lacks a line on a nearby line of source that has one. */
  code: Code;
  /** The rows of those for which the source showed none. */
  astray: ReadonlySet<number>;
  /** The rows of the 64-bit divisions that are done in 32 bits when their operands fit. */
  wide: ReadonlySet<number>;
}

/** `rows` are of integer divisions. */
export function withDivisionLines(
  { code, charged }: ExecutedCode,
  rows: readonly number[],
  textOf: LineText | undefined,
): DivisionLines {
  const { blocks, blockOf } = controlFlowOf(code);
  const astray = new Set<number>();
  const moved = new Map<number, SourcePosition>();
  const lacksLine = (row: number): boolean => linelessDivisionsOf(code).has(blocks[blockOf[row]!]!);
  // A narrow division that has its line is not the wide one, nor is its remainder on the next line.
  const placed = new Set(rows.flatMap((row) => (!lacksLine(row) && code.positions[row]) || []));
  const narrow = new Set(Array.from(placed, ({ file, line }) => onlyDivisionIn(textOf?.(file, line) ?? "")));
  narrow.delete("");
  for (const row of rows) {
    const given = code.positions[row];
    if (!given) continue;
    const isLineless = lacksLine(row);
    const mayBeMerged = loopsOf(code).at(row) && !HIDING.test(textOf?.(given.file, given.line) ?? "");
    const own =
      isLineless || mayBeMerged ? textOf && lineThatDivides(given, textOf, isLineless ? narrow : new Set()) : given;
    if (!own && isLineless) astray.add(row);
    if (own && own !== given) moved.set(row, own);
  }
  return { code: withPositions(charged, moved), astray, wide: new Set(rows.filter(lacksLine)) };
}
