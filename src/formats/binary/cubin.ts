// A cubin is an ELF file with a section ".text.NAME" for each function. Opening one reads only its section table.
import { loadDecoder } from "../../isa/nvidia/decoder/load.js";
import { smVersion } from "../../isa/nvidia/generation.js";
import type { Code } from "../../model/code.js";
import { type NvidiaResources, UNKNOWN_RESOURCES } from "../../model/kernel.js";
import type { Dimensions } from "../../model/launch.js";
import { InputError } from "../../model/problems.js";
import type { ReadContext } from "../reader.js";
import { readAttributes, TEXT_PREFIX } from "./attributes.js";
import { readConstants } from "./constants.js";
import { type Elf, type ElfSection, MACHINE_CUDA, sectionBytes } from "./elf.js";
import { checkRange, damaged, textOf, tolerate } from "./fields.js";
import { lineTableReader, positionsAt } from "./line-table.js";
import { requiredBlockOf, resourceReader } from "./resources.js";
import { SectionNames } from "./section-names.js";
import { controlBits, instructionOffsets } from "./words.js";

/** A million instructions. */
const MAX_FUNCTION_BYTES = 16 * 2 ** 20;
/** One wrong size costs only its function, but a small file must not decode to any multiple of itself. */
const MAX_OVERLAP = 2;
/** In .nv.compat: the code uses features of this one chip, as the "a" of sm_90a says. */
const ACCELERATOR_TARGET = 0x09;

/** Static functions of different objects can have one name in a linked cubin, so it is the section that tells them apart. */
export interface CubinFunction {
  name: string;
  section: ElfSection;
}

export class Cubin {
  readonly target: string;
  /** Kernels, and the device functions that are not part of one, in file order. */
  readonly functions: CubinFunction[];
  private byName?: SectionNames<CubinFunction>;
  private resourcesOf?: ReturnType<typeof resourceReader>;
  private readonly knownResources = new Map<CubinFunction, NvidiaResources | null>();
  private rowsOf?: ReturnType<typeof lineTableReader>;

  constructor(
    private readonly elf: Elf,
    private readonly context: ReadContext,
  ) {
    if (elf.machine !== MACHINE_CUDA) throw damaged(`The code is for ELF machine ${elf.machine}, not for CUDA`);
    this.target = targetOf(elf);
    this.functions = elf.sections
      .filter(({ name }) => name.startsWith(TEXT_PREFIX))
      .map((section) => ({ name: section.name.slice(TEXT_PREFIX.length), section }));
    const inFile = this.functions
      .map(({ section }) => section)
      .filter(({ offset, size }) => offset + size <= elf.source.size);
    if (inFile.reduce((sum, { size }) => sum + size, 0) > MAX_OVERLAP * elf.source.size)
      throw damaged("The functions overlap");
  }

  named(name: string): CubinFunction[] {
    this.byName ??= new SectionNames(this.functions);
    return this.byName.all(name);
  }

  resources(of: CubinFunction): NvidiaResources {
    const read = () => {
      this.resourcesOf ??= resourceReader(this.elf, smVersion(this.target)!);
      return this.resourcesOf(of.section);
    };
    // A report asks again for each launch.
    if (!this.knownResources.has(of)) this.knownResources.set(of, this.orWarn("Resources are missing", read));
    return { ...(this.knownResources.get(of) ?? UNKNOWN_RESOURCES) };
  }

  /** `resources` gives the warning where the attributes are damaged. */
  requiredBlock({ section }: CubinFunction): Dimensions | undefined {
    return (
      tolerate(
        () => requiredBlockOf(this.elf, section),
        () => {},
      ) ?? undefined
    );
  }

  /** Null, with a warning, when the function's bytes cannot be read. */
  async code({ name, section }: CubinFunction): Promise<Code | null> {
    const words = this.orWarn("A function is left out", () => this.words(section));
    if (!words) return null;
    const sm = smVersion(this.target)!;
    const offsets = instructionOffsets(sm, words.length);
    const rows = this.orWarn("Source lines are missing", () => {
      this.rowsOf ??= lineTableReader(this.elf);
      return this.rowsOf(section.index);
    });
    return {
      vendor: "nvidia",
      target: this.target,
      mangledName: name,
      offsets,
      ...(await this.decode(words, offsets.length)),
      control: controlBits(sm, words, offsets),
      positions: positionsAt(offsets, rows ?? []),
      constants: this.orWarn("Parameters are missing", () => readConstants(this.elf, section)) ?? undefined,
    };
  }

  /** The PTX that -lineinfo and -G leave in a cubin, one text for each object that was linked into it. */
  ptx(): (() => string)[] {
    const read = (section: ElfSection) => textOf(sectionBytes(this.elf, section)).replaceAll("\0", "\n");
    return this.elf.sections
      .filter(({ name }) => name.startsWith(".nv_debug_ptx_txt"))
      .map((section) => () => this.orWarn("PTX is missing", () => read(section)) ?? "");
  }

  private words(section: ElfSection): Uint8Array {
    checkRange(this.elf.source, section.offset, section.size, `Section ${section.index}`);
    if (section.size > MAX_FUNCTION_BYTES) {
      throw new InputError(
        "too-large",
        `Its ${section.size} bytes are past the limit of ${MAX_FUNCTION_BYTES / 2 ** 20} MiB.`,
      );
    }
    return sectionBytes(this.elf, section);
  }

  private async decode(words: Uint8Array, count: number): Promise<Pick<Code, "text" | "partial">> {
    const decoder = await loadDecoder(this.target);
    if (decoder) return decoder.decode(words.subarray(0, count * 16));
    const text = await this.context.disassembler?.disassemble(words, this.target);
    if (text?.length === count) return { text, partial: Uint8Array.from(text, (line) => (line ? 0 : 1)) };
    this.context.warn(
      "unknown-architecture",
      `Instructions for ${this.target} cannot be decoded, so they have addresses and source lines but no text. ` +
        "Put an nvdisasm that knows this architecture on the PATH.",
    );
    return { text: new Array<string>(count).fill(""), partial: new Uint8Array(count).fill(1) };
  }

  private orWarn<T>(loss: string, read: () => T): T | null {
    return tolerate(read, ({ code, message }) => this.context.warn(code, `${loss}. ${message}`));
  }
}

/** ELF ABI version 8 came with Blackwell and covers every chip from CUDA 13 on. It moved the flags' fields. */
function targetOf(elf: Elf): string {
  const [sm, acceleratorFlag] = elf.abiVersion >= 8 ? [(elf.flags >> 8) & 0xff, 0x8] : [elf.flags & 0xff, 0x800];
  const accelerated =
    elf.flags & acceleratorFlag ||
    readAttributes(elf, elf.named.get(".nv.compat")).some(
      ({ kind, values }) => kind === ACCELERATOR_TARGET && values[0],
    );
  if (accelerated) return `sm_${sm}a`;
  // Only the compiler's recorded command line tells code for a family of chips from plain code.
  const tools = elf.named.get(".note.nv.tkinfo");
  return tools && textOf(sectionBytes(elf, tools)).includes(`sm_${sm}f`) ? `sm_${sm}f` : `sm_${sm}`;
}
