// Leads from a recording's heaviest launches down to their lines, with no counters.
import type { TimelineInput } from "../model/input.js";
import { InputError, type Warning } from "../model/problems.js";
import type { TracedLaunch } from "../model/recording.js";
import type { KernelAnalysis } from "./analyze-kernel.js";
import { type KernelSource, kernelSource } from "./kernel-source.js";
import { filterByName } from "./name-pattern.js";
import { predictLaunch } from "./predict.js";
import { quoteSource } from "./quote-source.js";
import { type SourceFinder, sourceTexts } from "./source-text.js";
import { groupsThatMatter, markedIfAny, tracedGroups } from "./traced-launches.js";

export interface TracedPrediction {
  /** Of a recording's `launches`. By default, a typical one of each of the three kernels that matter most. */
  predict?: TracedLaunch[];
  kernel?: string;
  findSource?: SourceFinder;
}

const PREDICTED_KERNELS = 3;

export function launchesThatMatter(traces: TimelineInput[], pattern?: string): TracedLaunch[] {
  const all = traces.flatMap(({ launches = [] }) => launches);
  const named =
    pattern === undefined ? all : filterByName(all, pattern, (one) => [one.name, one.demangledName, one.mangledName]);
  return groupsThatMatter(tracedGroups(markedIfAny(named)), PREDICTED_KERNELS).map(({ typical }) => typical);
}

async function predicted(
  launch: TracedLaunch,
  input: TimelineInput,
  id: string,
  source: KernelSource,
): Promise<KernelAnalysis> {
  const { name, demangledName, mangledName, device, grid, block, dynamicSharedBytes, durationNs } = launch;
  const [kernel, parameters] = [launch.kernel(), launch.parameters()];
  if (!kernel || !device) {
    const advice = `A recording keeps that of its heaviest kernels; for this one, run warpglass profile -k '${name}'.`;
    throw new InputError("no-code", `Its code is not in the recording. ${advice}`);
  }
  const code = (await kernel.code())[0]?.code;
  if (!parameters && code?.vendor === "nvidia" && code.constants?.parameters.length !== 0) {
    const causes =
      "That needs a driver for CUDA 12.4 or later, at most 4 KiB of them, and a graph that is not updated.";
    throw new InputError("unknown-parameters", `Its arguments were not recorded. ${causes}`);
  }
  const identity = { id, input: input.name, kind: "function", launchIndex: null, vendor: "nvidia" } as const;
  const analysis = await predictLaunch(
    kernel,
    {
      gpu: device,
      grid,
      block,
      dynamicSharedBytes,
      args: parameters ?? new Uint8Array(),
      durationNs: durationNs || undefined,
    },
    { ...identity, name, demangledName, mangledName, target: kernel.target },
    source,
  );
  return { ...analysis, process: { id: launch.process, name: null } };
}

/** A launch that cannot be predicted is left out, with a warning. */
export async function predictTraced(traces: TimelineInput[], { predict, kernel, findSource }: TracedPrediction) {
  const [kernels, warnings] = [[] as KernelAnalysis[], [] as Warning[]];
  for (const launch of predict ?? launchesThatMatter(traces, kernel)) {
    const input = traces.find(({ launches }) => launches?.includes(launch))!;
    try {
      const sourceOf = sourceTexts(input, findSource);
      kernels.push(await predicted(launch, input, `predicted:${kernels.length}`, kernelSource(input, sourceOf)));
      quoteSource(kernels.at(-1)!, sourceOf);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const message = `${launch.name} is not predicted. ${error.message}`;
      if (warnings.every((known) => known.message !== message))
        warnings.push({
          code: error.code,
          message,
          input: input.name,
        });
    }
  }
  return { kernels, warnings };
}
