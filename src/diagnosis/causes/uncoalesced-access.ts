// Global accesses whose lanes lie so far apart that most of each sector goes unused.

import { loopsOf } from "../../analysis/loops.js";
import { multipliesMatrices } from "../../analysis/patterns/matrices.js";
import { addressIsLoaded, endsInShared } from "../../analysis/profile/data-flow.js";
import {
  type ExecutedCode,
  idealSectors,
  isAtomic,
  threadBytes,
  total,
  usesTensorCores,
} from "../../analysis/profile/executed-code.js";
import { type GlobalLayout, isScattered, takesPieces } from "../../analysis/profile/layout.js";
import { mildStrides } from "../../analysis/profile/mild-strides.js";
import { formatInteger, formatNumber, formatPercent } from "../../model/format.js";
import { SECTOR_BYTES, SECTORS_PER_LINE } from "../../model/sizes.js";
import { ratio } from "../../quantities/arithmetic.js";
import { CALLER } from "../advice.js";
import { FIXED } from "../calibration.js";
import { type Cause, type Fault, type Fix, fact, type Place } from "../cause.js";
import { type Change, each } from "../cost/change.js";
import type { Cost } from "../cost/cost.js";
import { savedShare, staticDemand, strideDemand } from "../cost/static-time.js";
import { globalReuse, globalSectors, LEAST_REUSE, lowerLevelShares, unqueuedShare } from "../cost/traffic.js";
import { asStream } from "../cost/tuned.js";
import { splitByMildness, worstRow } from "../place.js";
import { type Counted, hasRows, isCounted, type WithRows } from "../subject.js";

/** A row with less excess than this is only misaligned. */
const LEAST_EXCESS = 0.22;
/** Less of a kernel's traffic than this, such as a GEMM's last stores, needs a price to be worth a rewrite. */
const NOTABLE_SHARE = 0.15;
/** Up to here a stride is likely to be a structure's size, and beyond it a row's. */
const LARGEST_STRUCTURE = 64;

type Remedy = Omit<Fix, "change">;

const IN_TRITON =
  "Let the block's last axis run along the dimension that is contiguous in memory: add tl.arange to the pointer with a stride of 1 that the compiler can see, and where the work runs across that dimension, load a two-dimensional block that is at least 8 wide along it.";

const COLUMNS: Remedy = {
  action: "Let neighbouring threads touch neighbouring addresses",
  advice: {
    neutral:
      "Let the fastest thread index run along the dimension that is contiguous in memory. Where one side has to go down a column, as in a transpose, pass a tile through shared memory.",
    cuda: "Make neighbouring threads (threadIdx.x) touch neighbouring addresses: swap the indices, keep a struct of arrays, or pass the data through a shared-memory tile.",
    triton: IN_TRITON,
    caller: CALLER.contiguous,
  },
  example: `int col = blockIdx.x * blockDim.x + threadIdx.x;  // x runs along the row
int row = blockIdx.y * blockDim.y + threadIdx.y;
out[row * width + col] = f(in[row * width + col]);`,
};
const STRUCTURES: Remedy = {
  action: "Give neighbouring threads neighbouring elements",
  advice: {
    neutral:
      "Where a thread handles several elements, step by the block's size, and keep a structure's fields in separate arrays.",
    cuda: "Step by blockDim.x where a thread handles several elements, and keep a structure's fields in separate arrays.",
    triton: "Keep the fields in separate tensors, or load a pair of them as one block and take it apart with tl.split.",
    caller: CALLER.contiguous,
  },
};
const SHORT_ROWS: Remedy = {
  action: "Read longer pieces of each row",
  advice: {
    neutral: "Widen the block along x, or the tile that it reads, so that a warp takes at least 32 bytes of each row.",
    triton: "Raise the block size along the contiguous dimension, to at least 32 bytes of each row, and better 128.",
  },
};
const FRAGMENTS: Remedy = {
  action: "Move the fragments through shared memory",
  advice: {
    neutral:
      "A tensor-core fragment has a few bytes of each of many rows. Let the block move whole rows of the tile between global and shared memory, 16 bytes a thread, and load or store the fragments there.",
    triton: `${IN_TRITON} Raise BLOCK_K to 64 if it is less.`,
    caller: `${CALLER.contiguous} Try the other layout of each matrix too.`,
  },
};
const GATHERED: Remedy = {
  action: "Bring the gathered addresses closer together",
  advice: {
    neutral:
      "These addresses come from loaded data. Sort or group that data, or lay the table out, so that a warp's 32 addresses fall close together.",
    caller: "These addresses come from an index tensor. Sort the indices, or gather whole rows rather than elements.",
  },
};

