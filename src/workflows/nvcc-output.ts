// From what nvcc wrote and said to kernels. It needs no file, so any thread can do it.
import { loggedFunctions } from "../formats/log/ptxas.js";
import { type OpenOptions, openInput } from "../formats/open.js";
import { memorySource } from "../model/bytes.js";
import type { KernelInput, NvccOutput } from "../model/input.js";
import { withKernels } from "../queries/select.js";

export async function openNvccOutput({ fatbin, log }: NvccOutput, options: OpenOptions): Promise<KernelInput> {
  const input = withKernels(await openInput(memorySource(fatbin), options));
  // Only the log has spills and the compiler's notes. Its warnings are among the diagnostics.
  const logged = new Map(loggedFunctions(log, () => {}).map((one) => [`${one.mangledName} ${one.target}`, one]));
  for (const kernel of input.kernels.filter((one) => one.vendor === "nvidia")) {
    const own = logged.get(`${kernel.mangledName} ${kernel.target}`);
    const { spillStoreBytes = null, spillLoadBytes = null } = own?.resources ?? {};
    kernel.notes = own?.notes ?? [];
    const { resources } = kernel;
    kernel.resources = () => ({ ...resources(), spillStoreBytes, spillLoadBytes });
  }
  return input;
}
