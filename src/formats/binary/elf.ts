// Little-endian ELF, 32-bit and 64-bit: the section table, symbols and relocations.
import type { ByteSource } from "../../model/bytes.js";
import { InputError } from "../../model/problems.js";
import { damaged, readRange, readRecord, startsWith, textAt, uint64, viewOf } from "./fields.js";
import { SectionNames } from "./section-names.js";

export const ELF_SIGNATURE = "\x7fELF";
export const MACHINE_CUDA = 190;
export const MACHINE_AMD_GPU = 224;

const TYPE_RELOCATABLE = 1;
const SECTION_RELOCATIONS_WITH_ADDENDS = 4;
/** In a 16-bit field: the real index is too large, and stands elsewhere. */
const INDEX_ELSEWHERE = 0xffff;
/** Names may share their tails, but a table that yields far more text than it holds is damaged. */
const MAX_NAME_REUSE = 16;

export interface ElfSection {
  index: number;
  name: string;
  type: number;
  flags: number;
  address: number;
  offset: number;
  size: number;
  link: number;
  info: number;
}

export interface Elf {
  source: ByteSource;
  /** Of an address or a size. */
  wordBytes: 4 | 8;
  abiVersion: number;
  machine: number;
  flags: number;
  /** False for an object that has not been through the linker. */
  linked: boolean;
  sections: ElfSection[];
  named: SectionNames<ElfSection>;
}

/** The place `at` in a section refers to the offset `value` (plus, without an addend, what stands there) in `section`. */
export interface Relocation {
  at: number;
  section: number;
  value: number;
  hasAddend: boolean;
}

export interface ElfSymbol {
  name: string;
  type: number;
  section: number;
  value: number;
  size: number;
}

const wordAt = (view: DataView, at: number, bytes: number) =>
  bytes === 8 ? uint64(view, at) : view.getUint32(at, true);

export const machineOf = (source: ByteSource) => readRecord(source, 0, 20, "The ELF header").getUint16(18, true);

export function openElf(source: ByteSource): Elf {
  if (!startsWith(source, ELF_SIGNATURE)) throw damaged("The ELF signature is missing");
  const header = readRecord(source, 0, 64, "The ELF header");
  if (header.getUint8(5) !== 1) {
    throw new InputError("unsupported-binary", "This ELF file is not little-endian, as every CUDA binary is.");
  }
  const wordBytes = header.getUint8(4) === 1 ? 4 : 8;
  const sections = readSections(source, header, wordBytes);
  return {
    source,
    wordBytes,
    abiVersion: header.getUint8(8),
    machine: machineOf(source),
    flags: header.getUint32(24 + 3 * wordBytes, true),
    linked: header.getUint16(16, true) !== TYPE_RELOCATABLE,
    sections,
    named: new SectionNames(sections),
  };
}

function readSections(source: ByteSource, header: DataView, word: number): ElfSection[] {
  const start = wordAt(header, 24 + 2 * word, word);
  if (start === 0) return [];
  const rowBytes = 16 + 6 * word;
  const rowAt = (table: DataView, index: number): ElfSection => {
    const at = index * rowBytes;
    return {
      index,
      name: "",
      type: table.getUint32(at + 4, true),
      flags: table.getUint32(at + 8, true),
      address: wordAt(table, at + 8 + word, word),
      offset: wordAt(table, at + 8 + 2 * word, word),
      size: wordAt(table, at + 8 + 3 * word, word),
      link: table.getUint32(at + 8 + 4 * word, true),
      info: table.getUint32(at + 12 + 4 * word, true),
    };
  };
  // Counts that outgrow the header's 16 bits stand in section 0.
  const first = rowAt(readRecord(source, start, rowBytes, "The section table"), 0);
  const count = header.getUint16(36 + 3 * word, true) || first.size;
  const namesIndex = header.getUint16(38 + 3 * word, true);

  const table = readRecord(source, start, count * rowBytes, "The section table");
  const sections: ElfSection[] = [];
  for (let index = 0; index < count; index++) sections.push(rowAt(table, index));
  const namesSection = sections[namesIndex === INDEX_ELSEWHERE ? first.link : namesIndex];
  if (!namesSection) throw damaged("The section table has no names");
  const names = readRange(source, namesSection.offset, namesSection.size, "The table of section names");
  let budget = MAX_NAME_REUSE * (names.length + table.byteLength);
  for (const section of sections) {
    section.name = textAt(names, table.getUint32(section.index * rowBytes, true));
    budget -= section.name.length;
    if (budget < 0) throw damaged("The section names run into each other");
  }
  return sections;
}

