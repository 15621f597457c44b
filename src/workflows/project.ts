// Compiles a project's CUDA and HIP files, each with the flags that its build gives it.
import { existsSync, realpathSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { amdTargetName } from "../hardware/amd.js";
import type { CacheEntry, KernelInput } from "../model/input.js";
import { InputError, type Warning, warningOf } from "../model/problems.js";
import { listNames } from "../queries/name-pattern.js";
import { headersOf } from "../toolchain/includes.js";
import { namesArchitecture } from "../toolchain/nvcc-arguments.js";
import { compilerCache } from "../toolchain/project/cache.js";
import { type CompileCommand, findDatabase, readDatabase, withResponseFiles } from "../toolchain/project/database.js";
import { flagsOf, languageOfCommand, type ProjectFlags } from "../toolchain/project/flags.js";
import { pathWithin } from "../toolchain/source-root.js";
import { type CompileRequest, compileFile } from "./compile.js";

/** Its compiler options come after each file's own, and its targets replace them. */
export interface ProjectRequest extends Omit<CompileRequest, "name" | "language" | "cached"> {
  /** How many files are compiled at once. By default, one for each core. */
  jobs?: number;
  onProgress?(done: number, total: number, name: string): void;
}

interface Unit {
  file: string;
  /** As it is shown. */
  name: string;
  /** Or why they cannot be had. */
  flags: ProjectFlags | InputError;
}

const CACHE_FOLDER = ".warpglass-cache";
/** The failures that belong to one file. Any other would be the same for all. */
const FILE_FAILURES = /^(compile-error|unreadable-file|unsafe-flag|unsafe-path|bad-database)$/;

const realPath = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));

function shownName(file: string): string {
  const way = relative(".", file);
  return isAbsolute(way) || way.startsWith(`..${sep}..${sep}..`) ? file : way;
}

