// The two files that users keep: their shapes, and how a wrong one is refused.
import * as z from "zod/mini";
import { InputError } from "../../model/problems.js";
import { stableName } from "../diff/pairing.js";
import { BASELINE_VERSION, type Baseline } from "./baseline.js";
import { BUDGETS_VERSION, type Budgets } from "./budgets.js";

const text = z.string();
const amounts = z.optional(z.record(text, z.union([z.number(), text])));
const names = z.optional(z.union([text, z.array(text)]));

const budget = z.strictObject({
  kernel: names,
  target: names,
  max: amounts,
  min: amounts,
  forbid: names,
  require: names,
});
const size = z.optional(z.union([z.number(), text]));
const launch = z.strictObject({ kernel: names, target: names, threads: size, shared: size });
const budgets = z.strictObject({
  version: z.literal(BUDGETS_VERSION),
  budgets: z.optional(z.array(budget)),
  launches: z.optional(z.array(launch)),
  tolerance: amounts,
});

const amount = z.optional(z.number());
const dimensions = z.optional(z.tuple([z.number(), z.number(), z.number()]));
const baseline = z.object({
  version: z.literal([1, BASELINE_VERSION]),
  measuredOn: z.optional(
    z.object({
      gpu: z.nullable(text),
      clocksLocked: z.nullable(z.boolean()),
      clockMHz: z.nullable(z.number()),
      cachesFlushed: z.nullable(z.boolean()),
    }),
  ),
  kernels: z.array(
    z.object({
      name: text,
      demangledName: z.optional(text),
      file: z.optional(text),
      defines: z.optional(z.array(text)),
      kind: z.enum(["launch", "range", "graph", "function"]),
      target: z.optional(text),
      grid: dimensions,
      block: dimensions,
      fingerprint: z.optional(text),
      launch: z.optional(z.object({ block: dimensions, blockWidth: amount, dynamicSharedBytes: amount })),
      figures: z.record(text, z.number()),
      launches: amount,
      spreadNs: amount,
      findingsFrom: z.optional(text),
      findings: z.array(z.object({ id: text, instructions: amount, lines: amount, degree: amount })),
      unfollowed: z.optional(z.object({ global: amount, shared: amount, constant: amount })),
      tensorOpcodes: z.optional(z.array(text)),
      fromVersion: z.optional(z.literal(1)),
    }),
  ),
});

/** What the keys of a budgets file take. */
const EXAMPLES = new Map([
  ["budgets", 'a list, each item of which begins with "- "'],
  ["launches", 'a list, each item of which has "kernel", and "threads" or "shared"'],
  ["threads", "a count or a shape, such as 256 or 32x8"],
  ["shared", "a size, such as 48K"],
  ["kernel", 'a name or a list of them, such as "gemm*"'],
  ["target", "a target or a list of them, such as sm_90"],
  ["max", "figures with their values, such as { registers: 64 }"],
  ["min", "figures with their values, such as { occupancy: 50% }"],
  ["tolerance", "figures with their values, such as { time: 10% }"],
  ["forbid", "ids of findings, such as [bank-conflicts, local-memory]"],
  ["require", "an opcode or a list of them, such as HGMMA"],
]);

function describe({ path, ...issue }: z.core.$ZodIssue): string {
  const place = path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`))
    .join("")
    .slice(1);
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys((path.length === 0 ? budgets : path[0] === "launches" ? launch : budget).shape).join(
      ", ",
    );
    return `There is no key "${issue.keys[0]}"${place && ` (in ${place})`}. The keys are: ${known}.`;
  }
  if (place === "version") return 'It must state "version: 1".';
  if (path.length === 0) return 'It is empty, or not made of keys and values. It must begin with "version: 1".';
  const key = path.findLast((step) => EXAMPLES.has(String(step)));
  if (path[0] === "kernels" || key === undefined) return `${place} is missing or of the wrong type.`;
  if (key === "budgets" && path.length > 1) return `${place} must have keys, such as "max: { registers: 64 }".`;
  return `${place} is not understood: ${String(key)} takes ${EXAMPLES.get(String(key))}.`;
}

function validate<Shape>(
  schema: z.ZodMiniType<Shape>,
  document: unknown,
  newest: number,
  refuse: (cause: string) => InputError,
): Shape {
  const version = z.object({ version: z.number() }).safeParse(document).data?.version ?? newest;
  if (version > newest) {
    throw new InputError(
      "newer-version",
      `This is version ${version} of the format, and this warpglass reads up to ${newest}. Update warpglass.`,
    );
  }
  const { data, error } = schema.safeParse(document);
  if (error) throw refuse(describe(error.issues[0]!));
  return data;
}

export const validBudgets = (document: unknown): Budgets =>
  validate(budgets, document, BUDGETS_VERSION, (cause) => new InputError("bad-budget", cause));

export function validBaseline(document: unknown): Baseline {
  const advice = "If it is a damaged one, delete it and run --update-baseline.";
  const refuse = (cause: string) => new InputError("bad-baseline", `This is not a baseline. ${cause} ${advice}`);
  const read: Baseline = validate(baseline, document, BASELINE_VERSION, refuse);
  if (read.version === BASELINE_VERSION) return read;
  const kernels = read.kernels.map((entry) => ({
    ...entry,
    name: stableName(entry.name),
    demangledName: entry.demangledName && stableName(entry.demangledName),
    fromVersion: 1 as const,
  }));
  return { ...read, version: BASELINE_VERSION, kernels };
}
