import { measuredCode } from "../analysis/profile/executed-code.js";
import { type Gap, gapsOf } from "../analysis/sections/gaps.js";
import { type Sections, sectionsOf } from "../analysis/sections/sections.js";
import { type Bound, boundOf } from "../analysis/sections/speed-of-light.js";
import type { Authorship } from "../diagnosis/authorship.js";
import { measuredCost } from "../diagnosis/cost/measured.js";
import { type Diagnosed, type Diagnosis, diagnose } from "../diagnosis/diagnose.js";
import type { KernelFinding } from "../diagnosis/findings.js";
import { kernelFacts } from "../diagnosis/kernel-facts.js";
import type { Plan } from "../diagnosis/plan.js";
import { isTimed, type KernelFacts, type Subject } from "../diagnosis/subject.js";
import { verdictOf } from "../diagnosis/verdict.js";
import type { PlacedCode } from "../model/code.js";
import type { Pattern } from "../model/finding.js";
import type { AmdResources, Kernel, Resources } from "../model/kernel.js";
import type { Device, Dimensions, Launch, NvtxRange, Process, RuleMessage } from "../model/launch.js";
import { type Quantities, quantitiesOf } from "../quantities/vocabulary.js";
import type { CodeAnalysis, CodeSummary } from "./analyze-code.js";
import type { WaveAnalysis } from "./analyze-wave.js";
import { type KernelPlan, kernelOccupancy, planFor } from "./kernel-occupancy.js";
import { kernelSource } from "./kernel-source.js";
import type { KernelOccupancy } from "./occupancy.js";
import type { Predicted } from "./predicted.js";
import type { KernelIdentity, Selected } from "./select.js";
import type { SilencedFinding } from "./silencing.js";
import type { SourceText } from "./source-text.js";

export interface NotMeasured {
  gaps: Gap[];
  /** Profiles this launch again with everything that the four steps need. Quoted for a POSIX shell. */
  command: string;
  /** The preset of `warpglass profile` that left these out on purpose, if one was used. */
  preset: string | null;
}

export interface KernelAnalysis extends KernelIdentity, Authorship {
  process: Process | null;
  device: Device | null;
  grid: Dimensions | null;
  block: Dimensions | null;
  nvtx: NvtxRange[];
  durationNs: number | null;
  bound: Bound | null;
  /** One sentence on what bounds the launch. Null for code that was not run. */
  verdict: string | null;
  /** In the code. */
  instructionCount: number | null;
  /** By warps, at run time. */
  executedInstructions: number | null;
  resources: Resources;
  /** Calculated, where `steps.occupancy` is measured. Null where the target or the registers are not known. */
  occupancy: KernelOccupancy | null;
  /** Null for a launch, and where there is no decoded code. */
  code: CodeSummary | null;
  /** Present for AMD, whose `occupancy` is here. */
  wave?: WaveAnalysis;
  pattern: Pattern | null;
  /** Null when nothing is worth doing, and where nothing can be priced. */
  plan: Plan | null;
  /** Null unless the launch's profile was predicted. */
  predicted: Predicted | null;
  /** Most valuable first. */
  findings: KernelFinding[];
  /** Present where comments in the source accept some faults, which are then in no finding or plan. */
  silenced?: SilencedFinding[];
  /** Null for ranges, graphs, code that was not run, and launches without their throughputs. */
  diagnosis: Diagnosis | null;
  /** Null for code that was not run. */
  steps: Sections | null;
  /** Null when the steps lack nothing. */
  notMeasured: NotMeasured | null;
  /** What NVIDIA's own rules said. Present when asked for. */
  rules?: RuleMessage[];
}

export interface AmdKernelAnalysis extends KernelAnalysis {
  resources: AmdResources;
  wave: WaveAnalysis;
}

export interface KernelContext {
  collectCommand(launchIndex: number, gaps: Gap[]): string;
  preset: string | null;
  withRules: boolean;
  cachesFlushed: boolean | null;
  plan: KernelPlan;
  sourceOf(path: string): SourceText;
}

function resourcesOf(kernel: Kernel, quantities: Quantities | null): Resources {
  const stated = kernel.resources();
  // A range's or graph's launch figures are maxima over its kernels.
  if (!quantities || kernel.kind !== "launch" || stated.vendor === "amd") return stated;
  const { get } = quantities;
  return {
    ...stated,
    registers: get("registers") ?? stated.registers,
    staticSharedBytes: get("staticSharedBytes") ?? stated.staticSharedBytes,
    dynamicSharedBytes: get("dynamicSharedBytes"),
    barriers: get("barriers") ?? stated.barriers,
  };
}

