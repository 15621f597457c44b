import type { DeviceProperties } from "./gpu.js";
import type { Kernel } from "./kernel.js";
import type { Warning } from "./problems.js";
import type { TracedLaunch } from "./recording.js";
import type { SweepResult } from "./sweep.js";
import type { Timeline } from "./timeline.js";

/** How a profile was taken. Host names, addresses and the environment are left in the file. */
export interface Session {
  profilerVersion: string | null;
  /** The profiled program and its arguments, as one line. */
  command: string | null;
  /** The whole `ncu` command line. */
  profilerCommand: string | null;
  replayMode: string | null;
  clockControl: string | null;
  /** Whether caches were flushed before each pass, as they are by default. */
  cachesFlushed: boolean | null;
}

/** Source code or PTX that an input carries. */
export interface EmbeddedFile {
  /** As the compiler saw it. It is never opened or written. */
  path: string;
  text(): string;
}

interface Kernels {
  /** In file order. */
  kernels: Kernel[];
  files(): EmbeddedFile[];
}

/** Launches that a profiler measured. */
export interface ProfileContents extends Kernels {
  kind: "profile";
  /** Null for an export, which does not say how it was taken. */
  session: Session | null;
}

export interface NvccOutput {
  fatbin: Uint8Array;
  log: string;
}

/** Where a project's cache has a file's compiled code. */
export interface CacheEntry {
  path: string;
  /** Changes with the code, and with any file that the compiler read. */
  stamp: string;
}

/** Functions that were not run: source, a binary, a listing or a compiler's log. */
export interface CodeContents extends Kernels {
  kind: "code";
  /** The macros that a shader's source was compiled with, as NAME or NAME=VALUE. */
  defines?: string[];
  /** @internal What CUDA source was compiled to, from which another thread can open it. */
  nvccOutput?: NvccOutput;
  /** @internal */
  cacheEntry?: CacheEntry;
}

/** Host calls, copies and kernels in time. */
export interface TimelineContents {
  kind: "timeline";
  timeline: Timeline;
  /** Only warpglass's own recordings have these. */
  launches?: TracedLaunch[];
}

export interface SweepContents {
  kind: "sweep";
  sweep: SweepResult;
}

export interface DevicesContents {
  kind: "devices";
  devices: DeviceProperties[];
}

export type KernelContents = ProfileContents | CodeContents;

/** What a reader makes of a file. */
export type Contents = KernelContents | TimelineContents | SweepContents | DevicesContents;

/** An opened file. Its byte source must stay readable for as long as it is used. */
export type Input<Held extends Contents = Contents> = Held & {
  name: string;
  format: string;
  /** Grows when decoding on demand meets damage. */
  warnings: Warning[];
};

export type KernelInput = Input<KernelContents>;
export type TimelineInput = Input<TimelineContents>;

export const isTrace = (input: Input): input is TimelineInput => input.kind === "timeline";

export const holdsKernels = (input: Input): input is KernelInput => input.kind === "profile" || input.kind === "code";

export const kernelsOf = (input: Input): Kernel[] => (holdsKernels(input) ? input.kernels : []);

export const filesOf = (input: Input): EmbeddedFile[] => (holdsKernels(input) ? input.files() : []);

export const sessionOf = (input: Input): Session | null => (input.kind === "profile" ? input.session : null);