function unitOf(command: CompileCommand): Unit[] {
  const { file, directory } = command;
  try {
    const isForGpu = languageOfCommand(command) !== null;
    // A host file's response files may not have been written yet, and are no loss.
    const words = isForGpu ? withResponseFiles(command.words, directory) : wordsIfReadable(command);
    const language = languageOfCommand({ ...command, words });
    return language ? [{ file, name: shownName(file), flags: flagsOf({ ...command, words }, language) }] : [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [{ file, name: shownName(file), flags: error }];
  }
}

function wordsIfReadable({ words, directory }: CompileCommand): string[] {
  try {
    return withResponseFiles(words, directory);
  } catch {
    return words;
  }
}

/** `paths` are files or folders. A file that is built twice with the same flags is taken once. */
function unitsOf(database: string, paths: string[]): Unit[] {
  const all = readDatabase(database).flatMap(unitOf);
  if (all.length === 0) {
    const advice = "Configure the build with its CUDA or HIP option on. CMake's old FindCUDA leaves such files out.";
    throw new InputError("no-gpu-code", `It lists no CUDA or HIP file. ${advice}`, database);
  }
  const places = all.map(({ file }) => realPath(file));
  const chosen = paths.flatMap((path) => {
    const wanted = realPath(path);
    const found = all.filter((_, at) => pathWithin(wanted, places[at]!) !== null);
    if (found.length > 0) return found;
    const what = statSync(path, { throwIfNoEntry: false })?.isDirectory()
      ? "no CUDA or HIP file in this folder"
      : "no CUDA or HIP command for this file";
    throw new InputError(
      "not-in-database",
      `The build has ${what}. For a header, name a file that includes it. There are: ${listNames(all.map(({ name }) => name))}.`,
      path,
    );
  });
  return [...new Map((paths.length > 0 ? chosen : all).map((unit) => [JSON.stringify(unit), unit])).values()];
}

function requestFor(flags: ProjectFlags, name: string, request: ProjectRequest): CompileRequest {
  const isHip = flags.language === "hip";
  const asked = request.targets?.filter((target) => (amdTargetName(target) !== null) === isHip) ?? [];
  const architectures = asked.length > 0 || namesArchitecture(request) ? [] : flags.architectures;
  // The project's own build shows its warnings.
  const own = [...architectures, ...flags.others, "-w"];
  return {
    ...request,
    name,
    // Each compiler listens on its own, since Node warns of many listeners on one.
    signal: request.signal && AbortSignal.any([request.signal]),
    language: flags.language,
    targets: asked.length > 0 ? asked : flags.targets,
    defines: [...flags.defines, ...(request.defines ?? [])],
    includeFolders: [...flags.includeFolders, ...(request.includeFolders ?? [])],
    nvccArguments: isHip ? [] : [...own, ...(request.nvccArguments ?? [])],
    compilerArguments: isHip ? [...own, ...(request.compilerArguments ?? [])] : [],
  };
}

/** HIP is compiled once for each target. */
function joined(entries: (CacheEntry | null)[]): CacheEntry | undefined {
  if (entries.length === 0 || entries.includes(null)) return undefined;
  return { path: entries[0]!.path, stamp: entries.map((entry) => entry!.stamp).join() };
}

/** Gives its own failure as a value, so that one broken file does not hide the others. */
async function compileUnit(
  { file, name, flags }: Unit,
  request: ProjectRequest,
  cache: ReturnType<typeof compilerCache>,
): Promise<KernelInput | InputError> {
  if (flags instanceof InputError) return new InputError(flags.code, flags.message, name);
  try {
    const entries: (CacheEntry | null)[] = [];
    const cached = cache((entry) => entries.push(entry));
    const input = await compileFile(file, { ...requestFor(flags, name, request), cached });
    return { ...input, kind: "code", cacheEntry: joined(entries) };
  } catch (error) {
    if (error instanceof InputError && (FILE_FAILURES.test(error.code) || error.code === "no-gpu-code")) return error;
    throw error;
  }
}

function leftOutWarning(units: Unit[], database: string): Warning[] {
  const flags = listNames(units.flatMap(({ flags }) => (flags instanceof InputError ? [] : flags.leftOut)));
  const message = `These flags of the build are left out, as warpglass does not know them to be safe: ${flags}. If one shapes the GPU's code, give it after --.`;
  return flags ? [{ code: "ignored-option", message, input: shownName(database) }] : [];
}

const failedInput = (error: InputError): KernelInput => ({
  kind: "code",
  name: error.input!,
  format: "source",
  kernels: [],
  files: () => [],
  warnings: [{ ...warningOf(error), code: "not-compiled" }],
});

/**
 * `build` is a compile_commands.json or its folder, in which the results are cached. With no `paths`, all its CUDA and HIP
 * files are taken. Those with only host code are left out, and one that fails has no kernels and a warning.
 */
export async function openProject(
  build: string,
  paths: string[] = [],
  given: ProjectRequest = {},
): Promise<KernelInput[]> {
  const database = findDatabase(build);
  const units = unitsOf(database, paths);
  const cache = compilerCache(join(dirname(database), CACHE_FOLDER));
  const [queue, outcomes] = [[...units.entries()], new Array<KernelInput | InputError>(units.length)];
  let done = 0;
  const work = async (): Promise<void> => {
    for (let next = queue.shift(); next && !given.signal?.aborted; next = queue.shift()) {
      given.onProgress?.(done, units.length, next[1].name);
      outcomes[next[0]] = await compileUnit(next[1], given, cache).catch((error) => {
        queue.length = 0;
        throw error;
      });
      done++;
    }
  };
  // All compilers must have ended, and their folders be gone, before a failure is passed on.
  for (const ended of await Promise.allSettled(Array.from({ length: given.jobs || availableParallelism() }, work)))
    if (ended.status === "rejected") throw ended.reason;
  given.signal?.throwIfAborted();

  const kept = outcomes.filter((one) => !(one instanceof InputError && one.code === "no-gpu-code"));
  if (kept.every((one) => one instanceof InputError)) throw kept[0] ?? outcomes[0];
  const inputs = kept.map((one) => (one instanceof InputError ? failedInput(one) : one));
  inputs[0]!.warnings.push(...leftOutWarning(units, database));
  return inputs;
}

/** The database, the files that `openProject` would compile, and their headers. */
export async function projectFiles(build: string, paths: string[]): Promise<string[]> {
  const files = new Set([findDatabase(build)]);
  for (const { file, flags } of unitsOf([...files][0]!, paths)) {
    for (const path of [file, ...(await headersOf(file, flags instanceof InputError ? [] : flags.includeFolders))])
      files.add(path);
  }
  return [...files];
}
