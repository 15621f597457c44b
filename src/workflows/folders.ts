// A folder as an input: a run's reports, a build's binaries, Triton's cache, or source.
import { asVariant } from "../formats/triton.js";
import { type CodeContents, filesOf, holdsKernels, type Input, kernelsOf } from "../model/input.js";
import { InputError, type Warning } from "../model/problems.js";
import { candidatesUnder, tritonVariantOf } from "../toolchain/folders.js";

/** Opens its files of the first kind that has any GPU code or results. Host code is passed over in silence. */
export async function openFolder(folder: string, open: (path: string) => Promise<Input>): Promise<Input[]> {
  const kinds = candidatesUnder(folder);
  const unknown: string[] = [];
  for (const [at, { what, paths }] of kinds.entries()) {
    const inputs: Input[] = [];
    for (const path of paths) {
      try {
        inputs.push(await open(path));
      } catch (error) {
        const code = error instanceof InputError && error.code;
        if (code === "unknown-format") unknown.push(path);
        else if (code !== "no-gpu-code") throw error;
      }
    }
    if (inputs.length === 0) continue;
    const others = kinds.slice(at + 1).filter(({ isResult }) => isResult);
    const notes = [
      ...others.map(
        (other) => `Only its ${what} are read. For its ${other.what}, such as ${other.paths[0]}, name them.`,
      ),
      ...(unknown.length > 0
        ? [`Left out, since their content is of no known format: ${unknown.length} of its files, first ${unknown[0]}.`]
        : []),
    ];
    inputs[0]!.warnings.push(...notes.map((message): Warning => ({ code: "files-left-out", message, input: folder })));
    return inputs;
  }
  throw new InputError(
    "no-gpu-code",
    "This folder holds no report, trace, GPU binary, kernel source or listing.",
    folder,
  );
}

/** For a side of a comparison. */
export function asOneInput(inputs: Input[], name: string): Input {
  const [first] = inputs as [Input];
  if (inputs.length === 1) return first;
  if (!holdsKernels(first)) throw new InputError("usage", "It holds several traces. Name the one to compare.", name);
  return {
    ...first,
    ...{ nvccOutput: undefined, cacheEntry: undefined },
    name,
    kernels: inputs.flatMap(kernelsOf),
    files: () => inputs.flatMap(filesOf),
    get warnings() {
      return inputs.flatMap(({ warnings }) => warnings);
    },
  };
}

export function withTritonVariant(input: Input<CodeContents>, path: string): Input {
  const variant = tritonVariantOf(path);
  return variant ? { ...input, kernels: input.kernels.map((kernel) => asVariant(kernel, variant)) } : input;
}
