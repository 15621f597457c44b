// Findings from a static profile: what is likely to slow code down, with no word on by how much.
import { otherLikelyBlock } from "../analysis/lanes/block-shape.js";
import { staticProfile } from "../analysis/profile/static.js";
import { perCode } from "../isa/instructions.js";
import { rowAt } from "../isa/offsets.js";
import type { Code } from "../model/code.js";
import type { Dimensions } from "../model/launch.js";
import { sum } from "../quantities/arithmetic.js";
import { fact } from "./cause.js";
import { CAUSES } from "./causes/all.js";
import type { Diagnosed } from "./diagnose.js";
import { type Found, faultsOf, findingOf, type KernelFinding } from "./findings.js";
import { weightOf } from "./place.js";
import type { KernelFacts, Subject } from "./subject.js";

export interface BlockShape {
  block: Dimensions;
  blockAssumed: boolean;
}

/** For AMD's code and for a compiler's log, whose findings do not depend on it. */
const ANY_BLOCK: BlockShape = { block: [1, 1, 1], blockAssumed: false };

/** An AMD row that was not understood is of an unknown kind, where a row of SASS has no text. */
export const isDecoded = (code: Code | null | undefined): code is Code =>
  !!code && code.text.length > 0 && (code.vendor === "amd" || !code.text.includes(""));

function subjectOf(facts: KernelFacts, block: Dimensions): Subject {
  const code = isDecoded(facts.code) ? facts.code : null;
  return { ...facts, code, basis: "static", executed: code && staticProfile(code, block), cost: null };
}

const notable = (subject: Subject): Found[] => faultsOf(subject, CAUSES).filter(({ fault }) => !fault.minor);

/** A fault that rests on a guessed shape says so, and is dropped if another likely shape does not have it. */
function despiteGuess(facts: KernelFacts, block: Dimensions, faults: Found[]): Found[] {
  if (!faults.some(({ fault }) => fault.dependsOnBlock)) return faults;
  const other = otherLikelyBlock(facts.code!, block);
  const withOther = other ? notable(subjectOf(facts, other)) : faults;
  const shape = block.slice(0, block.findLastIndex((size) => size > 1) + 1).join("×");
  return faults.flatMap(({ id, fault }) => {
    if (!fault.dependsOnBlock) return { id, fault };
    if (!withOther.some((one) => one.id === id)) return [];
    const assumption = { ...fact("assumed block", block.join("×"), "thread"), rows: [] };
    const cause = `${fault.cause} This assumes blocks of ${shape} threads.`;
    return { id, fault: { ...fault, cause, evidence: [...fault.evidence, assumption] } };
  });
}

/** Unless its cause knows better, a fault's share of the time of the kernel and this fault together. */
function timeShareOf({ executed }: Subject, { fault: { place, timeShare } }: Found): number {
  if (!executed || !place) return 0;
  return timeShare ?? weightOf(place) / (sum(executed.executions) + weightOf(place));
}

/** Each of its lines has its part of that share, by which kernels can be ranked. */
function weighed(subject: Subject, found: Found, share: number): KernelFinding {
  const [finding, { code, executed }, { place }] = [findingOf(subject, found), subject, found.fault];
  if (!code || !executed || !place) return finding;
  const perWeight = share && share / weightOf(place);
  for (const location of [finding.location ?? [], finding.related].flat()) {
    const rows = location.offsets.map((offset) => rowAt(code.offsets, offset)!);
    location.weight = Number((perWeight * weightOf({ ...place, rows })).toPrecision(3));
  }
  return finding;
}

/** The likeliest to matter first. Without decoded code, only what the resources and the compiler's notes show. */
export function staticFindings(facts: KernelFacts, { block, blockAssumed }: BlockShape = ANY_BLOCK): KernelFinding[] {
  const subject = subjectOf(facts, block);
  const faults = notable(subject);
  return (blockAssumed ? despiteGuess(facts, block, faults) : faults)
    .map((found) => ({ found, share: timeShareOf(subject, found), unlikely: Number(!!found.fault.unlikely) }))
    .sort((a, b) => a.unlikely - b.unlikely || b.share - a.share)
    .map(({ found, share }) => weighed(subject, found, share));
}

const byLaunch = perCode(() => new Map<string, KernelFinding[]>());

/** For a launch whose instructions were not counted. Launches of one function share the work. */
export function findingsFromCode(facts: KernelFacts & { code: Code }, block: Dimensions): KernelFinding[] {
  const [known, key] = [byLaunch(facts.code), `${block} ${facts.machine.tensorInputs} ${facts.machine.fp64Lanes}`];
  if (!known.has(key)) known.set(key, staticFindings(facts, { block, blockAssumed: false }));
  return structuredClone(known.get(key)!);
}

/** A limit that takes this share of a launch could be what a static finding causes. */
const TELLING_SHARE = 0.7;

/** The measured findings, with lines from their static twins, and then the static ones that the counters leave open. */
export function withHints(
  { findings, diagnosis }: Diagnosed,
  hints: KernelFinding[],
  durationNs: number,
): KernelFinding[] {
  const telling = diagnosis.limits.filter(({ ns }) => ns >= TELLING_SHARE * durationNs).map(({ limit }) => limit);
  const placed = findings.map((finding) => {
    const twin = finding.location ? undefined : hints.find(({ id }) => id === finding.id);
    return twin ? { ...finding, location: twin.location, related: twin.related } : finding;
  });
  const isOpen = ({ id }: KernelFinding): boolean =>
    !findings.some((finding) => finding.id === id) && !!CAUSES[id].showsAs?.some((limit) => telling.includes(limit));
  return [...placed, ...hints.filter(isOpen)];
}
