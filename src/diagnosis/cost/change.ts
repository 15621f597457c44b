// What a fix does to a launch's demand, and what several do together.
import type { ExecutedCode } from "../../analysis/profile/executed-code.js";
import { occupancyOf } from "../../hardware/occupancy.js";
import type { Instruction } from "../../model/instruction.js";
import type { Cost } from "./cost.js";
import { type Demand, type Resource, timeOf } from "./time-model.js";
import { l1Share } from "./traffic.js";

type ByRow = ReadonlyMap<number, number>;

/** In nanoseconds. */
export type Ceilings = Partial<Record<Resource | "latency", number>>;

/** Unless its comment says otherwise, a number is the share that is left after the fix. */
export interface Change {
  /** Of each row's executions. This relieves issue slots and the row's pipe, and shortens warps' lives. */
  executions?: ByRow;
  /** Of the time that a row adds to a warp's life, where that differs from its share of executions. */
  waits?: ByRow;
  /** Of the time that a row occupies L1. */
  l1?: ByRow;
  /** Of a resource's work. It overrides what follows from the rows, which say nothing of L2 and DRAM. */
  resources?: Partial<Record<Resource, number>>;
  /** Of the blocks. */
  blocks?: number;
  /** Of the latency as a whole, for launches without per-instruction counts. */
  latency?: number;
  /** How many times as many warps run at once. */
  parallelism?: number;
  /** The new `Demand.skew`. */
  skew?: number;
  /** For a fix that rewrites the kernel: the most that each limit takes afterwards. Shares apply to what this leaves. */
  atMost?: Ceilings;
  /** The work that it gives to a unit that was idle. */
  atLeast?: Ceilings;
  /** The fix's own cost: how many more registers a thread takes, and how many more bytes of shared memory a block. */
  registers?: number;
  sharedBytes?: number;
}

export function each(rows: Iterable<number>, share: number | ((row: number) => number)): Map<number, number> {
  return new Map(Array.from(rows, (row) => [row, typeof share === "number" ? share : share(row)]));
}

const PIPES: Partial<Record<Instruction["category"], Resource[]>> = {
  fp32: ["fma"],
  fp16: ["fp16", "fma"],
  fp64: ["fp64"],
  integer: ["alu"],
  comparison: ["alu"],
  "data-movement": ["alu"],
  "special-function": ["special-function"],
  conversion: ["special-function"],
  "tensor-core": ["tensor"],
  uniform: ["uniform"],
  "control-flow": ["control"],
  synchronization: ["control"],
  "memory-constant": ["constant", "control"],
};

function pipesOf({ category, opcode }: Instruction): Resource[] {
  if (opcode === "IMAD") return ["fma"];
  if (opcode === "FCHK") return ["special-function"];
  if (opcode === "S2R" || opcode === "S2UR") return ["control"];
  if (opcode === "I2FP" || opcode === "F2FP" || opcode === "FMNMX") return ["alu"];
  return PIPES[category] ?? (category.startsWith("memory-") || category === "warp-communication" ? ["load-store"] : []);
}

function pipeShares(executed: ExecutedCode, kept: ReadonlyMap<number, number>): Map<Resource, number> {
  const counts = new Map<Resource, { before: number; after: number }>();
  for (const row of executed.rows()) {
    const executions = executed.executions[row]!;
    for (const pipe of ["issue" as const, ...pipesOf(executed.instructions[row]!)]) {
      const { before, after } = counts.get(pipe) ?? { before: 0, after: 0 };
      counts.set(pipe, { before: before + executions, after: after + executions * (kept.get(row) ?? 1) });
    }
  }
  return new Map(Array.from(counts, ([pipe, { before, after }]) => [pipe, after / before]));
}

/** The share of its warps that an SM still holds with what the fixes add to a block. */
function warpsLeft({ geometry: { needs, residentWarps } }: Cost, changes: readonly Change[]): number {
  const added = (key: "registers" | "sharedBytes"): number => changes.reduce((all, one) => all + (one[key] ?? 0), 0);
  if (!needs || added("registers") + added("sharedBytes") === 0) return 1;
  const { sm, block } = needs;
  const grown = {
    ...block,
    registers: block.registers + added("registers"),
    sharedBytes: block.sharedBytes + added("sharedBytes"),
  };
  // A block that would no longer fit at all has to be made smaller, and then runs alone.
  return Math.min(1, (occupancyOf(sm, grown).warpsPerSm || Math.min(residentWarps, sm.maxWarps / 4)) / residentWarps);
}

const NO_ROWS: ByRow = new Map();

