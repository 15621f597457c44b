// Our names for what the profiler measures. Metric names differ between versions and chips, and people collect
// their own choice of them, so each quantity lists its sources, best first. Names with no ".sum" or ".avg" part,
// such as `sm__sol_pct`, are those of Pascal GPUs.

import { DURATION_METRICS, type Metrics } from "../model/metrics.js";
import { SECTOR_BYTES } from "../model/sizes.js";
import { integratedPeakBytesPerSecond, isIntegrated, SYSTEM_READ_SECTORS, SYSTEM_WRITE_SECTORS } from "./integrated.js";
import { spellingsOf } from "./renamed.js";

/** A metric's value as a number, or null when it was not measured. */
export type ReadNumber = (metric: string) => number | null;
type Derived = (read: ReadNumber, metrics: Metrics) => number | null;
type Source = string | Derived;

export const OF_ELAPSED_PEAK = ".avg.pct_of_peak_sustained_elapsed";
export const OF_ACTIVE_PEAK = ".avg.pct_of_peak_sustained_active";

/** A value worked out from metrics that must all have been measured. */
function from(metrics: string[], combine: (...values: number[]) => number): Derived {
  return (read) => {
    const values = metrics.map(read);
    const result = values.includes(null) ? Number.NaN : combine(...(values as number[]));
    return Number.isFinite(result) ? result : null;
  };
}

const product = (a: string, b: string): Source => from([a, b], (x, y) => x * y);
const sectorBytes = (sectors: string): Derived => from([sectors], (count) => count * SECTOR_BYTES);
const l1Requests = (kind: string): string[] => [`l1tex__t_requests_pipe_lsu_mem_${kind}.sum`];
const l1Sectors = (kind: string): string[] => [`l1tex__t_sectors_pipe_lsu_mem_${kind}.sum`];

const ifIntegrated =
  (derive: Derived): Derived =>
  (read, metrics) => {
    const value = derive(read, metrics);
    return value !== null && isIntegrated(metrics) ? value : null;
  };

const dramBytes = (way: string, systemSectors: string): Source[] => [
  `dram__bytes_${way}.sum`,
  `dram__bytes_op_${way}.sum`,
  sectorBytes(`dram__sectors_${way}.sum`),
  sectorBytes(`dram__sectors_op_${way}.sum`),
  `dram__${way}_bytes`,
  ifIntegrated(sectorBytes(systemSectors)),
];

const sharedCounter = (what: string, operation: string): string[] => [
  `l1tex__${what}_mem_shared_op_${operation}.sum`,
  `smsp__sass_l1tex_${what}_mem_shared_op_${operation}.sum`,
];
const sharedWavefronts = (operation: string): string[] => sharedCounter("data_pipe_lsu_wavefronts", operation);
const sharedConflicts = (operation: string): string[] => sharedCounter("data_bank_conflicts_pipe_lsu", operation);

/** The clock is in kHz with two transfers a cycle, and the bus in bits. */
const statedDramPeak = from(
  ["device__attribute_memory_clock_rate", "device__attribute_global_memory_bus_width"],
  (kHz, bits) => (kHz * 2000 * bits) / 8 || Number.NaN,
);

const usedBytesPerSector = (operation: string): Source[] => {
  const metric = `smsp__sass_average_data_bytes_per_sector_mem_global_op_${operation}`;
  return [`${metric}.ratio`, from([`${metric}.pct`], (percent) => (percent / 100) * SECTOR_BYTES)];
};

