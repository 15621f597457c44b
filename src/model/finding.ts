/** A number that supports a claim, and the instructions that it concerns. */
export interface Evidence {
  quantity: string;
  value: number | string;
  /** In the singular, such as "byte" or "inst". Empty for a ratio, a plain count or text. */
  unit: string;
  /** Bytes from the function's start. */
  offsets: number[];
}

export interface Location {
  /** The user's own file. Null without line info. */
  file: string | null;
  line: number | null;
  /** The line's source text. Present when the source was found. */
  text?: string;
  /** Found by data flow or in the source, not by the line table. */
  inferred: boolean;
  /** Bytes from the function's start. */
  offsets: number[];
  /** The inlined code that the instructions are in, innermost first. */
  inlined: { file: string; line: number }[];
  /** Present for a static finding: from 0 to 1, with assumed trip counts. It ranks lines, and is no estimate of a gain. */
  weight?: number;
  /** Present for a line of a helper that was inlined: the calls that brought it here, which often hold the fix. */
  callers?: { file: string; line: number }[];
}

/** A cause of slowness, and its fix. */
export interface Finding {
  id: string;
  /** A few words, on one line. */
  title: string;
  /** What happens and why it costs time, in plain words and with the numbers that show it. */
  cause: string;
  advice: string;
  /** A few lines of code in the shape of the fix. Present for the main fixes in CUDA C++. */
  example?: string[];
  evidence: Evidence[];
  basis: "measured" | "predicted" | "static";
  /** Of the fix in `advice`: 2 is half the time. The speed-ups of several findings do not multiply. */
  speedup: number | null;
  speedupRange: [low: number, high: number] | null;
  savedNs: number | null;
  /** What would bound the kernel after the fix. */
  nextLimit: string | null;
  location: Location | null;
  /** Other places with the same cause. */
  related: Location[];
  /** The ids of findings that are left out because they only follow from this one. Present when there are some. */
  symptoms?: string[];
  /** Present for a fix that gives up precision. It comes after the others that have a price, and is in no plan. */
  lowersPrecision?: true;
  /** Where a profiler inflated the step: the gain without it, by which such findings are ordered. */
  unprofiledSpeedup?: number;
  /** Present on a static finding that holds only for some arguments or data, or is likely to be meant or cheap. */
  unlikely?: true;
}

export type PatternKind =
  | "gemm"
  | "attention"
  | "convolution"
  | "softmax"
  | "normalization"
  | "matrix-vector"
  | "stencil"
  | "histogram"
  | "reduce-sum"
  | "reduce-max"
  | "scan"
  | "transpose"
  | "elementwise"
  | "unknown";

/** The inner loop of a GEMM that runs without tensor cores. */
export interface MainLoop {
  /** The outer product that one thread accumulates in registers, larger side first. */
  registerTile: [number, number];
  /** Multiply-add instructions for each load instruction that feeds them. Null when the loop loads nothing. */
  mathPerLoad: number | null;
}

/** What a kernel computes, judged from its data flow. */
export interface Pattern {
  kind: PatternKind;
  /** Such as "gelu", "rms" or "online". Null where the code does not show one. */
  variant: string | null;
  /** From 0 to 1: how specific the evidence is. It is not a measured probability. */
  confidence: number;
  mainLoop: MainLoop | null;
  /** The instructions that prove it, by role: how many there are, and the offsets of the first few. */
  evidence: Evidence[];
}
