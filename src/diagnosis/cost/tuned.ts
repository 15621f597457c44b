// What is left of a launch after a fix that rewrites its structure: the work that it exists for, and the overhead
// that well-made kernels of its kind have.

import { dataRows } from "../../analysis/profile/data-flow.js";
import { type ExecutedCode, isGlobal, total } from "../../analysis/profile/executed-code.js";
import { bytesMoved, type Repeats } from "../../analysis/profile/passes.js";
import { tensorWorkOf } from "../../analysis/profile/tensor-work.js";
import { WARP_SIZE } from "../../hardware/nvidia.js";
import type { Instruction } from "../../model/instruction.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { FIXED, TUNED } from "../calibration.js";
import type { Ceilings, Change } from "./change.js";
import { busyNs, type Cost, issueNs } from "./cost.js";
import { INTEGER_LANES } from "./pipes.js";
import type { Resource } from "./time-model.js";

const WIDEST_REQUEST_BYTES = 16 * WARP_SIZE;

const alike = (resources: Resource[], ns: number): Ceilings => Object.fromEntries(resources.map((one) => [one, ns]));

/** The instructions that the rows would take with every lane busy. */
const inFullWarps = ({ profile, executions }: ExecutedCode, rows: number[]): number =>
  profile.trueThreadExecutions ? total(profile.trueThreadExecutions, rows) / WARP_SIZE : total(executions, rows);

/** The bytes that must come from DRAM and go to it. `asked` is what instructions ask for once the repeats are gone. */
function footprint({ traffic }: Cost, asked: [reads: number, writes: number], repeats: Repeats | null): number | null {
  const { dramReadBytes, dramWriteBytes } = traffic;
  if (dramReadBytes === null || dramWriteBytes === null) return null;
  // Repeats that hit a cache were never DRAM's, so at least one pass stays.
  const once = Math.max(dramReadBytes - (repeats?.readBytes ?? 0), repeats?.arrayBytes ?? 0);
  return Math.min(dramReadBytes, asked[0], once) + Math.min(dramWriteBytes, asked[1]);
}

/** What a rewrite does away with. */
export interface Spared {
  repeats?: Repeats | null;
  /** Arithmetic that only served the old structure. */
  rows?: number[];
  /** For a kernel whose threads load each other's data: the bytes that they share. */
  sharedBytes?: number;
}

/** A kernel that fills the GPU, moves each byte once in wide, coalesced accesses, and does the same arithmetic on it. */
export function asStream(
  cost: Cost,
  executed: ExecutedCode,
  { repeats = null, rows: gone = [], sharedBytes = Infinity }: Spared = {},
): Change {
  const { machine, geometry, traffic } = cost;
  const dropped = new Set([...gone, ...(repeats?.rows ?? [])]);
  const moved = (kind: RegExp): number =>
    bytesMoved(
      executed,
      executed.rows((one, row) => isGlobal(one) && kind.test(one.memory!.kind) && !dropped.has(row)),
    );
  const [reads, writes] = [Math.min(moved(/load|copy/), TUNED.stream.haloLoads * sharedBytes), moved(/store/)];
  const dramBytes = footprint(cost, [Math.min(reads, sharedBytes), writes], repeats);
  const before = (traffic.dramReadBytes ?? 0) + (traffic.dramWriteBytes ?? 0);
  const dram =
    dramBytes !== null && traffic.peakDramBytesPerSecond
      ? (dramBytes * 1e9) / (traffic.peakDramBytesPerSecond * machine.attainable.dram)
      : (busyNs(cost, "dram") * (dramBytes ?? 1)) / (before || 1);
  // What all threads share, such as a row of weights, stays in L1.
  const l2Bytes = Math.min(reads, (traffic.l2ReadSectors ?? Infinity) * SECTOR_BYTES) + writes;
  const l2 = l2Bytes / (machine.l2BytesPerCycle * geometry.sms * geometry.ghz);
  const data = dataRows(executed);
  // Floating-point work is needed even where it starts from an index, as a rotation's angle does.
  const isNeeded = ({ category }: Instruction, row: number): boolean => data.has(row) || /^fp\d+$/.test(category);
  const math = executed.rows((one, row) => isNeeded(one, row) && !one.memory && !one.flow && !dropped.has(row));
  const { onChip, latency, latencyOfMath, rampNs, instructionsPerAccess } = TUNED.stream;
  const issue = issueNs(
    cost,
    inFullWarps(executed, math) + (instructionsPerAccess * (reads + writes)) / WIDEST_REQUEST_BYTES,
  );
  const memory = Math.max(dram, l2);
  const sfu = executed.rows(({ category }) => category === "special-function" || category === "conversion");
  const sfuLeft =
    inFullWarps(
      executed,
      sfu.filter((row) => data.has(row) && !dropped.has(row)),
    ) / (total(executed.executions, sfu) || 1);
  return {
    atMost: {
      ...alike(["l1", "load-store", "atomics", "block-start", "control", "uniform", "constant"], onChip * memory),
      ...alike(["issue", "fma", "alu", "fp16"], issue),
      "special-function": busyNs(cost, "special-function") * sfuLeft,
      dram,
      l2,
      latency: latency * memory + latencyOfMath * issue + rampNs,
    },
    skew: FIXED.evenSkew,
  };
}