const VOCABULARY = {
  durationNs: DURATION_METRICS,
  elapsedCycles: [
    "sm__cycles_elapsed.avg",
    "gpc__cycles_elapsed.max",
    "sm__cycles_elapsed.max",
    "gpu__cycles_elapsed.avg",
    "sm__elapsed_cycles_avg",
  ],
  smActiveCycles: ["sm__cycles_active.avg"],
  busiestSmCycles: ["sm__cycles_active.max"],
  smHz: [
    "sm__cycles_elapsed.avg.per_second",
    "smsp__cycles_elapsed.avg.per_second",
    "gpc__cycles_elapsed.avg.per_second",
    "gpc__frequency",
  ],

  smCount: ["launch__sm_count", "device__attribute_multiprocessor_count"],
  maxWarpsPerSm: ["device__attribute_max_warps_per_multiprocessor"],
  l2CapacityBytes: ["device__attribute_l2_cache_size"],
  maxIpc: ["device__attribute_max_ipc_per_multiprocessor"],
  peakDramBytesPerSecond: [
    product("dram__bytes.sum.peak_sustained", "dram__cycles_elapsed.avg.per_second"),
    // An integrated GPU, such as a Jetson's, does not state its memory's true clock.
    (read, metrics) => (isIntegrated(metrics) ? integratedPeakBytesPerSecond(metrics) : statedDramPeak(read, metrics)),
  ],

  blocks: ["launch__grid_size"],
  threadsPerBlock: ["launch__block_size"],
  registers: ["launch__registers_per_thread"],
  staticSharedBytes: ["launch__shared_mem_per_block_static"],
  dynamicSharedBytes: ["launch__shared_mem_per_block_dynamic"],
  barriers: ["launch__barrier_count"],
  waves: ["launch__waves_per_multiprocessor"],
  theoreticalOccupancyPercent: ["sm__maximum_warps_per_active_cycle_pct"],
  theoreticalWarpsPerSm: ["sm__maximum_warps_avg_per_active_cycle"],
  achievedOccupancyPercent: [`sm__warps_active${OF_ACTIVE_PEAK}`, "sm__active_warps_avg_per_active_cycle_pct"],
  achievedWarpsPerSm: ["sm__warps_active.avg.per_cycle_active", "sm__active_warps_avg_per_active_cycle"],
  blockLimitRegisters: ["launch__occupancy_limit_registers"],
  blockLimitShared: ["launch__occupancy_limit_shared_mem"],
  blockLimitWarps: ["launch__occupancy_limit_warps"],
  blockLimitBlocks: ["launch__occupancy_limit_blocks"],
  blockLimitBarriers: ["launch__occupancy_limit_barriers"],

  computePercent: [`sm__throughput${OF_ELAPSED_PEAK}`, "sm__sol_pct"],
  memoryPercent: [`gpu__compute_memory_throughput${OF_ELAPSED_PEAK}`, "gpu__compute_memory_sol_pct"],

  dramReadBytes: dramBytes("read", SYSTEM_READ_SECTORS),
  dramWriteBytes: dramBytes("write", SYSTEM_WRITE_SECTORS),
  dramBytesPerSecond: ["dram__bytes.sum.per_second", "dram__bytes_per_sec"],
  l1HitPercent: ["l1tex__t_sector_hit_rate.pct", "tex__hitrate_pct"],
  l2HitPercent: ["lts__t_sector_hit_rate.pct", "lts__request_total_sectors_hitrate_pct"],
  /** Between the SMs and L2. */
  l2ReadSectors: ["lts__t_sectors_srcunit_tex_op_read.sum"],
  l2WriteSectors: ["lts__t_sectors_srcunit_tex_op_write.sum"],
  l2Requests: ["lts__t_requests_srcunit_tex.sum"],
  busiestAtomicUnitPercent: ["lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed"],
  atomicUnitPercent: [`lts__d_atomic_input_cycles_active${OF_ELAPSED_PEAK}`],
  l2SliceCycles: ["lts__cycles_active.avg"],
  busiestL2SliceCycles: ["lts__cycles_active.max"],
  l2ElapsedCycles: ["lts__cycles_elapsed.avg"],

  /** All that an SM receives and sends, from L2 or from another SM. */
  smReceivedBytes: ["l1tex__m_xbar2l1tex_read_bytes.sum"],
  smSentBytes: ["l1tex__m_l1tex2xbar_write_bytes.sum"],
  /** Copies by the TMA, which pass L1 by. Those of `cp.async` count as global loads. */
  bulkLoadBytes: ["l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"],
  bulkStoreBytes: ["l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum"],
  bulkReductionBytes: ["l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_red.sum"],
  globalLoadRequests: [...l1Requests("global_op_ld"), "sass__inst_executed_global_loads"],
  globalLoadSectors: [...l1Sectors("global_op_ld"), "tex__global_ld_unique_sector_requests"],
  globalLoadBytesPerSector: usedBytesPerSector("ld"),
  globalStoreRequests: [...l1Requests("global_op_st"), "sass__inst_executed_global_stores"],
  globalStoreSectors: [...l1Sectors("global_op_st"), "tex__m_wr_sectors_global_nonatom"],
  globalStoreBytesPerSector: usedBytesPerSector("st"),
  /** These two are counted from each instruction's addresses, before any cache. */
  globalSectorsNeeded: spellingsOf("memory_l2_theoretical_sectors_global"),
  globalSectorsIdeal: spellingsOf("memory_l2_theoretical_sectors_global_ideal"),
  localLoadSectors: [...l1Sectors("local_op_ld"), "tex__local_ld_unique_sector_requests"],
  localStoreSectors: [...l1Sectors("local_op_st"), "tex__m_wr_sectors_local_st"],

  sharedLoadRequests: [
    "smsp__sass_inst_executed_op_shared_ld.sum",
    "smsp__inst_executed_op_shared_ld.sum",
    "sass__inst_executed_shared_loads",
  ],
  sharedMatrixLoadRequests: ["smsp__inst_executed_op_ldsm.sum"],
  sharedLoadWavefronts: [...sharedWavefronts("ld"), "sm__shmem_ld_count_sum"],
  sharedLoadConflicts: [...sharedConflicts("ld"), "sm__shmem_ld_bank_conflict_sum"],
  sharedStoreRequests: [
    "smsp__sass_inst_executed_op_shared_st.sum",
    "smsp__inst_executed_op_shared_st.sum",
    "sass__inst_executed_shared_stores",
  ],
  sharedMatrixStoreRequests: ["smsp__inst_executed_op_shared_stsm.sum"],
  sharedStoreWavefronts: [...sharedWavefronts("st"), "sm__shmem_st_count_sum"],
  sharedStoreConflicts: [...sharedConflicts("st"), "sm__shmem_st_bank_conflict_sum"],
  sharedAtomicRequests: ["smsp__inst_executed_op_shared_atom.sum", "smsp__inst_executed_shared_atomics_sum"],
  sharedAtomicWavefronts: sharedWavefronts("atom"),
  sharedAtomicConflicts: sharedConflicts("atom"),
  /** These two are counted from each instruction's addresses, so they hold no conflicts with other traffic. */
  sharedWavefrontsNeeded: spellingsOf("memory_l1_wavefronts_shared"),
  sharedWavefrontsIdeal: spellingsOf("memory_l1_wavefronts_shared_ideal"),

  executedInstructions: [
    "smsp__inst_executed.sum",
    "sm__inst_executed.sum",
    "smsp__inst_executed_sum",
    "inst_executed",
  ],
  ipc: ["sm__inst_executed.avg.per_cycle_active", "sm__inst_executed_avg_per_active_cycle"],
  issueSlotsPercent: [
    `smsp__issue_active${OF_ACTIVE_PEAK}`,
    `sm__inst_issued${OF_ACTIVE_PEAK}`,
    "sm__inst_issued_per_active_cycle_sol_pct",
  ],
  activeWarpsPerScheduler: ["smsp__warps_active.avg.per_cycle_active", "smsp__active_warps_avg_per_active_cycle"],
  eligibleWarpsPerScheduler: ["smsp__warps_eligible.avg.per_cycle_active", "smsp__eligible_warps_avg_per_active_cycle"],
  activeThreadsPerWarp: [
    "smsp__thread_inst_executed_per_inst_executed.ratio",
    "smsp__thread_inst_executed_per_inst_executed",
    from(["thread_inst_executed", "inst_executed"], (threads, warps) => threads / warps),
  ],
  warpCyclesPerInstruction: ["smsp__average_warp_latency_per_inst_issued.ratio", "smsp__warp_cycles_per_inst_issued"],
} satisfies Record<string, Source[]>;

