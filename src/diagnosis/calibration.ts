// Every constant that shapes a price, with where it came from. Hardware figures are in hardware/machine.ts, and the
// thresholds that only decide whether a cause is present stand in its own file.
//
//   fitted    to the slow and fixed pairs in test/fixtures/pairs and cases, on an H100 and an H200
//   drafts    to the good versions of the drafts in test/fixtures/ladders and bench/drafts
//   derived   follows from the fix that is advised
//   judged    chosen, and not contradicted by any of the above

/** How the time model joins its terms, and how it is fitted to a launch. */
export const MODEL = {
  /** Fitted. Resources work side by side, so the slowest nearly sets the time; two equally slow ones add 9%. */
  resourceOverlap: 8,
  /** Fitted. A limited number of warps cannot keep a unit full and also hide latency: equal terms add 32%. */
  latencyOverlap: 2.5,
  /** Fitted. How far under its nominal peak a unit can be, and yet be what holds the launch back. */
  shortfall: 1.4,
  /** Fitted. The same for DRAM and atomics, whose attainable rates are known. */
  knownShortfall: 1.15,
  /** Judged. Where the latency cannot be worked out from the code, it is at least this share of the time. */
  leastLatency: 0.3,
  /** Judged. And at most this share of it is block slots standing empty. */
  mostTurnover: 0.5,
  /** Fitted. Every SM starts with empty instruction and constant caches. */
  coldStartNs: { least: 350, most: 2000 },
  /** Judged. No launch is more than this share fixed cost. */
  mostFixed: 0.95,
  /** Judged. A smaller gain is within the spread of repeated launches. */
  leastSpeedup: 1.05,
  /** Judged. An edit that gains less is not worth making before a rewrite that does away with it. */
  leastDetour: 1.3,
  /** Fitted. A symptom is merged into its cause, unless fixing it alone gains more than the cause's gain to this power. */
  symptomMargin: 1.5,
  /** Judged. A rewrite comes first only if an edit gains less than its gain to this power. */
  rewriteMerit: 0.6,
  /** Fitted. The range, as powers of the estimate: a fix may remove only part of a fault, or bring side benefits. */
  range: { instructions: [0.5, 1.45], totals: [0.3, 1.7], mostTimes: 3 },
} as const;

/** For code that was not run, in the time of one instruction. Fitted to tools/gain-bench on an H200. */
export const STATIC = {
  /** Fitted. A sector from or to DRAM. */
  sector: 6,
  /** Fitted. A sector that a stride wastes. Judged for a column, which another trip or warp mostly finds in a cache. */
  excessSector: { store: 8, load: 5, column: 2 },
  /** Derived. L1 makes one pass a cycle, for four schedulers. */
  pass: 4,
  /** Fitted. The wait for memory that each result costs its warp, however few bytes it has. */
  store: 20,
  /** Fitted. The power by which the times of instructions, L1 and memory are joined. */
  overlap: 4,
  /** Judged. GPUs with few FP64 units also have about this much less bandwidth for their arithmetic. */
  slowerMemory: 4,
} as const;

