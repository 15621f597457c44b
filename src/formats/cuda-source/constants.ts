// The value of a C++ expression that is made of literals and of names for them. Anything else has none.
import type { Dimensions } from "../../model/launch.js";

export type Value = number | Dimensions | null;

/** What a name stands for. The expression is null for a parameter, and for anything that may change. */
export interface Variable {
  expression: Token[] | null;
  isConstant: boolean;
}

export interface Token {
  text: string;
  /** For a name, the local declaration that it refers to. */
  variable?: Variable;
}

export interface Names {
  /** Macros, and what is declared outside functions. */
  globals: ReadonlyMap<string, Variable>;
  /** Template parameters, as one instance has them. */
  bound: ReadonlyMap<string, number>;
}

export const WHOLE_TYPE = /^(?:int|unsigned|long|short|uint|size_t|u?int(?:16|32|64)_t)$/;

const SIZES = new Map(
  Object.entries({
    1: "char bool",
    2: "half __half __nv_bfloat16",
    4: "float int unsigned half2",
    8: "double float2 int2",
    16: "float4 int4",
  }).flatMap(([bytes, types]) => types.split(" ").map((type) => [type, Number(bytes)] as const)),
);

/** The loosest first. A right shift is two tokens, and is not followed. */
const OPERATORS: Record<string, (a: number, b: number) => number>[] = [
  { "<<": (a, b) => a * 2 ** b },
  { "+": (a, b) => a + b, "-": (a, b) => a - b },
  { "*": (a, b) => a * b, "/": (a, b) => Math.trunc(a / b), "%": (a, b) => a % b },
];

/** Names can stand for each other in a ring, and one can be used many times in the next. */
const MAX_STEPS = 500;

export const nesting = (text: string): number => Number("([{".includes(text)) - Number(")]}".includes(text));

/** Parts tokens at the commas that no brackets enclose. */
export function splitAtCommas(tokens: Token[], depthOf = nesting): Token[][] {
  const parts: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += depthOf(token.text);
    if (token.text === "," && depth === 0) parts.push([]);
    else parts.at(-1)!.push(token);
  }
  return parts;
}

const literalOf = (text: string): number | null =>
  /^(?:0|[1-9]\d*|0x[\da-f]+)[ul]*$/i.test(text) ? Number(text.replace(/[ul]+$/i, "")) : null;

/** With `sizeIfUnknown`, a dim3 needs only its x to be a constant. */
export function constantOf(expression: Token[], { globals, bound }: Names, sizeIfUnknown: number | null = null): Value {
  let steps = 0;

  const named = ({ text, variable }: Token): Value => {
    const tokens = (variable ?? globals.get(text))?.expression;
    return tokens ? evaluate(tokens) : (bound.get(text) ?? null);
  };

  const shape = (tokens: Token[]): Value => {
    const sizes = splitAtCommas(tokens).map((part) => evaluate(part));
    if (sizes.length === 1 && Array.isArray(sizes[0])) return sizes[0];
    const [x, y = 1, z = 1] = sizes.map((size, axis) => (axis > 0 ? (size ?? sizeIfUnknown) : size));
    return sizes.length <= 3 && typeof x === "number" && typeof y === "number" && typeof z === "number"
      ? [x, y, z]
      : null;
  };

  const member = (of: Token, axis: string): Value =>
    sizeIfUnknown === null || axis === "x" ? ([named(of)].flat()["xyz".indexOf(axis)] ?? null) : null;

  const operand = (tokens: Token[]): Value => {
    const [first = "", second, third] = tokens.slice(0, 3).map(({ text }) => text);
    if (tokens.length === 1) return literalOf(first) ?? named(tokens[0]!);
    if (tokens.length === 3 && second === ".") return member(tokens[0]!, third!);
    if (first === "sizeof") return tokens.length === 4 ? (SIZES.get(third!) ?? null) : null;
    if (first === "(" && WHOLE_TYPE.test(second!) && third === ")") return operand(tokens.slice(3));
    if (nesting(tokens.at(-1)?.text ?? "x") >= 0) return null;
    if (first === "dim3") return shape(tokens.slice(2, -1));
    if (first === "{") return shape(tokens.slice(1, -1));
    return first === "(" ? evaluate(tokens.slice(1, -1)) : null;
  };

  function evaluate(tokens: Token[]): Value {
    if (++steps > MAX_STEPS) return null;
    for (const operators of OPERATORS) {
      for (let at = tokens.length - 1, depth = 0; at > 0; at--) {
        const { text } = tokens[at]!;
        depth += nesting(text);
        if (depth !== 0 || !Object.hasOwn(operators, text)) continue;
        const [left, right] = [evaluate(tokens.slice(0, at)), evaluate(tokens.slice(at + 1))];
        const result = typeof left === "number" && typeof right === "number" ? operators[text]!(left, right) : null;
        return Number.isSafeInteger(result) ? result : null;
      }
    }
    return operand(tokens);
  }

  return evaluate(expression);
}
