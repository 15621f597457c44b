// How a warp's addresses and branch conditions lie, as far as the code alone tells.

export interface AccessLayout {
  /** Sectors or wavefronts for each request, and how many would do. */
  actual: number;
  ideal: number;
  /** Per lane. */
  bytes: number;
  /** The distance in bytes between most neighbouring lanes. Null if there is no such one. */
  stride: number | null;
  /** Whether rows of the access lie a distance apart that is known only at run time. */
  pitched: boolean;
}

export interface GlobalLayout extends AccessLayout {
  /** Whether it and the like accesses beside it, such as to a structure's other fields, use up the sectors they touch. */
  sharesSectors: boolean;
  /** The passes through L1 that a request takes, beyond those of its coalesced form. */
  excessPasses: number;
  /** How many different addresses a request has, and in how many rows of a pitched access they lie. */
  addresses: number;
  rows: number;
}

/** Both sides have work; one side has; the condition is data; or the number of a loop's trips is. */
export type SplitKind = "sides" | "idle" | "data" | "trips";

/** A branch at which the lanes of a warp go different ways, with enough work behind it to matter. */
export interface Split {
  row: number;
  kind: SplitKind;
  /** The lanes that take it and those that do not. Null where that depends on data. */
  lanes: [taken: number, rest: number] | null;
  /** The executions that it is likely to waste. */
  lost: number;
}

/** A row's answer is null where its addresses could not be followed. */
export interface LaneLayout {
  global(row: number): GlobalLayout | null;
  shared(row: number): (AccessLayout & { degree: number }) | null;
  /** The most distinct addresses that a load of constant memory asks for. */
  constant(row: number): { addresses: number; fromData: boolean } | null;
  splits(): Split[];
  /** Whether the code reads the y or z of a thread's or a block's index. */
  spansTwoAxes(): boolean;
}

/** What a warp asks for when its lanes read 32 floats in a row. */
export const USUAL_SECTORS = 4;

/** Less than this may be a base that the code does not align. */
export const isWasteful = ({ actual, ideal }: AccessLayout): boolean =>
  actual >= 1.75 * ideal && actual > USUAL_SECTORS + 1;

/** A short stride whose gaps other accesses fill costs some passes through L1, and no traffic beyond it. */
export const isShortRun = ({ sharesSectors, pitched, actual, ideal }: GlobalLayout): boolean =>
  sharesSectors && !pitched && actual <= 4.25 * ideal;

export const isScattered = (layout: GlobalLayout): boolean => isWasteful(layout) && !isShortRun(layout);

/** Whether most threads of a pitched access are in the same row as their neighbour. */
export const takesPieces = ({ pitched, addresses, rows }: GlobalLayout): boolean => pitched && addresses > 2 * rows;