/** What each fix leaves of what it attacks, unless the name says otherwise. */
export const FIXED = {
  /** Derived. Combining within a warp leaves one atomic of 32. */
  combinedAtomics: 1 / 32,
  /** Fitted. Private copies in shared memory still cost a shared atomic each. */
  privateCopies: 0.25,
  /** Judged. The most of a launch's latency that is put down to atomics without counts. */
  mostAtomicLatency: 0.8,
  /** Judged. The turns that a shared atomic still takes. */
  sharedAtomicTurns: 1.5,
  /** Fitted. Without counts: of the constant cache's work, and of the load/store unit's. */
  constantCache: 0.2,
  constantQueue: 0.5,
  /** Derived. Four independent chains, or an unrolling by four. */
  overlap: 4,
  /** Fitted. Independent instructions still issue no closer than this many cycles, on average. */
  independentCycles: 1.1,
  /** Fitted. Regrouping leaves some warps mixed, and costs instructions of its own. */
  divergence: 0.08,
  /** Fitted. A float function's instructions and waits against its double twin's, and plain arithmetic's waits. */
  floatFunction: 0.4,
  floatFunctionWaits: 0.2,
  floatWaits: 0.4,
  /** Fitted. Of the issue slots, where double instructions were not counted. */
  floatIssue: 0.7,
  /** Fitted. Smaller blocks shorten the tail; they do not remove it. */
  skew: 0.13,
  /** Fitted. The share of their warp slots that SMs fill once the work is even. */
  evenFill: 0.8,
  /** Fitted. Work split into more blocks is never spread quite evenly. */
  evenSkew: 1.03,
  /** Fitted. An array's instructions become selects or shared accesses, and its waits nearly go. */
  arrayInstructions: 0.3,
  arrayWaits: 0.1,
  /** Judged. A kernel can seldom do with less of its registers than this without spilling, or of its shared memory. */
  registers: 0.6,
  sharedMemory: 0.25,
  /** Judged. A smaller cut is advised if it gives this much of the best one's gain. */
  enoughGain: 0.95,
  /** Fitted. The gain of widening one word a thread by hand, which rarely is all that it could be. */
  wordWidening: 1.35,
  /** Fitted. The gains of a plain wmma kernel in its inner loop, well short of the tensor cores' peak. */
  plainTensorGain: { fp16: 6, tf32: 2, fp64: 1.5 },
  /** Derived. A 4×4 register tile does four times the math per load. */
  tileGain: 4,
  /** Fitted. Less where shared memory already serves many of the loads by broadcast. */
  stagedTileGain: 2.8,
  /** Fitted, to examples/gemm. The time of a product with 4×4 tiles against one with 8×8. */
  smallTileTime: 1.45,
  /** Judged. A tile of neighbours gains this power of the times that each byte was loaded. */
  haloPower: 0.5,
  /** Judged. L2 already serves many repeats, so DRAM's traffic falls only as this power of what a larger tile saves. */
  tileDramPower: 0.5,
  /** Fitted. Widening accesses of 1 or 2 bytes gains this share of the factor by which they grow. */
  subwordWidening: 0.5,
  /** Judged. L2's work falls as this power of the width of its requests. */
  requestPower: 0.5,
  /** Judged. Without counts, latency falls as this power of the traffic that is left without local memory. */
  localLatencyPower: 0.5,
  /** Fitted. A tree of shuffles and a barrier take this many cycles, whatever they replace. */
  parallelCycles: 300,
  /** Fitted. Full warps need fewer instructions than one thread did, but every warp of the block runs them. */
  parallelWork: 0.4,
  /** Fitted. Where the kernel fixes what each thread does, more threads seldom gain more than this. */
  restructuredGain: 2,
  /** Fitted. Of the excess of accesses whose addresses are data, once that data is reordered. */
  gatherExcess: 0.4,
  /** Fitted. L1 pays by the line as well as by the sector, so its work falls as this power of the sectors. */
  linePower: 1.3,
  /** Judged. A generic access to shared memory waits about twice as long as a direct one. */
  genericWaits: 0.5,
  /** Derived. Its address has two words for one. */
  genericAddressing: 0.5,
  /** Judged. Padding adds one element, or 16 bytes, to a row of about 32 words. */
  padding: { word: 1 / 32, aligned: 1 / 8 },
  /** Judged. An epilogue that runs beside another tile's products. */
  epilogue: 0.4,
  /** Judged. Fusing typically turns about four launches into one. */
  fusedLaunches: 0.25,
} as const;

/** What well-made kernels take, as multiples of the time of the unit that they exist to keep busy. All from drafts. */
export const TUNED = {
  /** Against the time of a stream's traffic. A launch also spends `rampNs` filling and draining. */
  stream: { onChip: 0.4, latency: 0.4, latencyOfMath: 0.8, rampNs: 1500, instructionsPerAccess: 5, haloLoads: 2 },
  /** Against the time of a product's multiply-adds on the FMA pipe. */
  scalarProduct: { issue: 1.15, l1: 0.7, others: 0.4, latency: 1.05 },
  /** Against the tensor cores' time. The latency depends on the `Feeding`. */
  tensorProduct: {
    l1: 0.6,
    others: 0.45,
    latency: { exposed: 2.1, legacy: 1.35, overlapped: 0.5 },
    latencyOfMath: 2.2,
    instructionsPerScore: 7,
    rampNs: 3000,
  },
} as const;

/** What stands in for counters in a prediction. Cycles are an SM's. Those fitted were compared with the counters. */
export const PREDICTED = {
  /** Fitted. The load/store unit takes an instruction a cycle, and the constant cache an address in two. */
  accessCycles: 1,
  constantCycles: 2,
  /** Fitted. L2's time for a request's lookup, and for a write's way there, while all SMs ask. */
  l2Cycles: { request: 2, writtenSector: 1.1, writeRequest: 3.3 },
  /** Fitted. What one SM's port to L2 carries. */
  smBytesPerCycle: 64,
  /** Fitted. The share of their own work that warps wait for, beyond its latencies. */
  exposedWork: 0.5,
  /** Judged. Queues lengthen the waits for loads from global memory this many times as much as other waits. */
  queuedLoads: 3,
  /** Drafts. So many buffers hide the copy engine's latency. */
  hidingStages: 3,
  /** Fitted. Nine of ten launches in which nothing is guessed are predicted within this factor. */
  margin: 1.4,
  /** Judged. To match a shorter measured time, counted work gives way as this power of what estimated work does. */
  countedGive: 0.25,
  /** Judged. To match a longer one, unknown loops may grow to a million times their guess. */
  mostDoubt: 4,
} as const;