/** How the addresses lie, where the code tells, and the fix for that. */
function remedyFor(layout: GlobalLayout | null): [description: string | null, Remedy] {
  if (!layout) return [null, COLUMNS];
  const { stride, bytes, pitched, actual, ideal } = layout;
  const strideExplains = stride !== null && actual <= (ideal * stride) / bytes;
  const isDueToPitch = pitched && !strideExplains;
  if (stride === bytes || (isDueToPitch && takesPieces(layout)))
    return ["A warp takes short pieces of many rows", SHORT_ROWS];
  if (isDueToPitch) return ["Neighbouring threads are a run-time stride apart", COLUMNS];
  if (stride === null) return ["A warp's addresses are scattered", COLUMNS];
  return [
    `Neighbouring threads are ${formatInteger(stride)} bytes apart`,
    stride <= LARGEST_STRUCTURE ? STRUCTURES : COLUMNS,
  ];
}

/** L2 pays by the request as well as by the sector, and a coalesced request carries a whole line. */
function belowL1(cost: Cost, reads: number, writes: number): { l2: number; dram: number } {
  const { l2, dram } = lowerLevelShares(cost, reads, writes);
  const { l2ReadSectors, l2WriteSectors, l2Requests } = cost.traffic;
  const perRequest = ratio((l2ReadSectors ?? 0) + (l2WriteSectors ?? 0), l2Requests) ?? SECTORS_PER_LINE;
  return {
    l2: l2 < 1 - LEAST_EXCESS / 2 ? l2 * Math.min(1, perRequest / SECTORS_PER_LINE) ** FIXED.requestPower : l2,
    dram,
  };
}

const SCATTERED = "The threads of a warp touch scattered addresses, so";
const IF_PITCHED = "The code does not tell how far apart the rows are. If it is 32 bytes or more,";

const describe = (
  sectors: number,
  ideal: number,
  why = SCATTERED,
): Pick<Fault, "cause" | "evidence" | "conspicuous"> => ({
  cause: `${why} a request moves ${formatNumber(sectors)} sectors of 32 bytes where ${formatNumber(ideal)} would do: ${formatPercent(100 * (1 - ideal / sectors))} of that traffic is waste.`,
  evidence: [fact("sectors per request", sectors, "sector"), fact("ideal sectors per request", ideal, "sector")],
  conspicuous: true,
});

/** The accesses with sectors to spare. Where those were not counted, the excess has to be beyond doubt. */
export function scatteredRows(executed: ExecutedCode): number[] {
  const { globalSectors: sectors, excessGlobalSectors: excess } = executed.profile;
  return executed.rows((one, row) => {
    if (!sectors || !excess || !(excess[row]! > LEAST_EXCESS * sectors[row]!)) return false;
    const layout = executed.layout?.global(row);
    // Threads that share a few words take no more sectors than they would with a word each.
    if (!layout) return !isAtomic(one) && sectors[row]! * SECTOR_BYTES > threadBytes(executed, [row]);
    return isScattered(layout);
  });
}

function coalesced(cost: Cost, executed: ExecutedCode, rows: readonly number[], gathers: Set<number>): Change {
  const { globalSectors: sectors, excessGlobalSectors: excess } = executed.profile;
  const spared = each(rows, (row) => excess![row]! * (gathers.has(row) ? 1 - FIXED.gatherExcess : 1));
  return {
    l1: each(rows, (row) => (1 - spared.get(row)! / sectors![row]!) ** FIXED.linePower),
    resources: belowL1(cost, ...globalSectors(executed, (row) => spared.get(row) ?? 0)),
    waits: each(rows, (row) => unqueuedShare(cost, row)),
  };
}

/** Once a stream is coalesced, one narrow element a thread is what holds it back. */
function thenWiden({ executed, cost, pattern }: Counted, worst: number): Fix | null {
  const isNarrow = (executed.instructions[worst]!.memory!.bytes ?? Infinity) <= 4;
  if (!isNarrow || !/^(elementwise|transpose)$/.test(pattern?.kind ?? "") || globalReuse(cost, executed) >= LEAST_REUSE)
    return null;
  return {
    action: "Let each thread move more",
    advice: {
      neutral:
        "Let each thread of a 256-thread block move 16 bytes or more, in as wide accesses as the layout allows, with all its loads before its first store.",
      triton: "Use blocks of 64×64, or of 2,048 elements, with sizes and strides that are multiples of 16.",
    },
    change: asStream(cost, executed),
  };
}

