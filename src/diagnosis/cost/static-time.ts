// The share of its time that a fix saves a kernel that was not run. Resources work side by side, and hide each other.
import {
  type ExecutedCode,
  isGlobal,
  isGlobalLoad,
  isGlobalStore,
  threadBytes,
  total,
} from "../../analysis/profile/executed-code.js";
import type { GlobalLayout } from "../../analysis/profile/layout.js";
import { seriousStrides } from "../../analysis/profile/mild-strides.js";
import type { Machine } from "../../hardware/machine.js";
import { worksOnDoubles } from "../../isa/nvidia/idioms.js";
import type { Instruction } from "../../model/instruction.js";
import { SECTOR_BYTES, SECTORS_PER_LINE } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import { STATIC } from "../calibration.js";

/** How long each resource works, in issue slots. */
export interface StaticDemand {
  issue: number;
  l1: number;
  /** L2 and DRAM. */
  memory: number;
}

/** No GPU runs doubles faster. */
const HALF_RATE = 2;

/** How many instructions on floats take as long as one on doubles, as far as memory does not hide it. */
export const doubleSlots = ({ fp32Lanes, fp64Lanes }: Machine): number =>
  Math.max(HALF_RATE, fp32Lanes / fp64Lanes / STATIC.slowerMemory);

export const issueSlots = ({ executions, instructions }: ExecutedCode, machine: Machine, row: number): number =>
  executions[row]! * (worksOnDoubles(instructions[row]!) ? doubleSlots(machine) : 1);

/** An access whose addresses were not followed is taken to be coalesced. */
function neededSectors(executed: ExecutedCode, rows: number[]): number {
  const { layout, executions } = executed;
  const sectorsOf = (row: number): number => {
    const ideal = layout?.global(row)?.ideal;
    return ideal === undefined ? threadBytes(executed, [row]) / SECTOR_BYTES : ideal * executions[row]!;
  };
  return sum(rows.map(sectorsOf));
}

function excessSectorSlots(access: Instruction, { pitched, sharesSectors }: GlobalLayout): number {
  if (!isGlobalLoad(access)) return STATIC.excessSector.store;
  if (pitched) return STATIC.excessSector.column;
  // L1 keeps the sector for the loads that use the rest of it.
  return sharesSectors ? 0 : STATIC.excessSector.load;
}

/** What scattered accesses cost beyond their coalesced form. */
export function strideDemand(
  { layout, executions, instructions }: ExecutedCode,
  rows: readonly number[],
): StaticDemand {
  const demand = { issue: 0, l1: 0, memory: 0 };
  for (const row of rows) {
    const own = layout?.global(row);
    if (!own) continue;
    demand.l1 += executions[row]! * STATIC.pass * own.excessPasses;
    demand.memory += executions[row]! * excessSectorSlots(instructions[row]!, own) * (own.actual - own.ideal);
  }
  return demand;
}

/** Accesses other than the `strided` count as coalesced. */
export function staticDemand(
  executed: ExecutedCode,
  machine: Machine,
  strided: readonly number[] = seriousStrides(executed),
): StaticDemand {
  const [rows, accesses] = [executed.rows(), executed.rows(isGlobal)];
  const [strides, sectors] = [strideDemand(executed, strided), neededSectors(executed, accesses)];
  const stores = total(executed.executions, executed.rows(isGlobalStore));
  return {
    issue: sum(rows.map((row) => issueSlots(executed, machine, row))),
    l1: strides.l1 + STATIC.pass * (total(executed.profile.sharedWavefronts, rows) + sectors / SECTORS_PER_LINE),
    memory: strides.memory + STATIC.sector * sectors + STATIC.store * stores,
  };
}

/** The code does not tell which loads a cache serves. This takes only as many bytes from DRAM as are stored. */
export function withCachedLoads(demand: StaticDemand, executed: ExecutedCode): StaticDemand {
  const stores = executed.rows(isGlobalStore);
  const memory =
    STATIC.sector * 2 * neededSectors(executed, stores) + STATIC.store * total(executed.executions, stores);
  return { ...demand, memory: Math.min(demand.memory, memory) };
}

const timeOf = (...times: number[]): number =>
  sum(times.map((time) => Math.max(0, time) ** STATIC.overlap)) ** (1 / STATIC.overlap);

export function savedShare({ issue, l1, memory }: StaticDemand, saved: Partial<StaticDemand>): number {
  const after = timeOf(issue - (saved.issue ?? 0), l1 - (saved.l1 ?? 0), memory - (saved.memory ?? 0));
  return 1 - after / timeOf(issue, l1, memory);
}
