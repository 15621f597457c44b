// The text names only the first register of an operand. This works out how many each one spans.
import type { Operand } from "../../model/instruction.js";
import { widenAddress } from "./memory.js";
import { opcodeSet } from "./opcodes.js";
import { isData, isPredicate } from "./operands.js";
import { type Mnemonic, type Statement, TEXTURE_READS } from "./statement.js";
import { sizeTextureOperands } from "./texture.js";

const DOUBLES = opcodeSet("DADD DMUL DFMA DMNMX DSETP");
/** Every operand is a pair where a modifier says 64 bits. */
const WIDE_BY_MODIFIER = opcodeSet("MOV IADD IADD3 ISETP IMNMX VIMNMX SEL FRND RPCMOV BMOV");
const CODE_ADDRESSES = opcodeSet("CALL RET BRX BRXU JMX JMXU LEPC GETLMEMBASE SETLMEMBASE MOV64IUR");
const CONVERSIONS = opcodeSet("F2F F2I I2F I2I");

const is64 = (modifier: string | undefined): boolean => modifier !== undefined && /^[USF]?64$/.test(modifier);

function pair(...operands: (Operand | undefined)[]): void {
  for (const operand of operands) if (isData(operand)) operand.count = 2;
}

/** The types that a conversion names, such as "F64" or "U32". The 32-bit defaults are not printed. */
export function conversionTypes({ opcode, modifiers }: Pick<Statement, "opcode"> & { modifiers: readonly string[] }) {
  const [, from = "F", to = "F"] = /([FI])2([FI])/.exec(opcode) ?? [];
  const floats = modifiers.filter((name) => /^([BT]?F\d\d|E\dM\d)/.test(name));
  const integers = modifiers.filter((name) => /^[US]\d+$/.test(name));
  const next = (kind: string): string => (kind === "F" ? (floats.shift() ?? "F32") : (integers.shift() ?? "S32"));
  return { to: next(to), from: next(from) };
}

/** The commonest opcodes, whose operands are single registers unless a modifier widens them. */
const NARROW = opcodeSet("IMAD IADD3 VIADD ISETP LEA LOP3 SHF SEL PRMT MOV FADD FMUL FFMA FSETP FSEL FMNMX BRA");

export const mayBeWide = ({ family, modifiers }: Mnemonic): boolean =>
  !NARROW.has(family) || modifiers.some((name) => name === "WIDE" || name === "HI" || name.endsWith("64"));

/** Sets `count` on the register operands of anything but a memory access or a matrix product. */
export function sizeOperands(statement: Statement): void {
  const { family, modifiers, results, sources } = statement;
  const values = sources.filter((source) => !isPredicate(source));
  if (DOUBLES.has(family) || (CODE_ADDRESSES.has(family) && !statement.beforeVolta)) pair(...results, ...sources);
  else if (WIDE_BY_MODIFIER.has(family) && modifiers.some(is64)) pair(...results, ...sources);
  else if (CONVERSIONS.has(family)) {
    const { to, from } = conversionTypes(statement);
    if (is64(to)) pair(...results);
    if (is64(from)) pair(...sources);
  } else if (TEXTURE_READS.has(family)) sizeTextureOperands(statement);
  else sizeParticular(statement, values);
  for (const source of sources) {
    if (source.kind === "address" && modifiers.includes("E")) widenAddress(source);
  }
}

function sizeParticular({ family, modifiers, results, sources, beforeVolta }: Statement, values: Operand[]): void {
  switch (family) {
    case "IMAD":
    case "IMUL":
      if (modifiers.includes("WIDE")) pair(results[0], values[2]);
      // From Volta on, the high half is that of a 64-bit sum.
      else if (modifiers.includes("HI") && !beforeVolta) pair(values[2]);
      break;
    case "CS2R":
    case "CS2UR":
      if (!beforeVolta && !modifiers.includes("32")) pair(...results);
      break;
    case "MOVM":
      if (modifiers.some((name) => name.endsWith("4TO8"))) pair(...results);
      break;
    case "DSET":
      pair(...sources);
      break;
    case "MATCH":
      if (modifiers.some(is64)) pair(...sources);
      break;
    case "FADD2":
    case "FMUL2":
    case "FFMA2":
      pair(...results, ...sources.filter((source) => isData(source) && source.suffixes.includes("F32x2")));
      break;
    case "SYNCS":
      if (modifiers.includes("64")) pair(...results, ...sources);
      else if (modifiers.includes("ARRIVE")) pair(...results);
      break;
  }
}
