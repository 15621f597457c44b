// Turns what a sampled warp does into counts for each instruction.

import { instructionsOf } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";
import type { Instruction, MemorySpace } from "../../model/instruction.js";
import { LINE_BYTES, SECTOR_BYTES } from "../../model/sizes.js";
import { sum } from "../../quantities/arithmetic.js";
import { controlFlowOf } from "../control-flow.js";
import type { Request } from "../lanes/access.js";
import type { Condition } from "../lanes/condition.js";
import type { Observer, Visit } from "../lanes/run.js";
import type { Guess } from "../lanes/run-loop.js";
import { LOCAL_WINDOW, SHARED_WINDOW } from "../lanes/sass-constants.js";
import type { Warp } from "../lanes/semantics.js";
import { expectedBytes } from "../lanes/slice.js";
import { countOf, DATA, isExact, type LaneMask, lanesIn, Spread, trailingZeros, type Value } from "../lanes/value.js";
import { walksOf } from "../profile/walks.js";
import { type Counts, emptyCounts } from "./counts.js";
import { extentsOf } from "./extent.js";
import type { WarpFootprint } from "./footprints.js";
import {
  constantPrice,
  globalPrice,
  isSamePattern,
  localPrice,
  type Price,
  sharedPrice,
  TEXTURE_PRICE,
} from "./requests.js";

/** What a prediction cannot work out. A "copy" is one by the copy engine. */
export type Unknown = Guess | "address" | "copy";

/** Loaded indices are seldom quite random: of the lines that random ones would touch, they are taken to touch half. */
const SCATTERED_LINES = 0.5;

/** What the blocks of a sample have in common. */
export class Memo {
  /** By row. */
  readonly guesses = new Map<number, Unknown>();
  private readonly latest = new Map<MemorySpace, Map<number, [Request, Price]>>();

  /** `stackBytes` is per thread, and bounds what data can index there. */
  constructor(readonly stackBytes: number) {}

  /** Most requests of a row are the one before, moved along. */
  price(space: MemorySpace, row: number, request: Request, compute: () => Price): Price {
    const byRow = this.latest.get(space) ?? this.latest.set(space, new Map()).get(space)!;
    const known = byRow.get(row);
    if (!known || !isSamePattern(request, known[0])) byRow.set(row, [request, compute()]);
    return byRow.get(row)![1];
  }
}

/** Where a generic address points. One that is not known is taken to be global. */
function spaceAt(upper: Value, { lanes }: Request): MemorySpace {
  const word = isExact(upper) ? upper.offsets[trailingZeros(lanes)] : null;
  return word === SHARED_WINDOW ? "shared" : word === LOCAL_WINDOW ? "local" : "global";
}

export class Tally implements Observer {
  readonly counts: Counts;
  private readonly instructions: readonly Instruction[];

  constructor(
    private readonly code: Code,
    private readonly footprint: WarpFootprint,
    private readonly memo: Memo,
  ) {
    this.counts = emptyCounts(code.text.length);
    this.instructions = instructionsOf(code);
  }

  block(index: number, { executions: runs, lanes, density, guess }: Visit): void {
    const { start, end } = controlFlowOf(this.code).blocks[index]!;
    const { counts } = this;
    const threads = runs * Math.max(1, countOf(lanes) * density);
    const guessed = guess && (guess === "trips" ? counts.guessedByTrips : counts.guessedByBranch);
    for (let row = start; row < end; row++) {
      counts.executions[row]! += runs;
      counts.threadExecutions[row]! += threads;
      counts.trueThreadExecutions[row]! += threads;
      if (guessed) guessed[row]! += runs;
    }
  }

