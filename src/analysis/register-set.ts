import { REGISTER_FILES, REGISTERS_PER_FILE, type Register } from "../model/instruction.js";

const FILES = REGISTER_FILES.length;

// Files are interleaved word by word, so that code with few registers has short sets.
const wordOf = (id: Register): number => ((id % REGISTERS_PER_FILE) >> 5) * FILES + Math.floor(id / REGISTERS_PER_FILE);

/** A set of registers, as bits. */
export class RegisterSet {
  constructor(private readonly words: number[] = []) {}

  static of(ids: Iterable<Register>): RegisterSet {
    const set = new RegisterSet();
    for (const id of ids) set.add(id);
    return set;
  }

  has(id: Register): boolean {
    const word = wordOf(id);
    return word < this.words.length && (this.words[word]! & (1 << id)) !== 0;
  }

  add(id: Register): void {
    const word = wordOf(id);
    while (this.words.length <= word) this.words.push(0);
    this.words[word]! |= 1 << id;
  }

  delete(id: Register): void {
    const word = wordOf(id);
    if (word < this.words.length) this.words[word]! &= ~(1 << id);
  }

  replace(removed: readonly Register[], added: readonly Register[]): void {
    for (let at = 0; at < removed.length; at++) this.delete(removed[at]!);
    for (let at = 0; at < added.length; at++) this.add(added[at]!);
  }

  copy(): RegisterSet {
    return new RegisterSet(this.words.slice());
  }

  union(other: RegisterSet): RegisterSet {
    if (this.words.length < other.words.length) return other.union(this);
    const words = this.words.slice();
    for (let at = 0; at < other.words.length; at++) words[at]! |= other.words[at]!;
    return new RegisterSet(words);
  }

  equals(other: RegisterSet): boolean {
    if (this.words.length < other.words.length) return other.equals(this);
    return this.words.every((word, at) => word === (other.words[at] ?? 0));
  }

  /** How many registers of the file with this index in `REGISTER_FILES` are in both sets. */
  countShared(other: RegisterSet, file: number): number {
    let count = 0;
    const end = Math.min(this.words.length, other.words.length);
    for (let at = file; at < end; at += FILES) {
      let bits = this.words[at]! & other.words[at]!;
      bits -= (bits >>> 1) & 0x55555555;
      bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
      count += Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
    }
    return count;
  }

  toArray(): Register[] {
    const ids: Register[] = [];
    for (let file = 0; file < FILES; file++) {
      for (let at = file, first = file * REGISTERS_PER_FILE; at < this.words.length; at += FILES, first += 32) {
        for (let bits = this.words[at]!; bits !== 0; bits &= bits - 1) ids.push(first + 31 - Math.clz32(bits & -bits));
      }
    }
    return ids;
  }
}

/** The parts of a dataflow problem whose states are sets that grow. */
export const UNION = {
  join: (a: RegisterSet, b: RegisterSet): RegisterSet => a.union(b),
  equal: (a: RegisterSet, b: RegisterSet): boolean => a.equals(b),
};
