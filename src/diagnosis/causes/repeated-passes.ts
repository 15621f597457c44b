// A row that is read again for each step of a computation, when it could have stayed on the chip.

import { multipliesMatrices } from "../../analysis/patterns/matrices.js";
import {
  type ExecutedCode,
  isBarrier,
  isGlobal,
  isGlobalLoad,
  usesTensorCores,
} from "../../analysis/profile/executed-code.js";
import { avoidable, bytesMoved, fitsOnChip, repeatsIn } from "../../analysis/profile/passes.js";
import { WARP_SIZE } from "../../hardware/nvidia.js";
import { formatBytes } from "../../model/format.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { powerOfTwo } from "../advice.js";
import { type Cause, type Fault, fact, whenCounted } from "../cause.js";
import { type Cost, totalWarps } from "../cost/cost.js";
import { globalReuse, LEAST_REUSE } from "../cost/traffic.js";
import { asStream } from "../cost/tuned.js";
import type { Counted } from "../subject.js";
import { dependentLoads } from "./dependent-loads.js";
import { narrowAccess } from "./narrow-access.js";
import { poorReuse } from "./poor-reuse.js";
import { smallGrid } from "./small-grid.js";

/** The repeats must be this share of the traffic, and of DRAM's for them to be the cause. */
const LEAST_SHARE = 0.2;

const TITLE = "The same data is read in several passes";

export const TWO_PASSES =
  "A row is too long to stay on the chip, so gather all its statistics in one pass (for a softmax, rescale the sum whenever the maximum grows), and write each result once, in a second.";

/** What stands between the passes runs once a row, in each warp of the block or the warp that has it. */
function rowCount(cost: Cost, { rows, executions }: ExecutedCode, repeated: number[]): number {
  const [first, last] = [rows(isGlobalLoad)[0]!, Math.max(...repeated)];
  const between = rows((_, row) => row > first && row < last && executions[row]! >= totalWarps(cost));
  const times = between.reduce((least, row) => Math.min(least, executions[row]!), executions[last]!);
  return times / (rows(isBarrier).length > 0 ? cost.geometry.warpsPerBlock : 1);
}

function find({ executed, cost, pattern }: Counted): Fault | null {
  const repeats = multipliesMatrices(pattern) || usesTensorCores(executed) ? null : repeatsIn(executed);
  if (!repeats) return null;
  const { rows, passes, arrayBytes, readBytes, writeBytes } = repeats;
  const asked = bytesMoved(executed, executed.rows(isGlobal));
  const fetched = (cost.traffic.l2ReadSectors ?? Infinity) * SECTOR_BYTES;
  // Repeats that L1 serves cost little, and a thread that reads its neighbours' data again needs a tile.
  if (readBytes + writeBytes < LEAST_SHARE * asked || fetched < (1 + LEAST_SHARE) * arrayBytes) return null;
  if (globalReuse(cost, executed) > LEAST_REUSE * passes) return null;

  const rowBytes = arrayBytes / rowCount(cost, executed, rows);
  const [fits, saved] = [fitsOnChip(rowBytes), avoidable(repeats, rowBytes)];
  if (saved.readBytes + writeBytes < LEAST_SHARE * asked) return null;
  const dramBytes = cost.traffic.dramReadBytes;
  const from =
    dramBytes && dramBytes > (1 + LEAST_SHARE) * arrayBytes ? ` ${formatBytes(dramBytes)} come from DRAM.` : "";
  const { blocks, sms } = cost.geometry;
  const mustSplit = !fits && blocks < sms;
  const split = mustSplit
    ? " There are too few blocks for the GPU as well: share each row among several, and give each pass a launch of its own."
    : "";
  const threads = Math.min(1024, Math.max(WARP_SIZE, powerOfTwo(rowBytes / 128)));
  return {
    title: TITLE,
    cause: `The kernel goes over ${formatBytes(arrayBytes)} of data ${passes} times${writeBytes > 0 ? ", and stores results that it later overwrites" : ""}.${from}`,
    evidence: [
      fact("passes", passes),
      fact("bytes read again", readBytes, "byte"),
      fact("bytes written again", writeBytes, "byte"),
    ],
    place: { rows, weight: (row) => executed.profile.globalSectors![row]! },
    fix: {
      action: fits
        ? "Load each row once, and keep it in registers"
        : `Merge the passes${mustSplit ? ", in more blocks" : ""}`,
      advice: fits
        ? {
            neutral: `Load a row's ${formatBytes(rowBytes)} once, into the registers of ${threads} threads with 16 bytes an access. Do every pass on those, and store only the final values.`,
            triton: `Make the block size as large as the row, with num_warps=${threads / WARP_SIZE}, so that one tl.load serves every pass and the loops go.`,
          }
        : { neutral: `${TWO_PASSES} Let each thread move 16 bytes at a time.${split}` },
      ...(fits && {
        example: `float4 v[PER_THREAD];  // a constant, so that v stays in registers
for (int j = 0; j < PER_THREAD; j++) v[j] = row[j * blockDim.x + threadIdx.x];
// … every pass reads and updates v …
for (int j = 0; j < PER_THREAD; j++) out[j * blockDim.x + threadIdx.x] = v[j];`,
      }),
      change: asStream(cost, executed, { repeats: saved }),
    },
    explains: [dependentLoads, narrowAccess, poorReuse, ...(mustSplit ? [smallGrid] : [])],
  };
}

export const repeatedPasses: Cause = { summary: TITLE, seenIn: ["instructions"], find: whenCounted(find) };
