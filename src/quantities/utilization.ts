// Nsight Compute's two throughput figures are each the largest of some twenty counters. Those counters are
// sorted here into the units that a programmer can do something about.
import { percent, plus, ratio, times } from "./arithmetic.js";
import { dramBytesPerSecond } from "./dram.js";
import { perNames } from "./families.js";
import { CONTROLLER_SHARES } from "./integrated.js";
import { OF_ACTIVE_PEAK, OF_ELAPSED_PEAK, type Quantities, type ReadNumber } from "./vocabulary.js";

type MemoryUnit = "dram" | "atomics" | "l2" | "l1" | "load-store" | "constant";
type ComputeUnit = "tensor" | "fp64" | "fp16" | "fma" | "alu" | "special-function" | "control" | "uniform" | "issue";
export type Unit = MemoryUnit | ComputeUnit;

/**
 * The profiler files load/store and constant-cache work under compute, because it happens in the SM.
 * A kernel that is limited there is limited by its memory accesses, so here they count as memory.
 * Where two units are equally busy the earlier one is named, so the more specific come first.
 */
export const UNITS: Record<Unit, { side: "memory" | "compute"; label: string; counters: RegExp }> = {
  dram: { side: "memory", label: "DRAM", counters: /^(dram__cycles_active|fbpa__dram_sectors|gpu__dram_throughput)/ },
  atomics: { side: "memory", label: "L2 atomic units", counters: /^(sys)?lts__d_atomic/ },
  l2: { side: "memory", label: "L2 cache", counters: /^(sys)?lts__(?!throughput|.*_src)/ },
  l1: { side: "memory", label: "L1 and shared memory", counters: /^l1tex__(?!throughput|lsuin)/ },
  "load-store": {
    side: "memory",
    label: "load/store unit",
    counters: /^(sm__inst_executed_pipe_(lsu|tex)$|sm__mio|l1tex__lsuin|sm__pipe_tma)/,
  },
  constant: { side: "memory", label: "constant cache", counters: /^idc__/ },
  tensor: { side: "compute", label: "tensor cores", counters: /^sm__(pipe_(tensor|tc)_|mem_tensor)/ },
  fp64: { side: "compute", label: "FP64 pipe", counters: /^sm__pipe_fp64/ },
  fp16: { side: "compute", label: "FP16 pipe", counters: /^sm__inst_executed_pipe_fp16$/ },
  fma: { side: "compute", label: "FMA pipe", counters: /^sm__pipe_fma/ },
  alu: { side: "compute", label: "integer and logic pipe", counters: /^sm__pipe_alu/ },
  "special-function": {
    side: "compute",
    label: "special-function and conversion pipe",
    counters: /^sm__inst_executed_pipe_xu$/,
  },
  control: {
    side: "compute",
    label: "branch and indexing units",
    counters: /^sm__inst_executed_pipe_(adu|cbu_pred_on_any)$/,
  },
  uniform: { side: "compute", label: "uniform datapath", counters: /^sm__inst_executed_pipe_uniform$/ },
  issue: { side: "compute", label: "issue slots", counters: /^sm__(issue_active|inst_executed)$/ },
};

/** Counters come from different replays, and exports round them. */
export const SAME_WITHIN_PERCENT = 2;

const UNIT_IDS = Object.keys(UNITS) as Unit[];

const unitCounters = perNames((names) =>
  names.flatMap((metric) => {
    const counter = metric.endsWith(OF_ELAPSED_PEAK) ? metric.slice(0, -OF_ELAPSED_PEAK.length) : null;
    const unit = counter && UNIT_IDS.find((id) => UNITS[id].counters.test(counter));
    return unit ? { metric, unit } : [];
  }),
);

const SUMMARY = {
  dram: `dram__throughput${OF_ELAPSED_PEAK}`,
  l2: `lts__throughput${OF_ELAPSED_PEAK}`,
  l1: `l1tex__throughput${OF_ELAPSED_PEAK}`,
  l1WhileActive: `l1tex__throughput${OF_ACTIVE_PEAK}`,
  issue: `sm__inst_issued${OF_ELAPSED_PEAK}`,
};

const activeShare = ({ get }: Quantities): number | null => ratio(get("smActiveCycles"), get("elapsedCycles"));

/** What stands in for a unit's counters on the details page, in hand-picked metrics and on Pascal. */
const STAND_INS: { unit: Unit; load(quantities: Quantities, read: ReadNumber): number | null }[] = [
  {
    unit: "dram",
    load: (quantities, read) =>
      read(SUMMARY.dram) ??
      read("fbpa__sol_pct") ??
      // On Thor these can read 0 beside heavy traffic.
      (plus(read(CONTROLLER_SHARES[0]!), read(CONTROLLER_SHARES[1]!)) || null) ??
      percent(dramBytesPerSecond(quantities), quantities.get("peakDramBytesPerSecond")),
  },
  { unit: "l2", load: (_, read) => read("ltc__sol_pct") },
  {
    unit: "l1",
    load: (quantities, read) =>
      read(SUMMARY.l1) ?? times(read(SUMMARY.l1WhileActive), activeShare(quantities)) ?? read("tex__sol_pct"),
  },
  {
    unit: "issue",
    load: (quantities, read) =>
      read(SUMMARY.issue) ?? times(quantities.get("issueSlotsPercent"), activeShare(quantities)),
  },
];

/**
 * L2's own figure also covers counters that the memory throughput leaves out. One of them reads about 80% on any stream
 * through an H100 without holding it up, so the figure counts only as far as the memory throughput bears it out.
 */
function l2Summary({ get, read }: Quantities, others: Map<Unit, number>, hasCounters: boolean): number | null {
  const [l2, memory] = [read(SUMMARY.l2), get("memoryPercent")];
  if (l2 === null || memory === null) return hasCounters ? null : l2;
  if (hasCounters) return l2 === memory && memory > Math.max(...others.values()) ? l2 : null;
  if (l2 <= memory) return l2;
  const [dram, l1] = [others.get("dram"), others.get("l1")];
  return dram !== undefined && l1 !== undefined && memory > Math.max(dram, l1) + SAME_WITHIN_PERCENT ? memory : null;
}

/** How busy each measured unit was over the whole launch, in percent of its peak. */
export function utilizationOf(quantities: Quantities): Map<Unit, number> {
  const busy = new Map<Unit, number>();
  for (const { metric, unit } of unitCounters(quantities.metrics)) {
    const value = quantities.read(metric);
    if (value !== null) busy.set(unit, Math.max(value, busy.get(unit) ?? 0));
  }
  const hasCounters = busy.has("l2");
  for (const { unit, load } of STAND_INS) {
    const value = busy.has(unit) ? null : load(quantities, quantities.read);
    if (value !== null) busy.set(unit, value);
  }
  const l2 = l2Summary(quantities, busy, hasCounters);
  if (l2 !== null) busy.set("l2", l2);
  const inOrder = new Map<Unit, number>();
  for (const unit of UNIT_IDS) if (busy.has(unit)) inOrder.set(unit, busy.get(unit)!);
  return inOrder;
}
