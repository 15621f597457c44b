// The paths that code takes only in odd cases, which count for nothing where a branch's outcome is not known.
import { instructionsOf, perCode } from "../isa/instructions.js";
import { smVersion } from "../isa/nvidia/generation.js";
import { queriesSpace, readsSharedWindow } from "../isa/nvidia/idioms.js";
import type { Code } from "../model/code.js";
import type { Instruction } from "../model/instruction.js";
import { controlFlowOf, type Routine } from "./control-flow.js";
import { defUseOf } from "./def-use.js";
import { arraysOf } from "./profile/arrays.js";
import { isFromSharedWindow } from "./profile/data-flow.js";

/** `sinf` and its like take a slow path for arguments beyond about this size. */
const HUGE = 1e5;
/** A block that only passes arguments to a subroutine is no longer than this. */
const CALL_ROWS = 12;

/** For a comparison of a float's size with a huge number, the outcome that means "at least that large". */
function outcomeIfHuge({ operation, type, sources, modifiers }: Instruction): boolean | null {
  const [value, limit] = sources;
  const sized = operation === "compare" && type !== "integer" && value?.kind === "register" && value.absolute;
  return sized && limit?.kind === "immediate" && limit.value >= HUGE ? /^(G|EQ)/.test(modifiers[0] ?? "") : null;
}

function storesResults(code: Code, { blocks: own }: Routine): boolean {
  const { blocks } = controlFlowOf(code);
  const stores = ({ memory }: Instruction) => memory && memory.kind !== "load" && memory.space !== "local";
  return own.some((block) => instructionsOf(code).slice(blocks[block]!.start, blocks[block]!.end).some(stores));
}

/** For a block that only one conditional branch leads to: the row that decides, and its outcome on the way there. */
function testBefore(code: Code, index: number): { test: number; outcome: boolean } | null {
  const { blocks } = controlFlowOf(code);
  const { start, predecessors } = blocks[index]!;
  const { end } = blocks[predecessors[0]!]!;
  const { guard } = instructionsOf(code)[end - 1]!;
  const test = guard?.first == null ? null : defUseOf(code).onlyDefinition(end - 1, guard.first);
  return test === null ? null : { test, outcome: (start !== end) !== guard!.inverted };
}

/** For a block that only one conditional branch leads to. */
export function isForHugeFloats(code: Code, index: number): boolean {
  const before = testBefore(code, index);
  return before !== null && outcomeIfHuge(instructionsOf(code)[before.test]!) === before.outcome;
}

const makesGenericShared = perCode((code) =>
  instructionsOf(code).some((one) => readsSharedWindow(one, smVersion(code.target) ?? 0)),
);

/** Of a generic access. A subroutine's arguments are not followed. */
function mayBeShared(code: Code, row: number): boolean {
  if (!makesGenericShared(code)) return false;
  const { routines, blockOf } = controlFlowOf(code);
  const isInSubroutine = routines.some(({ callers, blocks }) => callers.length > 0 && blocks.includes(blockOf[row]!));
  const listed = { code, instructions: instructionsOf(code) };
  return isInSubroutine || isFromSharedWindow(listed, row) || arraysOf(code)(row) === null;
}

/**
 * A generic atomic that only global memory has tells whether it was done. If not, the code asks for the address's space,
 * and does it by hand: first for shared memory, and then for the others. For a block that one conditional branch leads to.
 */
function standsInForAtomic(code: Code, index: number): boolean {
  const before = testBefore(code, index);
  if (!before) return false;
  const instructions = instructionsOf(code);
  const { start, end, predecessors } = controlFlowOf(code).blocks[index]!;
  const test = instructions[before.test]!;
  if (test.memory?.kind === "atomic")
    return instructions.slice(start, end).some(queriesSpace) && !mayBeShared(code, before.test);
  return queriesSpace(test) && !before.outcome && followsAtomic(code, predecessors[0]!);
}

function followsAtomic(code: Code, index: number): boolean {
  const { blocks } = controlFlowOf(code);
  const before = blocks[index]!.predecessors.map((from) => blocks[from]!);
  return before.some(({ start, end }) =>
    instructionsOf(code)
      .slice(start, end)
      .some(({ opcode }) => opcode === "ATOM"),
  );
}

/** Whether a block begins a path for odd cases: the math library's, an atomic's, a parted warp's, or a `printf` or `assert`. */
function beginsSlowPath(code: Code, index: number, helpers: ReadonlySet<number | null>): boolean {
  const { blocks } = controlFlowOf(code);
  const instructions = instructionsOf(code);
  const { start, end, predecessors, callee } = blocks[index]!;
  const from = predecessors.length === 1 ? blocks[predecessors[0]!]! : undefined;
  const branch = from && instructions[from.end - 1]!;
  if (!from || !branch?.flow?.conditional || branch.flow.kind === "call") return false;
  if (instructions[end - 1]!.flow?.kind === "call" && callee === null) return true;
  if (standsInForAtomic(code, index)) return true;
  if (from.successors.length < 2) return false;
  if (helpers.has(callee) && end - start <= CALL_ROWS) return true;
  return branch.modifiers.includes("DIV") ? start !== from.end : isForHugeFloats(code, index);
}

/** The blocks that begin one. */
export const slowPathsOf = perCode((code): ReadonlySet<number> => {
  const { routines, order } = controlFlowOf(code);
  const helpers = new Set(routines.filter((routine) => !storesResults(code, routine)).map(({ entry }) => entry));
  return new Set(order.filter((block) => beginsSlowPath(code, block, helpers)));
});
