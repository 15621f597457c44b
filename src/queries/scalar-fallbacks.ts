// Projects instantiate a kernel for pairs of halves, and keep the one for single halves for odd sizes.
import type { KernelAnalysis } from "./analyze-kernel.js";

const PACKED = /\b(__half|__nv_bfloat16|__hip_bfloat16)2\b/g;

/** Its input and its name with the template arguments, which the parameters only repeat. */
function instanceOf({ input, target, name, demangledName }: KernelAnalysis): string {
  const start = demangledName?.indexOf(`${name}<`) ?? -1;
  return start < 0 ? "" : `${input} ${target} ${demangledName!.slice(start, demangledName!.lastIndexOf(">("))}`;
}

/** Tells the instances that were not run, and that their file also has with packed types. */
export function scalarFallbacks(kernels: readonly KernelAnalysis[]): (kernel: KernelAnalysis) => boolean {
  const unpacked = (instance: string): string => instance.replace(PACKED, "$1");
  const packed = kernels.map(instanceOf).filter((instance) => instance !== unpacked(instance));
  const replaced = new Set(packed.map(unpacked));
  return (kernel) => kernel.kind === "function" && replaced.has(instanceOf(kernel));
}
