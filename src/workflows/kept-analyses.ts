// Keeps the analyses of a project's kernels beside their compiled code, so that a run costs only what has changed.
import type { CacheEntry, Input } from "../model/input.js";
import type { KernelAnalysis } from "../queries/analyze-kernel.js";
import { indexInInput } from "../queries/select.js";
import type { Helpers } from "../queries/work.js";
import { packagePath, packageVersion } from "../toolchain/package.js";
import { buildOf, digest, readDerived, writeDerived } from "../toolchain/project/cache.js";
import { settingsOf, sourcesOf } from "./helpers.js";

/** One file's analyses, each as JSON under all else that it depends on. */
interface Kept {
  input: Input;
  /** Its stamp covers our build too, and the sources as they were read: one may have been saved since it was checked. */
  stamped: CacheEntry;
  analyses: Promise<Record<string, string>>;
  added: Record<string, string>;
  /** How many the input had at first. A warning that an analysis gives would be lost the next time. */
  warnings: number;
}

/** A build from source keeps its version. */
function ownBuild(): string {
  return `${packageVersion()} ${buildOf(packagePath("dist/analysis-thread.cjs"))}`;
}

/** Asks `others`, if there are any, for what is not kept. */
export function withKeptAnalyses(others: Helpers | undefined): Helpers {
  const [build, byEntry] = [ownBuild(), new Map<CacheEntry, Kept>()];
  const keptFor = (input: Input, entry: CacheEntry): Kept => {
    if (!byEntry.has(entry)) {
      const sources = sourcesOf(input).map(({ path, text }) => [path, digest(text)]);
      const stamped = { ...entry, stamp: digest(JSON.stringify([entry.stamp, build, sources])) };
      const analyses = readDerived(stamped).then((text) => JSON.parse(text ?? "{}"));
      byEntry.set(entry, { input, stamped, analyses, added: {}, warnings: input.warnings.length });
    }
    return byEntry.get(entry)!;
  };
  return {
    width: others?.width ?? 1,
    async analyze(selected, options, here) {
      const { input, kernel, identity } = selected;
      const anew = () => (others ? others.analyze(selected, options, here) : here());
      if (input.kind !== "code" || !input.cacheEntry) return anew();
      const { analyses, added } = keptFor(input, input.cacheEntry);
      const key = JSON.stringify([indexInInput(identity), kernel.statedLaunch, settingsOf(options), process.cwd()]);
      const known = added[key] ?? (await analyses)[key];
      if (known) return { ...(JSON.parse(known) as KernelAnalysis), ...identity };
      const analysis = await anew();
      added[key] = JSON.stringify(analysis);
      return analysis;
    },
    async end() {
      await others?.end();
      for (const { input, stamped, analyses, added, warnings } of byEntry.values()) {
        if (Object.keys(added).length > 0 && input.warnings.length === warnings)
          writeDerived(stamped, JSON.stringify({ ...(await analyses), ...added }));
      }
    },
  };
}
