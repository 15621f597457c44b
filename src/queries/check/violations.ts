// What a budget and the baseline have in common: a violation, and how a rule fails that cannot be checked.
import type { FollowedSpace } from "../../analysis/unseen.js";
import type { Finding, Location } from "../../model/finding.js";
import { plural } from "../../model/format.js";
import { append } from "../../model/grouping.js";
import { placeName } from "../../model/places.js";
import { placesOf, worsening } from "../diff/extent.js";
import { formatFigure } from "../diff/figures.js";
import { timeChange, USUAL_NOISE } from "../diff/timing.js";
import { accessCount, unfollowedIn } from "../diff/unseen.js";
import { listNames } from "../name-pattern.js";
import { type BaselineKernel, entryName, timingIn } from "./baseline.js";
import type { Tolerances } from "./budgets.js";
import { excessOf, LIMITABLE } from "./limits.js";
import type { Surveyed } from "./survey.js";

export interface Violation {
  code:
    | "over-budget"
    | "forbidden-finding"
    | "missing-instruction"
    | "regression"
    | "new-finding"
    | "no-match"
    | "no-data"
    | "missing-kernel";
  /** A figure, a finding's id or an instruction. Null where a whole budget or kernel is meant. */
  subject: string | null;
  /** The `id` of the kernel. Null for what is not about one. */
  kernel: string | null;
  /** It breaks a budget, but no worse than in the baseline, and does not fail the check. */
  tolerated: boolean;
  message: string;
  /** Of a figure, in base units. For a regression, the limit is the baseline's value. */
  value: number | null;
  limit: number | null;
  /** A finding's line, or else the kernel's first. */
  location: Location | null;
}

export interface Held extends Surveyed {
  old: BaselineKernel | undefined;
}

export function violation(code: Violation["code"], message: string, about: Partial<Violation> = {}): Violation {
  return {
    code,
    subject: null,
    kernel: null,
    tolerated: false,
    message,
    value: null,
    limit: null,
    location: null,
    ...about,
  };
}

export const about = ({ analysis, start }: Held, subject: string) => ({
  subject,
  kernel: analysis.id,
  location: start,
});

export const aboutFinding = (kernel: Held, { id, location }: Pick<Finding, "id" | "location">) => ({
  ...about(kernel, id),
  location: location?.file ? location : kernel.start,
});

/** The value for a message, with as many digits as it takes to tell it from `other`. */
export function shown(figure: string, value: number, other: number): string {
  const { unit } = LIMITABLE.get(figure)!;
  const alike = value !== other && formatFigure(value, unit) === formatFigure(other, unit);
  return alike ? `${value} ${unit}`.trim() : formatFigure(value, unit);
}

/** Two runs on different days differ by more than the launches of one do. */
export function timeMoved(old: BaselineKernel | undefined, state: BaselineKernel): "faster" | "slower" | null {
  const [before, after] = [old && timingIn(old), timingIn(state)];
  if (!before || !after) return null;
  const { thresholdNs } = timeChange(before, after);
  if (Math.abs(after.medianNs - before.medianNs) <= Math.max(thresholdNs, USUAL_NOISE.share * before.medianNs))
    return null;
  return after.medianNs < before.medianNs ? "faster" : "slower";
}

/** Without a tolerance, a time must be worse beyond noise, and any other figure at all. */
export function isWorse(figure: string, { state, old }: Held, tolerances: Tolerances): boolean {
  const [value, was] = [state.figures[figure]!, old!.figures[figure]!];
  const tolerance = tolerances.get(figure);
  if (figure === "time" && !tolerance) return timeMoved(old, state) === "slower";
  return excessOf(LIMITABLE.get(figure)!, value, was) > (tolerance?.(was) ?? 0);
}

export const extentIn = (kernel: BaselineKernel | undefined, id: string) =>
  kernel?.findings.find((one) => one.id === id);

