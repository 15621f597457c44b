// The way from a function's text to its instructions, for any vendor.
import type { Code, Vendor } from "../model/code.js";
import { type Instruction, type InstructionKind, type Register, register } from "../model/instruction.js";
import type { MaskedCode } from "../model/lane-mask.js";
import { memoized } from "../model/memo.js";
import { InputError } from "../model/problems.js";
import { rowsWhere } from "../model/rows.js";
import { resolveStackJumps } from "./nvidia/flow.js";
import { isBeforeVolta } from "./nvidia/generation.js";
import { kindOf } from "./nvidia/opcodes.js";
import { registerName } from "./nvidia/operands.js";
import { parseSass } from "./nvidia/parse.js";

export interface InstructionSet {
  /** Takes a row of `Code.text`, and is cheap: it does not parse operands. */
  kindOf(text: string): InstructionKind;
  registerName(id: Register): string;
  /** Registers that stay taken from their first write to the end, used or not. */
  reserved: readonly Register[];
  parse(code: Code): Instruction[];
  /** Present where lanes are switched on and off by arithmetic on masks. */
  masks?(code: Code, instructions: readonly Instruction[]): MaskedCode;
}

/** Unrolled code repeats itself, and so do the kernels of one library, so equal rows are parsed once. */
const REMEMBERED_ROWS = 2 ** 16;
const parseCurrent = memoized((text) => parseSass(text, false), REMEMBERED_ROWS);
const parseBeforeVolta = memoized((text) => parseSass(text, true), REMEMBERED_ROWS);

const SASS: InstructionSet = {
  kindOf,
  registerName,
  // The stack pointer.
  reserved: [register("vector", 1)],
  parse(code) {
    const beforeVolta = isBeforeVolta(code);
    const instructions = code.text.map(beforeVolta ? parseBeforeVolta : parseCurrent);
    if (beforeVolta) resolveStackJumps(instructions, code.offsets);
    return instructions;
  },
};

const INSTRUCTION_SETS = new Map<Vendor, InstructionSet>([["nvidia", SASS]]);

/** Makes a vendor's instructions known. A reader awaits this before it hands out code; NVIDIA's need no loading. */
export async function loadInstructionSet(vendor: Vendor): Promise<InstructionSet> {
  if (vendor === "amd") INSTRUCTION_SETS.set(vendor, (await import("./amd/instruction-set.js")).AMD);
  return instructionSetOf({ vendor });
}

export function instructionSetOf({ vendor }: Pick<Code, "vendor">): InstructionSet {
  const set = INSTRUCTION_SETS.get(vendor);
  if (!set) throw new InputError("unsupported-vendor", `warpglass does not read the machine code of "${vendor}".`);
  return set;
}

/** Makes `compute` run once for each function, however many launches and analyses ask. */
export function perCode<Result, Held extends Code = Code>(compute: (code: Held) => Result): (code: Held) => Result {
  const results = new WeakMap<Code, Result>();
  return (code) => {
    let result = results.get(code);
    if (result === undefined && !results.has(code)) {
      result = compute(code);
      results.set(code, result);
    }
    return result as Result;
  };
}

/** One instruction for each row of the code. */
export const instructionsOf = perCode(
  (code): readonly Instruction[] => code.instructions ?? instructionSetOf(code).parse(code),
);

/** The rows that access memory, in order. */
export const accessRowsOf = perCode((code) => {
  const instructions = instructionsOf(code);
  return rowsWhere(instructions.length, (row) => instructions[row]!.memory);
});

/** One kind for each row of the code. */
export const kindsOf = perCode(
  (code): readonly InstructionKind[] => code.kinds ?? code.text.map(instructionSetOf(code).kindOf),
);
