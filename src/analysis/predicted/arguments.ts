// From a kernel's arguments as a person writes them to the bytes that the kernel gets.

import type { Constants } from "../../model/code.js";
import { plural } from "../../model/format.js";
import { InputError } from "../../model/problems.js";
import { roundUp } from "../../model/rounding.js";
import { POINTER_BYTES } from "../../model/sizes.js";
import { ARRAY_SPACING } from "../lanes/sass-constants.js";

/** A number, "_" for a pointer, "?" for what is not known, or a structure's members in braces. */
export type Argument = number | bigint | string;

export interface Signature {
  name: string;
  demangledName: string | null;
  /** Absent from a listing. */
  parameters: Constants["parameters"] | undefined;
}

/** "untyped" is for a name without types, as `extern "C"` and Triton give. "other" is a structure or an enumeration. */
type Kind = "pointer" | "integer" | "float" | "other" | "untyped";

interface Parameter {
  type: string | null;
  kind: Kind;
  offset: number;
  bytes: number;
}

const UNKNOWN_BYTE = -1;

/** A `long` has 4 bytes on Windows, which a cubin says and a listing does not. */
const PLAIN_TYPES: [RegExp, Kind, bytes: number][] = [
  [/[*&]( (const|restrict|volatile))*$|\(\*/, "pointer", POINTER_BYTES],
  [/^(bool|((un)?signed )?char)$/, "integer", 1],
  [/^(unsigned )?short$/, "integer", 2],
  [/^(unsigned )?int$/, "integer", 4],
  [/^(unsigned )?long( long)?$/, "integer", 8],
  [/^float$/, "float", 4],
  [/^double$/, "float", 8],
];

/** At the commas outside any brackets. */
export function splitList(text: string): string[] {
  const items = [""];
  let depth = 0;
  // A shift is no bracket.
  for (const [piece] of text.matchAll(/<<(?=\d)|./gs)) {
    depth += Number("<({[".includes(piece)) - Number(">)}]".includes(piece));
    if (piece === "," && depth === 0) items.push("");
    else items[items.length - 1] += piece;
  }
  return text.trim() === "" ? [] : items.map((item) => item.trim());
}

/** The types between the last pair of parentheses. Null for a name without them. */
function typesIn(signature: string | null): string[] | null {
  if (!signature?.endsWith(")")) return null;
  let [start, depth] = [signature.length, 0];
  do depth += Number(signature[--start] === ")") - Number(signature[start] === "(");
  while (depth > 0 && start > 0);
  return splitList(signature.slice(start + 1, -1)).filter((type) => type !== "void");
}

function parametersOf({ name, demangledName, parameters }: Signature): Parameter[] {
  const types = typesIn(demangledName);
  const plainOf = (type: string | null) => PLAIN_TYPES.find(([pattern]) => type !== null && pattern.test(type));
  if (parameters) {
    return parameters.map((place, at) => {
      const type = types?.length === parameters.length ? types[at]! : null;
      const kind = plainOf(type)?.[1] ?? (type ? "other" : "untyped");
      return { ...place, type, kind: kind === "pointer" && place.bytes !== POINTER_BYTES ? "other" : kind };
    });
  }
  if (!types?.every(plainOf)) {
    const message = `A listing does not say where the parameters of ${name} lie. Give its source, cubin, object file or program.`;
    throw new InputError("unknown-parameters", message);
  }
  let end = 0;
  return types.map((type) => {
    const [, kind, bytes] = plainOf(type)!;
    end = roundUp(end, bytes) + bytes;
    return { type, kind, offset: end - bytes, bytes };
  });
}

const WHOLE = /^([-+]?)(0x[\da-f]+|\d+)(?:(<<|\^|\*\*|e\+?)(\d\d?))?u?(l{0,2})u?$/i;
const DECIMAL = /^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)f?$/i;

/** Also `1<<20`, `2^20`, `1e6`, `true` and `false`. */
function wholeNumberIn(text: string): bigint | null {
  if (text === "true" || text === "false") return BigInt(text === "true");
  const [, sign, digits, operator, by] = WHOLE.exec(text) ?? [];
  if (!digits) return null;
  const [base, power] = [BigInt(digits), BigInt(by ?? 0)];
  const size = !operator
    ? base
    : operator === "<<"
      ? base << power
      : /e/i.test(operator)
        ? base * 10n ** power
        : base ** power;
  return sign === "-" ? -size : size;
}

class Packer {
  readonly bytes: Int16Array;
  private pointers = 0;

  constructor(size: number) {
    this.bytes = new Int16Array(size);
  }

