// The compiler's own subroutines, such as a division's slow path, have no source. The line table lets them run on
// under the line before, which is the function's closing brace.

import { perCode } from "../../isa/instructions.js";
import { type Code, lineKey } from "../../model/code.js";
import { controlFlowOf } from "../control-flow.js";
import { relined } from "./relined.js";

/** The blocks of each such subroutine, and the rows that call it. */
const withoutLinesOf = perCode((code) => {
  const { routines, blocks } = controlFlowOf(code);
  return routines.slice(1).flatMap(({ entry, blocks: own, callers }) => {
    const spans = own.map((index) => blocks[index]!);
    const before = lineKey(code.positions[blocks[entry]!.start - 1]);
    const hasLines = spans.some(({ start, end }) =>
      code.positions.slice(start, end).some((position) => position && lineKey(position) !== before),
    );
    return hasLines || callers.length === 0 ? [] : { spans, calls: callers.map((index) => blocks[index]!.end - 1) };
  });
});

/** The code with each such subroutine on the line of its most frequent call. */
export function withCallersLines(code: Code, executions: Float64Array): Code {
  const subroutines = withoutLinesOf(code);
  if (subroutines.length === 0) return code;
  const chosen = subroutines.map(({ calls }) =>
    calls.reduce((most, row) => (executions[row]! > executions[most]! ? row : most)),
  );
  return relined(code, `calls ${chosen}`, () => {
    const positions = [...code.positions];
    for (const [at, { spans }] of subroutines.entries()) {
      for (const { start, end } of spans) positions.fill(positions[chosen[at]!] ?? null, start, end);
    }
    return positions;
  });
}
