// The part of a kernel's analysis that needs only its code.

import { controlFlowOf } from "../analysis/control-flow.js";
import { isStridedView } from "../analysis/given-strides.js";
import { instructionMix, type MixEntry } from "../analysis/instruction-mix.js";
import { likelyBlock } from "../analysis/lanes/block-shape.js";
import { lanesOf } from "../analysis/lanes/lanes.js";
import { livenessOf } from "../analysis/liveness.js";
import { groupByLine, locate } from "../analysis/location.js";
import { type Loop, loopsOf } from "../analysis/loops.js";
import { weightsOf } from "../analysis/profile/trip-counts.js";
import { FINDING_OF_SPACE, type FollowedSpace, unfollowedRows } from "../analysis/unseen.js";
import type { KernelFinding } from "../diagnosis/findings.js";
import { rowsNotSilenced } from "../diagnosis/silence.js";
import { isDecoded, staticFindings } from "../diagnosis/static-findings.js";
import type { KernelFacts, Silences } from "../diagnosis/subject.js";
import { accessRowsOf, instructionsOf } from "../isa/instructions.js";
import type { Code } from "../model/code.js";
import type { Location } from "../model/finding.js";
import type { Resources } from "../model/kernel.js";
import type { Dimensions } from "../model/launch.js";

export interface LoopSummary {
  /** 1 for an outermost loop. */
  depth: number;
  /** In one iteration, without those of inner loops. */
  instructionCount: number;
  /** Of the branch that closes it. */
  location: Location;
}

export interface AccessCount {
  total: number;
  /** Those whose addresses are known well enough to be judged. The rest depend on data, or were not followed. */
  checked: number;
}

export interface CodeSummary {
  /** Instructions in the code, by category. */
  mix: MixEntry[];
  /** In address order, without the loops of the math library's slow paths. */
  loops: LoopSummary[];
  /** The most registers whose values are needed at once, and the first place where they are. */
  liveRegisterPeak: { count: number; location: Location } | null;
  /** The shape of the block that the findings are for. */
  block: Dimensions;
  blockAssumed: boolean;
  globalAccesses: AccessCount;
  sharedAccesses: AccessCount;
  /** By space and line, the accesses that could have a fault which no finding shows. Present for NVIDIA. */
  unfollowed?: Record<FollowedSpace, Location[]>;
}

export interface CodeAnalysis {
  code: CodeSummary | null;
  findings: KernelFinding[];
}

/** A bare count says nothing of the shape, so it is spread over the axes that the code reads, unless it `isWhole`. */
function blockFor(
  code: Code,
  { maxThreadsPerBlock }: Resources,
  given: number | Dimensions | undefined,
  isWhole: boolean,
  width: number | undefined,
) {
  const shape: Dimensions | undefined = typeof given === "number" ? [given, 1, 1] : given;
  if (shape && (isWhole || shape[1] * shape[2] > 1)) return { block: shape, blockAssumed: false };
  const block = likelyBlock(code, shape?.[0] || maxThreadsPerBlock || null, shape ? undefined : width);
  return { block, blockAssumed: block[0] !== shape?.[0] };
}

function loopSummaries(code: Code): LoopSummary[] {
  const { blocks } = controlFlowOf(code);
  const summarize = ({ depth, ownBlocks, latches }: Loop): LoopSummary => ({
    depth,
    instructionCount: ownBlocks.reduce((sum, index) => sum + blocks[index]!.end - blocks[index]!.start, 0),
    location: locate(code, [blocks[latches.at(-1)!]!.end - 1]),
  });
  return loopsOf(code)
    .all.filter(({ header }) => weightsOf(code).of(blocks[header]!.start) > 0)
    .sort((a, b) => a.header - b.header)
    .map(summarize);
}

function accessCounts(code: Code, block: Dimensions): Pick<CodeSummary, "globalAccesses" | "sharedAccesses"> {
  const lanes = lanesOf(code, block);
  const counts = { global: { total: 0, checked: 0 }, shared: { total: 0, checked: 0 } };
  for (const row of accessRowsOf(code)) {
    const memory = instructionsOf(code)[row]!.memory!;
    if (weightsOf(code).of(row) === 0) continue;
    const count = (space: "global" | "shared", checked: unknown): void => {
      counts[space].total++;
      if (checked) counts[space].checked++;
    };
    if (memory.space === "global" || memory.space === "generic")
      count("global", isStridedView(code, lanes, row) ? null : lanes.sectors(row));
    if (memory.space === "shared" || memory.sharedAddress) count("shared", lanes.wavefronts(row));
  }
  return { globalAccesses: counts.global, sharedAccesses: counts.shared };
}

function unfollowedPlaces(code: Code, block: Dimensions, silences: Silences = () => false): CodeSummary["unfollowed"] {
  const { of } = weightsOf(code);
  const rows = unfollowedRows(
    code,
    block,
    accessRowsOf(code).filter((row) => of(row) > 0),
  );
  const placesIn = (space: FollowedSpace) =>
    groupByLine(code, rows[space], of)
      // A comment that accepts a finding also accepts that it could not be looked for.
      .map((onLine) => rowsNotSilenced(code, onLine, FINDING_OF_SPACE[space], silences))
      .flatMap((onLine) => (onLine.length > 0 ? locate(code, onLine) : []));
  return { global: placesIn("global"), shared: placesIn("shared"), constant: placesIn("constant") };
}

export function structureOf(code: Code): Pick<CodeSummary, "mix" | "loops" | "liveRegisterPeak"> {
  const peak = livenessOf(code).peak("vector");
  return {
    mix: instructionMix([code]),
    loops: loopSummaries(code),
    liveRegisterPeak: peak && { count: peak.count, location: locate(code, [peak.row]) },
  };
}

/** Without decoded code, only what the resources show is found. */
export function analyzeCode(
  facts: KernelFacts,
  given?: number | Dimensions,
  isWhole = false,
  width?: number,
): CodeAnalysis {
  const { code, resources } = facts;
  if (!isDecoded(code)) return { code: null, findings: staticFindings(facts) };
  const shape = blockFor(code, resources, given, isWhole, width);
  return {
    code: {
      ...structureOf(code),
      ...shape,
      ...accessCounts(code, shape.block),
      unfollowed: unfollowedPlaces(code, shape.block, facts.silences),
    },
    findings: staticFindings(facts, shape),
  };
}
