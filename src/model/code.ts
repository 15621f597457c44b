import type { Instruction, InstructionKind } from "./instruction.js";
import type { Address, Bytes, Row } from "./units.js";
import type { WaveStart } from "./wave.js";

export type Vendor = "nvidia" | "amd";

/** A line of source. In inlined code, `caller` is where it was inlined; the chain ends in the function itself. */
export interface SourcePosition {
  file: string;
  line: number;
  caller: SourcePosition | null;
  /** Present where an analysis has put it right. */
  inferred?: true;
}

/** Undefined where the source was not found. */
export type LineText = (file: string, line: number) => string | undefined;

/** For maps and sets of source lines. It is empty where there is no line. */
export const lineKey = (at: { file: string | null; line: number | null } | null | undefined): string =>
  at?.file == null ? "" : `${at.line} ${at.file}`;

/** One function's machine code, as columns with one row per instruction, in address order. */
interface Columns {
  /** Such as "sm_90a". Null for a listing that does not name it. */
  target: string | null;
  mangledName: string | null;
  /** Bytes from the function's start. An AMD listing without addresses or encodings is numbered 4 to a row. */
  offsets: Uint32Array;
  /**
   * As `cuobjdump -sass` or LLVM prints it, with single spaces and no semicolon: "@P0 BRA 0x1a0", "s_branch 0x1a0".
   * A branch target is an offset in this function. Empty when nothing could be decoded.
   */
  text: string[];
  /** 1 where some bits, or part of a listing's line, were not understood. */
  partial: Uint8Array;
  /** Present where the reader knows them already. `kindsOf` gives them for any code. */
  kinds?: readonly InstructionKind[];
  /** Present in code that an analysis made from another's rows. `instructionsOf` gives them for any code. */
  instructions?: readonly Instruction[];
  /** The scheduling bits (on NVIDIA, bits 105 to 125 of the word), or -1 where the input lacks them. */
  control: Int32Array;
  /** Null without line info. */
  positions: (SourcePosition | null)[];
  /** A listing's lines that stand between instructions and are of no known kind, by the row that follows them. */
  textBefore?: ReadonlyMap<Row, string[]>;
}

/** What a cubin says of a kernel's constant memory. */
export interface Constants {
  /** In order. Offsets count from the first parameter. */
  parameters: { offset: number; bytes: Bytes }[];
  /** Bank 2, where the compiler keeps jump tables and numbers. */
  tables: Uint8Array | null;
}

export interface NvidiaCode extends Columns {
  vendor: "nvidia";
  /** Absent from a listing. */
  constants?: Constants;
}

export interface AmdCode extends Columns {
  vendor: "amd";
  wave: WaveStart;
}

export type Code = NvidiaCode | AmdCode;

/** A function as a launch ran it. Launches of one function share the `code` object, so results can be cached by it. */
export interface PlacedCode<Held extends Code = Code> {
  code: Held;
  /** The address of offset 0, which per-instruction metrics count from. Null for code that was not run. */
  address: Address | null;
}

/** An outside disassembler, asked only about architectures that have no built-in tables. */
export interface Disassembler {
  /** One text per instruction of a function, spelled as in `Code.text`. Null when there is no tool, or it declines. */
  disassemble(words: Uint8Array, target: string): Promise<string[] | null>;
  /** What `llvm-objdump -d -l` prints for these addresses of an AMD code object. The end can be Infinity. */
  listAmdCode?(codeObject: Uint8Array, target: string, range: readonly [number, number]): Promise<string | null>;
}
