// Shared memory reached through generic pointers, because the compiler lost track of where they point.

import { defUseOf } from "../../analysis/def-use.js";
import { helpersOf, isFromSharedWindow } from "../../analysis/profile/data-flow.js";
import { isMma } from "../../analysis/profile/executed-code.js";
import { plural } from "../../model/format.js";
import { FIXED } from "../calibration.js";
import { type Cause, type Fault, inCode } from "../cause.js";
import { each } from "../cost/change.js";
import type { Subject } from "../subject.js";

function find({ executed, cost, target }: Subject): Fault | null {
  // The toolkit's atomics on halves take only generic addresses.
  const generic =
    executed?.rows(
      ({ memory, type }) => memory?.space === "generic" && !(memory.kind === "atomic" && type === "fp16"),
    ) ?? [];
  if (!executed || generic.length === 0) return null;
  const isShared = (row: number): boolean =>
    (executed.profile.sharedWavefronts?.[row] ?? 0) > 0 || isFromSharedWindow(executed, row, target);
  // The toolkit itself loads some fragments this way.
  const isFragment = (row: number): boolean =>
    defUseOf(executed.code)
      .uses(row)
      .some((use) => isMma(executed.instructions[use]!));
  const rows = generic.filter((row) => isShared(row) && !isFragment(row));
  if (rows.length === 0) return null;
  return {
    title: "Shared memory is reached through generic pointers",
    cause: `The compiler cannot tell that ${plural(rows.length, "access goes", "accesses go")} to shared memory. A generic access takes a 64-bit address, waits longer, and is seldom merged with its neighbours.`,
    evidence: [inCode("generic accesses to shared memory", rows)],
    place: { rows, weight: (row) => executed.executions[row]! },
    fix: {
      action: "Keep the pointer's link to the shared array",
      advice: {
        neutral:
          "Derive the pointer from the shared array by pointer arithmetic alone. A cast to an integer and back, a pointer kept in memory, or a choice between shared and global memory at run time loses the link.",
      },
      example: `extern __shared__ __align__(128) char raw[];  // in place of rounding the address up
float* tile = reinterpret_cast<float*>(raw);`,
      change: cost && {
        executions: each(helpersOf(executed, rows), FIXED.genericAddressing),
        waits: each(rows, FIXED.genericWaits),
      },
    },
  };
}

export const genericAddress: Cause = {
  summary: "Shared memory is reached through generic pointers",
  seenIn: ["sass", "instructions"],
  showsAs: ["l1", "load-store", "latency"],
  find,
};
