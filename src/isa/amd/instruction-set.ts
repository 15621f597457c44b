// AMD's instruction set, from GCN 3 to RDNA 4 and CDNA. `loadInstructionSet` loads it when an input needs it.
import type { AmdCode } from "../../model/code.js";
import type { Instruction } from "../../model/instruction.js";
import { memoized } from "../../model/memo.js";
import { resolveFarJumps } from "./flow.js";
import { widenImageAddresses } from "./images.js";
import { maskedCode } from "./masks.js";
import { opcodeOf } from "./opcodes.js";
import { parseAmd } from "./parse.js";
import { registerName } from "./registers.js";
import { findPrivateBuffers } from "./scratch.js";
import type { WaveSize } from "./statement.js";

const REMEMBERED_ROWS = 2 ** 16;
const parserFor = (waveSize: WaveSize) => memoized((text) => parseAmd(text, waveSize), REMEMBERED_ROWS);
const PARSERS = { 32: parserFor(32), 64: parserFor(64) };

/** Lane masks of one register. A wave of 64 names `exec_lo` too, but only to count lanes or to set half of it. */
const NARROW_MASK =
  /^v_dual_|exec_b32 |^s_(and|x?or)\w* .*exec_lo|^v_(cmp|cndmask|add_co)\w* (\S+ )*(vcc_lo,|vcc_lo$)|^v_cmp\w* s\d/;

/** As the input states it, or else as the code's lane masks show. Without any, it makes no difference. */
export const waveSizeOf = ({ wave, text }: Pick<AmdCode, "wave" | "text">): WaveSize =>
  wave.size ?? (text.some((row) => NARROW_MASK.test(row)) ? 32 : 64);

export const AMD = {
  kindOf: opcodeOf,
  registerName,
  reserved: [],
  parse(code: AmdCode): Instruction[] {
    const parser = PARSERS[waveSizeOf(code)];
    const instructions = code.text.map(parser);
    widenImageAddresses(instructions, parser);
    resolveFarJumps(instructions, code.offsets);
    if (instructions.some(({ opcode }) => opcode.startsWith("buffer"))) {
      findPrivateBuffers(instructions, code.wave.stage);
    }
    return instructions;
  },
  masks: (code: AmdCode, instructions: readonly Instruction[]) => maskedCode(instructions, waveSizeOf(code)),
};
