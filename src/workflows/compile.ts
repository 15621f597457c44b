// Source or PTX in, an opened input out. It is compiled in a temporary folder, which is gone on return.

import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isLibraryFile } from "../analysis/location.js";
import { launchesIn } from "../formats/cuda-source/launches.js";
import { type OpenOptions, openInput } from "../formats/open.js";
import { amdTargetName } from "../hardware/amd.js";
import { smVersion } from "../isa/nvidia/generation.js";
import { memorySource } from "../model/bytes.js";
import type { EmbeddedFile, Input, KernelInput, NvccOutput } from "../model/input.js";
import { InputError, type Warning, WarpglassError } from "../model/problems.js";
import { type CompilerRequest, uncached } from "../toolchain/compiler.js";
import { unreadable } from "../toolchain/files.js";
import { headersOf } from "../toolchain/includes.js";
import { extensionOf, type KernelLanguage, languageOf, type SourceLanguage } from "../toolchain/languages.js";
import {
  compileArguments,
  diagnosticsIn,
  findNvcc,
  localTarget,
  runNvcc,
  type SourceFile,
  supportedTargets,
} from "../toolchain/nvcc.js";
import {
  type CompileOptions,
  checkArguments,
  isDebugBuild,
  isRelocatable,
  namesArchitecture,
} from "../toolchain/nvcc-arguments.js";
import { inTemporaryFolder } from "../toolchain/temporary-folder.js";
import { withTorch } from "../toolchain/torch.js";
import type { AmdSource, Warn } from "./amd-build.js";
import { openNvccOutput } from "./nvcc-output.js";

const FALLBACK_TARGET = "sm_90";
/** The nearest come first. Past these there is a library such as CUTLASS. */
const MAX_HEADERS = 100;

export interface CompileRequest extends CompilerRequest, Partial<OpenOptions> {
  /** For `compileFile`. With none it is told by the extension, and is CUDA where that tells nothing. */
  language?: SourceLanguage;
}

interface Source extends SourceFile {
  name: string;
  text: string;
}

type AnySource = AmdSource<SourceLanguage | "ptx">;

/** Compiles a source file, or a .spv file, and opens the result. Nothing in it is run. */
export async function compileFile(path: string, request: CompileRequest = {}): Promise<KernelInput> {
  const name = request.name ?? path;
  const bytes = await readFile(path).catch((error) => Promise.reject(unreadable(error, name)));
  const language = request.language ?? languageOf(path);
  if (!language && path.endsWith(".spv")) return compileModule(await openInput(memorySource(bytes), { name }), request);
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const text = legacyHookDecode(bytes, "utf-8");
  return inFolderFor(name, (folder) => compileAny({ path, language: language ?? "cuda", name, text }, folder, request));
}

/** As `compileFile`, for source or PTX in memory. `#include` looks in the working folder. */
export function compileText(
  text: string,
  language: SourceLanguage | "ptx",
  request: CompileRequest = {},
): Promise<KernelInput> {
  const name = request.name ?? "text";
  const includeFolders = [...(language === "ptx" ? [] : ["."]), ...(request.includeFolders ?? [])];
  return inFolderFor(name, async (folder) => {
    const path = join(folder, `input.${language === "ptx" ? "ptx" : extensionOf(language)}`);
    // ptxas does not end a line at a lone CR.
    await writeFile(path, language === "ptx" ? text.replace(/\r\n?/g, "\n") : text);
    return compileAny({ path, language, name, text }, folder, { ...request, includeFolders });
  });
}

/** Gives opened SPIR-V its machine code. */
export function compileModule(module: Input, request: CompileRequest): Promise<KernelInput> {
  if (module.kind !== "code" || module.format !== "spirv")
    throw new InputError("unknown-format", "This is not SPIR-V.", module.name);
  return inFolderFor(module.name, async (folder) =>
    (await import("./compile-shaders.js")).compileSpirv(module, folder, request),
  );
}

