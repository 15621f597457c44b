import { sliceSource } from "../../model/bytes.js";
import type { Kernel, KernelKind } from "../../model/kernel.js";
import { type Dimensions, type Launch, type Process, volumeOf } from "../../model/launch.js";
import type { Metrics } from "../../model/metrics.js";
import { deviceOf, durationOf, targetOf } from "../device-attributes.js";
import type { ReadContext } from "../reader.js";
import type { RecordKind, ReportRecord } from "./blocks.js";
import { functionAddresses, launchCode } from "./code.js";
import { Message } from "./message.js";
import type { MetricNames } from "./metric-names.js";
import { readMetrics } from "./metrics.js";
import type { ModuleIndex, ReportModule } from "./modules.js";
import { readNvtx } from "./nvtx.js";
import { readRuleMessages } from "./rules.js";
import { readSection } from "./sections.js";
import { salvage } from "./wire.js";

/** The four kinds of result hold the same things under different field numbers. 0 is a field that a kind lacks. */
interface Layout {
  kind: KernelKind;
  name: number;
  metrics: number;
  sections: number;
  rules: number;
  nvtx: number;
  context: number;
  stream: number;
  clocks: number;
  modules: number;
}

// biome-ignore format: a table
export const LAYOUTS: Record<Exclude<RecordKind, "module">, Layout> = {
  kernel:         { kind: "launch", name: 6,  metrics: 13, sections: 17, rules: 19, nvtx: 21, context: 22, stream: 23, clocks: 25, modules: 0 },
  range:          { kind: "range",  name: 0,  metrics: 4,  sections: 7,  rules: 20, nvtx: 10, context: 11, stream: 0,  clocks: 12, modules: 15 },
  "command-list": { kind: "range",  name: 18, metrics: 4,  sections: 7,  rules: 21, nvtx: 10, context: 11, stream: 12, clocks: 13, modules: 17 },
  graph:          { kind: "graph",  name: 0,  metrics: 4,  sections: 7,  rules: 22, nvtx: 10, context: 11, stream: 12, clocks: 13, modules: 17 },
};
const THREAD = 1;
const KERNEL = { mangledName: 5, demangledName: 7, grid: 10, block: 11, module: 15 };
const EXECUTED_LOCKED = 2;

/** What the results of one report share. */
export interface ReportState {
  names: MetricNames;
  modules: ModuleIndex;
  context: ReadContext;
}

function dimensions(size: Message | null): Dimensions | null {
  return size && [size.number(1) ?? 1, size.number(2) ?? 1, size.number(3) ?? 1];
}

/** Up to 2020.2 the grid was recorded in threads. */
function gridInBlocks(grid: Dimensions | null, block: Dimensions | null, metrics: Metrics): Dimensions | null {
  if (!grid || !block) return grid;
  const inBlocks = grid.map((size, axis) => size / block[axis]!) as Dimensions;
  const fits = inBlocks.every(Number.isInteger) && volumeOf(inBlocks) === metrics.value("launch__grid_size");
  return fits ? inBlocks : grid;
}

/** The parts of a launch that are decoded on demand. They hold the record's place in the file, never its bytes. */
function onDemand(
  record: ReportRecord,
  layout: Layout,
  state: ReportState,
  metricNames: readonly string[],
): Pick<Launch, "sections" | "rules"> {
  const load = (): Message => Message.of(record.bytes);
  const each = <T>(result: Message, field: number, what: string, decode: (part: Message) => T | T[]): T[] =>
    result.entries(field).flatMap((at) =>
      salvage(
        () => decode(result.messageAt(at)),
        (cause) => {
          warnOfPart(record, state, what, cause);
          return [];
        },
      ),
    );
  return {
    sections() {
      const collected = new Set(metricNames);
      return each(load(), layout.sections, "sections", (section) => readSection(section, collected));
    },
    rules: () => each(load(), layout.rules, "rule results", readRuleMessages),
  };
}

function warnOfPart(record: ReportRecord, { context }: ReportState, what: string, cause: string): void {
  context.warn("damaged", `Some ${what} of the launch at byte ${record.offset} are left out: ${cause}.`);
}

/** Made here, since a closure keeps all that its neighbours use, which would be a launch's bytes. */
const metricsWarner = (record: ReportRecord, state: ReportState) => (cause: string) =>
  warnOfPart(record, state, "metrics", cause);

function modulesOf(
  result: Message,
  record: ReportRecord,
  layout: Layout,
  index: ModuleIndex,
  process: number | null,
): ReportModule[] {
  const own = layout.kind === "launch" ? result.span(KERNEL.module) : null;
  if (own) return [index.add(sliceSource(record.bytes, own.start, own.size), process)];
  return result.integers(layout.modules).flatMap((reference) => index.find(reference, process) ?? []);
}

/** Indexes one profiled kernel, range or graph. */
export function readResult(record: ReportRecord, layout: Layout, process: Process | null, state: ReportState): Kernel {
  const result = Message.of(record.bytes);
  const warn = metricsWarner(record, state);
  const { metrics, reread } = readMetrics({ result, bytes: record.bytes }, layout.metrics, state.names, warn);
  const kernel = layout.kind === "launch" ? result : null;
  const locked = result.message(layout.clocks)?.number(EXECUTED_LOCKED) ?? null;
  const block = dimensions(kernel?.message(KERNEL.block) ?? null);
  if (block?.includes(0)) {
    state.context.warn(
      "profiler-error",
      `The launch of ${result.text(layout.name)} at byte ${record.offset} was not measured: ncu failed while profiling it. Look for ==ERROR== in its output.`,
    );
  }
  const launch: Launch = {
    process,
    device: deviceOf(metrics),
    context: result.number(layout.context),
    stream: result.number(layout.stream),
    grid: gridInBlocks(dimensions(kernel?.message(KERNEL.grid) ?? null), block, metrics),
    block,
    durationNs: durationOf(metrics),
    nvtx: readNvtx(result.message(layout.nvtx), result.number(THREAD)),
    clocksLocked: locked === null ? null : locked !== 0,
    metrics: reread,
    ...onDemand(record, layout, state, metrics.names()),
  };
  const mangledName = kernel?.text(KERNEL.mangledName) || null;
  const target = targetOf(metrics);
  const modules = modulesOf(result, record, layout, state.modules, process?.id ?? null);
  return {
    kind: layout.kind,
    name: result.text(layout.name) || mangledName || layout.kind,
    demangledName: kernel?.text(KERNEL.demangledName) || null,
    mangledName,
    vendor: "nvidia",
    target,
    launch,
    ...launchCode(modules, { mangledName, target }, functionAddresses(metrics), state.context),
  };
}
