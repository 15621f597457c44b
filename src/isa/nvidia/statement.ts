// Splits a row of SASS text into its guard, opcode, modifiers, results and sources.
import type { Operand, RegisterOperand } from "../../model/instruction.js";
import { memoized } from "../../model/memo.js";
import { familyOf, opcodeSet } from "./opcodes.js";
import { copyOf, isAlwaysTrue, isData, isPredicate, parseOperand, splitOperands } from "./operands.js";

export interface Mnemonic {
  /** As it is written: "LDG.E.64". */
  mnemonic: string;
  opcode: string;
  /** The opcode, or for one of the uniform datapath its per-lane twin. */
  family: string;
  modifiers: string[];
}

export interface Statement extends Mnemonic {
  guard: RegisterOperand | null;
  results: Operand[];
  sources: Operand[];
  /** Volta changed what several spellings mean. */
  beforeVolta: boolean;
}

/** Their first operand can be a register that is only read. */
const NO_RESULT = opcodeSet(
  "BRA BRX BRXU JMP JMX JMXU CALL CAL JCAL RET EXIT KILL KIL BSYNC BREAK SYNC BRK CONT YIELD NOP WARPSYNC NANOSLEEP " +
    "NANOTRAP BAR R2B PMTRIG SETCTAID SETLMEMBASE SETCRSPTR USETSHMSZ UCGABAR_SET WARPGROUPSET ERRBAR DEPBAR",
);
const TWO_PREDICATES = opcodeSet("ISETP FSETP DSETP HSETP2 VSETP PSETP CSETP PLOP3");
const ONE_RESULT = opcodeSet("FCHK R2P UR2UP PSET BSSY BMOV");
export const TEXTURE_READS = opcodeSet("TEX TEXS TLD TLDS TLD4 TLD4S TXD TXQ TMML");

/** Results come first: a register, with any predicate results on either side of it. */
function countResults(family: string, modifiers: string[], operands: Operand[], beforeVolta: boolean): number {
  if (family.startsWith("LD") && modifiers.includes("256")) return operands.findIndex(({ kind }) => kind === "address");
  if (NO_RESULT.has(family)) return 0;
  if (TWO_PREDICATES.has(family)) return 2;
  if (ONE_RESULT.has(family)) return 1;
  if (TEXTURE_READS.has(family)) {
    // They name two result registers from Volta on, as Maxwell's short forms do.
    return Number(isPredicate(operands[0])) + (beforeVolta && !family.endsWith("S") ? 1 : 2);
  }
  const last = family === "B2R" ? operands.length : Math.max(1, operands.length - 1);
  let count = 0;
  while (count < last && isPredicate(operands[count])) count++;
  if (isData(operands[count])) count++;
  while (count < last && isPredicate(operands[count])) count++;
  return count;
}

/** A large library has a few hundred mnemonics and a few thousand operands. */
export const REMEMBERED = 2 ** 14;
const sharedOperand = memoized(parseOperand, REMEMBERED);
export const parseMnemonic = memoized((mnemonic): Mnemonic => {
  const [opcode = "", ...modifiers] = mnemonic.split(".");
  return { mnemonic, opcode, family: familyOf(opcode), modifiers };
}, REMEMBERED);

/** Statements share their operands. Call `unshare` before changing one. */
export function parseStatement(text: string, beforeVolta: boolean): Statement {
  const start = text.startsWith("@") ? text.indexOf(" ") + 1 : 0;
  const space = text.indexOf(" ", start);
  const { mnemonic, opcode, family, modifiers } = parseMnemonic(text.slice(start, space < 0 ? text.length : space));
  const operands = space < 0 ? [] : splitOperands(text.slice(space + 1)).map(sharedOperand);
  const results = countResults(family, modifiers, operands, beforeVolta);
  const guard = start > 0 ? sharedOperand(text.slice(1, start - 1)) : undefined;
  return {
    guard: isPredicate(guard) && !isAlwaysTrue(guard) ? guard : null,
    mnemonic,
    opcode,
    family,
    modifiers,
    results: operands.slice(0, results),
    sources: operands.slice(results),
    beforeVolta,
  };
}

export function unshare(statement: Statement): void {
  statement.results = statement.results.map(copyOf);
  statement.sources = statement.sources.map(copyOf);
}