  /** Null if it fits, and otherwise what the parameter takes. */
  put(text: string, { kind, offset, bytes }: Omit<Parameter, "type">): string | null {
    const isWord = kind === "untyped" && bytes === POINTER_BYTES;
    if (text === "_" && (kind === "pointer" || isWord))
      return this.integer(BigInt(++this.pointers * ARRAY_SPACING) << 32n, offset, bytes);
    if (text === "?" || (text === "_" && (kind === "other" || bytes > POINTER_BYTES))) {
      this.bytes.fill(UNKNOWN_BYTE, offset, offset + bytes);
      return null;
    }
    const hasMembers = kind === "other" || kind === "untyped";
    if (hasMembers && /^\{.*\}$/.test(text)) return this.members(splitList(text.slice(1, -1)), offset, bytes);
    const whole = wholeNumberIn(text);
    // A small number in a pointer's place means that the arguments are out of order.
    if (kind === "pointer" && whole !== 0n && !(whole && whole >= 2n ** 32n)) return "_, or 0 for a null pointer";
    if (whole !== null && kind !== "float" && bytes <= POINTER_BYTES) return this.integer(whole, offset, bytes);
    const decimal = whole ?? DECIMAL.exec(text)?.[1];
    if (decimal !== undefined && (kind === "float" || hasMembers) && bytes <= POINTER_BYTES)
      return this.float(Number(decimal), offset, bytes);
    if (bytes > POINTER_BYTES) return "its members in braces, or ?";
    return `${kind === "integer" ? "a whole number" : isWord ? "_ for a pointer, a number" : "a number"}, or ? if it is not known`;
  }

  private integer(value: bigint, offset: number, bytes: number): string | null {
    const size = 1n << BigInt(8 * bytes);
    if (value >= size || value < -size / 2n) return `a number that fits in ${plural(bytes, "byte")}`;
    for (let at = 0; at < bytes; at++) this.bytes[offset + at] = Number((value >> BigInt(8 * at)) & 0xffn);
    return null;
  }

  /** No address or branch is computed from a float of under 4 bytes. */
  private float(value: number, offset: number, bytes: number): null {
    if (bytes < 4) this.bytes.fill(UNKNOWN_BYTE, offset, offset + bytes);
    else this.bytes.set(new Uint8Array((bytes < 8 ? Float32Array : Float64Array).of(value).buffer), offset);
    return null;
  }

  /** Each is aligned to its size: 8 bytes for a pointer and a number that ends in L, and otherwise 4. */
  private members(texts: string[], start: number, size: number): string | null {
    let end = start;
    this.bytes.fill(UNKNOWN_BYTE, start, start + size);
    for (const text of texts) {
      const bytes = /^_$|l$/i.test(text) ? POINTER_BYTES : 4;
      end = roundUp(end, bytes) + bytes;
      if (end > start + size) return `members of ${plural(size, "byte")} in all`;
      const wanted =
        text.startsWith("{") || this.put(text.replace(/l+$/i, ""), { kind: "untyped", offset: end - bytes, bytes });
      if (wanted) return "members that are _, ? or numbers, in one pair of braces";
    }
    return null;
  }
}

function misfit({ name, demangledName }: Signature, parameters: Parameter[], problem: string): InputError {
  const typed = parameters.every(({ type }) => type !== null) && demangledName;
  const shown = typed || `${name}(${parameters.map(({ bytes }) => plural(bytes, "byte")).join(", ")})`;
  const example = parameters.map(({ kind, bytes }) =>
    kind === "other"
      ? "?"
      : kind === "float"
        ? "1.0"
        : kind !== "integer" && bytes >= POINTER_BYTES
          ? "_"
          : bytes > 2
            ? "1024"
            : "1",
  );
  const hint = example.length > 0 ? `\nGive them in order, with _ for a pointer: --args '${example.join(",")}'` : "";
  return new InputError("bad-arguments", `${problem}\n  ${shown}${hint}`);
}

/** The bytes of a launch's arguments, with those that are not known negative. Pointers are made up. */
export function packArguments(signature: Signature, given: readonly Argument[] | Uint8Array | undefined): Int16Array {
  if (given instanceof Uint8Array && !signature.parameters) return Int16Array.from(given);
  const parameters = parametersOf(signature);
  const size = Math.max(0, ...parameters.map(({ offset, bytes }) => offset + bytes));
  const fail = (problem: string) => misfit(signature, parameters, problem);
  if (given instanceof Uint8Array) {
    if (given.length < size)
      throw fail(`${signature.name} has ${plural(size, "byte")} of arguments, not ${given.length}:`);
    return Int16Array.from(given);
  }
  const texts = given?.map((one) => String(one).trim()) ?? [];
  // Triton adds pointers of its own after the kernel's parameters.
  const mayBeLeftOut = ({ kind, bytes }: Parameter) =>
    given ? kind === "untyped" && bytes === POINTER_BYTES : kind === "pointer";
  const rest = parameters.slice(texts.length);
  if (texts.length > parameters.length || !rest.every(mayBeLeftOut) || (given && rest.length > 2)) {
    const wanted = `${signature.name} takes ${plural(parameters.length, "argument")}`;
    throw fail(given ? `${wanted}, not ${texts.length}:` : `${wanted}, and a prediction needs them:`);
  }
  const packer = new Packer(size);
  for (const [at, parameter] of parameters.entries()) {
    const wanted = packer.put(texts[at] ?? "_", parameter);
    if (wanted) throw fail(`Argument ${at + 1} of ${signature.name} takes ${wanted}, not "${texts[at]}":`);
  }
  return packer.bytes;
}
