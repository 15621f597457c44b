// What one kernel's analysis takes from its source files.
import type { KernelFacts } from "../diagnosis/subject.js";
import type { Input } from "../model/input.js";
import { commentsIn, type SilencedFinding } from "./silencing.js";
import type { SourceText } from "./source-text.js";

export interface KernelSource extends Required<Pick<KernelFacts, "silences" | "lineText">> {
  /** Gains an entry whenever `silences` says yes. */
  silenced: SilencedFinding[];
}

export function kernelSource(input: Input, sourceOf: (path: string) => SourceText): KernelSource {
  const { silences, silenced } = commentsIn(input, sourceOf);
  return { silences, silenced, lineText: (file, line) => sourceOf(file).lines[line - 1] };
}
