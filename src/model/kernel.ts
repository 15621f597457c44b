import type { AmdCode, PlacedCode, Vendor } from "./code.js";
import type { Dimensions, Launch } from "./launch.js";
import type { Shader } from "./shader.js";
import type { Bytes } from "./units.js";

export type KernelKind = "launch" | "range" | "graph" | "function";

/** The name of a launch whose table was pasted without the line above it. */
export const UNNAMED = "unnamed";

/** What a kernel takes of an SM. Null is not known. */
export interface NvidiaResources {
  vendor: "nvidia";
  /** Per thread. */
  registers: number | null;
  /** Per block, as declared: without the part that the driver reserves. */
  staticSharedBytes: Bytes | null;
  dynamicSharedBytes: Bytes | null;
  /** The function's own constant banks, with its parameters. */
  constantBytes: Bytes | null;
  /** Per thread. */
  stackBytes: Bytes | null;
  /** Per thread, summed over the function's code: only the compiler's log has them. */
  spillStoreBytes: Bytes | null;
  spillLoadBytes: Bytes | null;
  barriers: number | null;
  /** From `__launch_bounds__`, or a required block size. */
  maxThreadsPerBlock: number | null;
}

export const NO_SM_RESOURCES = {
  registers: null,
  staticSharedBytes: null,
  dynamicSharedBytes: null,
  constantBytes: null,
  stackBytes: null,
  spillStoreBytes: null,
  spillLoadBytes: null,
  barriers: null,
};

export const UNKNOWN_RESOURCES: Readonly<NvidiaResources> = {
  vendor: "nvidia",
  ...NO_SM_RESOURCES,
  maxThreadsPerBlock: null,
};

/** What a wave takes of an AMD compute unit. Null is not known. The JSON has an SM's resources here too, all null. */
export interface AmdResources extends Record<keyof typeof NO_SM_RESOURCES, null> {
  vendor: "amd";
  /** The most that a workgroup may have. */
  maxThreadsPerBlock: number | null;
  /** With those that the hardware adds, such as VCC. */
  sgprs: number | null;
  /** Per lane, without AGPRs. */
  vgprs: number | null;
  agprs: number | null;
  /** Per workgroup. */
  ldsBytes: Bytes | null;
  /** Whether the four above are what the driver allocates, which can be more than the code uses. */
  roundedUp: boolean;
  /** Per lane. */
  scratchBytes: Bytes | null;
  /** How many registers were spilled. */
  sgprSpills: number | null;
  vgprSpills: number | null;
  waveSize: number | null;
  /** The threads that a workgroup must have, where the kernel says. */
  workgroupSize: number | null;
  /** On RDNA, whether a workgroup keeps to one of a workgroup processor's two compute units. */
  cuMode: boolean | null;
  /** The most waves per SIMD, where the compiler holds them down by claiming registers that the code does not use. */
  waveLimit: number | null;
  /** Calculated from the others as LLVM does, which does not round LDS up. The occupancy result does. */
  wavesPerSimd: number | null;
}

export type Resources = NvidiaResources | AmdResources;

/** What both vendors have, under one name: a thread's vector registers and private bytes, and a block's declared bytes. */
export function commonResources(
  resources: Resources,
): Record<"registers" | "sharedBytes" | "privateBytes", number | null> {
  return resources.vendor === "amd"
    ? { registers: resources.vgprs, sharedBytes: resources.ldsBytes, privateBytes: resources.scratchBytes }
    : { registers: resources.registers, sharedBytes: resources.staticSharedBytes, privateBytes: resources.stackBytes };
}

/** How a function that was not run is launched, as far as its source or its budgets say. */
export interface StatedLaunch {
  block?: Dimensions;
  /** Of a block whose other sizes are not constants. */
  blockWidth?: number;
  dynamicSharedBytes?: Bytes;
}

/** One profiled launch, range or graph, or one function of a binary or listing. Methods decode on demand. */
interface KernelOf<Maker extends Vendor> {
  kind: KernelKind;
  /** The bare function name: no namespace, template arguments or parameters. */
  name: string;
  /** The whole signature, where known. */
  demangledName: string | null;
  mangledName: string | null;
  vendor: Maker;
  /** Such as "sm_90": the GPU's for a launch, the code's for a function. */
  target: string | null;
  /** Null for code that was not run. */
  launch: Launch | null;
  statedLaunch?: StatedLaunch;
  /** The shape that a binary's metadata demands, if it does. */
  requiredBlock?(): Dimensions | undefined;
  /** As the code states them. What a launch used is in its metrics, and takes precedence. */
  resources(): Extract<Resources, { vendor: Maker }>;
  /** The kernel's own function first, then any others that ran with it. Empty when the input has no code. */
  code(): Promise<PlacedCode[]>;
}

/** What ptxas said that it had to do to a function, at a cost in speed. */
export interface CompilerNote {
  /** "injected-sync" is a `warpgroup.arrive` or `warpgroup.wait` that the code did not ask for. */
  kind: "serialized-mma" | "injected-sync" | "other";
  /** In the compiler's words, without its number and the function's name. */
  text: string;
}

export interface NvidiaKernel extends KernelOf<"nvidia"> {
  /** Present where the compiler's output was read. A binary does not keep them. */
  notes?: CompilerNote[];
}

export interface AmdKernel extends KernelOf<"amd"> {
  code(): Promise<PlacedCode<AmdCode>[]>;
  /** Present for a shader whose SPIR-V is at hand. `predictedLinesOf(kernel)` in analysis/shader/ answers from it. */
  shader?: Shader;
}

export type Kernel = NvidiaKernel | AmdKernel;
