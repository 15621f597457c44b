import { ratio, times } from "./arithmetic.js";
import { metricFamily } from "./families.js";
import type { Quantities } from "./vocabulary.js";

export interface MathRate {
  /** "fp32", "fp64", "fp16", or "tensor-" and the input type, such as "tensor-bf16". */
  precision: string;
  /** A multiply-add counts as two. */
  flopsPerSecond: number;
  /** At the clock of this launch. */
  peakFlopsPerSecond: number | null;
}

/** `operations` are per thread instruction, as Nsight Compute's roofline counts them. */
function counters(instruction: string, operations: number) {
  const counter = `sass_thread_inst_executed_op_${instruction}_pred_on.sum`;
  return {
    operations,
    bySubpartition: `smsp__${counter}`,
    bySm: `sm__${counter}`,
    perCycle: `smsp__${counter}.per_cycle_elapsed`,
    peakPerCycle: `sm__${counter}.peak_sustained`,
  };
}

/** The fused instruction sets the peak. */
const PIPES = [
  {
    precision: "fp32",
    fused: counters("ffma", 2),
    others: [
      counters("fadd", 1),
      counters("fmul", 1),
      counters("ffma2", 4),
      counters("fadd2", 2),
      counters("fmul2", 2),
    ],
  },
  { precision: "fp64", fused: counters("dfma", 2), others: [counters("dadd", 1), counters("dmul", 1)] },
  { precision: "fp16", fused: counters("hfma", 4), others: [counters("hadd", 2), counters("hmul", 2)] },
];

function flopsOf({ get, read }: Quantities, of: ReturnType<typeof counters>): number | null {
  const perSecond =
    times(read(of.perCycle), get("smHz")) ??
    times(ratio(read(of.bySubpartition) ?? read(of.bySm), get("durationNs")), 1e9);
  return times(perSecond, of.operations);
}

function pipeRates(quantities: Quantities): MathRate[] {
  const rates: MathRate[] = [];
  for (const { precision, fused, others } of PIPES) {
    const flops = flopsOf(quantities, fused);
    if (flops === null) continue;
    rates.push({
      precision,
      flopsPerSecond: others.reduce((all, other) => all + (flopsOf(quantities, other) ?? 0), flops),
      peakFlopsPerSecond: times(times(quantities.read(fused.peakPerCycle), fused.operations), quantities.get("smHz")),
    });
  }
  return rates;
}

const tensorCounters = metricFamily(/^(sm__ops_path_tensor_(?:op_[a-z]+_)?src_([a-z]+\d+)\w*)\.sum\.per_second$/);

/** Tensor counters overlap: a total per input type, and parts of it by instruction, output type and sparsity. */
function tensorRates({ metrics, read, get }: Quantities): MathRate[] {
  const byPrecision = new Map<string, MathRate>();
  for (const [name, counter, type] of tensorCounters(metrics)) {
    const flopsPerSecond = read(name);
    if (!flopsPerSecond) continue;
    const peakFlopsPerSecond = times(read(`${counter}.sum.peak_sustained`), get("smHz"));
    const precision = `tensor-${type}`;
    const best = byPrecision.get(precision);
    // Of the counters that hold the work, the lowest peak is that of the instruction really used, not of a sparse one.
    const same = best && Math.abs(flopsPerSecond / best.flopsPerSecond - 1) < 0.02;
    const better = same
      ? (peakFlopsPerSecond ?? Infinity) < (best.peakFlopsPerSecond ?? Infinity)
      : flopsPerSecond > (best?.flopsPerSecond ?? 0);
    if (better) byPrecision.set(precision, { precision, flopsPerSecond, peakFlopsPerSecond });
  }
  return [...byPrecision.values()];
}

/** The rate of each kind of math that was counted. Empty when none was. */
export function mathRatesOf(quantities: Quantities): MathRate[] {
  const pipes = pipeRates(quantities);
  return pipes.length === 0 ? [] : [...pipes, ...tensorRates(quantities)];
}
