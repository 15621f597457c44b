// What fixes are worth, alone or together.
import { MODEL } from "./calibration.js";
import type { Fix } from "./cause.js";
import { demandAfter, speedupOf } from "./cost/change.js";
import { type Demand, type Limit, limitsOf } from "./cost/time-model.js";
import type { Timed } from "./subject.js";

export interface Price {
  speedup: number;
  speedupRange: [low: number, high: number];
  /** What bounds the launch afterwards. */
  limit: Limit;
}

const rewrites = (fixes: readonly Fix[]): boolean => fixes.some(({ change }) => change?.atMost);

/** What fixes are ranked by. An edit comes before a rewrite that gains only somewhat more. Triton rewrites by itself. */
export const meritOf = ({ language }: Timed, fixes: readonly Fix[], speedup: number): number =>
  Math.log(speedup) * (language !== "triton" && rewrites(fixes) ? MODEL.rewriteMerit : 1);

/** What some fixes leave, and what has been worked out for them with one more. */
interface Outcome {
  after: Demand;
  speedup: number;
  further: Map<Fix, Outcome>;
}

function outcomeOf({ cost, executed }: Timed, fixes: readonly Fix[]): Outcome {
  const changes = fixes.map(({ change }) => change).filter((change) => !!change);
  const after = demandAfter(cost, executed, changes);
  return { after, speedup: speedupOf(cost, after, rewrites(fixes)), further: new Map() };
}

/** A plan asks about the same few fixes many times over. */
const unfixed = new WeakMap<Timed, Outcome>();

function knownOutcome(subject: Timed, fixes: readonly Fix[]): Outcome {
  if (!unfixed.has(subject)) unfixed.set(subject, outcomeOf(subject, []));
  return fixes.reduce(({ further }, fix, at) => {
    if (!further.has(fix)) further.set(fix, outcomeOf(subject, fixes.slice(0, at + 1)));
    return further.get(fix)!;
  }, unfixed.get(subject)!);
}

export const gainOf = (subject: Timed, fixes: readonly Fix[]): number => knownOutcome(subject, fixes).speedup;

export function priceOf(subject: Timed, fixes: readonly Fix[]): Price {
  const { cost, executed } = subject;
  const { after, speedup } = knownOutcome(subject, fixes);
  const { emptyLaunchNs, attainable } = cost.machine;
  // No fix gains more than the DRAM traffic that it leaves allows.
  const ceiling = cost.durationNs / (emptyLaunchNs + (after.busy.get("dram") ?? 0) * attainable.dram);
  const [low, high] = executed ? MODEL.range.instructions : MODEL.range.totals;
  const most = Math.min(speedup ** high * MODEL.leastSpeedup, MODEL.range.mostTimes * speedup, ceiling);
  return { speedup, speedupRange: [speedup ** low, Math.max(speedup, most)], limit: limitsOf(after)[0]![0] };
}
