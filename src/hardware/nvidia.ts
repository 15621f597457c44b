// What one SM holds, by compute capability. Sources: the GPU data of Nsight Compute 2026.1's ncu_occupancy module, and
// CUDA 13.0's cuda_occupancy.h. Registers per block are as the devices report them: the module has sm_52 and sm_62 swapped.
import { roundUp } from "../model/rounding.js";

export const WARP_SIZE = 32;
export const MAX_THREADS_PER_BLOCK = 1024;
export const MAX_REGISTERS_PER_THREAD = 255;
export const MAX_BARRIERS_PER_BLOCK = 16;
export const REGISTERS_PER_SM = 65536;
/** A warp gets its registers in multiples of this, which is 8 a thread. */
export const REGISTER_UNIT = 256;
/** A block gets more shared memory than this only if it is dynamic, and the program opts in. */
export const DEFAULT_SHARED_BYTES_PER_BLOCK = 48 * 1024;

export interface SmLimits {
  /** Such as "sm_90". */
  target: string;
  maxWarps: number;
  maxBlocks: number;
  /** Each has a warp scheduler and an equal part of the registers. */
  partitions: number;
  maxRegistersPerBlock: number;
  /** The sizes that shared memory can be given, ascending. From sm_70 on, the rest is L1 cache. */
  carveouts: readonly number[];
  /** L1 cache and shared memory together. Before sm_70, where they are apart, only the latter. */
  dataCacheBytes: number;
  /** With the opt-in, and without the reserved part. */
  maxSharedBytesPerBlock: number;
  /** What the driver adds to each block's shared memory. */
  reservedSharedBytes: number;
  sharedUnitBytes: number;
  /** Null where NVIDIA's calculator never lets barriers limit the blocks. */
  barriers: number | null;
}

const KIB = 1024;
const UP_TO_100 = [0, 8, 16, 32, 64, 100];
const UP_TO_164 = [...UP_TO_100, 132, 164];
const UP_TO_228 = [...UP_TO_164, 196, 228];

type Row = [capability: number, maxWarps: number, maxBlocks: number, carveoutsKib: number[], Partial<SmLimits>?];

const ROWS: Row[] = [
  [50, 64, 32, [64]],
  [52, 64, 32, [96]],
  [53, 64, 32, [64], { maxRegistersPerBlock: 32768 }],
  [60, 64, 32, [64], { partitions: 2 }],
  [61, 64, 32, [96]],
  [62, 64, 32, [64], { maxRegistersPerBlock: 32768 }],
  [70, 64, 32, [0, 8, 16, 32, 64, 96]],
  [72, 64, 32, [0, 8, 16, 32, 64, 96]],
  [75, 32, 16, [32, 64]],
  [80, 64, 32, UP_TO_164],
  [86, 48, 16, UP_TO_100],
  [87, 48, 16, UP_TO_164],
  [88, 48, 16, UP_TO_100],
  [89, 48, 24, UP_TO_100],
  [90, 64, 32, UP_TO_228, { barriers: 64 }],
  [100, 64, 32, UP_TO_228, { barriers: 64 }],
  // CUDA 12's name for sm_110.
  [101, 48, 24, UP_TO_228, { barriers: 24 }],
  [103, 64, 32, UP_TO_228, { barriers: 64 }],
  [110, 48, 24, UP_TO_228, { barriers: 24 }],
  [120, 48, 24, UP_TO_100, { barriers: 24 }],
  [121, 48, 24, UP_TO_100, { barriers: 24 }],
];

function limitsOf([capability, maxWarps, maxBlocks, carveoutsKib, exceptions]: Row): SmLimits {
  const carveouts = carveoutsKib.map((size) => size * KIB);
  const reservedSharedBytes = capability >= 80 ? KIB : 0;
  return {
    target: `sm_${capability}`,
    maxWarps,
    maxBlocks,
    partitions: 4,
    maxRegistersPerBlock: REGISTERS_PER_SM,
    carveouts,
    // The programming guide gives 96 KiB for sm_75, and for the others the multiple of 64 KiB above the largest carve-out.
    dataCacheBytes:
      capability < 70 ? carveouts.at(-1)! : capability === 75 ? 96 * KIB : roundUp(carveouts.at(-1)! + 1, 64 * KIB),
    maxSharedBytesPerBlock: capability >= 70 ? carveouts.at(-1)! - reservedSharedBytes : DEFAULT_SHARED_BYTES_PER_BLOCK,
    reservedSharedBytes,
    sharedUnitBytes: capability >= 80 ? 128 : 256,
    barriers: null,
    ...exceptions,
  };
}

/** Oldest first. */
export const SM_LIMITS: readonly SmLimits[] = ROWS.map(limitsOf);
const BY_TARGET = new Map<string | undefined, SmLimits>(SM_LIMITS.map((limits) => [limits.target, limits]));

/** "sm_90a" for any usual spelling: "sm_90a", "sm90a", "compute_90a", "90a", "9.0a". Null for anything else. */
export function nvidiaTarget(spelling: string): string | null {
  const match = /^(?:sm|compute)?[_-]?(\d{1,2})\.?(\d[af]?)$/.exec(spelling.toLowerCase());
  return match && `sm_${match[1]}${match[2]}`;
}

/** The suffixes "a" and "f" select instructions, not another SM. Null for a target that is not in the table. */
export function smLimits(target: string): SmLimits | null {
  return BY_TARGET.get(target) ?? BY_TARGET.get(nvidiaTarget(target)?.replace(/[af]$/, "")) ?? null;
}
