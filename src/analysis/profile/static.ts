// The profile of one warp of code that was not run: assumed trip counts, and what the address analysis finds.

import { accessRowsOf, instructionsOf } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";
import { type Instruction, REGISTER_LIMIT, registersOf } from "../../model/instruction.js";
import type { Dimensions } from "../../model/launch.js";
import type { InstructionProfile } from "../../quantities/instruction-profile.js";
import { isStridedView } from "../given-strides.js";
import {
  distinctAddresses,
  distinctBases,
  excessPasses,
  type Request,
  sectorCost,
  spreadOf,
  strideOf,
} from "../lanes/access.js";
import { spansTwoAxes } from "../lanes/block-shape.js";
import { type Lanes, lanesOf, type Prediction } from "../lanes/lanes.js";
import { LANES, Spread } from "../lanes/value.js";
import { loopsOf } from "../loops.js";
import { splitsOf } from "./divergent-branches.js";
import { type ExecutedCode, executedCode } from "./executed-code.js";
import { type AccessLayout, type GlobalLayout, type LaneLayout, USUAL_SECTORS } from "./layout.js";
import { weightsOf } from "./trip-counts.js";

/** Accesses that together touch no more than this many times the sectors that they need leave no gaps. */
const FILLED = 1.4;

const layoutOf = ({ actual, ideal, pitched, worst }: Prediction): AccessLayout => ({
  actual,
  ideal,
  pitched,
  bytes: worst.bytes,
  stride: strideOf(worst),
});

const globalLayoutOf = (sectors: Prediction, instruction: Instruction): GlobalLayout => ({
  ...layoutOf(sectors),
  sharesSectors: false,
  excessPasses: sectors.actual > sectors.ideal ? excessPasses(sectors.worst, instruction) : 0,
  addresses: distinctAddresses(sectors.worst),
  rows: sectors.pitched ? distinctBases(sectors.worst) : 1,
});

function globalLayouts(code: Code, lanes: Lanes, runs: (row: number) => boolean): Map<number, GlobalLayout> {
  const layouts = new Map<number, GlobalLayout>();
  const writers = new Int32Array(REGISTER_LIMIT).fill(-1);
  // The accesses of one loop that differ only in a fixed offset.
  const neighbours = new Map<string, { members: GlobalLayout[]; requests: Request[] }>();
  instructionsOf(code).forEach((instruction, row) => {
    const { memory, writes } = instruction;
    const isJudged =
      memory?.space === "global" && memory.bytes !== null && runs(row) && !isStridedView(code, lanes, row);
    const sectors = isJudged ? lanes.sectors(row) : null;
    if (sectors) layouts.set(row, globalLayoutOf(sectors, instruction));
    if (sectors && sectors.actual > sectors.ideal && memory?.address) {
      const parts = registersOf(memory.address).map((id) => `${id}@${writers[id]}`);
      const key = `${memory.kind} ${loopsOf(code).at(row)?.header} ${parts}`;
      if (!neighbours.has(key)) neighbours.set(key, { members: [], requests: [] });
      neighbours.get(key)!.members.push(layouts.get(row)!);
      neighbours.get(key)!.requests.push(sectors.worst);
    }
    for (const id of writes) writers[id] = row;
  });
  for (const { members, requests } of neighbours.values()) {
    const { actual, ideal } = sectorCost(requests);
    for (const member of members) member.sharesSectors = members.length > 1 && actual <= FILLED * ideal;
  }
  return layouts;
}

function laneLayout(code: Code, block: Dimensions, runs: (row: number) => boolean): LaneLayout {
  const lanes = lanesOf(code, block);
  const global = globalLayouts(code, lanes, runs);
  return {
    global: (row) => global.get(row) ?? null,
    shared(row) {
      const passes = lanes.wavefronts(row);
      return passes && { ...layoutOf(passes), degree: passes.degree };
    },
    constant(row) {
      const requests = lanes.requests(row).filter((request) => spreadOf(request) !== Spread.Unknown);
      const fromData = requests.some((request) => spreadOf(request) === Spread.Data);
      return requests.length > 0 ? { addresses: Math.max(...requests.map(distinctAddresses)), fromData } : null;
    },
    splits: () => splitsOf(code, lanes),
    spansTwoAxes: () => spansTwoAxes(code),
  };
}

/** The addresses of AMD code are not followed. */
const NOT_FOLLOWED: LaneLayout = {
  global: () => null,
  shared: () => null,
  constant: () => null,
  splits: () => [],
  spansTwoAxes: () => false,
};

/** The code must be decoded. An access that could not be followed has no traffic here, so that it hides no fault of the others. */
export function staticProfile(code: Code, block: Dimensions): ExecutedCode | null {
  const weights = weightsOf(code);
  const layout = code.vendor === "amd" ? NOT_FOLLOWED : laneLayout(code, block, (row) => weights.of(row) > 0);
  const executions = new Float64Array(code.text.length).map((_, row) => weights.of(row));
  const column = (): Float64Array => new Float64Array(executions.length);
  const profile = {
    executions,
    threadExecutions: null,
    trueThreadExecutions: executions.map((count) => count * LANES),
    divergentBranches: null,
    samples: null,
    stalls: new Map(),
    globalSectors: column(),
    excessGlobalSectors: column(),
    localSectors: column(),
    sharedWavefronts: column(),
    excessSharedWavefronts: column(),
    accessBits: null,
  } satisfies InstructionProfile;
  for (const row of accessRowsOf(code)) {
    const [memory, count] = [instructionsOf(code)[row]!.memory!, executions[row]!];
    if (count === 0) continue;
    if (memory.space === "local") profile.localSectors[row] = count * USUAL_SECTORS;
    if (memory.space === "global" && memory.bytes !== null) {
      const { actual = 0, ideal = 0 } = layout.global(row) ?? {};
      profile.globalSectors[row] = count * actual;
      profile.excessGlobalSectors[row] = count * Math.max(0, actual - ideal);
    }
    if (memory.space === "shared" || memory.sharedAddress) {
      const { actual = 0, ideal = 0 } = layout.shared(row) ?? {};
      profile.sharedWavefronts[row] = count * actual;
      profile.excessSharedWavefronts[row] = count * (actual - ideal);
    }
  }
  return executedCode(code, profile, layout);
}
