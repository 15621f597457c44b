import { type Command, Option } from "commander";
import type { Input } from "../../model/input.js";
import type { AnalyzeResult } from "../../queries/analyze.js";
import { openFile } from "../../toolchain/files.js";
import { packagePath } from "../../toolchain/package.js";
import { type CompileFlags, withCompileOptions } from "../compile-options.js";
import { openInputs, requireFiles } from "../inputs.js";
import {
  asksForPrediction,
  type LaunchOptions,
  type PredictionFlags,
  plannedLaunchOf,
  withLaunchOptions,
  withPredictionOptions,
} from "../launch-options.js";
import { overKernels } from "../long-jobs.js";
import { type SharedOptions, selectionOf, wholeNumber, withSharedOptions } from "../options.js";
import { printResult } from "../output.js";
import type { Terminal } from "../render/terminal.js";

interface Options extends SharedOptions, LaunchOptions, PredictionFlags, CompileFlags {
  watch?: boolean;
  top: number;
  all?: boolean;
  rules?: boolean;
  sourceRoot?: string;
  format?: "kernels" | "list" | "compiler";
  budgets?: string;
}

const DEMO_REPORT = "transpose.ncu-repz";
/** About a second's analysis. */
const QUICK_LOOK_INSTRUCTIONS = 20_000;
/** Of a library with more functions, a quick look is a mere sample, and opening it has taken its time. */
const LIBRARY = { functions: 1000, sampledInstructions: 8000 };

function withAnalyzeOptions(command: Command): Command {
  return withSharedOptions(command)
    .option("--top <count>", "how many kernels to show in detail", wholeNumber, 3)
    .option("--all", "analyze and list every kernel, and spell out every finding")
    .option("--source-root <folder>", "where to look for source files (default: the working folder)")
    .option("--rules", "also show what NVIDIA's own rules said");
}

/** A project is listed by line, unless one kernel is asked for. */
const formatOf = ({ format, project, kernel }: Options) =>
  format ?? (project !== undefined && kernel === undefined ? "list" : "kernels");

async function rendererFor(options: Options): Promise<(result: AnalyzeResult, terminal: Terminal) => string[]> {
  if (formatOf(options) === "kernels") {
    const { renderAnalysis } = await import("../../presentation/text/analysis.js");
    return (result, terminal) => renderAnalysis(result, options, terminal);
  }
  const { renderDiagnostics, renderFindingList } = await import("../render/finding-list.js");
  const { localPaths, sourcesUnder } = await import("../../toolchain/source-root.js");
  const pathOf = localPaths(sourcesUnder(options.sourceRoot ?? "."));
  if (options.format === "compiler") return (result) => renderDiagnostics(result, pathOf);
  return (result, terminal) => renderFindingList(result, options.all ?? false, pathOf, terminal);
}

async function withBudgetLaunches(inputs: Input[], { budgets }: Options): Promise<readonly Input[]> {
  if (budgets === undefined) return inputs;
  const [{ readBudgets }, { withStatedLaunches }] = await Promise.all([
    import("../check/files.js"),
    import("../../queries/check/stated-launches.js"),
  ]);
  return withStatedLaunches(inputs, await readBudgets(budgets));
}

async function run(opened: Input[], options: Options): Promise<AnalyzeResult> {
  const inputs = await withBudgetLaunches(opened, options);
  const [{ analyze }, render, { sourcesUnder }] = await Promise.all([
    import("../../queries/analyze.js"),
    rendererFor(options),
    import("../../toolchain/source-root.js"),
  ]);
  const isQuick = !(options.json || options.all || options.watch) && formatOf(options) === "kernels";
  const isLibrary = inputs.some((input) => input.kind === "code" && input.kernels.length > LIBRARY.functions);
  const result = await overKernels("Analysing", inputs, isQuick ? null : options, (work) =>
    analyze(inputs, {
      ...work,
      ...selectionOf(options),
      ...plannedLaunchOf(options),
      dynamicSharedBytes: options.shared,
      rules: options.rules,
      ...(isQuick && {
        stopAfter: {
          functions: Math.max(1, options.top),
          instructions: isLibrary ? LIBRARY.sampledInstructions : QUICK_LOOK_INSTRUCTIONS,
        },
      }),
      findSource: sourcesUnder(options.sourceRoot ?? "."),
    }),
  );
  await printResult(result, options, render);
  return result;
}

async function runPrediction(files: string[], options: Options): Promise<void> {
  const prediction = await (await import("../prediction.js")).predictionOf(options);
  if (!prediction) return;
  requireFiles(files, options);
  const show = async (inputs: Input[]): Promise<AnalyzeResult> => {
    const result = await prediction.query(await withBudgetLaunches(inputs, options));
    await printResult(result, options, await rendererFor(options));
    return result;
  };
  const opening = { ...options, target: prediction.target };
  if (options.watch) await (await import("../watch.js")).watch(files, opening, show);
  else await show(await openInputs(files, opening));
}

async function runOnFiles(files: string[], options: Options): Promise<void> {
  if (asksForPrediction(options)) return runPrediction(files, options);
  requireFiles(files, options);
  if (options.watch) return (await import("../watch.js")).watch(files, options, (inputs) => run(inputs, options));
  const inputs = await openInputs(files, options);
  const first = inputs[0]!;
  if (first.kind === "sweep" && inputs.length === 1)
    await (await import("../sweep/run.js")).printSweep(first.sweep, first.name, options);
  else await run(inputs, options);
}

export function addAnalyze(program: Command): void {
  const command = withAnalyzeOptions(program.command("analyze", { isDefault: true }))
    .alias("analyse")
    .description("say where a step's time goes, or what bounds each kernel (the default command)")
    .argument(
      "[files...]",
      "traces, reports, exports, binaries, wheels, folders, listings, compiler logs, or source (CUDA, PTX, HIP, OpenCL C, LLVM IR, HLSL, GLSL, SPIR-V); - is standard input",
    )
    .option("-w, --watch", "run again whenever a file or its headers are saved, and show what changed")
    .addOption(
      new Option(
        "--format <format>",
        "by kernel; as a list by line, the default with -p; or as a compiler's warnings, for editors",
      )
        .choices(["kernels", "list", "compiler"])
        .conflicts("json"),
    )
    .optionsGroup("How code that was not run would be launched:")
    .option("--budgets <file>", "take each kernel's launch from this budgets file");
  withCompileOptions(withPredictionOptions(withLaunchOptions(command, "dynamic"))).action(runOnFiles);
}

export function addDemo(program: Command): void {
  withAnalyzeOptions(program.command("demo"))
    .description("analyze a bundled H100 report: a matrix transpose, before and after a fix")
    .action(async (options: Options) => {
      await run([await openFile(packagePath(`demo/${DEMO_REPORT}`), { name: DEMO_REPORT })], options);
    });
}
