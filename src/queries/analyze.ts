import { type RunFinding, runFindings } from "../diagnosis/run-findings.js";
import { type Input, isTrace, kernelsOf, sessionOf } from "../model/input.js";
import { analyzeKernel, type KernelAnalysis } from "./analyze-kernel.js";
import { collectCommands, presetOf } from "./collect-command.js";
import { groupLaunches, isTimed, type KernelGroup, totalNs } from "./groups.js";
import type { KernelPlan } from "./kernel-occupancy.js";
import { checkPlan } from "./occupancy.js";
import type { TracedPrediction } from "./predict-traced.js";
import { quoteSource } from "./quote-source.js";
import { type Result, resultOf } from "./result.js";
import { type Selected, type Selection, select } from "./select.js";
import { type SourceFinder, sourceTexts } from "./source-text.js";
import type { TimelineSummary } from "./timeline/analyze.js";
import type { TracedKernel } from "./timeline/kernels.js";
import { inTurn, type WorkOptions } from "./work.js";

export interface AnalyzeOptions extends Selection, TracedPrediction, KernelPlan, WorkOptions {
  /** Adds the messages of NVIDIA's own rules to each kernel. */
  rules?: boolean;
  /** Asked for source files that an input does not carry. */
  findSource?: SourceFinder;
  /** For a quick look at a library: once this much of an input's code is analysed, its other functions are left out. */
  stopAfter?: { functions: number; instructions: number };
}

export interface InputSummary {
  name: string;
  format: string;
  profilerVersion: string | null;
  /** How many launches or functions it holds, selected or not. */
  kernelCount: number;
  selectedCount: number;
  /** The architectures of those selected. */
  targets: string[];
  /** Of the selected launches. */
  totalNs: number | null;
}

export interface AnalyzeResult extends Result<KernelAnalysis | TracedKernel> {
  /** Present for a trace, whose `kernels` come first: one for each kernel, operator and shape, not for each launch. */
  timeline?: TimelineSummary;
  inputs: InputSummary[];
  groups: KernelGroup[];
  /** About the run as a whole, most time saved first. With a trace, they are about its step. */
  findings: RunFinding[];
}

/** Gives null for a function that `stopAfter` leaves out. */
function analyzerFor(input: Input, options: AnalyzeOptions): (selected: Selected) => Promise<KernelAnalysis | null> {
  const context = {
    collectCommand: collectCommands(input),
    sourceOf: sourceTexts(input, options.findSource),
    preset: presetOf(input),
    withRules: options.rules ?? false,
    plan: options,
    cachesFlushed: sessionOf(input)?.cachesFlushed ?? null,
  };
  const sourceOf = sourceTexts(input, options.findSource);
  const { stopAfter, helpers } = options;
  let [count, instructions] = [0, 0];
  return async (selected) => {
    const enough = stopAfter && count >= stopAfter.functions && instructions >= stopAfter.instructions;
    if (enough && selected.kernel.kind === "function") return null;
    const here = () => analyzeKernel(selected, context);
    const kernel = await (helpers ? helpers.analyze(selected, options, here) : here());
    count++;
    instructions += kernel.instructionCount ?? 0;
    quoteSource(kernel, sourceOf);
    return kernel;
  };
}

export async function analyzeOne(selected: Selected, options: AnalyzeOptions): Promise<KernelAnalysis> {
  return (await analyzerFor(selected.input, { ...options, stopAfter: undefined })(selected))!;
}

/** Other inputs beside the traces are taken as reports of the same program. With none, a recording's kernels are predicted. */
async function analyzeTraces(inputs: readonly Input[], options: AnalyzeOptions): Promise<AnalyzeResult> {
  const { analyzeTimeline } = await import("./timeline/analyze.js");
  const traces = inputs.filter(isTrace);
  const others = inputs.filter((input) => !isTrace(input));
  const reports = await analyzeKernels(others, others.length > 0 ? { ...options, nvtx: undefined } : {});
  const predicts = options.predict ?? (others.length === 0 && traces.some(({ launches }) => launches));
  const predicted = predicts ? await (await import("./predict-traced.js")).predictTraced(traces, options) : null;
  const detailed = [...reports.kernels, ...(predicted?.kernels ?? [])];
  const { timeline, findings, warnings, kernels } = analyzeTimeline(traces, options, detailed);
  const summaries = traces.map(({ name, format, timeline }): InputSummary => {
    const own = kernels.filter(({ input }) => input === name);
    return {
      name,
      format,
      profilerVersion: null,
      kernelCount: timeline.gpu.length,
      selectedCount: own.length,
      targets: [...new Set(own.flatMap(({ target }) => target ?? []))],
      totalNs: null,
    };
  });
  const result = resultOf(inputs, [...kernels, ...detailed]);
  return {
    ...result,
    warnings: [...result.warnings, ...(predicted?.warnings ?? []), ...(others.length > 0 ? warnings : [])],
    inputs: [...summaries, ...reports.inputs],
    groups: reports.groups,
    findings,
    timeline,
  };
}

/** What bounds each selected kernel, and where the time of the whole run goes. For a trace: where a step's time goes. */
export const analyze = (inputs: readonly Input[], options: AnalyzeOptions = {}): Promise<AnalyzeResult> =>
  inputs.some(isTrace) ? analyzeTraces(inputs, options) : analyzeKernels(inputs, options);

async function analyzeKernels(inputs: readonly Input[], options: AnalyzeOptions): Promise<AnalyzeResult> {
  checkPlan(options, options.dynamicSharedBytes);
  const selected = select(inputs, options);
  const parts = new Map(
    inputs.map((input) => [
      input,
      { analyzer: analyzerFor(input, options), own: [] as Selected[], done: [] as KernelAnalysis[] },
    ]),
  );
  const analyses = await inTurn(selected, (one) => parts.get(one.input)!.analyzer(one), options);
  for (const [at, one] of selected.entries()) {
    parts.get(one.input)!.own.push(one);
    if (analyses[at]) parts.get(one.input)!.done.push(analyses[at]);
  }
  const summaries = Array.from(
    parts,
    ([input, { own, done }]): InputSummary => ({
      name: input.name,
      format: input.format,
      profilerVersion: sessionOf(input)?.profilerVersion ?? null,
      kernelCount: kernelsOf(input).length,
      selectedCount: own.length,
      targets: [...new Set(own.flatMap(({ kernel }) => kernel.target ?? []))],
      totalNs: totalNs(done),
    }),
  );
  const kernels = analyses.filter((kernel) => kernel !== null);
  const groups = groupLaunches(kernels);
  const byId = new Map(kernels.map((kernel) => [kernel.id, kernel]));
  const findings = runFindings(groups.map((group) => group.kernels.map((id) => byId.get(id)!).filter(isTimed)));
  return { ...resultOf(inputs, kernels), inputs: summaries, groups, findings };
}
