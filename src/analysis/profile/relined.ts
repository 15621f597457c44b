import { perCode } from "../../isa/instructions.js";
import type { Code } from "../../model/code.js";

const variantsOf = perCode(() => new Map<string, Code>());

/** The code with other lines. Analyses are cached by the code, so launches that give the same `key` share one. */
export function relined(code: Code, key: string, positions: () => Code["positions"]): Code {
  const variants = variantsOf(code);
  if (!variants.has(key)) variants.set(key, { ...code, positions: positions() });
  return variants.get(key)!;
}
