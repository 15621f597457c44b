import { REGISTERS_PER_FILE, type Register } from "../../model/instruction.js";

/** Where each register stands among the entries. It only grows, and all copies of a map share it. */
class Slots {
  /** By file, then by number: one more than the slot. */
  private readonly files: number[][] = [];
  readonly registers: Register[] = [];

  /** -1 for a register that has none. */
  find(id: Register): number {
    const file = (id / REGISTERS_PER_FILE) | 0;
    const slots = file < this.files.length ? this.files[file] : undefined;
    const index = id % REGISTERS_PER_FILE;
    return slots && index < slots.length ? slots[index]! - 1 : -1;
  }

  add(id: Register): number {
    const file = (id / REGISTERS_PER_FILE) | 0;
    this.files[file] ??= [];
    const slots = this.files[file];
    while (slots.length < id % REGISTERS_PER_FILE) slots.push(0);
    slots[id % REGISTERS_PER_FILE] = this.registers.push(id);
    return this.registers.length - 1;
  }
}

/** A map by register. One is copied for each block that a warp runs, and an array copies faster than a `Map`. */
export class RegisterMap<Entry extends object> {
  constructor(
    private readonly slots = new Slots(),
    private readonly entries: (Entry | undefined)[] = [],
  ) {}

  copy(): RegisterMap<Entry> {
    return new RegisterMap(this.slots, this.entries.slice());
  }

  emptied(): RegisterMap<Entry> {
    return new RegisterMap(this.slots, new Array<Entry | undefined>(this.entries.length));
  }

  get(id: Register): Entry | undefined {
    const slot = this.slots.find(id);
    return slot >= 0 && slot < this.entries.length ? this.entries[slot] : undefined;
  }

  set(id: Register, entry: Entry): void {
    const slot = this.slots.find(id);
    this.entries[slot < 0 ? this.slots.add(id) : slot] = entry;
  }

  delete(id: Register): void {
    const slot = this.slots.find(id);
    if (slot >= 0 && slot < this.entries.length) this.entries[slot] = undefined;
  }

  keys(): Register[] {
    return this.slots.registers.filter((_, slot) => this.entries[slot]);
  }

  /** The registers that it has an entry for, where `other` does not have the very same. */
  changedFrom(other: ReadonlyRegisterMap<Entry>): Register[] {
    const changed: Register[] = [];
    const { entries, slots } = this;
    for (let slot = 0; slot < entries.length; slot++) {
      const id = slots.registers[slot]!;
      if (entries[slot] && entries[slot] !== other.get(id)) changed.push(id);
    }
    return changed;
  }
}

export type ReadonlyRegisterMap<Entry extends object> = Omit<RegisterMap<Entry>, "set" | "delete">;
