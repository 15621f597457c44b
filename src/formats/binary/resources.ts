// What each function of a cubin takes of an SM, from its attributes and the sizes of its sections.

import type { NvidiaResources } from "../../model/kernel.js";
import type { Dimensions } from "../../model/launch.js";
import { declaredSharedBytes } from "../reserved-shared.js";
import { readAttributes, sectionOfFunction } from "./attributes.js";
import type { Elf, ElfSection } from "./elf.js";

// The kinds, as `cuobjdump -elf` names them after "EIATTR_".
const MAX_THREADS = 0x05;
const REQNTID = 0x10;
const FRAME_SIZE = 0x11;
const MIN_STACK_SIZE = 0x12;
const REGCOUNT = 0x2f;
const NUM_BARRIERS = 0x4c;

/** The stack size of a recursive function. */
const UNBOUNDED = 0xffffffff;
const CONSTANT_BANKS = Array.from({ length: 18 }, (_, bank) => `.nv.constant${bank}`);

/** Reads the module-wide attributes once, and gives the reader for each function's text section. */
export function resourceReader(elf: Elf, sm: number): (text: ElfSection) => NvidiaResources {
  const attributes = readAttributes(elf, elf.named.get(".nv.info"));
  const bySymbol = (wanted: number): Map<number | undefined, number | undefined> => {
    const stated = new Map<number | undefined, number | undefined>();
    for (const { kind, values } of attributes) if (kind === wanted) stated.set(values[0], values[1]);
    return stated;
  };
  const [stacks, frames, registers] = [bySymbol(MIN_STACK_SIZE), bySymbol(FRAME_SIZE), bySymbol(REGCOUNT)];

  return (text) => {
    const ownSection = (prefix: string) => sectionOfFunction(elf, prefix, text);
    // Before there were attributes for them, registers stood above the symbol's index, and barriers among the flags.
    const symbol = text.info & 0xffffff;
    const own = new Map(readAttributes(elf, ownSection(".nv.info")).map(({ kind, values }) => [kind, values]));
    // The stack of a whole call tree is known only after linking.
    const stack = stacks.get(symbol) ?? frames.get(symbol) ?? 0;
    return {
      vendor: "nvidia",
      registers: registers.get(symbol) ?? (text.info >>> 24 || null),
      staticSharedBytes: sharedBytes(elf, ownSection(".nv.shared")?.size ?? 0, sm),
      dynamicSharedBytes: null,
      constantBytes: CONSTANT_BANKS.reduce((bytes, bank) => bytes + (ownSection(bank)?.size ?? 0), 0),
      stackBytes: stack === UNBOUNDED ? null : stack,
      spillStoreBytes: null,
      spillLoadBytes: null,
      barriers: own.get(NUM_BARRIERS)?.[0] ?? (text.flags >>> 20) & 0x1f,
      maxThreadsPerBlock: (own.get(REQNTID) ?? own.get(MAX_THREADS))?.reduce((a, b) => a * b, 1) ?? null,
    };
  };
}

/** The one shape of block that a function can be launched with, as `.reqntid` or `__block_size__` states it. */
export function requiredBlockOf(elf: Elf, text: ElfSection): Dimensions | undefined {
  const attributes = readAttributes(elf, sectionOfFunction(elf, ".nv.info", text));
  const [x, y = 1, z = 1] = attributes.find(({ kind }) => kind === REQNTID)?.values ?? [];
  return x && y && z ? [x, y, z] : undefined;
}

function sharedBytes(elf: Elf, size: number, sm: number): number | null {
  if (elf.linked) return declaredSharedBytes(size, sm);
  // Variables that other objects may share wait in one section until the linker hands them out.
  return elf.named.get(".nv_debug.shared")?.size ? null : size;
}