function faultAt(subject: WithRows, place: Place): Fault {
  const { executed, cost } = subject;
  const { rows } = place;
  const { code, instructions, executions, profile } = executed;
  const [sectors, excess] = [profile.globalSectors!, profile.excessGlobalSectors!];
  const worst = worstRow(code, place);
  const layout = executed.layout?.global(worst) ?? null;
  const gathers = new Set(rows.filter((row) => !layout && addressIsLoaded(executed, row)));
  const [how, byLayout] = remedyFor(layout);
  const remedy =
    total(excess, gathers) > total(excess, rows) / 2
      ? GATHERED
      : usesTensorCores(executed) && !endsInShared(executed, worst)
        ? FRAGMENTS
        : byLayout;

  const telling = rows.filter((row) => excess[row]! > (0.1 * total(excess, rows)) / rows.length);
  const kinds = new Set(telling.map((row) => (instructions[row]!.memory?.kind === "store" ? "stores" : "loads")));
  const shown = layout ? [worst] : rows;
  const requests = total(executions, shown);
  const words = describe(
    total(sectors, shown) / requests,
    idealSectors(executed, shown) / requests,
    layout?.pitched ? IF_PITCHED : SCATTERED,
  );
  const further = isCounted(subject) && gathers.size === 0 && thenWiden(subject, worst);
  const doubt = layout?.sharesSectors ? " Nearby accesses use the rest, but each pays for them all in L1." : "";
  return {
    ...words,
    title: how
      ? `${how} in a global ${instructions[worst]!.memory!.kind}`
      : `Uncoalesced global ${[...kinds].sort().join(" and ")}`,
    cause: words.cause + doubt,
    evidence: [...words.evidence, ...(layout?.stride ? [fact("stride between lanes", layout.stride, "byte")] : [])],
    place,
    fix: { ...remedy, change: cost && coalesced(cost, executed, rows, gathers) },
    ...(further && { further }),
    ...(!cost && {
      timeShare: savedShare(staticDemand(executed, subject.machine, rows), strideDemand(executed, rows)),
    }),
    dependsOnBlock: true,
  };
}

function byInstruction(subject: WithRows): Fault[] {
  const { executed, pattern } = subject;
  const rows = scatteredRows(executed);
  if (rows.length === 0) return [];
  const { globalSectors: sectors, excessGlobalSectors: excess } = executed.profile;
  // A product's loop runs far longer than is assumed, and dwarfs what lies outside it.
  const minor =
    (multipliesMatrices(pattern) && !rows.some((row) => loopsOf(executed.code).at(row))) ||
    total(excess, rows) < NOTABLE_SHARE * total(sectors, executed.rows());
  const place = { rows, weight: (row: number) => excess![row]! };
  return splitByMildness(place, mildStrides(executed, rows), (part) => ({ ...faultAt(subject, part), minor }));
}

function byTotals(cost: Cost): Fault | null {
  const { globalLoads, globalStores, sharedLoads } = cost.sections?.memory ?? {};
  const tally = (accesses: typeof globalLoads) => {
    const [sectors, requests] = [accesses?.sectors ?? 0, accesses?.requests ?? 0];
    const used = (accesses?.usedBytesPerSector ?? SECTOR_BYTES) / SECTOR_BYTES;
    // A request whose threads all read one word uses little of its one sector, and cannot do with fewer.
    return { sectors, requests, ideal: Math.min(sectors, Math.max(sectors * used, requests)) };
  };
  const [loads, stores] = [tally(globalLoads), tally(globalStores)];
  const sectors = loads.sectors + stores.sectors;
  const ideal = loads.ideal + stores.ideal;
  const requests = loads.requests + stores.requests;
  if (!requests || ideal >= sectors * (1 - LEAST_EXCESS)) return null;
  const shared = sharedLoads?.wavefronts ?? 0;
  const l1 = (shared + ideal / SECTORS_PER_LINE) / (shared + sectors / SECTORS_PER_LINE);
  return {
    title: "Uncoalesced global accesses",
    ...describe(sectors / requests, ideal / requests),
    fix: { ...COLUMNS, change: { resources: { l1, ...belowL1(cost, loads.ideal, stores.ideal) } } },
  };
}

export const uncoalescedAccess: Cause = {
  summary: "Uncoalesced global accesses",
  seenIn: ["sass", "instructions"],
  showsAs: ["l1", "l2", "dram"],
  find: (subject) =>
    hasRows(subject) && subject.executed.profile.excessGlobalSectors && subject.executed.profile.globalSectors
      ? byInstruction(subject)
      : subject.cost && byTotals(subject.cost),
};
