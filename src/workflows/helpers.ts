// Analyses functions on all cores, of which the main thread has one. Each other thread opens the code for itself.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isAbsolute } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { filesOf, type Input, type NvccOutput } from "../model/input.js";
import type { StatedLaunch } from "../model/kernel.js";
import type { KernelAnalysis } from "../queries/analyze-kernel.js";
import type { KernelPlan } from "../queries/kernel-occupancy.js";
import type { KernelIdentity, Selected } from "../queries/select.js";
import type { FunctionOptions, Helpers } from "../queries/work.js";
import { packagePath } from "../toolchain/package.js";

/** Threads take about as long to start and warm up as this many functions do. */
const FUNCTIONS_BEFORE_THREADS = 50;
/** Each holds an index of the library, and the code that it works on. */
const MAX_THREADS = 16;
/** Enough to last while the main thread, which hands them out, is at a long function. */
const JOBS_PER_THREAD = 8;
/** A project's code can be too large to keep, and a comparison goes back and forth between two files. */
const FILES_PER_THREAD = 4;
export const THREADED_FORMATS = ["elf", "fatbin", "archive", "pe", "coff"];
/** V8 would reserve 128 MB for each thread, and ends the process if a limit on address space forbids that. */
export const THREAD_LIMITS = { codeRangeSizeMb: 16 };

/** `FunctionOptions` as plain data, with the folder that has the comments which silence findings. */
type Settings = { [Name in keyof Required<KernelPlan>]: KernelPlan[Name] } & { rules?: boolean; sourceRoot?: string };

export function settingsOf(options: FunctionOptions): Settings {
  const { block, grid, smCount, carveoutPercent, dynamicSharedBytes, target, rules, findSource } = options;
  return { block, grid, smCount, carveoutPercent, dynamicSharedBytes, target, rules, sourceRoot: findSource?.root };
}

export interface HelperSetup {
  targets: string[] | undefined;
  settings: Settings;
}

export interface HelperJob {
  identity: KernelIdentity;
  statedLaunch: StatedLaunch | undefined;
  /** Where the thread keeps the input: a binary under its name, and compiled code in a numbered place. */
  place: string | number;
  /** Compiled code that is new to the thread. */
  compiled?: { output: NvccOutput; sources: { path: string; text: string }[] };
}

interface Thread {
  worker: Worker;
  /** A thread answers in the order in which it was asked. */
  waiting: ((answer: KernelAnalysis | null) => void)[];
  /** The compiled code in each of its places, and how much it was ever sent. */
  held: NvccOutput[];
  sent: number;
}

function startThread(workerData: HelperSetup, onFailure: () => void): Thread {
  const worker = new Worker(packagePath("dist/analysis-thread.cjs"), { workerData, resourceLimits: THREAD_LIMITS });
  const waiting: Thread["waiting"] = [];
  worker.on("message", (answer) => {
    waiting.shift()!(answer);
    if (waiting.length === 0) worker.unref();
  });
  // What it was given is done on the main thread, where a fault of the analysis itself shows again.
  worker.on("error", () => {
    onFailure();
    for (const answer of waiting.splice(0)) answer(null);
  });
  worker.unref();
  return { worker, waiting, held: [], sent: 0 };
}

const outputOf = (input: Input): NvccOutput | undefined => (input.kind === "code" ? input.nvccOutput : undefined);

const isOnDisk = ({ format, name }: Input): boolean =>
  THREADED_FORMATS.includes(format) && !!statSync(name, { throwIfNoEntry: false })?.isFile();

/** Opening compiled code costs as much as several functions, so of the busy threads one that holds it comes first. */
function threadFor(threads: Thread[], output: NvccOutput | undefined): Thread | undefined {
  const load = ({ waiting, held }: Thread): number =>
    waiting.length + (waiting.length > 0 && output && !held.includes(output) ? JOBS_PER_THREAD : 0);
  return threads.filter(({ waiting }) => waiting.length < JOBS_PER_THREAD).sort((a, b) => load(a) - load(b))[0];
}

/** A compiled source and its headers, as they were read for the analysis. Its other files are PTX. */
export const sourcesOf = (input: Input): { path: string; text: string }[] =>
  filesOf(input)
    .filter(({ path }) => isAbsolute(path))
    .map(({ path, text }) => ({ path, text: text() }));

function placeOn(thread: Thread, input: Input): Pick<HelperJob, "place" | "compiled"> {
  const output = outputOf(input);
  if (!output) return { place: input.name };
  if (thread.held.includes(output)) return { place: thread.held.indexOf(output) };
  const place = thread.sent++ % FILES_PER_THREAD;
  thread.held[place] = output;
  return { place, compiled: { output, sources: sourcesOf(input) } };
}

function ask(thread: Thread, { input, identity, kernel: { statedLaunch } }: Selected): Promise<KernelAnalysis | null> {
  thread.worker.ref();
  thread.worker.postMessage({ identity, statedLaunch, ...placeOn(thread, input) } satisfies HelperJob);
  return new Promise((answer) => thread.waiting.push(answer));
}

/** For binaries on disk and compiled CUDA. `targets` are those that the inputs were opened with. */
export function threadHelpers(inputs: readonly Input[], targets: string[] | undefined): Helpers | undefined {
  const count = Math.min(MAX_THREADS, availableParallelism() - 1);
  // By name, since a query may copy an input.
  const shared = new Set(inputs.filter((input) => outputOf(input) || isOnDisk(input)).map(({ name }) => name));
  if (count < 1 || shared.size === 0) return undefined;
  const started: Thread[] = [];
  let [asked, hasFailed] = [0, false];
  const giveUp = () => {
    hasFailed = true;
  };
  return {
    width: count * JOBS_PER_THREAD + 1,
    async analyze(selected, options, here) {
      if (!shared.has(selected.input.name) || ++asked <= FUNCTIONS_BEFORE_THREADS) return here();
      while (started.length < count) started.push(startThread({ targets, settings: settingsOf(options) }, giveUp));
      // Lets their answers in.
      await setImmediate();
      const thread = hasFailed ? undefined : threadFor(started, outputOf(selected.input));
      return (thread && (await ask(thread, selected))) ?? here();
    },
    async end() {
      await Promise.all(started.map(({ worker }) => worker.terminate()));
    },
  };
}