/** Loaded on demand, since a report has no use for it. */
async function analyzeUnrun(
  kernel: Kernel,
  facts: KernelFacts,
  plan: KernelPlan,
  isStated: boolean,
): Promise<CodeAnalysis & { wave?: WaveAnalysis }> {
  if (kernel.vendor === "amd") return (await import("./analyze-wave.js")).analyzeWave(kernel, facts, plan);
  return (await import("./analyze-code.js")).analyzeCode(facts, plan.block, isStated, kernel.statedLaunch?.blockWidth);
}

/** In a shorter launch, what the code suggests is not worth the time that it takes to find. */
const LEAST_HINTED_NS = 20_000;

/** Where instructions were not counted, the code's own findings stand in as far as the counters leave them open. */
async function diagnoseLaunch(
  subject: Subject,
  block: Dimensions | null,
  cachesFlushed: boolean | null,
): Promise<Partial<Diagnosed>> {
  const { code, executed, cost } = subject;
  const measured = isTimed(subject) ? diagnose(subject, cachesFlushed) : null;
  if (!code || !block || (cost && (executed || cost.durationNs < LEAST_HINTED_NS))) return measured ?? {};
  const { findingsFromCode, withHints } = await import("../diagnosis/static-findings.js");
  const hints = findingsFromCode({ ...subject, code }, block);
  return { ...measured, findings: measured ? withHints(measured, hints, cost!.durationNs) : hints };
}

function measuredSubject(
  facts: KernelFacts,
  quantities: Quantities,
  sections: Sections,
  placed: PlacedCode | undefined,
): Subject {
  const executed = measuredCode(quantities.metrics, placed);
  return { ...facts, basis: "measured", executed, cost: measuredCost(facts, quantities, sections, executed) };
}

const launchFacts = (
  launch: Launch | null,
): Pick<KernelAnalysis, "process" | "device" | "grid" | "block" | "nvtx"> => ({
  process: launch?.process ?? null,
  device: launch?.device ?? null,
  grid: launch?.grid ?? null,
  block: launch?.block ?? null,
  nvtx: launch?.nvtx ?? [],
});

export async function analyzeKernel(
  { input, kernel, identity }: Selected,
  context: KernelContext,
): Promise<KernelAnalysis> {
  const { launch, kind } = kernel;
  const placed = kind === "launch" || kind === "function" ? (await kernel.code())[0] : undefined;
  const code = placed?.code;
  const quantities = launch && quantitiesOf(launch.metrics());
  const steps = quantities && sectionsOf(quantities, kind, code);
  const bound = steps?.speedOfLight ? boundOf(steps.speedOfLight) : null;
  const gaps = steps ? gapsOf(steps) : [];
  const resources = resourcesOf(kernel, quantities);
  const { silences, silenced, lineText } = kernelSource(input, context.sourceOf);
  const facts = { ...kernelFacts(kernel, code ?? null, resources), silences, lineText };
  const { cachesFlushed, preset } = context;
  const measured =
    steps && kind === "launch"
      ? await diagnoseLaunch(measuredSubject(facts, quantities, steps, placed), launch!.block, cachesFlushed)
      : {};
  const plan = planFor(kernel, context.plan);
  const unrun = launch ? null : await analyzeUnrun(kernel, facts, plan, context.plan.block === undefined);
  return {
    ...identity,
    ...launchFacts(launch),
    durationNs: quantities?.get("durationNs") ?? null,
    bound,
    verdict: steps && verdictOf(bound, steps, quantities, kind),
    instructionCount: code?.text.length ?? null,
    executedInstructions: quantities?.get("executedInstructions") ?? null,
    resources,
    occupancy: kernelOccupancy(kernel, resources, quantities, plan),
    language: facts.language,
    owner: facts.owner,
    pattern: facts.pattern,
    plan: measured.plan ?? null,
    predicted: null,
    findings: measured.findings ?? unrun?.findings ?? [],
    ...(silenced.length > 0 && { silenced }),
    diagnosis: measured.diagnosis ?? null,
    code: unrun?.code ?? null,
    ...(unrun?.wave && { wave: unrun.wave }),
    steps,
    notMeasured:
      gaps.length > 0 ? { gaps, command: context.collectCommand(identity.launchIndex!, gaps), preset } : null,
    ...(context.withRules && { rules: launch?.rules() ?? [] }),
  };
}
