// Values that leave their registers for memory: spills, arrays that are indexed at run time, and copied parameters.

import { defUseOf } from "../../analysis/def-use.js";
import { helpersOf, valueWriters } from "../../analysis/profile/data-flow.js";
import { type ExecutedCode, shareOf, total, usesTensorCores } from "../../analysis/profile/executed-code.js";
import { hasFixedSlot, isDeviceFunction, withoutSavedRegisters } from "../../analysis/stack-slots.js";
import { MAX_REGISTERS_PER_THREAD, WARP_SIZE } from "../../hardware/nvidia.js";
import { smVersion } from "../../isa/nvidia/generation.js";
import { formatBytes, formatPercent, plural } from "../../model/format.js";
import { commonResources } from "../../model/kernel.js";
import { POINTER_BYTES, SECTOR_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import { type Advice, MOST_TRITON_WARPS, powerOfTwo } from "../advice.js";
import { FIXED } from "../calibration.js";
import { type Cause, type Fault, type Fix, fact, inCode, stated } from "../cause.js";
import { type Change, each } from "../cost/change.js";
import { globalSectors, l1Cycles, lowerLevelShares } from "../cost/traffic.js";
import { asStream, pipelined } from "../cost/tuned.js";
import { type Counted, hasRows, isCounted, isTimed, type Subject, type Timed, type WithRows } from "../subject.js";
import { asWaves, type WaveSubject, wavesWith } from "../waves.js";
import { dependentLoads } from "./dependent-loads.js";
import { lowOccupancy } from "./low-occupancy.js";
import { serializedMma } from "./serialized-mma.js";
import { shallowPipeline } from "./shallow-pipeline.js";

const WASTE = 8;
/** Of the instructions. An array that is touched less often stays in L1, behind the other work. */
const LIKELY_ARRAY_SHARE = 0.07;
/** With less than this share of the accesses indexed, the rest are spills. */
const SPILL_SHARE = 0.9;
/** A Triton kernel that streams runs well with this many registers a thread. One that multiplies uses all, and its stack overstates what it lacks. */
const COMFORTABLE_REGISTERS = { stream: 96, product: 384 };
/** Of the instructions. */
const STRAY_SHARE = 0.05;

const FEWER = "keep fewer values live at once, with a smaller tile or less unrolling.";

type Words = Pick<Fault, "title" | "evidence"> & { what: string; remedy: Omit<Fix, "change"> };

/** How many times as many warps would hold a Triton program's values in registers. */
function moreWarps({ resources, executed }: Subject): number {
  const { registers, privateBytes } = commonResources(resources);
  const needed = (registers ?? MAX_REGISTERS_PER_THREAD) + (privateBytes ?? 0) / 4;
  return Math.max(
    2,
    powerOfTwo(needed / COMFORTABLE_REGISTERS[executed && usesTensorCores(executed) ? "product" : "stream"]),
  );
}

function inTriton(subject: Subject): string {
  const warps = subject.cost?.geometry.warpsPerBlock ?? (subject.resources.maxThreadsPerBlock ?? 0) / WARP_SIZE;
  const wanted = Math.min(MOST_TRITON_WARPS, warps * moreWarps(subject));
  return wanted > warps
    ? `Raise num_warps from ${warps} to ${wanted}, so that each thread holds less of the block, or lower the block sizes.`
    : "Raise num_warps or lower the block sizes, so that each thread holds less of the block.";
}

function allowMoreVgprs(waves: WaveSubject): Pick<Advice, "neutral" | "hip"> {
  const { target, resources } = waves;
  if (target && (resources.vgprs ?? 0) >= target.maxVgprs) return { neutral: `No wave can have more, so ${FEWER}` };
  // One slot can serve several spills in turn, so the slots bound how many more registers it would take.
  const slots = resources.scratchBytes ? Math.ceil(resources.scratchBytes / 4) : null;
  const spilled =
    resources.vgprSpills && slots ? Math.min(resources.vgprSpills, slots) : (resources.vgprSpills ?? slots);
  const [now, then] = [wavesWith(waves, 0), spilled ? wavesWith(waves, spilled) : null];
  const effect = then === now ? "cost no wave" : `leave at least ${then} of its ${now} waves per SIMD`;
  const rest = `or ${FEWER}${then ? ` It needs at most ${spilled} more, which would ${effect}.` : ""}`;
  return {
    neutral: `Allow more with a smaller workgroup, ${rest}`,
    hip: `Allow more by stating a smaller workgroup (__launch_bounds__, reqd_work_group_size) or relaxing amdgpu_waves_per_eu and amdgpu_num_vgpr, ${rest}`,
  };
}

function spills(subject: Subject): Words {
  const { resources } = subject;
  const [waves, { registers }] = [asWaves(subject), commonResources(resources)];
  const [unit, memory] = waves ? ["VGPR", "scratch"] : ["register", "local"];
  const allow = waves
    ? allowMoreVgprs(waves)
    : registers === MAX_REGISTERS_PER_THREAD
      ? { neutral: `No thread can have more, so ${FEWER}` }
      : {
          neutral: `Allow more with a smaller block or a higher register limit, or ${FEWER}`,
          cuda: `Allow more by relaxing __launch_bounds__ or -maxrregcount, or ${FEWER}`,
        };
  return {
    title: `${waves ? "VGPRs" : "Registers"} spill to ${memory} memory`,
    what: `The live values do not fit in ${registers ? plural(registers, unit) : `the ${unit}s`}, so ${(waves?.resources.vgprSpills ?? 0) > 1 ? waves!.resources.vgprSpills : "some"} are stored to memory and loaded back.`,
    remedy: { action: "Stop the spills", advice: { ...allow, triton: inTriton(subject) } },
    evidence: [
      ...stated("spill stores", resources.spillStoreBytes || null, "byte"),
      ...stated("spill loads", resources.spillLoadBytes || null, "byte"),
      ...stated("spilled VGPRs", waves?.resources.vgprSpills, "register"),
      ...stated(waves ? "VGPRs" : "registers per thread", registers, "register"),
    ],
  };
}

const array = ({ resources: { vendor } }: Subject): Words => ({
  title: `An array lives in ${vendor === "amd" ? "scratch" : "local"} memory`,
  what: "What is indexed at run time, or has its address taken, cannot stay in registers, so each thread keeps it in memory.",
  remedy: {
    action: "Index the array only with constants",
    advice: {
      neutral: `Make every index a compile-time constant, with fixed loop bounds and full unrolling, or move the array to ${vendor === "amd" ? "LDS" : "shared memory"}.`,
      cuda: "Make every index a compile-time constant, with fixed loop bounds and #pragma unroll, or move the array to shared memory.",
    },
  },
  evidence: [],
});

const PARAMETER: Words = {
  title: "A parameter is copied to local memory",
  what: "Its address is taken or it is written to, so every thread first copies the whole parameter to its own stack.",
  remedy: {
    action: "Read the parameter where it is",
    advice: {
      neutral:
        "Pass the structure through a pointer to global memory, or have the function that takes its address inlined.",
      cuda: "Declare the parameter const __grid_constant__, so that its address can be taken with no copy. Keep what the kernel changes in variables of its own.",
    },
    example: "__global__ void kernel(const __grid_constant__ Params params)",
  },
  evidence: [],
};

/** Whether most of what is stored comes straight from the kernel's parameters. */
function copiesParameter(executed: ExecutedCode, rows: number[]): boolean {
  const { instructions, code } = executed;
  const isParameter = (row: number): boolean =>
    /^(move|memory)$/.test(instructions[row]?.operation ?? "") &&
    (instructions[row]!.sources.some((source) => source.kind === "constant" && source.bank === 0) ||
      (instructions[row]!.operation === "move" &&
        defUseOf(code)
          .definitions(row)
          .some((from) => instructions[from]?.memory?.space === "constant")));
  const stores = rows.filter((row) => instructions[row]!.memory!.kind === "store");
  const copies = stores.filter((row) => valueWriters(executed, row).some(isParameter));
  // An array may be filled from several parameters, such as pointers to choose among.
  const parameters = code.vendor === "nvidia" ? code.constants?.parameters : undefined;
  if (parameters?.every(({ bytes }) => bytes <= POINTER_BYTES)) return false;
  return copies.length > 1 && copies.length > SPILL_SHARE * stores.length && smVersion(code.target)! >= 70;
}

function inRegisters(subject: Counted, rows: number[], isSpill: boolean): Change {
  const { executed, cost } = subject;
  const waits = each(rows, isSpill ? 0 : FIXED.arrayWaits);
  const { registers, privateBytes } = commonResources(subject.resources);
  const change = {
    executions: each([...rows, ...helpersOf(executed, rows)], isSpill ? 0 : FIXED.arrayInstructions),
    waits,
    l1: waits,
    resources: lowerLevelShares(cost, ...globalSectors(executed)),
  };
  if (!isSpill) return change;
  // More registers a thread leave room for fewer warps.
  if (subject.language !== "triton") {
    const wanted = Math.ceil((privateBytes ?? 0) / 4) || (registers ?? 0);
    return { ...change, registers: Math.min(wanted, MAX_REGISTERS_PER_THREAD - (registers ?? 0)) };
  }
  // Triton spreads the same values over more threads, and schedules the kernel anew. A few stray spills change less.
  if (shareOf(executed, rows) < STRAY_SHARE) return change;
  if (!usesTensorCores(executed)) return { ...change, atMost: { latency: asStream(cost, executed).atMost!.latency! } };
  return { ...change, ...pipelined(cost, executed) };
}

function faultOf(
  { resources, language }: Subject,
  { title, what, remedy, evidence }: Words,
  traffic: [local: number, all: number] | null,
  change: Change | null,
): Fault {
  const { privateBytes } = commonResources(resources);
  return {
    title,
    cause: traffic?.[0]
      ? `${what} That moves ${formatBytes(traffic[0])}, ${formatPercent((100 * traffic[0]) / traffic[1])} of the kernel's traffic.`
      : what,
    evidence: [
      ...(traffic ? [fact("local memory traffic", traffic[0], "byte")] : []),
      ...evidence,
      ...stated(resources.vendor === "amd" ? "scratch per lane" : "stack per thread", privateBytes || null, "byte"),
    ],
    fix: { ...remedy, change },
    explains: [dependentLoads, ...(language === "triton" ? [lowOccupancy, serializedMma, shallowPipeline] : [])],
    conspicuous: true,
  };
}

/** The rows that are spills, and those that are an array's. */
function sortOut({ executed, cost, resources }: WithRows, rows: number[]): [spilled: number[], inArray: number[]] {
  const { code, instructions, executions } = executed;
  const fixed = withoutSavedRegisters(
    code,
    rows.filter((row) => hasFixedSlot(code, row)),
  );
  const indexed = rows.filter((row) => !hasFixedSlot(code, row));
  if (cost)
    return total(executions, indexed) < (1 - SPILL_SHARE) * total(executions, rows) ? [rows, []] : [[], indexed];
  const loads = (some: number[]): boolean => some.some((row) => instructions[row]!.memory!.kind === "load");
  // What is only stored is the arguments of a call, such as a printf.
  if (!loads(fixed) && !loads(indexed)) return [[], []];
  // An array's elements have fixed slots too, so beside one only the compiler's count tells of spills.
  const told = resources.vendor === "amd" ? resources.vgprSpills : resources.spillStoreBytes;
  if (told === null ? indexed.length === 0 : told > 0) return [loads(fixed) ? fixed : [], indexed];
  // A function finds the arguments that do not fit in registers on the stack.
  return [[], indexed.length > 0 || isDeviceFunction(code) ? indexed : fixed];
}

function byInstruction(subject: WithRows): Fault[] {
  const { executed } = subject;
  const rows = executed.rows(({ memory }) => memory?.space === "local");
  if (rows.length === 0) return [];
  const bytes = total(executed.profile.localSectors, rows) * SECTOR_BYTES;
  const fault = (words: Words, own: number[], isSpill: boolean): Fault[] => {
    if (own.length === 0) return [];
    const traffic = bytes + sum(globalSectors(executed)) * SECTOR_BYTES;
    const found = isCounted(subject)
      ? faultOf(subject, words, [bytes, traffic], inRegisters(subject, rows, isSpill))
      : faultOf(subject, words, null, null);
    const counted = inCode(`${subject.resources.vendor === "amd" ? "scratch" : "local"} loads and stores`, own);
    return [
      {
        ...found,
        evidence: [...found.evidence, counted],
        place: { rows: own, weight: (row) => WASTE * l1Cycles(executed, row) },
        unlikely: !subject.cost && !isSpill && shareOf(executed, own) < LIKELY_ARRAY_SHARE,
      },
    ];
  };
  if (copiesParameter(executed, rows)) return fault(PARAMETER, rows, false);
  const [spilled, inArray] = sortOut(subject, rows);
  return [...fault(spills(subject), spilled, true), ...fault(array(subject), inArray, false)];
}

function byTotals(subject: Timed): Fault | null {
  const memory = subject.cost.sections?.memory;
  const [reads, writes] = [memory?.globalLoads?.sectors ?? null, memory?.globalStores?.sectors ?? null];
  if (!memory?.localBytes || reads === null || writes === null) return null;
  const bytes = (reads + writes) * SECTOR_BYTES + memory.localBytes;
  const left = 1 - memory.localBytes / bytes;
  const words = {
    title: "Local memory traffic",
    what: "Spilled registers or per-thread arrays are kept in memory.",
    evidence: [],
    remedy: {
      action: "Keep these values in registers",
      advice: {
        neutral: `If the compiler reports spills, allow more registers or ${FEWER} If not, index per-thread arrays only with constants.`,
        cuda: "If -Xptxas -v reports spills, relax __launch_bounds__ or -maxrregcount, or keep fewer values live. If not, index per-thread arrays only with constants (fully unroll their loops).",
        triton: inTriton(subject),
      },
    },
  };
  const resources = { l1: left, "load-store": left, ...lowerLevelShares(subject.cost, reads, writes) };
  return faultOf(subject, words, [memory.localBytes, bytes], { resources, latency: left ** FIXED.localLatencyPower });
}

function find(subject: Subject): Fault[] | Fault | null {
  const { resources } = subject;
  // Where there are AGPRs, spills can go to them and take no scratch.
  if (resources.vendor === "amd" && resources.scratchBytes === 0) return null;
  if (hasRows(subject) && subject.executed.profile.localSectors) return byInstruction(subject);
  if (isTimed(subject)) return byTotals(subject);
  const isTold =
    resources.vendor === "amd" ? resources.vgprSpills && resources.scratchBytes : resources.spillStoreBytes;
  return isTold ? faultOf(subject, spills(subject), null, null) : null;
}

export const localMemory: Cause = {
  summary: "Values live in local memory",
  seenIn: ["sass", "amd-code", "instructions", "resources"],
  showsAs: ["l1", "l2", "load-store", "latency"],
  find,
};