export type Quantity = keyof typeof VOCABULARY;

const SOURCES = new Map<string, Source[]>(Object.entries(VOCABULARY));

/** What to ask ncu for. It passes over a name that a chip lacks, but fails on one without a suffix, such as Pascal's. */
export function metricsFor(quantity: Quantity): string[] {
  return SOURCES.get(quantity)!.filter(
    (source): source is string => typeof source === "string" && source.includes("."),
  );
}

/** One launch's measurements. Null is not measured. */
export interface Quantities {
  get(quantity: Quantity): number | null;
  /** For the families of metrics that the other files here read by pattern. */
  read: ReadNumber;
  metrics: Metrics;
}

export function quantitiesOf(metrics: Metrics): Quantities {
  const read: ReadNumber = (name) => {
    const value = metrics.value(name);
    const number = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
    return typeof number === "number" ? number : null;
  };
  const find = (quantity: Quantity): number | null => {
    for (const source of SOURCES.get(quantity)!) {
      const value = typeof source === "string" ? read(source) : source(read, metrics);
      if (value !== null) return value;
    }
    return null;
  };
  const known = new Map<Quantity, number | null>();
  const get = (quantity: Quantity): number | null => {
    let value = known.get(quantity);
    if (value === undefined) {
      value = find(quantity);
      known.set(quantity, value);
    }
    return value;
  };
  return { get, read, metrics };
}
