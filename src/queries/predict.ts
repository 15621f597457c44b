// The analysis of a launch that no counters measured: its profile is predicted, and then diagnosed like any other.
import { packArguments, splitList } from "../analysis/predicted/arguments.js";
import { predictProfile } from "../analysis/predicted/profile.js";
import { authorshipOf } from "../diagnosis/authorship.js";
import { type PlacedLaunch, predictedCost } from "../diagnosis/cost/predicted.js";
import { diagnose } from "../diagnosis/diagnose.js";
import { kernelFacts } from "../diagnosis/kernel-facts.js";
import { predictedVerdict } from "../diagnosis/predicted-verdict.js";
import { type Card, cardOf } from "../hardware/cards.js";
import { machineOf } from "../hardware/machine.js";
import { smLimits } from "../hardware/nvidia.js";
import { launchObstacles, occupancyOf, warpsPerBlock } from "../hardware/occupancy.js";
import { smVersion } from "../isa/nvidia/generation.js";
import type { NvidiaCode } from "../model/code.js";
import type { Kernel } from "../model/kernel.js";
import { volumeOf } from "../model/launch.js";
import { InputError } from "../model/problems.js";
import { quantitiesOf } from "../quantities/vocabulary.js";
import type { KernelAnalysis } from "./analyze-kernel.js";
import { kernelOccupancy } from "./kernel-occupancy.js";
import type { KernelSource } from "./kernel-source.js";
import { type CheckedLaunch, checkedLaunch, type LaunchToPredict } from "./launch-to-predict.js";
import { plannedCarveout } from "./occupancy.js";
import { isOpenEnded, type Predicted, predictedOf, withGuessesNamed } from "./predicted.js";
import type { KernelIdentity } from "./select.js";

export type PredictedAnalysis = KernelAnalysis & { predicted: Predicted };

const VOLTA = 70;
/** For a listing that does not state them. So few never limit the warps on an SM. */
const ASSUMED_REGISTERS = 32;

async function codeOf(kernel: Kernel): Promise<NvidiaCode> {
  const code = (await kernel.code())[0]?.code;
  if (code?.vendor !== "nvidia" || code.text.length === 0 || code.text.includes("")) {
    const message = `A prediction needs the machine code of ${kernel.name}, which is missing or could not be decoded.`;
    throw new InputError("no-code", `${message} Give its source, cubin, object file or program.`);
  }
  if ((smVersion(code.target) ?? 0) >= VOLTA) return code;
  throw new InputError(
    "no-code",
    `Launches are predicted for sm_${VOLTA} and later, and this code is for ${code.target}.`,
  );
}

function placed(kernel: Kernel, code: NvidiaCode, card: Card, launch: CheckedLaunch): PlacedLaunch {
  const { grid, block } = launch;
  const { registers, staticSharedBytes, barriers, maxThreadsPerBlock, stackBytes } = kernel.resources();
  const sm = smLimits(card.target)!;
  const needs = {
    threads: volumeOf(block),
    registers: registers ?? ASSUMED_REGISTERS,
    sharedBytes: (staticSharedBytes ?? 0) + (launch.dynamicSharedBytes ?? 0),
    barriers: barriers ?? 0,
    carveoutBytes: plannedCarveout(sm, launch),
    maxThreads: maxThreadsPerBlock || undefined,
  };
  const obstacles = launchObstacles(sm, needs);
  if (obstacles.length > 0)
    throw new InputError("bad-option", `This launch of ${kernel.name} would fail. ${obstacles.join(" ")}`);

  const [blocks, sms, warps] = [volumeOf(grid), card.smCount, warpsPerBlock(needs.threads)];
  const { blocksPerSm: fitting, warpsPerSm: capacity } = occupancyOf(sm, needs);
  const residentWarps = Math.min(capacity, Math.max(1, blocks / sms) * warps);
  // The driver gives shared memory no more than the blocks need, and L1 the rest.
  const shared = fitting * (needs.sharedBytes + sm.reservedSharedBytes);
  const l1Bytes = sm.dataCacheBytes - (sm.carveouts.find((size) => size >= shared) ?? sm.carveouts.at(-1)!);
  const blocksPerSm = Math.min(fitting, Math.ceil(blocks / sms));
  const { name, demangledName } = kernel;
  const args = typeof launch.args === "string" ? splitList(launch.args) : launch.args;
  const parameters = packArguments({ name, demangledName, parameters: code.constants?.parameters }, args);
  const known = { grid, block, parameters, stackBytes: stackBytes ?? 0 };
  return {
    profile: predictProfile(code, known, { sms, blocks, blocksPerSm, l1Bytes, l2Bytes: card.l2CacheBytes }),
    card,
    machine: machineOf(card.target, card.name),
    geometry: {
      sms,
      blocks,
      warpsPerBlock: warps,
      capacity,
      residentWarps,
      ghz: card.clockHz / 1e9,
      needs: { sm, block: needs },
    },
  };
}