export function sectionBytes(elf: Elf, section: ElfSection): Uint8Array {
  return readRange(elf.source, section.offset, section.size, `Section ${section.index}`);
}

/** The relocations of the section called `name`, in the order of their places. */
export function relocationsOf(elf: Elf, name: string): Relocation[] {
  const tables = [`.rel${name}`, `.rela${name}`].flatMap((table) => elf.named.get(table) ?? []);
  return tables.flatMap((table) => readRelocations(elf, table)).sort((a, b) => a.at - b.at);
}

function readRelocations(elf: Elf, table: ElfSection): Relocation[] {
  const word = elf.wordBytes;
  const symbolAt = symbolReader(elf, table.link);
  const rows = viewOf(sectionBytes(elf, table));
  const hasAddend = table.type === SECTION_RELOCATIONS_WITH_ADDENDS;
  const rowBytes = (hasAddend ? 3 : 2) * word;
  return Array.from({ length: Math.floor(rows.byteLength / rowBytes) }, (_, row) => {
    const at = row * rowBytes;
    const symbol = symbolAt(word === 8 ? rows.getUint32(at + 12, true) : rows.getUint32(at + 4, true) >>> 8);
    const addend = hasAddend ? wordAt(rows, at + 2 * word, word) : 0;
    return { at: wordAt(rows, at, word), section: symbol.section, value: symbol.value + addend, hasAddend };
  });
}

function symbolReader(elf: Elf, tableIndex: number): (index: number) => { section: number; value: number } {
  const table = elf.sections[tableIndex];
  if (!table) throw damaged("The symbol table is missing");
  const symbols = viewOf(sectionBytes(elf, table));
  const overflow = elf.named.get(".symtab_shndx");
  const [rowBytes, sectionAt, valueAt] = elf.wordBytes === 8 ? [24, 6, 8] : [16, 14, 4];
  return (index) => {
    const at = index * rowBytes;
    if (at + rowBytes > symbols.byteLength) throw damaged(`Symbol ${index} is missing`);
    let section = symbols.getUint16(at + sectionAt, true);
    if (section === INDEX_ELSEWHERE && overflow) {
      section = readRecord(elf.source, overflow.offset + 4 * index, 4, `Symbol ${index}`).getUint32(0, true);
    }
    return { section, value: wordAt(symbols, at + valueAt, elf.wordBytes) };
  };
}

/** Of a 64-bit file: its whole table, or if that was stripped, the symbols that it exports. */
export function symbolsOf(elf: Elf): ElfSymbol[] {
  const table = elf.named.get(".symtab") ?? elf.named.get(".dynsym");
  const namesSection = table && elf.sections[table.link];
  if (!namesSection) throw damaged("The symbol table is missing");
  const [rows, names] = [viewOf(sectionBytes(elf, table)), sectionBytes(elf, namesSection)];
  const rowBytes = 24;
  let budget = MAX_NAME_REUSE * (names.length + rows.byteLength);
  return Array.from({ length: Math.floor(rows.byteLength / rowBytes) }, (_, row) => {
    const at = row * rowBytes;
    const name = textAt(names, rows.getUint32(at, true));
    budget -= name.length;
    if (budget < 0) throw damaged("The symbols' names run into each other");
    const [type, section] = [rows.getUint8(at + 4) & 0xf, rows.getUint16(at + 6, true)];
    return { name, type, section, value: uint64(rows, at + 8), size: uint64(rows, at + 16) };
  });
}
