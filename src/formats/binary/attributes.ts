// The records of a cubin's .nv.info and .nv.compat sections: a format byte, a kind byte, then 16 bits that are
// either the value or the size of the 32-bit values that follow.
import { type Elf, type ElfSection, sectionBytes } from "./elf.js";
import { damaged, viewOf } from "./fields.js";

const FORMAT_SIZED = 4;

export interface Attribute {
  kind: number;
  values: number[];
}

/** None when the section is absent. */
export function readAttributes(elf: Elf, section: ElfSection | undefined): Attribute[] {
  if (!section) return [];
  const view = viewOf(sectionBytes(elf, section));
  const attributes: Attribute[] = [];
  for (let at = 0; at + 4 <= view.byteLength; ) {
    const field = view.getUint16(at + 2, true);
    const size = view.getUint8(at) === FORMAT_SIZED ? field : null;
    const start = at + 4;
    if (start + (size ?? 0) > view.byteLength) throw damaged(`An attribute runs past section ${section.index}`);
    const values = size === null ? [field] : [];
    for (let word = 0; word < (size ?? 0) >> 2; word++) values.push(view.getUint32(start + 4 * word, true));
    attributes.push({ kind: view.getUint8(at + 1), values });
    at = start + (size ?? 0);
  }
  return attributes;
}

export const TEXT_PREFIX = ".text.";

/** A function's section such as ".nv.info.NAME". Where functions share a name, its `info` says whose it is. */
export function sectionOfFunction(elf: Elf, prefix: string, text: ElfSection): ElfSection | undefined {
  const last = elf.named.get(`${prefix}.${text.name.slice(TEXT_PREFIX.length)}`);
  if (!last || last.info === text.index || elf.sections[last.info]?.name !== text.name) return last;
  return elf.named.all(last.name).find(({ info }) => info === text.index);
}
