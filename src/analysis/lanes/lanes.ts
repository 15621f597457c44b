// How addresses and branch conditions vary over the lanes of a warp, for blocks of a given shape.
import { instructionsOf, perCode } from "../../isa/instructions.js";
import type { Code, Vendor } from "../../model/code.js";
import type { Dimensions } from "../../model/launch.js";
import { InputError } from "../../model/problems.js";
import { perRow } from "../../model/rows.js";
import { bankCost, type Cost, type Request, sectorCost, spreadOf } from "./access.js";
import type { Condition } from "./condition.js";
import type { ResultCache } from "./machine.js";
import { SASS_SEMANTICS } from "./sass.js";
import { ANY_INDEX, type Semantics } from "./semantics.js";
import { exact, LANES, type LaneMask, maskOf, perLane, Spread, type Value } from "./value.js";
import { followWarp, type Observation, type Observations } from "./warp.js";

const SEMANTICS = new Map<Vendor, Semantics>([["nvidia", SASS_SEMANTICS]]);

export function semanticsOf({ vendor }: Code): Semantics {
  const semantics = SEMANTICS.get(vendor);
  if (!semantics) throw new InputError("unsupported-vendor", `warpglass cannot follow the lanes of "${vendor}" code.`);
  return semantics;
}

/** The mean cost of a request, over the warps that were followed. */
export interface Prediction extends Cost {
  /** The costliest of their requests. */
  worst: Request;
  /** Whether rows of the access lie a distance apart that is known only at run time. */
  pitched: boolean;
}

/** Rows that no warp reaches have no requests and no conditions. */
export interface Lanes {
  /** One for each followed warp that makes the access. For a copy, `shared` picks its side. */
  requests(row: number, shared?: boolean): Request[];
  /** Of an access to global memory. Null where the addresses are not known. */
  sectors(row: number): Prediction | null;
  /** Of an access to shared memory, with the greatest conflict degree. Null where the addresses are not known. */
  wavefronts(row: number): (Prediction & { degree: number }) | null;
  /** For each followed warp, the lanes that may take a conditional branch and those that may not. */
  conditions(row: number): Condition[];
}

/** Longer code is followed with two warps, to bound the time. */
const LONG_CODE = 10_000;

/** The first two, one in the middle and the last: the warps that are given work of their own are among them. */
function warpsToFollow(code: Code, [x, y, z]: Dimensions): number[] {
  const count = Math.ceil((x * y * z) / LANES);
  const picks = code.text.length > LONG_CODE ? [0, count - 1] : [0, 1, count >> 1, count - 1];
  return [...new Set(picks)].filter((warp) => warp < count);
}

/** The lanes that a warp of a block has, and their threads' indices along x, y and z. */
export function threadsOf([x, y, z]: Dimensions, warp: number): { lanes: LaneMask; thread: Value[] } {
  const linear = (lane: number): number => warp * LANES + lane;
  const axes = [(id: number) => id % x, (id: number) => Math.floor(id / x) % y, (id: number) => id / (x * y)];
  const thread = axes.map((along) => exact(perLane((lane) => along(linear(lane)))));
  return { lanes: maskOf((lane) => linear(lane) < x * y * z), thread };
}

function follow(code: Code, block: Dimensions, warp: number, cache: ResultCache): Observations {
  const { lanes, thread } = threadsOf(block, warp);
  const index = { thread, block: ANY_INDEX };
  return followWarp(code, { semantics: semanticsOf(code), target: code.target, block, index }, lanes, cache);
}

function predict<C extends Cost>(requests: Request[], costOf: (request: Request) => C): (C & Prediction) | null {
  const spread = Math.max(...requests.map(spreadOf));
  if (requests.length === 0 || spread > Spread.Pitch) return null;
  const costs = requests.map(costOf);
  const mean = (key: keyof Cost): number => costs.reduce((sum, cost) => sum + cost[key], 0) / costs.length;
  const at = costs.reduce((most, cost, index) => (cost.actual > costs[most]!.actual ? index : most), 0);
  const pitched = spread === Spread.Pitch;
  return { ...costs[at]!, actual: mean("actual"), ideal: mean("ideal"), worst: requests[at]!, pitched };
}

function analyzeLanes(code: Code, block: Dimensions): Lanes {
  const instructions = instructionsOf(code);
  const cache: ResultCache = new Array(instructions.length);
  const warps = warpsToFollow(code, block).map((warp) => follow(code, block, warp, cache));
  const seen = (row: number): Observation[] => warps.map((warp) => warp[row]).filter((one) => one !== undefined);
  const requests = (row: number, shared = false): Request[] => {
    const bytes = instructions[row]!.memory?.bytes;
    const made: Request[] = [];
    for (const observation of seen(row)) {
      const address = (shared && observation.sharedAddress) || observation.address;
      const lanes = observation.enabled.mayHold;
      if (address && bytes && lanes !== 0) made.push({ address, lanes, bytes });
    }
    return made;
  };
  return {
    requests,
    sectors: perRow((row) =>
      instructions[row]!.memory?.space === "global" ? predict(requests(row), (request) => sectorCost([request])) : null,
    ),
    wavefronts: perRow((row) => {
      const instruction = instructions[row]!;
      const { memory } = instruction;
      // Atomics on one address take turns, which is contention and not a conflict.
      const banked = memory?.sharedAddress || (memory?.space === "shared" && memory.kind !== "atomic");
      return banked ? predict(requests(row, true), (request) => bankCost(request, instruction)) : null;
    }),
    conditions: (row) => seen(row).map(({ enabled }) => enabled),
  };
}

const cacheOf = perCode(() => new Map<string, Lanes>());

export function lanesOf(code: Code, block: Dimensions): Lanes {
  const [cache, key] = [cacheOf(code), block.join()];
  if (!cache.has(key)) cache.set(key, analyzeLanes(code, block));
  return cache.get(key)!;
}
