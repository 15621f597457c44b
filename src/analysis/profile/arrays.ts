// Which of a kernel's pointer parameters each global access goes through.

import { instructionsOf, perCode } from "../../isa/instructions.js";
import type { Instruction, Operand } from "../../model/instruction.js";
import { perRow } from "../../model/rows.js";
import { POINTER_BYTES } from "../../model/sizes.js";
import { defUseOf } from "../def-use.js";

const MAX_STEPS = 200;

/** The operands that are added as they are. An index is scaled on the way, and a pointer never is. */
function addends({ operation, sources, memory }: Instruction): readonly Operand[] {
  // The upper half of a 64-bit sum is often written as a product with 1.
  const [, factor] = sources;
  if (operation === "multiply-add")
    return factor?.kind === "immediate" && factor.value === 1 ? sources : sources.slice(2, 3);
  if (operation === "shift-add") return sources.slice(1, 2);
  return operation === "add" || operation === "move" || memory?.space === "constant" ? sources : [];
}

/**
 * For a row, a key that it shares with the accesses through the same parameters. Null where its pointer was loaded or
 * could not be followed. It follows the upper word of the address, which indices seldom reach.
 */
export const arraysOf = perCode((code) => {
  const instructions = instructionsOf(code);
  const { definitions } = defUseOf(code);
  const follow = (row: number): string | null => {
    const address = instructions[row]!.memory?.address;
    if (address?.kind !== "address") return null;
    const parameters = new Set<number>();
    const reached = new Map<string, [row: number, register: number]>();
    const visit = (at: number, operand: Operand | null, word: number): void => {
      if (operand?.kind === "constant" && operand.bank === 0)
        parameters.add(Math.floor(operand.offset / POINTER_BYTES));
      if (operand?.kind !== "register" || operand.first === null || operand.file.endsWith("predicate")) return;
      const register = operand.first + Math.min(word, operand.count - 1);
      for (const from of definitions(at, register)) if (from >= 0) reached.set(`${from} ${register}`, [from, register]);
    };
    for (const part of [address.base, address.uniform]) if (part?.count === 2) visit(row, part, 1);
    for (const [at, register] of reached.values()) {
      if (reached.size > MAX_STEPS) return null;
      const [result] = instructions[at]!.results;
      const word = result?.kind === "register" ? register - (result.first ?? register) : 0;
      for (const operand of addends(instructions[at]!)) visit(at, operand, word);
    }
    return parameters.size > 0 ? [...parameters].sort().join() : null;
  };
  return perRow(follow);
});
