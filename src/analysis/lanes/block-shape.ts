// The shape of a block, for code whose launch is not known.
import { instructionsOf, perCode } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";
import type { Operand } from "../../model/instruction.js";
import type { Dimensions } from "../../model/launch.js";
import { defUseOf } from "../def-use.js";
import { semanticsOf } from "./lanes.js";

const USUAL_THREADS = 256;
const USUAL_WIDTH = 32;

/** The rows that read each axis of the thread's index. */
const indexReadsOf = perCode((code) => {
  const { indexAxis } = semanticsOf(code);
  const rows: number[][] = [[], [], []];
  instructionsOf(code).forEach(({ sources }, row) => {
    const index = sources[0] && indexAxis(sources[0]);
    if (index?.of === "thread") rows[index.axis]!.push(row);
  });
  return rows;
});

/** Whether the code reads the y or z of a thread's or a block's index. */
export function spansTwoAxes(code: Code): boolean {
  const { indexAxis } = semanticsOf(code);
  return instructionsOf(code).some(({ sources: [first] }) => first && indexAxis(first)?.axis);
}

/** The `n` of `blockIdx.x * n + threadIdx.x` or `threadIdx.y * n + threadIdx.x`: the least, if there are several. */
function widthInCode(code: Code): number | null {
  const instructions = instructionsOf(code);
  const { uses, onlyDefinition } = defUseOf(code);
  const { indexAxis } = semanticsOf(code);
  const indexIn = (operand: Operand | undefined, row: number) => {
    const from = operand?.kind === "register" && operand.first !== null ? onlyDefinition(row, operand.first) : null;
    const source = instructions[from ?? -1]?.sources[0];
    return source ? indexAxis(source) : null;
  };
  // With tensor cores, x is mostly the lane, and y is scaled by the rows of a warp's fragment.
  const hasFragments = instructions.some(({ category }) => category === "tensor-core");
  const widths = indexReadsOf(code)[0]!.flatMap((read) =>
    uses(read).flatMap((row) => {
      const { operation, sources } = instructions[row]!;
      const shifts = operation === "shift-add";
      const [scaled, factor, addend] = shifts ? [sources[0], sources[2], sources[1]] : sources;
      if ((!shifts && operation !== "multiply-add") || factor?.kind !== "immediate") return [];
      const [outer, inner] = [indexIn(scaled, row), indexIn(addend, row)];
      const scalesRow = outer?.of === "block" ? outer.axis === 0 : outer?.axis === 1 && !hasFragments;
      const counts = scalesRow && inner?.of === "thread" && inner.axis === 0;
      return counts ? [shifts ? 2 ** factor.value : factor.value] : [];
    }),
  );
  // A padded row is one longer than the block is wide.
  const plausible = widths.filter((width) => [8, 16, 32].includes(width));
  return plausible.length > 0 ? Math.min(...plausible) : null;
}

/** A likely shape for a block of `threads`, from the axes that the code reads. */
export function likelyBlock(code: Code, threads: number | null, statedWidth?: number): Dimensions {
  const total = threads ?? USUAL_THREADS;
  const [, y, z] = indexReadsOf(code).map((rows) => rows.length > 0);
  if (!y && !z) return [statedWidth ?? total, 1, 1];
  const width = statedWidth ?? Math.min(total, widthInCode(code) ?? USUAL_WIDTH);
  const rest = Math.max(1, Math.floor(total / width));
  if (!y) return [width, 1, rest];
  return z && rest % 2 === 0 ? [width, rest / 2, 2] : [width, rest, 1];
}

/** The other shape that people often give as many threads. Null where the code leaves no doubt of `block`'s width. */
export function otherLikelyBlock(code: Code, [x, y, z]: Dimensions): Dimensions | null {
  return y > 1 && x === USUAL_WIDTH && widthInCode(code) === null ? [x / 2, y * 2, z] : null;
}
