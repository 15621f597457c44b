// How a source file launches each of its kernels, where it says so in constants.
import { append } from "../../model/grouping.js";
import type { Kernel, StatedLaunch } from "../../model/kernel.js";
import { type Dimensions, volumeOf } from "../../model/launch.js";
import { constantOf, type Names, splitAtCommas, type Token, type Value } from "./constants.js";
import { type SourceLaunch, scanSources } from "./scan.js";

const MAX_THREADS = 1024;

/** The template arguments of an instance that are whole numbers, by position. */
function numbersOf({ name, demangledName }: Pick<Kernel, "name" | "demangledName">): (number | null)[] {
  const start = demangledName?.indexOf(`${name}<`) ?? -1;
  const parts = [""];
  for (let at = start + name.length + 1, depth = 0; start >= 0 && at < demangledName!.length; at++) {
    const letter = demangledName![at]!;
    depth += Number("<(".includes(letter)) - Number(">)".includes(letter));
    if (depth < 0) break;
    parts.push(letter === "," && depth === 0 ? "" : parts.pop() + letter);
  }
  return parts
    .map((part) => Number(/^\s*(?:\([\w ]+\))?(\d+)[ul]*\s*$/.exec(part)?.[1] ?? Number.NaN))
    .map((value) => (Number.isNaN(value) ? null : value));
}

/** With the launch's template parameters as this instance has them. Null if it launches another instance. */
function namesFor(
  { templateArguments }: SourceLaunch,
  numbers: (number | null)[],
  globals: Names["globals"],
): Names | null {
  const bound = new Map<string, number>();
  for (const [at, tokens] of templateArguments.entries()) {
    const [own = null, given] = [numbers[at], constantOf(tokens, { globals, bound })];
    if (own !== null && given !== null && given !== own) return null;
    if (own !== null && tokens.length === 1) bound.set(tokens[0]!.text, own);
  }
  return { globals, bound };
}

const agreed = <Known>(values: (Known | null)[]): Known | undefined =>
  values.every((value) => `${value}` === `${values[0]}`) ? (values[0] ?? undefined) : undefined;

function blockOf(value: Value): Dimensions | null {
  const block: Dimensions | null = typeof value === "number" ? [value, 1, 1] : value;
  return block?.every((size) => size > 0) && volumeOf(block) <= MAX_THREADS ? block : null;
}

interface Configured {
  block: Dimensions | null;
  width?: number | null;
  bytes: number | null;
}

function direct([, block, shared]: Token[][], names: Names): Configured {
  if (!block) return { block: null, bytes: null };
  const bytes = shared ? constantOf(shared, names) : 0;
  const width = blockOf(constantOf(block, names, 1))?.[0] ?? null;
  return {
    block: blockOf(constantOf(block, names)),
    width,
    bytes: typeof bytes === "number" && bytes >= 0 ? bytes : null,
  };
}

/** The kernel is followed by an object that was made of a grid, a block and more, or by a grid and a dim3. */
function wrapped([first = [], second = []]: Token[][], names: Names): Configured {
  const object = first.length === 1 ? (first[0]!.variable ?? names.globals.get(first[0]!.text)) : undefined;
  const [, ofObject, ...more] = splitAtCommas(object?.expression ?? []);
  const value = constantOf(ofObject ?? second, names);
  return { block: more.length > 0 || Array.isArray(value) ? blockOf(value) : null, bytes: null };
}

/** `texts` are a source and its headers. A kernel has a block, or a size of shared memory, only if all its launches agree. */
export function launchesIn(
  texts: string[],
  defines: readonly string[] = [],
): (kernel: Pick<Kernel, "name" | "demangledName">) => StatedLaunch | undefined {
  const scanned = scanSources(texts.some((text) => /<< ?<|launch/i.test(text)) ? texts : [], defines);
  const byKernel = new Map<string, SourceLaunch[]>();
  for (const launch of scanned.launches) append(byKernel, launch.kernel, launch);
  return (kernel) => {
    const numbers = numbersOf(kernel);
    const launches = (byKernel.get(kernel.name) ?? []).flatMap((launch) => {
      const names = namesFor(launch, numbers, scanned.globals);
      return names ? (launch.isWrapped ? wrapped : direct)(launch.configuration, names) : [];
    });
    const [block, dynamicSharedBytes] = [
      agreed(launches.map((one) => one.block)),
      agreed(launches.map(({ bytes }) => bytes)),
    ];
    const blockWidth = block ? undefined : agreed(launches.map(({ width = null }) => width));
    if (blockWidth) return { blockWidth, dynamicSharedBytes };
    return block || dynamicSharedBytes !== undefined ? { block, dynamicSharedBytes } : undefined;
  };
}
