// All that the viewer shows of one kernel, but for its code.

import { smLimits } from "../../hardware/nvidia.js";
import type { BlockNeeds } from "../../hardware/occupancy.js";
import { type Input, type Session, sessionOf } from "../../model/input.js";
import type { Kernel } from "../../model/kernel.js";
import type { Section } from "../../model/launch.js";
import type { MetricValue } from "../../model/metrics.js";
import type { Warning } from "../../model/problems.js";
import { SECTOR_BYTES } from "../../model/sizes.js";
import { times } from "../../quantities/arithmetic.js";
import { type Quantities, type Quantity, quantitiesOf } from "../../quantities/vocabulary.js";
import type { KernelAnalysis } from "../analyze-kernel.js";
import { type Conditions, conditionsOf } from "../diff/conditions.js";
import { isDebugBuild, lossIn } from "../diff/unseen.js";
import { type KernelPlan, launchNeeds } from "../kernel-occupancy.js";
import type { TracedKernel } from "../timeline/kernels.js";

export type MetricRow = [name: string, value: MetricValue, unit: string | null];

/** Bytes over one link of the memory system. */
export interface Link {
  readBytes: number | null;
  writtenBytes: number | null;
}

export interface Inspection {
  analysis: KernelAnalysis;
  /** By name, with those that are sampled over time last. */
  metrics: MetricRow[];
  sections: Section[];
  /** From the threads outwards. Null for code that was not run. */
  traffic: Record<"global" | "local" | "copies" | "l2" | "dram", Link> | null;
  /** Where the occupancy calculator starts. Null where it does not describe this kernel. */
  needs: (BlockNeeds & { target: string }) | null;
  session: Session | null;
  stream: number | null;
  clocksLocked: boolean | null;
  conditions: Conditions | null;
  /** Whether it is a debug build or from a damaged input, so that a fault can go unseen. */
  obscured: boolean;
  /** Of the whole file, as far as it has been decoded. */
  warnings: Warning[];
  /**
   * Present for a trace's kernel. The rest is then of the launch of a report that stands for it, or of its prediction.
   * With neither there is an `obstacle`, which is null where the trace simply has no code.
   */
  traced?: { kernel: TracedKernel; obstacle?: string | null };
}

/** Of a kernel that has neither counters nor code. */
export const UNMEASURED = {
  ...{ metrics: [], sections: [], traffic: null, needs: null, session: null },
  ...{ stream: null, clocksLocked: null, conditions: null, obscured: false },
};

function trafficOf({ get }: Quantities): Inspection["traffic"] {
  const inSectors = (read: Quantity, written: Quantity): Link => ({
    readBytes: times(get(read), SECTOR_BYTES),
    writtenBytes: times(get(written), SECTOR_BYTES),
  });
  const [loaded, stored] = [get("bulkLoadBytes"), get("bulkStoreBytes")];
  const copies = {
    readBytes: loaded,
    writtenBytes: stored === null ? null : stored + (get("bulkReductionBytes") ?? 0),
  };
  const besides = (all: number | null, copied: number | null) =>
    all === null ? null : Math.max(0, all - (copied ?? 0));
  // L2 counts a multicast copy once and the SMs once each, so only the SMs' own counts can be divided.
  const l2 =
    loaded || copies.writtenBytes
      ? {
          readBytes: besides(get("smReceivedBytes"), loaded),
          writtenBytes: besides(get("smSentBytes"), copies.writtenBytes),
        }
      : inSectors("l2ReadSectors", "l2WriteSectors");
  return {
    global: inSectors("globalLoadSectors", "globalStoreSectors"),
    local: inSectors("localLoadSectors", "localStoreSectors"),
    copies,
    l2,
    dram: { readBytes: get("dramReadBytes"), writtenBytes: get("dramWriteBytes") },
  };
}

function needsOf(
  kernel: Kernel,
  { occupancy, resources }: KernelAnalysis,
  quantities: Quantities | null,
  plan: KernelPlan,
) {
  const sm = smLimits(kernel.target ?? [plan.target].flat()[0] ?? "");
  if (!sm || !occupancy) return null;
  const { target } = sm;
  if (quantities) return { target, ...launchNeeds(sm, kernel, resources, quantities)! };
  const { threads, registers, sharedBytes } = occupancy;
  const maxThreads = resources.maxThreadsPerBlock || undefined;
  return { target, threads, registers, sharedBytes, barriers: resources.barriers ?? 0, maxThreads };
}

/** Counters that are sampled over time are named after their group, as in "TPC.TriageCompute.sm__cycles_active". */
const isSampled = (name: string): boolean => /^[A-Z]/.test(name);
/** What only names other metrics comes after all that have values. */
const rankOf = (name: string): number => (/^(breakdown|group):/.test(name) ? 2 : Number(isSampled(name)));

export async function inspectionOf(
  { input, kernel }: { input: Input; kernel: Kernel },
  analysis: KernelAnalysis,
  plan: KernelPlan,
): Promise<Inspection> {
  const { launch } = kernel;
  const metrics = launch?.metrics();
  const quantities = metrics ? quantitiesOf(metrics) : null;
  const names = metrics?.names().toSorted((a, b) => rankOf(a) - rankOf(b) || (a < b ? -1 : 1)) ?? [];
  return {
    analysis,
    metrics: names.map((name) => [name, metrics!.value(name), metrics!.unit(name)]),
    sections: launch?.sections().filter((section) => section.metrics.length > 0) ?? [],
    traffic: quantities && trafficOf(quantities),
    needs: needsOf(kernel, analysis, quantities, plan),
    session: sessionOf(input),
    stream: launch?.stream ?? null,
    clocksLocked: launch?.clocksLocked ?? null,
    conditions: conditionsOf({ input, kernel }),
    obscured: isDebugBuild(input, (await kernel.code())[0]?.code) || lossIn(input) !== null,
    warnings: input.warnings,
  };
}
