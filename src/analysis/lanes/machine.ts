// Steps one warp through the rows of a block.
import type { Instruction, Register, RegisterOperand } from "../../model/instruction.js";
import type { Effect } from "../effects.js";
import { among, type Condition, not, undecided } from "./condition.js";
import type { RegisterMap } from "./register-map.js";
import {
  type Content,
  contentFor,
  generalResult,
  isCondition,
  isPredicate,
  resultFor,
  type Setting,
  type Warp,
} from "./semantics.js";
import { chooseContent, type Held, heldIn, type State, sameContent } from "./state.js";
import { type LaneMask, Spread, UNKNOWN, type Value } from "./value.js";

/** A guarded write, which a later instruction with the same guard sees whole. */
interface GuardedWrite {
  predicate: Held;
  inverted: boolean;
  content: Content;
}

/** What a row last computed, and from what. */
interface Computed {
  active: LaneMask;
  inputs: Content[];
  contents: Content[];
}

/** By row. Loops and further warps mostly bring the same inputs again. It holds for one code and one shape of block. */
export type ResultCache = (Computed | undefined)[];

export class Machine implements Warp {
  readonly active: LaneMask;
  readonly registers: RegisterMap<Held>;
  private guarded: Map<Register, GuardedWrite> | undefined;
  private guard: RegisterOperand | null = null;

  constructor(
    readonly setting: Setting,
    state: State,
    private readonly cache?: ResultCache,
  ) {
    this.active = state.active;
    this.registers = state.registers.copy();
  }

  /** What a register holds in the lanes where the current guard is true, or with `opposite` false. */
  private content(id: Register, opposite = false): Content {
    const { guard } = this;
    const write = guard?.first == null ? undefined : this.guarded?.get(id);
    const whole =
      write &&
      write.predicate === this.registers.get(guard!.first!) &&
      (write.inverted !== guard!.inverted) === opposite;
    return whole ? write.content : heldIn(this.registers, id).content;
  }

  value(id: Register): Value {
    const content = this.content(id);
    return isCondition(content) ? UNKNOWN : content;
  }

  condition(id: Register): Condition {
    const content = this.content(id);
    return isCondition(content) ? content : undecided(Spread.Unknown);
  }

  /** Makes `instruction` the current one. For an access or a branch, it says in which lanes that takes effect. */
  enter(instruction: Instruction): Condition | null {
    const enabled = instruction.memory || instruction.flow ? this.guarding(instruction) : null;
    this.guard = instruction.guard;
    return enabled;
  }

  /** The lanes in which an instruction would take effect. */
  guarding(instruction: Instruction): Condition {
    this.guard = null;
    return among(this.active, this.setting.semantics.enabled(instruction, this));
  }

  /** Carries out the current instruction. */
  execute(row: number, instruction: Instruction, { reads, writes }: Effect): void {
    if (writes.length === 0) return;
    const last = this.cache?.[row];
    if (last?.active === this.active && this.holds(reads, last.inputs)) {
      this.write(row, writes, last.contents);
      return;
    }
    const modelled = this.setting.semantics.evaluate(instruction, this);
    let general: Value | undefined;
    const contents = writes.map((id) => {
      const content = resultFor(id, instruction, modelled);
      if (content && isCondition(content) === isPredicate(id)) return content;
      general ??= generalResult(instruction, reads, this);
      return contentFor(id, general);
    });
    // A special register can differ between warps.
    if (this.cache && !instruction.sources.some(({ kind }) => kind === "special"))
      this.cache[row] = { active: this.active, inputs: reads.map((id) => this.content(id)), contents };
    this.write(row, writes, contents);
  }

  private holds(ids: readonly Register[], contents: Content[]): boolean {
    for (let at = 0; at < ids.length; at++) if (!sameContent(this.content(ids[at]!), contents[at]!)) return false;
    return true;
  }

  /** In the lanes where the current instruction runs. */
  write(row: number, writes: readonly Register[], contents: Content[]): void {
    const { guard } = this;
    if (guard) this.writeUnder(guard, row, writes, contents);
    else {
      for (let at = 0; at < writes.length; at++) {
        this.registers.set(writes[at]!, { content: contents[at]!, origin: row });
        this.guarded?.delete(writes[at]!);
      }
    }
  }

  private writeUnder(guard: RegisterOperand, row: number, writes: readonly Register[], contents: Content[]): void {
    // `@!PT` never runs.
    if (guard.first === null) return;
    const predicate = heldIn(this.registers, guard.first);
    const condition = predicate.content as Condition;
    const runs = among(this.active, guard.inverted ? not(condition) : condition);
    for (let at = 0; at < writes.length; at++) {
      const id = writes[at]!;
      const content = contents[at]!;
      const merged = this.registers.get(id) ? chooseContent(runs, content, this.content(id, true)) : content;
      this.registers.set(id, { content: merged, origin: row });
      this.guarded ??= new Map();
      this.guarded.set(id, { predicate, inverted: guard.inverted, content });
    }
  }
}