  row(row: number, visit: Visit, { mayHold, mayFail, spread }: Condition, address: Value | null, warp: Warp): void {
    const { memory, flow, guard } = this.instructions[row]!;
    const runs = visit.executions;
    const byLane = spread !== Spread.None;
    // Where lanes have data of their own, a guard holds in half of them.
    const holding = countOf(mayHold) - (byLane ? countOf(mayHold & mayFail) / 2 : 0);
    const lanes = countOf(visit.lanes);
    this.counts.trueThreadExecutions[row]! -= runs * Math.max(1, lanes * visit.density) * (1 - holding / lanes);
    if (flow && !byLane && mayHold && mayFail && mayHold !== mayFail) this.counts.divergentBranches[row]! += runs;
    const expected = expectedBytes(this.instructions[row]!);
    if (expected) this.expect(warp.setting.semantics.operand(expected, warp), mayHold, runs);
    if (!memory || runs === 0 || (memory.space === "constant" && !address)) return;
    const request = { address: address ?? DATA, lanes: mayHold, bytes: memory.bytes ?? 0 };
    // The copy engine's accesses are in a descriptor, which the code does not show.
    if (memory.bytes === null && mayHold !== 0) this.guessed(row, "copy");
    if (memory.bytes === null) return;
    const lines =
      mayHold === 0 ? 0 : this.access(row, request, runs, (visit.density * holding) / countOf(mayHold), warp);
    // A copy fills with zeros the lanes that it does not load, and writes each line that it gets on its own.
    const copying = guard ? mayHold : visit.lanes;
    if (!memory.sharedAddress || copying === 0) return;
    const target = warp.setting.semantics.address(memory.sharedAddress, warp);
    this.shared(row, { ...request, address: target, lanes: copying }, runs, lines);
  }

  repeat(times: number, run: () => void): void {
    this.footprint.repeat(times, run);
  }

  guessed(row: number, guess: Unknown): void {
    this.memo.guesses.set(row, guess);
  }

  private expect(bytes: Value, lanes: LaneMask, runs: number): void {
    if (!isExact(bytes)) return;
    this.footprint.scattered.copied += (runs * sum(lanesIn(lanes).map((lane) => bytes.offsets[lane]!))) / SECTOR_BYTES;
  }

  /** `density` is the share of the request's lanes that is really there. It gives the lines of global memory. */
  private access(row: number, request: Request, runs: number, density: number, warp: Warp): number {
    const { counts, memo } = this;
    const { space: named, address, kind } = this.instructions[row]!.memory!;
    const isWide = address && (named === "global" || named === "generic");
    const upper = isWide ? warp.setting.semantics.upperAddress(address, warp) : DATA;
    const space = named === "generic" ? spaceAt(upper, request) : named;
    const extent = () => extentsOf(this.code)(row);
    if (space === "shared") this.shared(row, request, runs, 0);
    else if (space === "texture") this.footprint.scatter(row, runs, this.noted(row, runs, TEXTURE_PRICE), extent());
    else if (space === "constant") {
      const price = memo.price(space, row, request, () => constantPrice(request, extent()));
      counts.constantReplays[row]! += runs * (this.noted(row, runs, price).actual - 1);
    } else if (space === "local") {
      const price = memo.price(space, row, request, () =>
        localPrice(request, Math.min(extent(), memo.stackBytes || Number.POSITIVE_INFINITY)),
      );
      counts.localSectors[row]! += runs * this.noted(row, runs, price).actual;
    } else if (space === "global") {
      const price = memo.price(space, row, request, () =>
        globalPrice(request, extent(), () => walksOf(this.code)(row)),
      );
      // A sector is spared only if all its lanes are absent.
      const made = runs * (1 - (1 - density) ** (countOf(request.lanes) / price.actual));
      counts.globalSectors[row]! += made * this.noted(row, made, price).actual;
      counts.excessGlobalSectors[row]! += made * price.excess;
      if (kind === "atomic") counts.atomicSteps[row]! += runs * density * price.turns;
      if (isExact(upper) && isExact(request.address)) this.footprint.touch(row, request, upper, made, price);
      else {
        this.footprint.scatter(row, made, price, extent());
        this.guessedAddress(row);
      }
      return price.lines;
    }
    return 0;
  }

  private shared(row: number, request: Request, runs: number, least: number): void {
    const price = this.memo.price("shared", row, request, () => sharedPrice(request, this.instructions[row]!));
    this.counts.sharedWavefronts[row]! += runs * Math.max(least, this.noted(row, runs, price).actual);
    this.counts.excessSharedWavefronts[row]! += runs * price.excess;
  }

  private noted(row: number, runs: number, price: Price): Price {
    this.counts.lines[row]! += runs * price.lines * (price.isKnown ? 1 : SCATTERED_LINES);
    if (!price.isKnown) this.guessedAddress(row);
    return price;
  }

  /** It matters little where in one line the lanes read, as in the math library's tables. */
  private guessedAddress(row: number): void {
    const { kind, space } = this.instructions[row]!.memory!;
    if (kind !== "load" || space !== "global" || extentsOf(this.code)(row) > LINE_BYTES) this.guessed(row, "address");
  }
}