async function compileAny(source: AnySource, folder: string, request: CompileRequest): Promise<KernelInput> {
  const { language } = source;
  const path = resolve(source.path);
  if (language === "hlsl" || language === "glsl") {
    const { compileShaders } = await import("./compile-shaders.js");
    const shaders = await compileShaders({ ...source, language, path }, folder, request);
    const passed = request.compilerArguments?.flatMap((word) => /^-D(.+)/s.exec(word)?.[1] ?? []) ?? [];
    return {
      ...shaders,
      kind: "code",
      defines: [...(request.defines ?? []), ...(request.constants ?? []), ...passed].sort(),
    };
  }
  if (request.entry !== undefined || request.stage !== undefined || request.constants?.length) {
    throw new InputError("bad-option", "--entry, --stage and --constant are for shaders. Pick a kernel with --kernel.");
  }
  if (language !== "cuda" && language !== "hip") return compileForTargets({ ...source, language }, folder, request);
  const headers = await headerFiles(path, request.includeFolders);
  const texts = [...headers.map((header) => header.text()).reverse(), source.text];
  const input = await compileForTargets(
    { ...source, language },
    folder,
    language === "cuda" ? await withTorch(texts, request) : request,
  );
  const passed = request.compilerArguments?.flatMap((word) => /^-D(.+)/s.exec(word)?.[1] ?? []) ?? [];
  const launchOf = launchesIn(texts, [...(request.defines ?? []), ...passed]);
  for (const kernel of input.kernels) kernel.statedLaunch = launchOf(kernel);
  return { ...input, files: () => [...input.files(), ...headers] };
}

/** They hold the constants of launches, and the comments that silence findings, wherever the working folder is. */
async function headerFiles(path: string, folders: string[] | undefined): Promise<EmbeddedFile[]> {
  const files: EmbeddedFile[] = [];
  for (const header of (await headersOf(path, folders)).filter((one) => !isLibraryFile(one)).slice(0, MAX_HEADERS)) {
    const text = await readFile(header, "utf8").catch(() => null);
    if (text !== null) files.push({ path: header, text: () => text });
  }
  return files;
}

async function compileForTargets(
  source: AmdSource<KernelLanguage | "cuda" | "ptx">,
  folder: string,
  request: CompileRequest,
): Promise<KernelInput> {
  const [{ language }, path] = [source, resolve(source.path)];
  const forAmd = async (as: KernelLanguage, targets: string[] | undefined) =>
    (await import("./compile-kernels.js")).compileKernels({ ...source, language: as, path }, folder, {
      ...request,
      targets,
    });
  if (language !== "cuda" && language !== "ptx") return forAmd(language, request.targets);

  // For an AMD target, CUDA source is HIP.
  const amd = request.targets?.filter((target) => language === "cuda" && amdTargetName(target)) ?? [];
  const nvidia = request.targets?.filter((target) => !amd.includes(target)) ?? [];
  if (amd.length > 0 && nvidia.length === 0) return forAmd("hip", amd);
  if (amd.length === 0 && request.waveSize) throw new InputError("bad-option", "--wave-size is for AMD targets.");
  const cuda = await compile({ ...source, language }, folder, { ...request, targets: nvidia });
  if (amd.length === 0) return cuda;
  const hip = await forAmd("hip", amd);
  cuda.warnings.push(...hip.warnings);
  return { ...cuda, kernels: [...cuda.kernels, ...hip.kernels] };
}

function inFolderFor(name: string, job: (folder: string) => Promise<KernelInput>): Promise<KernelInput> {
  return inTemporaryFolder(job).catch((error) => {
    if (error instanceof WarpglassError) error.input ??= name;
    throw error;
  });
}

