import { cardOf } from "../hardware/cards.js";
import { type Input, kernelsOf } from "../model/input.js";
import type { AnalyzeResult } from "./analyze.js";
import { kernelSource } from "./kernel-source.js";
import { type LaunchToPredict, launchedAmong } from "./launch-to-predict.js";
import { predictLaunch } from "./predict.js";
import { quoteSource } from "./quote-source.js";
import { resultOf } from "./result.js";
import { type Selection, select } from "./select.js";
import { type SourceFinder, sourceTexts } from "./source-text.js";

export interface PredictOptions extends Selection, LaunchToPredict {
  /** Asked for source files that an input does not carry. */
  findSource?: SourceFinder;
}

/** What `analyze` would say of a launch of the selected kernel on a GPU, with its profile predicted. */
export async function predict(inputs: readonly Input[], options: PredictOptions): Promise<AnalyzeResult> {
  const one = launchedAmong(select(inputs, options), cardOf(options.gpu));
  const sourceOf = sourceTexts(one.input, options.findSource);
  const kernel = await predictLaunch(one.kernel, options, one.identity, kernelSource(one.input, sourceOf));
  quoteSource(kernel, sourceOf);
  const { name, format } = one.input;
  const counts = { kernelCount: kernelsOf(one.input).length, selectedCount: 1 };
  const summary = { name, format, profilerVersion: null, ...counts, targets: [kernel.target!], totalNs: null };
  return { ...resultOf(inputs, [kernel]), inputs: [summary], groups: [], findings: [] };
}
