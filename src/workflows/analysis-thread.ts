// One of the threads of helpers.ts.
import { on } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import type { KernelInput } from "../model/input.js";
import { analyzeOne } from "../queries/analyze.js";
import type { KernelAnalysis } from "../queries/analyze-kernel.js";
import { indexInInput, withKernels } from "../queries/select.js";
import { installedDisassemblers as disassembler } from "../toolchain/disassemblers.js";
import { sourcesUnder } from "../toolchain/source-root.js";
import type { HelperJob, HelperSetup } from "./helpers.js";
import { openNvccOutput } from "./nvcc-output.js";
import { openPath } from "./open.js";

const { targets, settings } = workerData as HelperSetup;
const { sourceRoot, ...plan } = settings;
const options = { ...plan, findSource: sourceRoot === undefined ? undefined : sourcesUnder(sourceRoot) };
const inputs = new Map<HelperJob["place"], Promise<KernelInput>>();

async function opened({ identity: { input: name }, compiled }: HelperJob): Promise<KernelInput> {
  if (!compiled) return withKernels(await openPath(name, { targets }));
  const files = compiled.sources.map(({ path, text }) => ({ path, text: () => text }));
  return { ...(await openNvccOutput(compiled.output, { name, disassembler })), files: () => files };
}

/** Null for a function that gives a warning, so that the warning arises on the main thread. */
async function analyzed(job: HelperJob): Promise<KernelAnalysis | null> {
  const { identity, statedLaunch, place, compiled } = job;
  if (compiled || !inputs.has(place)) inputs.set(place, opened(job));
  const input = await inputs.get(place)!;
  const kernel = input.kernels[indexInInput(identity)];
  // The file may have been built again meanwhile.
  if (kernel?.mangledName !== identity.mangledName || kernel.target !== identity.target) return null;
  const warnings = input.warnings.length;
  const analysis = await analyzeOne({ input, identity, kernel: { ...kernel, statedLaunch } }, options);
  return input.warnings.length === warnings ? analysis : null;
}

async function help(): Promise<void> {
  for await (const [job] of on(parentPort!, "message")) parentPort!.postMessage(await analyzed(job).catch(() => null));
}

void help();
