// An atomic that the hardware lacks, or may not use, made of a loop round a compare-and-swap.

import { loopsOf, rowsIn } from "../../analysis/loops.js";
import { addressWriters, sourceOf, valueWriters } from "../../analysis/profile/data-flow.js";
import { type ExecutedCode, isAtomic, isGlobalLoad } from "../../analysis/profile/executed-code.js";
import { formatNumber } from "../../model/format.js";
import type { Instruction } from "../../model/instruction.js";
import type { Advice } from "../advice.js";
import { type Cause, type Fault, fact, inCode } from "../cause.js";
import { each } from "../cost/change.js";
import type { Subject } from "../subject.js";
import { dependentLoads } from "./dependent-loads.js";
import { divergence } from "./divergence.js";

const swapsIfEqual = ({ opcode, modifiers, memory }: Instruction): boolean =>
  memory?.kind === "atomic" && (modifiers.some((name) => /^CAST?$/.test(name)) || /cmp(swap|st)/.test(opcode));

/** A longer loop does work of its own, as a hash table's probing does. */
const LONGEST_RETRY = 40;

/** The rows of the loop in which an atomic retries. Empty for any other atomic, and for a lock, which swaps constants. */
export function retryLoop(executed: ExecutedCode, row: number): number[] {
  const { code, instructions } = executed;
  const loop = swapsIfEqual(instructions[row]!) ? loopsOf(code).at(row) : null;
  if (!loop) return [];
  const body = rowsIn(code, loop);
  const isInside = (at: number): boolean => body.includes(at);
  const computes = ({ operation }: Instruction, at: number): boolean =>
    isInside(at) && !/^(move|memory|other)$/.test(operation);
  const isUpdate =
    body.length <= LONGEST_RETRY &&
    !addressWriters(executed, row).some((at) => isInside(at) && instructions[at]!.operation !== "move");
  return isUpdate && sourceOf(executed, valueWriters(executed, row), computes) !== undefined ? body : [];
}

/** How often a retry loop runs for each time that it is entered. */
export const attemptsOf = ({ executions }: ExecutedCode, [first]: number[]): number =>
  executions[first!]! / (executions[first! - 1] || 1);

function adviceFor({ resources }: Subject, isShared: boolean): Advice {
  const fewer = "combine the values within the warp or block first, so that fewer threads retry.";
  if (resources.vendor === "amd") {
    return {
      neutral: `Use an integer atomic, or ${fewer}`,
      hip: `For a float sum on memory from hipMalloc, call unsafeAtomicAdd or compile with -munsafe-fp-atomics, which allows the hardware's own instruction where the target has one. Otherwise ${fewer}`,
    };
  }
  if (isShared)
    return { neutral: `Shared memory has only integer atomics. Count in integers or fixed point, or ${fewer}` };
  return {
    neutral: `Use an atomic that the hardware has: any on integers, or a sum of floats. Otherwise ${fewer}`,
    cuda: `Use an atomic that the hardware has: atomicAdd takes float, double and half2, and a float's maximum is atomicMax on its bits as an int (atomicMin on them as unsigned, if it is negative). Otherwise ${fewer}`,
  };
}

function hasOtherLoop({ code, rows }: ExecutedCode, retries: number[]): boolean {
  const own = new Set(retries);
  return rows((one, row) => isGlobalLoad(one) && loopsOf(code).at(row) && !own.has(row)).length > 0;
}

function find(subject: Subject): Fault | null {
  const { executed, cost } = subject;
  const loops = executed
    ?.rows(isAtomic)
    .map((row) => ({ row, body: retryLoop(executed, row) }))
    .filter(({ body }) => body.length > 0);
  if (!executed || !loops?.length) return null;
  const rows = loops.map(({ row }) => row);
  const attempts = Math.max(1, attemptsOf(executed, loops[0]!.body));
  const isShared = rows.every((row) => executed.instructions[row]!.memory!.space === "shared");
  const retries = loops.flatMap(({ body }) => body);
  const runsOnce = rows.every((row) => !loopsOf(executed.code).at(row)!.parent);
  const once = each(rows, 1 / attempts);
  return {
    title: "An atomic is a compare-and-swap loop",
    cause: `Each thread reads the value, computes the new one, and waits to learn whether another got there first. If one did it starts again${cost ? `, which makes ${formatNumber(attempts)} attempts for each update` : ""}.`,
    evidence: [inCode("compare-and-swap loops", rows), ...(cost ? [fact("attempts per update", attempts)] : [])],
    place: { rows, weight: (row) => executed.executions[row]! * LONGEST_RETRY },
    fix: {
      action: "Use one of the hardware's own atomics",
      advice: adviceFor(subject, isShared),
      // The hardware's own atomic returns nothing, so nothing waits for it.
      change: cost && {
        executions: new Map([...each(retries, 0), ...once]),
        waits: each(rows, 0),
        l1: once,
        ...(!isShared && { resources: { atomics: 1 / attempts } }),
      },
    },
    explains: [dependentLoads, divergence],
    // A few sums into shared memory are how a block's warps are usually combined.
    minor: isShared && runsOnce,
    // After a loop, each thread has done much else for its one update.
    unlikely: !cost && runsOnce && hasOtherLoop(executed, retries),
  };
}

export const emulatedAtomics: Cause = {
  summary: "An atomic is a compare-and-swap loop",
  seenIn: ["sass", "amd-code", "instructions"],
  showsAs: ["atomics", "latency"],
  find,
};
