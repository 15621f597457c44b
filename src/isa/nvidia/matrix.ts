// Tensor-core instructions: their shape, and the registers that each thread's part of a matrix fills.
import type { MatrixShape, Operand } from "../../model/instruction.js";
import { isData } from "./operands.js";
import type { Mnemonic, Statement } from "./statement.js";

const INPUT_BITS = new Map([
  ["HMMA", 16],
  ["HGMMA", 16],
  ["QMMA", 8],
  ["QGMMA", 8],
  ["IMMA", 8],
  ["IGMMA", 8],
  ["OMMA", 4],
  ["BMMA", 1],
  ["BGMMA", 1],
  ["DMMA", 64],
]);

/** "64x128x16", or the digits run together: "16816" is 16, 8 and 16. */
const SHAPE = /^(\d{1,3})x(\d{1,3})x(\d{1,3})$|^(16|8)(8)(\d{1,3})$/;

/** Null for Blackwell's UTC instructions, whose shape is in a run-time descriptor. */
export function matrixShape({ family, modifiers }: Mnemonic): MatrixShape | null {
  const bits = INPUT_BITS.get(family);
  const shape = bits && modifiers.map((modifier) => SHAPE.exec(modifier)).find(Boolean);
  if (!shape) return null;
  const [m = 0, n = 0, k = 0] = shape.slice(1).filter(Boolean).map(Number);
  const nibbles = modifiers.includes("S4") || modifiers.includes("U4");
  return {
    m,
    n,
    k,
    lanes: family.endsWith("GMMA") ? 128 : 32,
    inputBits: modifiers.includes("TF32") ? 32 : nibbles ? 4 : bits,
    accumulatorBits: family === "DMMA" ? 64 : modifiers.find((name) => /^F(16|32)$/.test(name)) === "F16" ? 16 : 32,
    sparse: modifiers.includes("SP"),
  };
}

function span(operand: Operand | undefined, count: number): void {
  if (isData(operand)) operand.count = Math.max(1, Math.ceil(count));
}

export function sizeFragments({ family, results, sources }: Statement, shape: MatrixShape): void {
  const { m, n, k, lanes, inputBits, accumulatorBits, sparse } = shape;
  const registerBits = lanes * 32;
  // Volta works in steps, each on two registers of every matrix.
  const stepped = family === "HMMA" && m === 8;
  const accumulator = stepped ? 2 : (m * n * accumulatorBits) / registerBits;
  const a = stepped ? 2 : (m * k * inputBits) / registerBits / (sparse ? 2 : 1);
  span(results[0], accumulator);
  span(sources[0], a);
  if (lanes === 32) {
    span(sources[1], stepped ? 2 : (n * k * inputBits) / registerBits);
    span(sources[2], accumulator);
    return;
  }
  // A warpgroup finds B, and A unless it is in registers, through two 64-bit descriptors.
  const at = sources.findIndex((source) => source.kind === "address");
  const matrices = sources[at];
  if (matrices?.kind === "address") span(matrices.descriptor ?? undefined, 4);
  span(sources[at + 1], accumulator);
}
