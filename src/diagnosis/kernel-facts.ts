import { patternOf } from "../analysis/patterns/pattern.js";
import { machineOf } from "../hardware/machine.js";
import type { Code } from "../model/code.js";
import type { Kernel, Resources } from "../model/kernel.js";
import { authorshipOf } from "./authorship.js";
import type { KernelFacts } from "./subject.js";

/** What holds for a kernel whatever its profile. `resources` are the launch's, where there was one. */
export function kernelFacts(kernel: Kernel, code: Code | null, resources: Resources = kernel.resources()): KernelFacts {
  const target = kernel.target ?? code?.target ?? null;
  return {
    ...authorshipOf(kernel, code),
    target,
    machine: machineOf(target, kernel.launch?.device?.name),
    resources,
    code,
    pattern: code && patternOf(code),
    notes: (kernel.vendor === "nvidia" && kernel.notes) || [],
    shader: (kernel.vendor === "amd" && kernel.shader) || null,
  };
}
