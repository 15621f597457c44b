// Basic blocks, and the routines that they form.
//
// A function's code also holds its subroutines, such as the slow path of a division. Each is a routine of its own,
// and a call's successor is the block after it: an edge into the callee would make two calls look like a loop.
import { instructionsOf, perCode } from "../isa/instructions.js";
import { rowAt } from "../isa/offsets.js";
import type { Code } from "../model/code.js";
import type { Flow, Instruction } from "../model/instruction.js";
import { addEdge, depthFirst, type GraphNode, reversed } from "./graph.js";

export interface Block extends GraphNode {
  /** Rows `start` to `end - 1`. Only the last can branch, call or leave. */
  start: number;
  end: number;
  /** The entry block of the subroutine that its last row calls. */
  callee: number | null;
  /** How lanes can leave the routine at its end. A block that has successors does so only under a predicate. */
  leaves: "exit" | "return" | null;
}

export interface Routine {
  entry: number;
  /** In reverse postorder: a block comes before its successors, except along the edges that close loops. */
  blocks: number[];
  /** The blocks that end in a call to it. */
  callers: number[];
}

export interface ControlFlow {
  /** In address order. */
  blocks: Block[];
  /** The block of each row. */
  blockOf: Int32Array;
  /** The function itself first. The padding after its end belongs to none. */
  routines: Routine[];
  /** The routines' blocks, one routine after another. */
  order: number[];
}

const transfers = (flow: Flow | null): flow is Flow =>
  flow !== null && flow.kind !== "diverge" && flow.kind !== "reconverge";

function splitBlocks(instructions: readonly Instruction[], targetRows: (number | null)[]) {
  const starts = new Uint8Array(instructions.length + 1);
  for (let row = 0; row < instructions.length; row++) {
    if (!transfers(instructions[row]!.flow)) continue;
    starts[row + 1] = 1;
    starts[targetRows[row] ?? 0] = 1;
  }
  const blocks: Block[] = [];
  const blockOf = new Int32Array(instructions.length);
  for (let row = 0; row < instructions.length; row++) {
    if (row === 0 || starts[row]) {
      blocks.push({ start: row, end: row, successors: [], predecessors: [], callee: null, leaves: null });
    }
    blocks[blocks.length - 1]!.end++;
    blockOf[row] = blocks.length - 1;
  }
  return { blocks, blockOf };
}

/** `flows` and `targets` are those of each block's last row. */
function connect(blocks: Block[], flows: (Flow | null)[], targets: (number | null)[]): void {
  for (const [index, block] of blocks.entries()) {
    const flow = flows[index] ?? null;
    const target = targets[index] ?? null;
    if (!transfers(flow) || flow.conditional || flow.kind === "call") {
      if (index + 1 < blocks.length) addEdge(blocks, index, index + 1);
      else block.leaves = "exit";
    }
    if (flow?.kind === "exit" || flow?.kind === "return") block.leaves = flow.kind;
    else if (flow?.kind === "call") block.callee = target;
    else if (flow?.kind === "branch" && target !== null) addEdge(blocks, index, target);
    // A snippet can branch to code that was not pasted.
    else if (flow?.kind === "branch" && flow.target !== null) block.leaves = "exit";
  }
}

/** Compilers also use a call as a plain jump, often to leave a long loop. Such a call never comes back. */
function jumpingCalls(blocks: Block[], flows: (Flow | null)[]): number[] {
  if (blocks.every(({ callee }) => callee === null)) return [];
  const backwards = reversed(blocks);
  const reachesReturn = new Uint8Array(blocks.length);
  for (const [index, { leaves }] of blocks.entries()) {
    if (leaves === "return" || isIndirect(flows[index])) depthFirst(backwards, index, reachesReturn);
  }
  return [...blocks.keys()].filter((index) => {
    const { callee } = blocks[index]!;
    const skipsBranch = callee === index + 2 && flows[index]!.conditional && flows[index + 1]?.kind === "branch";
    return callee !== null && (!reachesReturn[callee] || skipsBranch);
  });
}

const isIndirect = (flow: Flow | null | undefined): boolean => flow?.kind === "branch" && flow.target === null;

/** The branch to itself and the no-ops that fill a function's last cache line. */
function isFillerBlock(block: Block, index: number, instructions: readonly Instruction[]): boolean {
  const rows = instructions.slice(block.start, block.end);
  return rows.every(
    ({ category, flow, reads, writes }) =>
      reads.length + writes.length === 0 && (category === "other" || (flow && block.successors[0] === index)),
  );
}

/**
 * Finds where routines begin. A jump table is data that the code lacks, so an indirect branch is taken to reach the
 * blocks after it that nothing else does. Other unreached code, such as a function called by pointer, is a routine.
 */
function findEntries(blocks: Block[], flows: (Flow | null)[], instructions: readonly Instruction[]): number[] {
  const called = new Set(blocks.map(({ callee }) => callee));
  const reached = new Uint8Array(blocks.length);
  const entries: number[] = [];
  let indirect: number | null = null;
  for (const [index, block] of blocks.entries()) {
    if (index === 0 || called.has(index)) indirect = null;
    if (index === 0 || called.has(index) || !(reached[index] || isFillerBlock(block, index, instructions))) {
      if (indirect === null) entries.push(index);
      else addEdge(blocks, indirect, index);
      depthFirst(blocks, index, reached);
    }
    if (isIndirect(flows[index])) indirect = index;
  }
  // An edge from padding would give a block a predecessor that never runs.
  for (const block of blocks) block.predecessors = block.predecessors.filter((index) => reached[index]);
  return entries;
}

function buildControlFlow(code: Code): ControlFlow {
  const instructions = instructionsOf(code);
  const targetRows = instructions.map(({ flow }) => (flow?.target == null ? null : rowAt(code.offsets, flow.target)));
  const { blocks, blockOf } = splitBlocks(instructions, targetRows);
  const flows = blocks.map(({ end }) => instructions[end - 1]!.flow);
  const targets = blocks.map(({ end }) => blockOf[targetRows[end - 1] ?? -1] ?? null);
  connect(blocks, flows, targets);
  const jumps = jumpingCalls(blocks, flows);
  if (jumps.length > 0) {
    for (const index of jumps) flows[index] = { ...flows[index]!, kind: "branch" };
    for (const block of blocks) Object.assign(block, { successors: [], predecessors: [], callee: null, leaves: null });
    connect(blocks, flows, targets);
  }

  const entries = findEntries(blocks, flows, instructions);
  // Marking every entry first keeps a routine that runs on into another from claiming it.
  const claimed = new Uint8Array(blocks.length);
  for (const entry of entries) claimed[entry] = 1;
  const routines = new Map<number | null, Routine>();
  for (const entry of entries) {
    claimed[entry] = 0;
    routines.set(entry, { entry, blocks: depthFirst(blocks, entry, claimed).reverse(), callers: [] });
  }
  for (const [index, { callee }] of blocks.entries()) routines.get(callee)?.callers.push(index);
  const all = [...routines.values()];
  return { blocks, blockOf, routines: all, order: all.flatMap((routine) => routine.blocks) };
}

export const controlFlowOf = perCode(buildControlFlow);