/** Says how a finding of the baseline's has grown. The baseline holds no places, so all of them are named. */
function growth({ old, state, analysis }: Held, id: string): string | null {
  const was = extentIn(old, id);
  const how = was && worsening(was, extentIn(state, id)!);
  if (!how) return null;
  const places = placesOf(analysis.findings.filter((finding) => finding.id === id)).map(placeName);
  return `It is worse than in the baseline: ${how} (${listNames(places)}).`;
}

export const describeFinding = (kernel: Held, { id, title, advice }: Finding): string =>
  [`${title} (${id}).`, growth(kernel, id), advice].filter(Boolean).join(" ");

/** Whether the code is as in the baseline, and is judged for the same launch. */
export function isUnchanged({ old, state }: Held): boolean {
  if (!old?.fingerprint || old.fingerprint !== state.fingerprint || old.findingsFrom !== state.findingsFrom)
    return false;
  if (state.kind !== "function") return old.fromVersion === 1 && timeMoved(old, state) !== "slower";
  const shapeIn = ({ launch }: BaselineKernel): string => `${launch?.block} ${launch?.blockWidth}`;
  return old.fromVersion === 1 || shapeIn(old) === shapeIn(state);
}

export const isInBaseline = (kernel: Held, id: string): boolean =>
  isUnchanged(kernel) || (!!extentIn(kernel.old, id) && !growth(kernel, id));

/** A function that only kernels call has no registers or occupancy of its own in most inputs. */
const isCalledOnly = ({ analysis: { wave, resources } }: Held): boolean =>
  wave
    ? wave.stage === "function"
    : resources.constantBytes === 0 || (resources.registers === null && resources.stackBytes !== null);

/** Fails once for each reason why `subject` cannot be checked. `doubtOf` gives a kernel's as advice, or null. */
export function unchecked(subject: string, kernels: Held[], doubtOf: (kernel: Held) => string | null): Violation[] {
  const doubts = kernels.map(doubtOf);
  const [anyAble, byDoubt] = [doubts.includes(null), new Map<string, Held[]>()];
  for (const [at, kernel] of kernels.entries())
    if (doubts[at] && !(anyAble && isCalledOnly(kernel))) append(byDoubt, doubts[at], kernel);
  return Array.from(byDoubt, ([advice, unable]) => {
    const which = `${plural(unable.length, "kernel")} (${listNames(unable.map(({ state }) => entryName(state)))})`;
    return violation("no-data", `${subject} cannot be checked for ${which}. ${advice}.`, { subject });
  });
}

/** Judges the kernels about which there is no doubt, and fails for the others. */
export function judged(
  subject: string,
  kernels: Held[],
  doubtOf: (kernel: Held) => string | null,
  judge: (kernel: Held) => Violation[],
): Violation[] {
  return [...kernels.filter((kernel) => !doubtOf(kernel)).flatMap(judge), ...unchecked(subject, kernels, doubtOf)];
}

/** For accesses that could have the fault `id` unseen. As many as the baseline has are tolerated. */
export function unfollowed(kernel: Held, space: FollowedSpace, id: string): Violation[] {
  const places = unfollowedIn(kernel.analysis, space);
  const [count, known] = [accessCount(places), kernel.old?.unfollowed?.[space] ?? 0];
  if (count === 0) return [];
  const which = `${plural(count, "access", "accesses")} (${listNames(places.map(placeName))})`;
  const earlier = known > 0 && count > known ? ` The baseline has ${known}.` : "";
  const advice = "Check a profile, or accept them in the baseline or with a warpglass-ignore comment.";
  return [
    violation(
      "no-data",
      `${id} cannot be checked for ${which}, whose addresses come from data or cannot be followed.${earlier} ${advice}`,
      {
        ...aboutFinding(kernel, { id, location: places[0]! }),
        tolerated: count <= known || isUnchanged(kernel),
      },
    ),
  ];
}