async function compile(source: Source, folder: string, request: CompileRequest): Promise<KernelInput> {
  checkArguments(request);
  checkTargets(source, request);
  const nvcc = findNvcc();
  const warnings: Warning[] = [];
  const warn: Warn = (code, message) => warnings.push({ code, message, input: source.name });
  const targets =
    request.targets?.length || namesArchitecture(request)
      ? (request.targets ?? [])
      : [await defaultTarget(nvcc, source, warn)];
  const output = join(folder, "output.fatbin");
  const args = compileArguments(source, output, { ...request, targets });
  request.onCommand?.([nvcc, ...args]);
  const named = (said: string) =>
    source.path.startsWith(folder) ? said.replaceAll(source.path, () => source.name) : said;
  const run = (more: string[]) => runNvcc(nvcc, [...args, ...more], request.signal);
  const log = await (request.cached ?? uncached)([nvcc, ...args], output, run).catch((error: Error) => {
    error.message = named(error.message);
    throw error;
  });

  const diagnostics = diagnosticsIn(log);
  if (diagnostics) warn("compiler-message", `nvcc says:\n${named(diagnostics)}`);
  warnOfBuild(source, request, warn);
  const nvccOutput = { fatbin: await readOutput(output), log };
  const binary = await openOutput(nvccOutput, source.name, request);
  binary.warnings.unshift(...warnings);
  if (source.language === "ptx")
    return { ...binary, format: "ptx", files: () => [{ path: "input.ptx", text: () => source.text }] };
  // The line table names the source by its absolute path, which may lie outside the folders that source is read from.
  const own = { path: resolve(source.path), text: () => source.text };
  return { ...binary, kind: "code", format: "cuda-source", nvccOutput, files: () => [own, ...binary.files()] };
}

const statedTarget = ({ language, text }: Source): string | undefined =>
  language === "ptx" ? /^[ \t]*\.target[ \t]+(sm_\d\w*)/m.exec(text)?.[1] : undefined;

/** ptxas's own message names neither architecture. */
function checkTargets(source: Source, { targets = [] }: CompileOptions): void {
  const stated = statedTarget(source);
  const older = stated && targets.find((target) => (smVersion(target) ?? Number.NaN) < smVersion(stated)!);
  if (!older) return;
  throw new InputError(
    "compile-error",
    `This PTX is for ${stated} and later, so it does not compile for ${older}. Choose a later target, or generate it again.`,
  );
}

async function defaultTarget(nvcc: string, source: Source, warn: Warn): Promise<string> {
  const stated = statedTarget(source);
  const local = stated ? null : await localTarget();
  const wanted = stated ?? local ?? FALLBACK_TARGET;
  const supported = await supportedTargets(nvcc);
  // PTX also compiles for every later architecture, and each toolkit drops the oldest.
  const nearest = supported.find((one) => smVersion(one)! >= smVersion(wanted)!) ?? supported.at(-1) ?? wanted;
  const target = smVersion(nearest) === smVersion(wanted) ? wanted : nearest;
  if (target !== stated) {
    const reason = target !== wanted ? `since this nvcc lacks ${wanted}` : local ? "like the GPU here" : "by default";
    warn("assumed-target", `Compiled for ${target}, ${reason}. Give a target to choose another.`);
  }
  return target;
}

function warnOfBuild({ language, text }: Source, options: CompileOptions, warn: Warn): void {
  if (isDebugBuild(options) || (language === "ptx" && /^[ \t]*\.target\b.{0,80}\bdebug\b/m.test(text))) {
    warn(
      "debug-build",
      "This is a debug build (-G). It is not optimised, so its code and registers say nothing about speed.",
    );
  }
  if (isRelocatable(options)) {
    warn(
      "not-linked",
      "With -rdc, registers, stack and shared memory can still grow at link time. Give the linked program.",
    );
  }
}

function readOutput(path: string): Promise<Uint8Array> {
  return readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    throw new InputError("bad-compiler-flag", "nvcc wrote no code. Check the flags after --.");
  });
}

function openOutput(output: NvccOutput, name: string, { disassembler }: CompileRequest): Promise<KernelInput> {
  return openNvccOutput(output, { name, ...(disassembler && { disassembler }) }).catch((error: WarpglassError) => {
    if (error.code !== "no-gpu-code") throw error;
    throw new InputError(
      "no-gpu-code",
      "It compiles, but to no kernel. A template kernel must be launched or explicitly instantiated, and -dlto leaves no machine code.",
    );
  });
}
