// npm run bench:gains -- PROGRAM...: whether a project's list names the kernels whose fix was timed to be worth it.
// Build each program of tools/gain-bench with `nvcc -arch=native -O3 -std=c++17 -lineinfo`, and run `PROGRAM > PROGRAM.txt`.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { sum } from "../src/quantities/arithmetic.js";
import type { KernelAnalysis } from "../src/queries/analyze-kernel.js";
import { listedFindings } from "../src/queries/finding-list.js";

import { CLI } from "./measure.js";

const WORTH = 1.15;
const TIMED_CAUSES = new Set(["expensive-math", "uncoalesced-access", "bank-conflicts"]);

function kernelsOf(program: string): Map<string | null, KernelAnalysis> {
  const words = [CLI, "analyze", program, "--all", "--json"];
  const { kernels } = JSON.parse(execFileSync(process.execPath, words, { encoding: "utf8", maxBuffer: 2 ** 28 }));
  return new Map(kernels.map((kernel: KernelAnalysis) => [kernel.mangledName, kernel]));
}

const weightOf = (kernel: KernelAnalysis): number =>
  sum(listedFindings([kernel]).map(({ finding, weight }) => (TIMED_CAUSES.has(finding.id) ? weight : 0)));

for (const program of process.argv.slice(2)) {
  const kernels = kernelsOf(program);
  const pairs = Array.from(readFileSync(`${program}.txt`, "utf8").matchAll(/^(\S+) (\S+)/gm), ([, symbol, gain]) => {
    const kernel = kernels.get(symbol!)!;
    return { name: kernel.demangledName!.split("(const")[0], gain: Number(gain), weight: weightOf(kernel) };
  });
  for (const { name, gain, weight } of pairs)
    if (gain >= WORTH !== weight > 0) console.log(`  ${name}: gains ${gain}, weighs ${weight.toFixed(2)}`);
  const [listed, worth] = [pairs.filter(({ weight }) => weight > 0), pairs.filter(({ gain }) => gain >= WORTH)];
  const error = sum(listed.map(({ gain, weight }) => Math.abs(1 - 1 / gain - weight))) / listed.length;
  console.log(
    `${program}: ${worth.length} of ${pairs.length} gain ${WORTH}x. The list has ${listed.length},`,
    `${listed.filter(({ gain }) => gain >= WORTH).length} of them rightly,`,
    `and their weights are off the time saved by ${(100 * error).toFixed(0)} points on average.`,
  );
}
