// What the rows of a profile feed each other.
import { perCode } from "../../isa/instructions.js";
import { smVersion } from "../../isa/nvidia/generation.js";
import { readsSharedWindow } from "../../isa/nvidia/idioms.js";
import { type Instruction, type Register, registersOf } from "../../model/instruction.js";
import { controlFlowOf } from "../control-flow.js";
import { defUseOf } from "../def-use.js";
import { type ExecutedCode, isGlobalLoad, isMma } from "./executed-code.js";

const MAX_STEPS = 40;

type Listed = Pick<ExecutedCode, "code" | "instructions">;

/** The first row that passes `test` among those that `first` are computed from, themselves included. Loads end a path. */
export function sourceOf(
  { code, instructions }: Listed,
  first: number[],
  test: (instruction: Instruction, row: number) => unknown,
): number | undefined {
  const found = new Set(first);
  for (const row of found) {
    const instruction = instructions[row];
    if (!instruction) continue;
    if (test(instruction, row)) return row;
    if (instruction.memory || found.size >= MAX_STEPS) continue;
    for (const source of defUseOf(code).definitions(row)) found.add(source);
  }
  return undefined;
}

/** The rows that write the registers of an access's address. */
export function addressWriters({ code, instructions }: Listed, row: number): number[] {
  const address = instructions[row]!.memory?.address;
  const registers = address ? registersOf(address.kind === "address" ? { ...address, descriptor: null } : address) : [];
  return registers.flatMap((register) => defUseOf(code).definitions(row, register));
}

/** Whether a generic access's address is made from that of a shared array. */
export function isFromSharedWindow(listed: Listed, row: number, target = listed.code.target): boolean {
  const version = smVersion(target) ?? 0;
  return sourceOf(listed, addressWriters(listed, row), (one) => readsSharedWindow(one, version)) !== undefined;
}

/** The rows that write what a store or an atomic sends. */
export function valueWriters({ code, instructions }: ExecutedCode, row: number): number[] {
  const values = instructions[row]!.sources.filter(({ kind }) => kind === "register");
  return registersOf(...values).flatMap((register) => defUseOf(code).definitions(row, register));
}

const knownLoaded = perCode(() => new Map<number, boolean>());

/** Whether an access's address is computed from a value that was loaded from global memory. */
export function addressIsLoaded(executed: ExecutedCode, row: number): boolean {
  const known = knownLoaded(executed.code);
  if (!known.has(row)) known.set(row, sourceOf(executed, addressWriters(executed, row), isGlobalLoad) !== undefined);
  return known.get(row)!;
}

/** Whether what a row gives is stored in shared memory, as it is or unpacked, before it is multiplied by a matrix. */
export function endsInShared({ code, instructions }: ExecutedCode, row: number): boolean {
  const reached = new Set([row]);
  for (const at of reached) {
    const { memory } = instructions[at]!;
    if (memory?.sharedAddress || (memory?.space === "shared" && memory.kind === "store")) return true;
    if (isMma(instructions[at]!) || (memory && at !== row) || reached.size >= MAX_STEPS) continue;
    for (const use of defUseOf(code).uses(at)) reached.add(use);
  }
  return false;
}

/** The most bytes a thread that the global loads of a row's block have asked for, and that nothing has waited for yet. */
export function bytesInFlight({ code, instructions }: ExecutedCode, row: number): number {
  const { blocks, blockOf } = controlFlowOf(code);
  const { start, end } = blocks[blockOf[row]!]!;
  const pending = new Map<Register, { bytes: number }>();
  let [bytes, most] = [0, 0];
  for (const instruction of instructions.slice(start, end)) {
    for (const load of instruction.reads.flatMap((id) => pending.get(id) ?? [])) {
      bytes -= load.bytes;
      load.bytes = 0;
    }
    if (!isGlobalLoad(instruction)) continue;
    const load = { bytes: instruction.memory!.bytes ?? 0 };
    for (const id of instruction.writes) pending.set(id, load);
    bytes += load.bytes;
    most = Math.max(most, bytes);
  }
  return most;
}

/** The rows whose operands come from what the kernel loaded, as against its indices and parameters. */
export function dataRows({ code, instructions, rows }: ExecutedCode): Set<number> {
  const defUse = defUseOf(code);
  const carriers = new Set(rows(({ memory, writes }) => memory && memory.space !== "constant" && writes.length > 0));
  const data = new Set<number>();
  for (const row of carriers) {
    for (const use of instructions[row]!.writes.length > 0 ? defUse.uses(row) : []) {
      data.add(use);
      carriers.add(use);
    }
  }
  return data;
}

/** The integer arithmetic and moves whose results only `rows` use, directly or not: what goes away with them. */
export function helpersOf(executed: ExecutedCode, rows: number[]): number[] {
  const defUse = defUseOf(executed.code);
  const gone = new Set(rows);
  const isHelper = (row: number): boolean =>
    /^(integer|uniform|data-movement)$/.test(executed.instructions[row]!.category);
  // Definitions nearly always come before their uses, so one sweep from the end finds whole chains.
  const helpers = executed.rows((_, row) => isHelper(row) && !gone.has(row)).reverse();
  return helpers.filter((row) => {
    const uses = defUse.uses(row).filter((use) => use !== row && executed.executions[use]! > 0);
    return uses.length > 0 && uses.every((use) => gone.has(use)) && gone.add(row);
  });
}
