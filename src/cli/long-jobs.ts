// What a job gets that turns out to be long: a line of progress on a terminal, and the other cores.
import { fstatSync } from "node:fs";
import { formatInteger } from "../model/format.js";
import type { Input } from "../model/input.js";
import { printableText } from "../presentation/printable.js";
import type { Helpers, WorkOptions } from "../queries/work.js";
import { type CompileFlags, compileOptionsOf } from "./compile-options.js";

/** From the command's start. */
const QUIET_MS = 2000;
const REFRESH_MS = 100;

/** Timers stand still during a reader's or an analysis's work, so it is their own reports that redraw the line. */
export async function withProgress<T>(job: (show?: (text: string) => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return job();
  const line = (await import("./progress.js")).progressLine();
  let [latest, dueAt] = ["", QUIET_MS];
  const show = (text: string): void => {
    latest = text;
    if (text === "" || performance.now() < dueAt) return;
    dueAt = performance.now() + REFRESH_MS;
    line.show(printableText(text));
  };
  const timer = setInterval(() => show(latest), REFRESH_MS);
  try {
    return await job(show);
  } finally {
    clearInterval(timer);
    line.end();
  }
}

export const counter = (verb: string, show?: (text: string) => void): WorkOptions["onProgress"] =>
  show && ((done, total) => show(`${verb}: ${formatInteger(done)} of ${formatInteger(total)} kernels`));

async function helpersFor(inputs: readonly Input[], flags: CompileFlags): Promise<Helpers | undefined> {
  if (!inputs.every(({ kind }) => kind === "code")) return undefined;
  const threads = (await import("../workflows/helpers.js")).threadHelpers(inputs, compileOptionsOf(flags).targets);
  return flags.project === undefined
    ? threads
    : (await import("../workflows/kept-analyses.js")).withKeptAnalyses(threads);
}

/** Runs a query over the kernels of `inputs`. Without `flags`, by which they were opened, it takes no help. */
export async function overKernels<T>(
  verb: string,
  inputs: readonly Input[],
  flags: CompileFlags | null,
  query: (work: WorkOptions) => Promise<T>,
): Promise<T> {
  const helpers = flags ? await helpersFor(inputs, flags) : undefined;
  return withProgress((show) => {
    // A trace's analysis counts nothing, and the first count can be long in coming.
    show?.(verb);
    return query({ helpers, onProgress: counter(verb, show) });
  }).finally(() => helpers?.end());
}

/** For a job that prints as it goes. That shows how far it has come on a screen, and in a pipe, which may lead to a pager. */
export function whilePrinting(verb: string, print: (count: WorkOptions["onProgress"]) => Promise<void>): Promise<void> {
  if (process.stdout.isTTY || fstatSync(1).isFIFO() || fstatSync(1).isSocket()) return print(undefined);
  return withProgress((show) => print(counter(verb, show)));
}
