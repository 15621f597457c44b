import { SECTOR_BYTES } from "../../model/sizes.js";
import { ifAnyMeasured, type Maybe, percent, plus, ratio, sum, times } from "../../quantities/arithmetic.js";
import { dramBytesPerSecond } from "../../quantities/dram.js";
import { opcodeCountsOf } from "../../quantities/opcode-counts.js";
import type { Quantities } from "../../quantities/vocabulary.js";

export interface GlobalAccesses {
  /** One per warp and instruction. */
  requests: number | null;
  /** Of 32 bytes each. */
  sectors: number | null;
  sectorsPerRequest: number | null;
  /** Of the 32 bytes of a sector, how many the warp asked for. */
  usedBytesPerSector: number | null;
}

export interface SharedAccesses {
  requests: number | null;
  /** Passes through the banks. A request needs several when it is wide or has conflicts. */
  wavefronts: number | null;
  /** As the hardware counts them, which includes clashes with other traffic that the code cannot avoid. */
  bankConflicts: number | null;
}

/** What the addresses called for, beside the least that the same bytes could have taken. */
export interface Excess {
  needed: number;
  ideal: number;
  /** The share of `needed` that better addresses would save. */
  excessPercent: number;
}

/** Step 3: where the data comes from, and how well it is accessed. */
export interface Memory {
  l1HitPercent: number | null;
  l2HitPercent: number | null;
  dramReadBytes: number | null;
  dramWriteBytes: number | null;
  dramBytesPerSecond: number | null;
  globalLoads: GlobalAccesses | null;
  globalStores: GlobalAccesses | null;
  /** In sectors of global memory. */
  coalescing: Excess | null;
  /** Loads and stores of spilled registers and local arrays. */
  localBytes: number | null;
  sharedLoads: SharedAccesses | null;
  sharedStores: SharedAccesses | null;
  sharedAtomics: SharedAccesses | null;
  /** In wavefronts of shared memory: the conflicts that the code can fix. */
  bankConflicts: Excess | null;
  /** At least this share of the bytes that threads loaded from shared memory came by broadcast. */
  broadcastPercent: number | null;
}

const WAVEFRONT_BYTES = 128;

function globalAccesses(requests: Maybe, sectors: Maybe, usedBytes: Maybe): GlobalAccesses | null {
  const usedBytesPerSector = requests === 0 ? null : usedBytes;
  return ifAnyMeasured({ requests, sectors, sectorsPerRequest: ratio(sectors, requests), usedBytesPerSector });
}

/** The wavefront counters include the matrix instructions, which have request counters of their own. */
const sharedAccesses = (plain: Maybe, matrix: Maybe, wavefronts: Maybe, bankConflicts: Maybe): SharedAccesses | null =>
  ifAnyMeasured({ requests: plus(plain, matrix ?? 0), wavefronts, bankConflicts });

function excess(needed: number | null, ideal: number | null): Excess | null {
  if (needed === null || ideal === null) return null;
  return { needed, ideal, excessPercent: percent(Math.max(0, needed - ideal), needed) ?? 0 };
}

/** No counter sees broadcasts. But a wavefront reads at most 128 bytes, so what threads got beyond that was shared. */
function broadcastPercent(quantities: Quantities): number | null {
  const wavefronts = quantities.get("sharedLoadWavefronts");
  const loads = wavefronts
    ? opcodeCountsOf(quantities, "threads")?.filter(([opcode]) => /^LDS(\.|$)/.test(opcode))
    : null;
  if (!wavefronts || !loads) return null;
  const bits = (opcode: string): number => Number(/\.[US]?(\d+)\b/.exec(opcode)?.[1] ?? 32);
  const delivered = sum(loads.map(([opcode, threads]) => (threads * bits(opcode)) / 8));
  return percent(Math.max(0, delivered - wavefronts * WAVEFRONT_BYTES), delivered);
}

export function memory(quantities: Quantities): Memory | null {
  const { get } = quantities;
  return ifAnyMeasured({
    l1HitPercent: get("l1HitPercent"),
    l2HitPercent: get("l2HitPercent"),
    dramReadBytes: get("dramReadBytes"),
    dramWriteBytes: get("dramWriteBytes"),
    dramBytesPerSecond: dramBytesPerSecond(quantities),
    globalLoads: globalAccesses(get("globalLoadRequests"), get("globalLoadSectors"), get("globalLoadBytesPerSector")),
    globalStores: globalAccesses(
      get("globalStoreRequests"),
      get("globalStoreSectors"),
      get("globalStoreBytesPerSector"),
    ),
    coalescing: excess(get("globalSectorsNeeded"), get("globalSectorsIdeal")),
    localBytes: times(plus(get("localLoadSectors"), get("localStoreSectors")), SECTOR_BYTES),
    sharedLoads: sharedAccesses(
      get("sharedLoadRequests"),
      get("sharedMatrixLoadRequests"),
      get("sharedLoadWavefronts"),
      get("sharedLoadConflicts"),
    ),
    sharedStores: sharedAccesses(
      get("sharedStoreRequests"),
      get("sharedMatrixStoreRequests"),
      get("sharedStoreWavefronts"),
      get("sharedStoreConflicts"),
    ),
    sharedAtomics: sharedAccesses(
      get("sharedAtomicRequests"),
      null,
      get("sharedAtomicWavefronts"),
      get("sharedAtomicConflicts"),
    ),
    bankConflicts: excess(get("sharedWavefrontsNeeded"), get("sharedWavefrontsIdeal")),
    broadcastPercent: broadcastPercent(quantities),
  });
}
