// Global memory moved in pieces so small that the number of requests sets the pace, and not the bytes.

import { defUseOf } from "../../analysis/def-use.js";
import { multipliesMatrices } from "../../analysis/patterns/matrices.js";
import { addressWriters, bytesInFlight, dataRows, helpersOf } from "../../analysis/profile/data-flow.js";
import {
  type ExecutedCode,
  isAtomic,
  isGlobal,
  isGlobalLoad,
  shareOf,
  threadBytes,
  total,
  usesTensorCores,
} from "../../analysis/profile/executed-code.js";
import { isShortRun, isWasteful } from "../../analysis/profile/layout.js";
import { worksOnRows } from "../../analysis/profile/passes.js";
import { narrowFeeds, type TensorWork, tensorWorkOf } from "../../analysis/profile/tensor-work.js";
import { WARP_SIZE } from "../../hardware/nvidia.js";
import { formatNumber, plural } from "../../model/format.js";
import { append } from "../../model/grouping.js";
import { SECTOR_BYTES, WIDEST_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import { CALLER, callsOnly, powerOfTwo } from "../advice.js";
import { FIXED } from "../calibration.js";
import { type Cause, type Fault, fact } from "../cause.js";
import { type Change, each } from "../cost/change.js";
import { globalReuse, LEAST_REUSE, l1Cycles } from "../cost/traffic.js";
import { asStream, pipelined } from "../cost/tuned.js";
import { worstRow } from "../place.js";
import { type Counted, hasRows, isCounted, type WithRows } from "../subject.js";
import { bankConflicts } from "./bank-conflicts.js";
import { shallowPipeline } from "./shallow-pipeline.js";
import { uncoalescedAccess } from "./uncoalesced-access.js";

const WORD_BYTES = 4;
/** Of the traffic. A mask beside wider data does no harm, nor does the tail of a vectorised loop. */
const LEAST_SHARE = 0.6;
/** Of the instructions. With more work for each access, arithmetic hides it. */
const NOTABLE_DENSITY = 0.02;
/** Accesses are dense when their threads use their sectors' bytes, give or take this share. */
const DENSE_WITHIN = 0.25;
const LEAST_ADDRESSES = WARP_SIZE / 2;
const WASTE = 6;

const vectorType = (bytes: number): string =>
  bytes === WIDEST_BYTES ? "float4, uint4" : bytes === 8 ? "float2, uint2" : "half2, uchar4";
const bytesOf = ({ instructions }: ExecutedCode, row: number): number =>
  instructions[row]!.memory?.bytes ?? WIDEST_BYTES;

const inARow = (width: number, bytes: number): string =>
  `Each thread takes ${width} bytes in a row, in ${formatNumber(width / bytes)} accesses. Together they waste no memory traffic, but each is a request of its own.`;

const PACKED = `uint4 packed = reinterpret_cast<const uint4*>(in)[i];  // with fewer threads to match
// … work on each of its elements …
reinterpret_cast<uint4*>(out)[i] = packed;`;

const DIVISIBLE =
  "Triton widens an access only where it can prove it aligned: make the sizes and strides multiples of 16, by padding the tensors if need be. For an offset that the kernel computes, state it with tl.multiple_of; a mask's bound must be such a multiple too.";

/** How many bytes one access could move for each thread. Null if it is wide enough, or cannot be widened. */
function possibleWidth(executed: ExecutedCode, row: number): number | null {
  const bytes = bytesOf(executed, row);
  if (executed.layout) {
    const layout = executed.layout.global(row);
    // Threads that share their addresses look something up.
    if (!layout?.stride || layout.addresses < LEAST_ADDRESSES) return null;
    if (layout.stride === bytes) return bytes <= WORD_BYTES ? WIDEST_BYTES : null;
    const fitsVector = layout.stride > bytes && [4, 8, WIDEST_BYTES].includes(layout.stride);
    return fitsVector && isShortRun(layout) && (bytes < WORD_BYTES || isWasteful(layout)) ? layout.stride : null;
  }
  // Only a dense stream can be widened: every thread its own element, next to its neighbour's.
  const { globalSectors: sectors, trueThreadExecutions: threads } = executed.profile;
  const used = ((threads?.[row] ?? 0) * bytes) / ((sectors?.[row] ?? 0) * SECTOR_BYTES);
  const isDense = Math.abs(used - 1) < DENSE_WITHIN && threads![row]! > (WARP_SIZE / 2) * executed.executions[row]!;
  return isDense && bytes <= WORD_BYTES ? WIDEST_BYTES : null;
}

/** Each thread takes on more elements: the arithmetic on them stays, and all that is done once a thread shrinks. */
function widened(executed: ExecutedCode, rows: number[], bytes: number): Change {
  const { executions } = executed;
  const factor = bytes > WORD_BYTES - 1 ? FIXED.wordWidening : (FIXED.subwordWidening * WIDEST_BYTES) / bytes;
  const data = dataRows(executed);
  const oncePerAccess = rows.reduce((most, row) => Math.max(most, executions[row]!), 0);
  const overhead = executed.rows((_, row) => !data.has(row) && executions[row]! <= oncePerAccess);
  return {
    executions: each([...overhead, ...rows], 1 / factor),
    l1: each(rows, Math.max(1 / factor, bytes / WORD_BYTES)),
    resources: { l2: Math.max(1 / factor, (bytes / WORD_BYTES) ** FIXED.requestPower) },
    blocks: 1 / factor,
  };
}

/**
 * A thread's neighbouring words are in flight together already. By tools/width-bench.cu on an H200, eight halves in
 * flight gain at most 15% from a wide access, and two gain 3% as one word. Bytes always gain 30% or more.
 */
function gainsLittle(executed: ExecutedCode, row: number, width: number): boolean {
  const bytes = bytesOf(executed, row);
  return bytes >= WORD_BYTES || (bytes > 1 && (width <= WORD_BYTES || bytesInFlight(executed, row) >= WIDEST_BYTES));
}

function inStream({ executed, cost, pattern }: WithRows): Fault | null {
  // What loads in the shape of its tiles or its window has no stream to widen.
  const rereads = cost
    ? multipliesMatrices(pattern) || (globalReuse(cost, executed) >= LEAST_REUSE && !worksOnRows(pattern))
    : usesTensorCores(executed) || /^(stencil|convolution)$/.test(pattern?.kind ?? "");
  if (rereads) return null;
  // Gathers count too: beside one, the narrow loads of its indices matter little.
  const accesses = executed.rows((one) => isGlobal(one) && one.memory!.bytes !== null);
  const isWord = (row: number): boolean =>
    bytesOf(executed, row) === WORD_BYTES && !executed.layout?.global(row)?.sharesSectors;
  // One word a thread is the usual way to write a kernel, so only a price makes it worth a finding.
  const rows = accesses.filter(
    (row) => !isAtomic(executed.instructions[row]!) && possibleWidth(executed, row) && (cost || !isWord(row)),
  );
  const traffic = (some: number[]): number =>
    cost ? total(executed.profile.globalSectors, some) : threadBytes(executed, some);
  if (rows.length === 0 || traffic(rows) < LEAST_SHARE * traffic(accesses)) return null;

  const place = {
    rows,
    weight: (row: number) =>
      WASTE *
      (cost ? traffic([row]) : executed.executions[row]! * bytesOf(executed, row)) *
      (isGlobalLoad(executed.instructions[row]!) ? 1.1 : 1),
  };
  const worst = worstRow(executed.code, place);
  const mean = threadBytes(executed, rows) / total(executed.profile.trueThreadExecutions, rows);
  const [bytes, width] = [
    cost ? powerOfTwo(mean / Math.SQRT2) : bytesOf(executed, worst),
    possibleWidth(executed, worst)!,
  ];
  const layout = executed.layout?.global(worst);
  const use = `Let each thread handle ${width / bytes} neighbouring elements with one aligned ${width}-byte access`;
  return {
    title: `Global accesses of only ${plural(bytes, "byte")} a thread`,
    cause:
      layout?.sharesSectors && layout.stride === width
        ? inARow(width, bytes)
        : `Each request moves ${WARP_SIZE * bytes} bytes where it could move ${WARP_SIZE * width}, so a warp has few bytes in flight, and spends more instructions on each.`,
    evidence: [fact("access width", bytes, "byte"), fact("possible width", width, "byte")],
    place,
    fix: {
      action: `Move ${width} bytes with each access`,
      advice: {
        neutral: `${use}.`,
        cuda: `${use} (${vectorType(width)}).`,
        triton: `Use a block size of at least ${WARP_SIZE * (width / bytes)} times num_warps along the contiguous dimension. ${DIVISIBLE}`,
        // Only for elementwise work do libraries keep a wider kernel for aligned data.
        ...(pattern?.kind === "elementwise" && { caller: CALLER.aligned }),
      },
      example: PACKED,
      change: cost && widened(executed, rows, mean),
    },
    minor: shareOf(executed, rows) < NOTABLE_DENSITY,
    unlikely: !cost && gainsLittle(executed, worst, width),
  };
}

/** Counters see a thread's neighbouring fields as scattered accesses, though together they use every byte. */
function inPieces({ executed, cost, pattern }: Counted): Fault | null {
  if (pattern?.kind !== "elementwise") return null;
  const { globalSectors: sectors, trueThreadExecutions: threads } = executed.profile;
  const runs = new Map<string, number[]>();
  for (const row of executed.rows(isGlobal))
    append(runs, `${executed.instructions[row]!.memory!.kind} ${addressWriters(executed, row)}`, row);
  const bytesIn = (run: number[]): number => sum(run.map((row) => bytesOf(executed, row)));
  const isDense = (run: number[]): boolean => {
    const stride = (total(sectors, run) * SECTOR_BYTES) / total(threads, run);
    return run.length > 1 && bytesIn(run) <= WIDEST_BYTES && Math.abs(stride / bytesIn(run) - 1) < DENSE_WITHIN;
  };
  const dense = [...runs.values()].filter(isDense);
  const rows = dense.flat().sort((a, b) => a - b);
  if (rows.length === 0 || total(sectors, rows) < LEAST_SHARE * total(sectors, executed.rows(isGlobal))) return null;
  const [run] = dense as [number[]];
  const [bytes, width] = [bytesOf(executed, run[0]!), bytesIn(run)];
  // The fewest items that fill whole 16-byte words.
  const items = WIDEST_BYTES / (width & -width);
  const use = `Let each thread handle ${plural(items, "neighbouring item")}, and move ${items > 1 ? "their" : "its"} ${items * width} bytes in aligned 16-byte accesses`;
  return {
    title: `Global accesses of only ${plural(bytes, "byte")} a thread`,
    cause: inARow(width, bytes),
    evidence: [fact("access width", bytes, "byte"), fact("possible width", WIDEST_BYTES, "byte")],
    place: { rows, weight: (row) => WASTE * sectors![row]! },
    fix: {
      action: `Move ${WIDEST_BYTES} bytes with each access`,
      advice: {
        neutral: `${use}.`,
        cuda: `${use} (${vectorType(WIDEST_BYTES)}).`,
        triton: "Load whole items as one contiguous block, and take their fields apart with tl.reshape and tl.split.",
      },
      example: PACKED,
      change: asStream(cost, executed),
    },
    explains: [uncoalescedAccess],
  };
}

/** Only 16-byte copies are fast, and those under 4 bytes cannot be asynchronous at all. */
function inTiles(subject: Counted, work: TensorWork): Fault | null {
  const { executed, cost, language } = subject;
  const rows = narrowFeeds(executed, work);
  if (rows.length === 0) return null;
  const bytes = bytesOf(executed, rows[0]!);
  const stores = rows.flatMap((row) => defUseOf(executed.code).uses(row));
  const kept = each([...rows, ...stores, ...helpersOf(executed, [...rows, ...stores])], bytes / WIDEST_BYTES);
  const isTransposed = executed.instructions[rows[0]!]!.memory!.kind === "copy";
  const layout = isTransposed
    ? " Store both operands with the dimension that is summed over contiguous: a transposed one is copied word by word."
    : "";
  const isPipelined = language === "triton" || callsOnly(subject);
  return {
    title: `Tiles are loaded only ${plural(bytes, "byte")} a thread at a time`,
    cause: `It takes ${WIDEST_BYTES / bytes} times as many loads as it would with 16 bytes each${isTransposed ? "" : ", and they pass through registers, so the tensor cores wait for them"}.`,
    evidence: [fact("access width", bytes, "byte"), fact("possible width", WIDEST_BYTES, "byte")],
    place: { rows, weight: (row) => executed.executions[row]! },
    fix: {
      action: "Load the tiles 16 bytes at a time",
      advice: {
        neutral: `Copy the tiles 16 bytes a thread, and pad the matrices' leading dimensions to multiples of 16 bytes so that those copies are aligned.${layout}`,
        triton: `${DIVISIBLE}${layout}`,
        caller: `${CALLER.aligned}${layout}`,
      },
      example: "*(uint4*)&tile[r][8 * c] = *(const uint4*)&a[row * lda + k + 8 * c];  // 8 halves",
      change: {
        executions: kept,
        // A wide request takes L1 a cycle for each of its four lines.
        l1: each(kept.keys(), (row) =>
          Math.min(1, (bytes / WORD_BYTES) * (executed.executions[row]! / l1Cycles(executed, row))),
        ),
        ...(isPipelined && pipelined(cost, executed)),
      },
    },
    explains: [uncoalescedAccess, ...(isPipelined ? [shallowPipeline, bankConflicts] : [])],
  };
}

export const narrowAccess: Cause = {
  summary: "Narrow global accesses",
  seenIn: ["sass", "instructions"],
  showsAs: ["latency", "block-start", "load-store"],
  find(subject) {
    if (!hasRows(subject)) return null;
    const tensor = tensorWorkOf(subject.executed);
    if (!isCounted(subject)) return inStream(subject);
    return tensor ? inTiles(subject, tensor) : (inPieces(subject) ?? inStream(subject));
  },
};
