// Keeps what a compiler made until the content of a file that it read changes.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import * as z from "zod/mini";
import type { CacheEntry } from "../../model/input.js";
import type { CachedRun } from "../compiler.js";
import { type OutputKind, writeOutput } from "../output-file.js";
import { findProgram } from "../programs.js";

/** An entry is this as one line of JSON, and then the compiler's output. */
const header = z.object({
  cache: z.literal(1),
  log: z.string(),
  output: z.string(),
  /** A digest of each file that was read, by path. */
  files: z.record(z.string(), z.string()),
});

const ENTRY: OutputKind = { name: "a cache entry", start: /^/ };
const IGNORE_FILE: OutputKind = { name: "a .gitignore", start: /^\*\n$/ };
/** They change what a compiler reads or does. */
const ENVIRONMENT = /^(CPATH|CPLUS_INCLUDE_PATH|INCLUDE|NVCC_\w+|CUDAHOSTCXX|HIP_\w+|ROCM_PATH)$/;

export const digest = (content: string | Uint8Array): string =>
  createHash("sha256").update(content).digest("hex").slice(0, 32);

/** Which build of a program, in place of the PATH, which differs between a shell and an editor. */
export function buildOf(path: string | null): unknown {
  const stats = path === null ? undefined : statSync(path, { throwIfNoEntry: false });
  return [stats?.size, stats?.mtimeMs];
}

/** The files after the colon of a rule for make. */
function prerequisitesIn(rule: string): string[] {
  const list = rule.replace(/\\\r?\n/g, " ").replace(/^.*?:\s/s, "");
  return (list.match(/(?:\\ |\S)+/g) ?? []).map((path) => resolve(path.replace(/\\([ #])/g, "$1")));
}

/**
 * A cache in `folder`, for one run of warpglass. An entry that cannot be read or written only costs a compile. `onEntry`
 * is told of each result: its entry, or null if it has none.
 */
export function compilerCache(folder: string): (onEntry: (entry: CacheEntry | null) => void) => CachedRun {
  const digests = new Map<string, string | null>();
  const digestOf = (path: string): string | null => {
    if (!digests.has(path))
      digests.set(path, statSync(path, { throwIfNoEntry: false })?.isFile() ? digest(readFileSync(path)) : null);
    return digests.get(path)!;
  };
  const restore = async (path: string, output: string): Promise<{ log: string; stamp: string } | null> => {
    const entry = await readFile(path);
    const end = entry.indexOf("\n");
    const [{ log, files, output: made }, bytes] = [
      header.parse(JSON.parse(entry.toString("utf8", 0, end))),
      entry.subarray(end + 1),
    ];
    if (digest(bytes) !== made || Object.entries(files).some(([file, known]) => digestOf(file) !== known)) return null;
    await writeFile(output, bytes);
    return { log, stamp: digest(entry.subarray(0, end)) };
  };
  const keep = async (path: string, output: string, log: string, startMs: number): Promise<string | null> => {
    const [read, bytes] = [prerequisitesIn(await readFile(`${output}.d`, "utf8")), await readFile(output)];
    // The compiler may have read a file before or after it was saved.
    if (read.length === 0 || read.some((file) => statSync(file).mtimeMs >= startMs)) return null;
    const files = Object.fromEntries(read.map((file) => [file, digestOf(file)]));
    if (!existsSync(folder)) writeOutput(join(folder, ".gitignore"), "*\n", IGNORE_FILE);
    const head = JSON.stringify({ cache: 1, log, output: digest(bytes), files });
    writeOutput(path, Buffer.concat([Buffer.from(`${head}\n`), bytes]), ENTRY);
    return digest(head);
  };
  const [startMs, environment] = [
    Date.now(),
    Object.entries(process.env)
      .filter(([name]) => ENVIRONMENT.test(name))
      .sort(),
  ];
  const hostCompiler = buildOf(findProgram(process.platform === "win32" ? "cl" : "gcc"));
  return (onEntry) => async (command, output, run) => {
    const path = join(
      folder,
      digest(
        JSON.stringify([command.filter((word) => word !== output), buildOf(command[0]!), hostCompiler, environment]),
      ),
    );
    const known = await restore(path, output).catch(() => null);
    const log = known?.log ?? (await run(["-MD", "-MF", `${output}.d`]));
    const stamp = known?.stamp ?? (await keep(path, output, log, startMs).catch(() => null));
    onEntry(stamp === null ? null : { path, stamp });
    return log;
  };
}

// What was derived from an entry lies beside it: one line that vouches for both, and then the text.

const derivedPath = ({ path }: CacheEntry): string => `${path}.derived`;
const voucher = ({ stamp }: CacheEntry, text: string): string =>
  JSON.stringify({ derived: 1, stamp, text: digest(text) });

/** Null if there is none, or it is out of date or damaged. */
export async function readDerived(entry: CacheEntry): Promise<string | null> {
  const whole = await readFile(derivedPath(entry), "utf8").catch(() => "");
  const text = whole.slice(whole.indexOf("\n") + 1);
  return whole.startsWith(`${voucher(entry, text)}\n`) ? text : null;
}

export function writeDerived(entry: CacheEntry, text: string): void {
  try {
    writeOutput(derivedPath(entry), `${voucher(entry, text)}\n${text}`, ENTRY);
  } catch {
    // It is derived again the next time.
  }
}