/** The time of a product's multiply-adds, if they had the FMA pipe to themselves. */
export function multiplyAddNs({ machine, geometry }: Cost, executed: ExecutedCode, math: number[]): number {
  const { type, category } = executed.instructions[math[0]!]!;
  const lanes = type === "fp64" ? machine.fp64Lanes : category === "integer" ? INTEGER_LANES : machine.fp32Lanes;
  return (inFullWarps(executed, math) * WARP_SIZE) / (lanes * geometry.sms * geometry.ghz);
}

/** A product with large register tiles, wide loads of shared memory and a second buffer. */
export function asScalarProduct(cost: Cost, mathNs: number): Ceilings {
  const { issue, l1, others, latency } = TUNED.scalarProduct;
  const dramNs = Math.min(busyNs(cost, "dram"), mathNs);
  return {
    ...alike(["load-store", "alu", "control", "uniform", "constant", "block-start"], others * mathNs),
    dram: dramNs,
    fma: mathNs,
    issue: issue * mathNs,
    l1: l1 * mathNs,
    l2: Math.max(others * mathNs, dramNs),
    // A tile's first loads and last stores overlap little, which tells when K is short.
    latency: latency * mathNs + dramNs + TUNED.tensorProduct.rampNs,
  };
}

/** The time to issue the arithmetic that goes with the products, such as attention's softmax. */
export function mathBesideProducts(cost: Cost, executed: ExecutedCode): number {
  const count = (test: (one: Instruction) => boolean): number => total(executed.executions, executed.rows(test));
  const math = count(({ category }) => /^(fp32|special-function|conversion)$/.test(category));
  // Small tiles rescale their sums more often than the scores need.
  const scores = count(({ operation }) => operation === "exp2");
  return issueNs(cost, scores > 0 ? Math.min(math, TUNED.tensorProduct.instructionsPerScore * scores) : math);
}

/**
 * Whether a loop's loads overlap its products. "legacy" is overlapped, with an instruction that cannot keep this GPU's
 * tensor cores busy.
 */
export type Feeding = keyof typeof TUNED.tensorProduct.latency;

export const bestFeeding = ({ machine }: Cost, isSynchronous: boolean): Feeding =>
  isSynchronous && machine.newerMma ? "legacy" : "overlapped";

function tensorLatency(tensorNs: number, mathNs: number, feeding: Feeding): number {
  const { latency, latencyOfMath, rampNs } = TUNED.tensorProduct;
  return latency[feeding] * tensorNs + latencyOfMath * mathNs + rampNs;
}

/** The kernel as it is, once nothing keeps its tensor cores waiting. */
export function pipelined(cost: Cost, executed: ExecutedCode): Change {
  const feeding = bestFeeding(cost, tensorWorkOf(executed)?.isSynchronous ?? false);
  return { atMost: { latency: tensorLatency(busyNs(cost, "tensor"), mathBesideProducts(cost, executed), feeding) } };
}

/** A tensor-core loop with large tiles, fed from shared memory. */
export function asTensorProduct(tensorNs: number, mathNs: number, feeding: Feeding): Ceilings {
  const { l1, others } = TUNED.tensorProduct;
  return {
    ...alike(["load-store", "control", "uniform", "constant", "block-start"], others * tensorNs),
    ...alike(["issue", "fma", "alu"], others * tensorNs + mathNs),
    l1: l1 * tensorNs,
    latency: tensorLatency(tensorNs, mathNs, feeding),
  };
}