function identityOf({ name, demangledName, mangledName, vendor, target }: Kernel): KernelIdentity {
  return {
    id: "0:0",
    input: name,
    kind: "function",
    launchIndex: null,
    name,
    demangledName,
    mangledName,
    vendor,
    target,
  };
}

/**
 * The time, the bound, the findings and the plan of one launch of a function, such as one of an input's `kernels`.
 * A tracer gives the launch's `args` as their bytes, and its `durationNs`.
 */
export async function predictLaunch(
  kernel: Kernel,
  asked: LaunchToPredict,
  identity = identityOf(kernel),
  source?: KernelSource,
): Promise<PredictedAnalysis> {
  const card = cardOf(asked.gpu);
  if (kernel.vendor === "amd") throw new InputError("no-code", "Launches are predicted only for NVIDIA's code.");
  const stated = kernel.launch && quantitiesOf(kernel.launch.metrics()).get("dynamicSharedBytes");
  const launch = checkedLaunch(kernel, card, {
    ...asked,
    dynamicSharedBytes: asked.dynamicSharedBytes ?? stated ?? undefined,
  });
  const code = await codeOf(kernel);
  const onCard = { ...kernel, kind: "function" as const, launch: null, target: card.target };
  const resources = { ...kernel.resources(), dynamicSharedBytes: launch.dynamicSharedBytes ?? 0 };
  const running = placed(kernel, code, card, launch);
  const prediction = predictedCost(running, launch.durationNs ?? null);
  const { cost, executed } = prediction;
  const authorship = authorshipOf(kernel, code, kernel.launch !== null || launch.args instanceof Uint8Array);
  const { silenced = [], ...fromSource } = source ?? {};
  const facts = { ...kernelFacts(onCard, code, resources), ...authorship, ...fromSource, machine: running.machine };
  const predicted = predictedOf(running, prediction);
  const { findings, plan, diagnosis } = diagnose({ ...facts, basis: "predicted", executed, cost }, null);
  return {
    ...identity,
    kind: "function",
    process: null,
    device: { id: null, name: card.name },
    grid: launch.grid,
    block: launch.block,
    nvtx: [],
    durationNs: launch.durationNs ?? null,
    ...predictedVerdict(cost),
    instructionCount: code.text.length,
    executedInstructions: null,
    resources,
    occupancy: kernelOccupancy(onCard, resources, null, launch),
    language: facts.language,
    owner: facts.owner,
    pattern: facts.pattern,
    predicted,
    findings: findings.map((finding) => withGuessesNamed(finding, running.profile)),
    ...(silenced.length > 0 && { silenced }),
    plan: plan && { ...plan, steps: plan.steps.map((step) => withGuessesNamed(step, running.profile)) },
    // Work that was only fitted to the time may well be waste.
    diagnosis: isOpenEnded(predicted) ? { ...diagnosis, nearLimit: null, headroom: null } : diagnosis,
    code: null,
    steps: null,
    notMeasured: null,
  };
}
