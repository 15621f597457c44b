// From rows of machine code to the user's own source lines, through inlined headers.

import { perCode } from "../isa/instructions.js";
import { type Code, lineKey, type SourcePosition } from "../model/code.js";
import type { Location } from "../model/finding.js";
import type { Row } from "../model/units.js";
import { defUseOf } from "./def-use.js";

/** Matched against a lower-case path with forward slashes, that starts with one. */
const LIBRARY_PATHS = [
  // The toolkit, as installers, conda, pip and Nix lay it out.
  /\/(cuda|cuda-[\d.]+|cuda\/v?[\d.]+|targets\/[\w-]+|nvidia\/\w+)\/include\//,
  /\/include\/(crt|cccl|cub|thrust|cuda|nv|cooperative_groups|hip|c\+\+)\//,
  /\/(cub\/(agent|block|device|thread|warp)|thrust\/(detail|system)|cuda\/std|libcudacxx|libdevice[^/]*)(\/|$)/,
  /\/(sm_\d+_\w+|device_(\w+_)?functions|cuda_(fp\d+|bf16|pipeline\w*|awbarrier\w*))\.h(pp)?$/,
  // System and compiler headers.
  /^\/(usr\/include|opt\/rocm[^/]*)\/|\/(lib\/clang|lib\/gcc|vc\/tools\/msvc)\//,
  /\/triton\/language\/|\/_inductor\/runtime\/triton_helpers\.py$/,
  // Julia's packages, and its own library, whose files are named without a folder.
  /\/\.julia\/packages\/|^\/\.\/\w+\.jl$/,
];

/** Whether a path is that of a toolkit or library file, which the user cannot change. */
export function isLibraryFile(path: string): boolean {
  const normal = `/${path.replaceAll("\\", "/").replace(/^\//, "")}`.toLowerCase();
  return LIBRARY_PATHS.some((pattern) => pattern.test(normal));
}

const known = new WeakMap<SourcePosition, SourcePosition>();

/** The innermost frame that is not a library's. For a library's own kernel, the outermost. */
export function userPosition(position: SourcePosition): SourcePosition {
  let frame = known.get(position);
  if (frame) return frame;
  frame = position;
  while (frame.caller && isLibraryFile(frame.file)) frame = frame.caller;
  known.set(position, frame);
  return frame;
}

const MAX_SEARCHED_ROWS = 500;

const usersRows = perCode(({ positions }): boolean[] => {
  const users = new Set(positions.flatMap((position) => (position ? userPosition(position).file : [])));
  for (const file of users) if (isLibraryFile(file)) users.delete(file);
  return positions.map((position) => position !== null && users.has(userPosition(position).file));
});

/** The nearest row on a line of the user's, by data flow: first what feeds `row`, then what it feeds. */
function nearestUsersRow(code: Code, row: Row): number | undefined {
  const isUsers = usersRows(code);
  if (!isUsers.includes(true)) return undefined;
  const defUse = defUseOf(code);
  const reached = new Set([row]);
  for (const at of reached) {
    if (isUsers[at]) return at;
    if (reached.size > MAX_SEARCHED_ROWS) continue;
    for (const next of [...defUse.definitions(at), ...defUse.uses(at)]) if (next >= 0) reached.add(next);
  }
  return undefined;
}

/** Helpers call each other within their header, so the first call from another file of the user's is the one that chose. */
function callerOf(helper: SourcePosition): SourcePosition | undefined {
  const calls: SourcePosition[] = [];
  for (let call = helper.caller; call; call = call.caller) if (!isLibraryFile(call.file)) calls.push(call);
  return calls.find(({ file }) => file !== helper.file) ?? calls[0];
}

function callersOf(code: Code, rows: readonly Row[], helper: SourcePosition): { file: string; line: number }[] {
  const frames = new Set(rows.flatMap((row) => code.positions[row] ?? []).map(userPosition));
  const calls = [...frames].flatMap((frame) => (lineKey(frame) === lineKey(helper) && callerOf(frame)) || []);
  return [...new Map(calls.map(({ file, line }) => [lineKey({ file, line }), { file, line }])).values()];
}

/**
 * The place of the first of the rows that has a line, with the offsets of them all. Triton and Julia record no
 * inlining, so where that line is a library's, the user's is inferred.
 */
export function locate(code: Code, rows: readonly Row[]): Location {
  const offsets = rows.map((row) => code.offsets[row]!).sort((a, b) => a - b);
  const first = rows.find((row) => code.positions[row]);
  if (first === undefined) return { file: null, line: null, inferred: false, offsets, inlined: [] };
  const position = code.positions[first]!;
  const nearest = isLibraryFile(userPosition(position).file) ? nearestUsersRow(code, first) : undefined;
  const user = userPosition(code.positions[nearest ?? first]!);
  const inlined: Location["inlined"] = [];
  for (let frame: SourcePosition | null = position; frame && frame !== user; frame = frame.caller) {
    inlined.push({ file: frame.file, line: frame.line });
  }
  const callers = user.caller ? callersOf(code, rows, user) : [];
  return {
    file: user.file,
    line: user.line,
    inferred: nearest !== undefined || user.inferred === true,
    offsets,
    inlined,
    ...(callers.length > 0 && { callers }),
  };
}

/** The rows by the user's line: the heaviest line first, and within it the heaviest row. Those with no line are one group. */
export function groupByLine(code: Code, rows: Iterable<Row>, weightOf: (row: Row) => number): Row[][] {
  const lines = new Map<string, { rows: Row[]; weight: number }>();
  for (const row of rows) {
    const position = code.positions[row];
    const key = lineKey(position && userPosition(position));
    if (!lines.has(key)) lines.set(key, { rows: [], weight: 0 });
    const line = lines.get(key)!;
    line.rows.push(row);
    line.weight += weightOf(row);
  }
  return [...lines.values()]
    .sort((a, b) => b.weight - a.weight)
    .map((line) => line.rows.sort((a, b) => weightOf(b) - weightOf(a)));
}
