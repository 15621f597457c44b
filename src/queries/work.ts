// Going through many kernels: in order, with word of how far it has come, and with help where there is any.
import type { KernelAnalysis } from "./analyze-kernel.js";
import type { KernelPlan } from "./kernel-occupancy.js";
import type { Selected } from "./select.js";
import type { SourceFinder } from "./source-text.js";

/** All that the analysis of a function takes from a query's options. */
export interface FunctionOptions extends KernelPlan {
  rules?: boolean;
  findSource?: SourceFinder;
}

/** Whatever has the analyses of functions from elsewhere, such as other threads. */
export interface Helpers {
  /** How many jobs must be under way to keep them busy. */
  width: number;
  /** It may hand a function back by calling `here`. */
  analyze(selected: Selected, options: FunctionOptions, here: () => Promise<KernelAnalysis>): Promise<KernelAnalysis>;
  /** After the last job. */
  end(): Promise<void>;
}

export interface WorkOptions {
  /** Called after each kernel. A query can go through its kernels more than once. */
  onProgress?: (done: number, total: number) => void;
  /** @internal */
  helpers?: Helpers;
}

/** Without helpers one job runs at a time, so that only one launch's metrics are in memory. */
export async function inTurn<Item, Answer>(
  items: readonly Item[],
  job: (item: Item) => Promise<Answer>,
  { onProgress, helpers }: WorkOptions,
): Promise<Answer[]> {
  const answers = new Array<Answer>(items.length);
  let [next, done] = [0, 0];
  const work = async () => {
    while (next < items.length) {
      const at = next++;
      answers[at] = await job(items[at]!).catch((error: unknown) => {
        next = items.length;
        throw error;
      });
      onProgress?.(++done, items.length);
    }
  };
  await Promise.all(Array.from({ length: Math.min(items.length, helpers?.width ?? 1) }, work));
  return answers;
}
