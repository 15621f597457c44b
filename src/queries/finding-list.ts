// One finding for each line of source and cause, however many kernels were compiled from that line.
import { isLibraryFile } from "../analysis/location.js";
import type { Finding, Location } from "../model/finding.js";
import { append } from "../model/grouping.js";
import { sum } from "../quantities/arithmetic.js";
import type { KernelAnalysis } from "./analyze-kernel.js";
import { scalarFallbacks } from "./scalar-fallbacks.js";
import { sameFile } from "./source-text.js";

/** Its words, offsets and weight are those of the kernel in which it costs most. */
export interface LineFinding
  extends Pick<Finding, "id" | "title" | "cause" | "advice" | "basis" | "speedup" | "savedNs"> {
  /** With the callers of all its kernels, the costliest first. Null for a fault of a kernel as a whole. */
  location: Location | null;
  /** Other lines of its kernels with the same cause, but for those that are findings of their own. */
  related: Location[];
  /** The `id` of each kernel that has it, the costliest first. */
  kernels: string[];
}

interface Occurrence {
  kernel: KernelAnalysis;
  finding: Finding;
  /** Of all its lines. */
  weight: number;
}

/** The compiler puts spills wherever it runs out of registers, so these are one fault of a kernel, whatever their lines. */
const OF_WHOLE_KERNEL = new Set(["local-memory", "scalar-spills", "low-occupancy", "no-tensor-cores"]);
/** A line that has less than this of the weight of its kernel's worst is left out. */
const LEAST_SHARE = 0.1;
/**
 * A fault that is likely to waste less of its kernel is not worth a place in a project's list. The weight of math errs
 * high, and the last two cost latency on top of theirs. For other causes, such as low occupancy, it says little.
 */
const LEAST_WEIGHT: Record<string, number> = {
  "bank-conflicts": 0.15,
  "uncoalesced-access": 0.15,
  "narrow-access": 0.15,
  "expensive-math": 0.25,
  "double-precision": 0.35,
  divergence: 0.15,
  "local-memory": 0.15,
  "loop-invariant-access": 0.05,
};
/** Faults of how an access is written. */
const OF_ACCESS = new Set(["uncoalesced-access", "narrow-access"]);

/** A line that has nothing but one call of a name in capitals. */
const MACRO_USE = /^([A-Z][A-Z\d_]+)\s*\(.*\)\s*;?\s*(?:\/\/.*)?$/;

const placeKey = ({ file, line }: Pick<Location, "file" | "line">): string => `${line} ${sameFile(file!)}`;

const macroAt = (location: Location | null): string | undefined => MACRO_USE.exec(location?.text ?? "")?.[1];

function keyOf({ kernel, finding: { id, location } }: Occurrence): string {
  if (!location?.file) return `${id} ${kernel.input} ${kernel.name}`;
  // A macro is a template by other means: its uses in one file share their fault, and its fix.
  const macro = macroAt(location);
  if (macro) return `${id} ${macro} ${sameFile(location.file)}`;
  return OF_WHOLE_KERNEL.has(id) ? `${id} ${sameFile(location.file)} ${kernel.name}` : `${id} ${placeKey(location)}`;
}

const weightOf = ({ location, related }: Finding): number =>
  sum([location, ...related].map((place) => place?.weight ?? 0));

/** Time that was measured or predicted comes before a weight. */
const byCost = (a: Occurrence, b: Occurrence): number =>
  (b.finding.savedNs ?? 0) - (a.finding.savedNs ?? 0) || b.weight - a.weight;

function otherLines({ id, location, related }: Finding): Location[] {
  const least = LEAST_SHARE * (location?.weight ?? 0);
  return OF_WHOLE_KERNEL.has(id) ? [] : related.filter(({ file, weight = 0 }) => file !== null && weight >= least);
}

const macroUse = ({ location }: Finding): Location[] => (macroAt(location) ? [location!] : []);

/** A kernel of CUB or Thrust is compiled into the user's file, but only the functor in it is theirs to edit. */
function isInLibrary({ id, location }: Finding): boolean {
  if (!location?.file) return false;
  return isLibraryFile(location.file) || (OF_ACCESS.has(id) && location.inferred && location.inlined.length > 1);
}

/** Every product in FP32 could be one in TF32, which is a choice for the project and no fault of a line. */
function isListed(finding: Finding): boolean {
  const { id, location, lowersPrecision, unlikely } = finding;
  const isSmall = location?.weight !== undefined && weightOf(finding) < (LEAST_WEIGHT[id] ?? 0);
  return !isSmall && !unlikely && !isInLibrary(finding) && !(id === "no-tensor-cores" && lowersPrecision);
}

/** Each finding that belongs in a project's list, with its kernel. */
export function listedFindings(kernels: readonly KernelAnalysis[]): Occurrence[] {
  const isFallback = scalarFallbacks(kernels);
  return kernels.flatMap((kernel) =>
    kernel.findings
      .filter((finding) => isListed(finding) && !(finding.id === "narrow-access" && isFallback(kernel)))
      .map((finding) => ({ kernel, finding, weight: weightOf(finding) })),
  );
}

/** The likeliest to cost most first. No line is named twice for one cause. */
export function findingsByLine(kernels: readonly KernelAnalysis[]): LineFinding[] {
  const lines = new Map<string, Occurrence[]>();
  // Instances of a template can differ in which of the same lines is their worst.
  const entryOf = new Map<string, string>();
  for (const one of listedFindings(kernels).sort(byCost)) {
    const [own, { id }] = [keyOf(one), one.finding];
    const others = otherLines(one.finding).map((place) => `${id} ${placeKey(place)}`);
    const shared = entryOf.get(own);
    const key = shared !== undefined && others.includes(shared) ? shared : own;
    append(lines, key, one);
    for (const other of others) if (!entryOf.has(other)) entryOf.set(other, key);
  }
  const heads = Array.from(lines.values(), ([first]) => first!.finding);
  const named = new Set(heads.flatMap(({ id, location }) => (location?.file ? `${id} ${placeKey(location)}` : [])));
  const isNew = (key: string): boolean => !named.has(key) && !!named.add(key);
  return Array.from(lines.values(), (occurrences) => {
    const findings = occurrences.map(({ finding }) => finding);
    const { id, title, cause, advice, basis, speedup, savedNs, location } = findings[0]!;
    const calls = findings.flatMap((one) => (one.location?.line === location?.line && one.location?.callers) || []);
    const callers = [...new Map(calls.map((call) => [placeKey(call), call])).values()];
    return {
      ...{ id, title, cause, advice, basis, speedup, savedNs },
      location: location && { ...location, ...(callers.length > 0 && { callers }) },
      related: findings
        .flatMap((one) => [...macroUse(one), ...otherLines(one)])
        .filter((place) => isNew(`${id} ${placeKey(place)}`)),
      kernels: [...new Set(occurrences.map(({ kernel }) => kernel.id))],
    };
  });
}
