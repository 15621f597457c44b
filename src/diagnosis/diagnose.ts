// The diagnosis of a launch that has a cost: its findings with their prices, its plan, and what stays unexplained.

import { dataRows } from "../analysis/profile/data-flow.js";
import { shareOf } from "../analysis/profile/executed-code.js";
import { plus } from "../quantities/arithmetic.js";
import { UNITS, type Unit } from "../quantities/utilization.js";
import { isWithinReach } from "./advice.js";
import { MODEL } from "./calibration.js";
import type { FindingId } from "./causes/common.js";
import { busyNs, busyPercent, type Cost } from "./cost/cost.js";
import { type Limit, limitsOf } from "./cost/time-model.js";
import { explains, type Found, faultsOf, findingOf, type KernelFinding } from "./findings.js";
import { type Hotspot, hotspotsOf } from "./hotspots.js";
import { type Plan, planOf } from "./plan.js";
import { meritOf, type Price, priceOf } from "./pricing.js";
import type { Timed } from "./subject.js";

/** A fault that is there, and that other tools point at, but whose fix would gain nothing. */
export interface HarmlessFault {
  id: FindingId;
  title: string;
}

/** What the time model makes of a launch. */
export interface Diagnosis {
  /** "instructions" when each instruction was counted; "totals" gives fewer findings, without lines and less surely. */
  detail: "instructions" | "totals";
  /** The time that each limit alone would take, longest first. Those under a tenth of the longest are left out. */
  limits: { limit: Limit; ns: number }[];
  /** The duration over the least that this GPU needs for the same DRAM traffic and the same math. Null without the pipes' loads. */
  headroom: number | null;
  /** The unit that the kernel keeps so busy, with work that it needs, that there is nothing to gain short of doing less. */
  nearLimit: Limit | null;
  /** Whether the data fits in L2 but was flushed by the profiler, so that the real launch may be faster. */
  coldCache: boolean;
  harmless: HarmlessFault[];
  hotspots: Hotspot[];
}

export interface Diagnosed {
  diagnosis: Diagnosis;
  findings: KernelFinding[];
  plan: Plan | null;
}

type Priced = Found & Price;

/** The work that a kernel exists for, as against the moving of data within the chip. */
const ESSENTIAL: Unit[] = ["dram", "tensor", "fma", "fp16", "fp64", "alu", "special-function"];
const NEAR_LIMIT_PERCENT = 80;
/** With fixes worth this much, a busy unit is busy with waste. */
const WASTEFUL_SPEEDUP = 1.15;
/** Busy issue slots are needed when this share of the instructions works on the kernel's data. */
const NEEDED_INSTRUCTIONS = 0.7;

function headroomOf(cost: Cost, gains: number[]): number | null {
  if (!busyNs(cost, "alu") || cost.sections?.speedOfLight?.dramUnmeasured) return null;
  const floor = cost.demand.fixed + Math.max(...ESSENTIAL.map((unit) => busyNs(cost, unit)));
  return Math.max(1, cost.durationNs / floor, ...gains);
}

function nearLimitOf({ cost, executed }: Timed, gain: number): Unit | null {
  const isNeeded = (unit: Unit): boolean =>
    unit === "issue"
      ? !!executed && shareOf(executed, dataRows(executed)) >= NEEDED_INSTRUCTIONS
      : ESSENTIAL.includes(unit);
  if (gain >= WASTEFUL_SPEEDUP) return null;
  const busy = (Object.keys(UNITS) as Unit[])
    .filter((unit) => busyPercent(cost, unit) >= NEAR_LIMIT_PERCENT)
    .sort((a, b) => busyPercent(cost, b) - busyPercent(cost, a));
  return busy.find(isNeeded) ?? null;
}

function fitsInL2(cost: Cost): boolean {
  const { dramReadBytes, dramWriteBytes, peakDramBytesPerSecond, l2CapacityBytes } = cost.traffic;
  const dramNs = busyNs(cost, "dram");
  const bytes = plus(dramReadBytes, dramWriteBytes) ?? (dramNs * (peakDramBytesPerSecond ?? Number.NaN)) / 1e9;
  return bytes < (l2CapacityBytes ?? 0) && dramNs > 0.1 * (cost.durationNs - cost.demand.fixed);
}