/** A row that two fixes both shrink keeps the product of their shares. */
function joined(changes: readonly Change[], rowsOf: (change: Change) => ByRow | undefined): ByRow {
  let all: Map<number, number> | undefined;
  for (const change of changes) {
    rowsOf(change)?.forEach((share, row) => {
      all ??= new Map();
      all.set(row, (all.get(row) ?? 1) * share);
    });
  }
  return all ?? NO_ROWS;
}

function product(changes: readonly Change[], shareOf: (change: Change) => number | undefined): number {
  let all = 1;
  for (const change of changes) all *= shareOf(change) ?? 1;
  return all;
}

/** `share` follows from the rows, and holds unless a fix states its own. */
function timeAfter(changes: readonly Change[], resource: Resource, ns: number, share: number): number {
  let ceiling = ns;
  let stated: number | undefined;
  for (const { atMost, resources } of changes) {
    ceiling = Math.min(ceiling, atMost?.[resource] ?? ns);
    const own = resources?.[resource];
    // Each fix takes DRAM's traffic down towards the same footprint, so their savings there are the same bytes.
    if (own !== undefined && resource === "dram") ceiling = Math.min(ceiling, own * ns);
    else if (own !== undefined) stated = (stated ?? 1) * own;
  }
  return ceiling * (stated ?? share);
}

const touchesResources = ({ executions, l1, resources, atMost, atLeast, blocks = 1 }: Change): boolean =>
  !!(executions || l1 || resources || atMost || atLeast) || blocks !== 1;

function busyAfter({ demand }: Cost, executed: ExecutedCode | null, changes: readonly Change[]): Demand["busy"] {
  if (!changes.some(touchesResources)) return demand.busy;
  const kept = joined(changes, ({ executions }) => executions);
  const byRows = executed && kept.size > 0 ? pipeShares(executed, kept) : new Map<Resource, number>();
  const l1 = joined(changes, (one) => one.l1);
  if (executed && l1.size > 0) byRows.set("l1", l1Share(executed, l1));
  byRows.set(
    "block-start",
    product(changes, ({ blocks }) => blocks),
  );
  const busy = new Map<Resource, number>();
  demand.busy.forEach((ns, resource) => {
    busy.set(resource, timeAfter(changes, resource, ns, byRows.get(resource) ?? 1));
  });
  for (const { atLeast } of changes)
    if (atLeast) for (const [resource, ns] of Object.entries(atLeast)) busy.set(resource as Resource, ns);
  return busy;
}

const waitsOf = ({ executions, waits }: Change): ByRow | undefined =>
  executions && waits ? new Map([...executions, ...waits]) : (waits ?? executions);

function latencyAfter(cost: Cost, changes: readonly Change[]): number {
  const { demand, latencyShares, geometry } = cost;
  let left = 1 - latencyShares.turnover * (1 - product(changes, ({ blocks }) => blocks));
  joined(changes, waitsOf).forEach((share, row) => {
    left -= (latencyShares.rows?.[row] ?? 0) * (1 - share);
  });
  const room = Math.max(1, (geometry.needs?.sm.maxWarps ?? Infinity) / geometry.residentWarps);
  const moreWarps = product(changes, (one) => one.parallelism);
  const parallelism = Math.min(room, moreWarps) * warpsLeft(cost, changes);
  const latency = (demand.latency * Math.max(0, left) * product(changes, (one) => one.latency)) / parallelism;
  // A rewrite's ceiling already has every wait dealt with, and follows the tensor cores' pace.
  const pace = product(changes, ({ resources }) => resources?.tensor);
  return changes.reduce(
    (least, { atMost }) => (atMost?.latency === undefined ? least : Math.min(least, atMost.latency * pace)),
    latency,
  );
}

export function demandAfter(cost: Cost, executed: ExecutedCode | null, changes: readonly Change[]): Demand {
  const skew = changes.reduce((least, { skew = Infinity }) => Math.min(least, skew), Infinity);
  return {
    fixed: cost.demand.fixed,
    busy: busyAfter(cost, executed, changes),
    latency: latencyAfter(cost, changes),
    skew: skew === Infinity ? cost.demand.skew : skew,
  };
}

/**
 * The model may overshoot the measured time, so for an edit only the ratio of its two answers is used. A rewrite's
 * time owes nothing to the old kernel, and stands as it is.
 */
export function speedupOf({ demand, durationNs }: Cost, after: Demand, isRewritten = false): number {
  const scale = (durationNs - demand.fixed) / (timeOf(demand) - demand.fixed);
  const modelled = timeOf(after) - after.fixed;
  const running = isRewritten ? Math.min(modelled, durationNs - demand.fixed) : modelled * scale;
  // DRAM is as fast as it is, whatever the model made of the rest.
  const dram = Math.min(after.busy.get("dram") ?? 0, durationNs - demand.fixed);
  return durationNs / (demand.fixed + Math.max(running, dram));
}