/** A change of precision is never the first answer to a kernel that can be tuned. */
const rankOf = ({ speedup, lowersPrecision }: KernelFinding): number =>
  lowersPrecision ? 1 : speedup === null ? 2 : 0;

/** `cachesFlushed` is null where the input does not say. */
export function diagnose(subject: Timed, cachesFlushed: boolean | null): Diagnosed {
  const { cost, executed } = subject;
  const faults = faultsOf(subject);
  const priced = faults
    .filter(({ fault }) => fault.fix.change)
    .map((found): Priced => ({ ...found, ...priceOf(subject, [found.fault.fix]) }))
    .filter(({ speedup }) => Number.isFinite(speedup))
    .sort((a, b) => meritOf(subject, [b.fault.fix], b.speedup) - meritOf(subject, [a.fault.fix], a.speedup));
  const isWorthwhile = ({ speedup }: Priced): boolean => speedup >= MODEL.leastSpeedup;
  const canFix = ({ fault }: Found): boolean => isWithinReach(subject, fault.fix.advice);
  const covers = (cause: Priced, symptom: Priced): boolean =>
    isWorthwhile(cause) &&
    explains(cause, symptom) &&
    (canFix(cause) || !canFix(symptom)) &&
    cause.speedup ** MODEL.symptomMargin >= symptom.speedup;
  const causes = priced.filter((one) => !priced.some((other) => covers(other, one)));
  const symptomsOf = (found: Found): FindingId[] => [
    ...new Set(priced.filter((one) => explains(found, one) && isWorthwhile(one)).map(({ id }) => id)),
  ];

  const withPrice = (one: Priced): KernelFinding => {
    const { speedup, speedupRange, limit } = one;
    const symptoms = symptomsOf(one);
    const finding = { ...findingOf(subject, one), ...(symptoms.length > 0 && { symptoms }) };
    // A gain that the reader cannot have is not promised.
    if (!canFix(one)) return finding;
    return { ...finding, speedup, speedupRange, savedNs: cost.durationNs * (1 - 1 / speedup), nextLimit: limit };
  };
  const plan = planOf(subject, causes, symptomsOf);
  const samePrecision = causes.filter((one) => isWorthwhile(one) && !one.fault.fix.lowersPrecision);
  const nearLimit = nearLimitOf(subject, Math.max(plan?.speedup ?? 1, ...samePrecision.map(({ speedup }) => speedup)));
  const findings = [
    // Near a limit, the small faults of someone else's code are of no use to the reader.
    ...causes.filter((one) => isWorthwhile(one) && (canFix(one) || !nearLimit)).map(withPrice),
    ...faults.filter(({ fault }) => !fault.fix.change).map((found) => findingOf(subject, found)),
  ].sort((a, b) => rankOf(a) - rankOf(b));
  const isPlanned = ({ id }: Found): boolean => plan?.steps.some((step) => step.findings.includes(id)) ?? false;
  const limits = limitsOf(cost.demand).map(([limit, ns]) => ({ limit, ns: Math.min(ns, cost.durationNs) }));
  const diagnosis: Diagnosis = {
    detail: executed ? "instructions" : "totals",
    limits: limits.filter(({ ns }) => ns >= limits[0]!.ns / 10),
    headroom: headroomOf(
      cost,
      [...findings, ...(plan ? [plan] : [])].map(({ speedupRange }) => speedupRange?.[1] ?? 1),
    ),
    nearLimit,
    coldCache: subject.basis === "measured" && cachesFlushed !== false && fitsInL2(cost),
    harmless: causes
      .filter((one) => !isWorthwhile(one) && one.fault.conspicuous && !isPlanned(one) && canFix(one))
      .map(({ id, fault }) => ({ id, title: fault.title })),
    hotspots: executed ? hotspotsOf(executed) : [],
  };
  return { diagnosis, findings, plan };
}
