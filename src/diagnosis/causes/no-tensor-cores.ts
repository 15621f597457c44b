// A matrix product done with scalar multiply-adds, on a GPU that has tensor cores.

import { multipliesMatrices } from "../../analysis/patterns/matrices.js";
import { helpersOf } from "../../analysis/profile/data-flow.js";
import {
  type ExecutedCode,
  isGlobalLoad,
  isSharedLoad,
  total,
  usesTensorCores,
} from "../../analysis/profile/executed-code.js";
import { mathPerWord, productRows, TILED_MATH_PER_WORD } from "../../analysis/profile/reuse.js";
import type { TensorInput } from "../../hardware/machine.js";
import { formatCount, formatDuration } from "../../model/format.js";
import type { Instruction } from "../../model/instruction.js";
import { type Advice, CALLER, callsOnly, reworded } from "../advice.js";
import { FIXED, TUNED } from "../calibration.js";
import { type Cause, type Fault, type Fix, fact, inCode } from "../cause.js";
import { type Change, demandAfter, each } from "../cost/change.js";
import { timeOf } from "../cost/time-model.js";
import { asTensorProduct, multiplyAddNs } from "../cost/tuned.js";
import { type Counted, isCounted, type Subject } from "../subject.js";
import { dependencyChain } from "./dependency-chain.js";
import { poorReuse } from "./poor-reuse.js";

/** With this share of half-precision instructions beside its multiply-adds, a product's inputs are halves. */
const HALF_SHARE = 0.05;
/** A float GEMM that keeps the FMA pipe this busy is at the limit of exact FP32; TF32 would be another computation. */
const AT_FP32_PEAK = 0.6;
/** Of the tensor cores' FP16 rate. */
const RATE: Record<TensorInput, number> = { fp16: 1, tf32: 1 / 2, fp64: 1 / 16 };

const TITLE = "A matrix product without tensor cores";

const ADVICE: Record<TensorInput, Advice> = {
  fp16: {
    neutral:
      "Multiply the half-precision inputs on the tensor cores, which can sum in float, or call cuBLAS, which is faster still.",
    cuda: "Multiply with wmma or mma.sync on the half-precision inputs, or call cuBLAS, which is faster still.",
    triton: "Multiply with tl.dot on the half-precision blocks as they are loaded, with block sizes of at least 16.",
    caller: CALLER.aligned,
  },
  tf32: {
    neutral:
      "If 10 bits of mantissa in the inputs will do, multiply in TF32 on the tensor cores, or have cuBLAS do so.",
    cuda: "If 10 bits of mantissa in the inputs will do, multiply in TF32 with wmma, or call cuBLAS, which is faster still.",
    triton:
      'If 10 bits of mantissa in the inputs will do, use tl.dot with input_precision="tf32". "tf32x3" keeps nearly all of FP32\'s.',
    caller:
      'If 10 bits of mantissa in the inputs will do, allow TF32: torch.set_float32_matmul_precision("high") in PyTorch, or CUBLAS_COMPUTE_32F_FAST_TF32. bfloat16 inputs are faster still.',
  },
  fp64: {
    neutral: "On this GPU the tensor cores take doubles, with no loss. Use them, or call cuBLAS.",
    cuda: "On this GPU the tensor cores take doubles, with no loss. Multiply with wmma, or call cuBLAS.",
  },
};

const isHalfWork = (one: Instruction): boolean =>
  one.category === "fp16" || one.opcode === "HADD2" || (one.memory?.kind === "load" && one.memory.bytes === 2);

function inputOf(executed: ExecutedCode, math: number[]): TensorInput {
  const { executions, instructions } = executed;
  if (total(executions, executed.rows(isHalfWork)) > HALF_SHARE * total(executions, math)) return "fp16";
  return instructions[math[0]!]!.type === "fp64" ? "fp64" : "tf32";
}

/** The inner loop shrinks, with the loads that feed it. */
function onTensorCores(executed: ExecutedCode, math: number[], gain: number): Change {
  const isStaged = executed.rows(({ memory }) => memory?.space === "shared").length > 0;
  const feeding = executed.rows(isStaged ? isSharedLoad : isGlobalLoad);
  const replaced = [...new Set([...math, ...executed.rows((one) => isHalfWork(one) && !one.memory), ...feeding])];
  const kept = each([...replaced, ...helpersOf(executed, replaced)], 1 / gain);
  return { executions: kept, l1: kept };
}

/** The tensor cores' time for the same multiply-adds, in the best kernels. */
function tensorTime({ cost, executed, machine }: Counted, math: number[], input: TensorInput): number {
  const { sms, ghz } = cost.geometry;
  const perInstruction = executed.instructions[math[0]!]!.type === "fp16" ? 4 : 2;
  const flops = perInstruction * total(executed.profile.trueThreadExecutions, math);
  return flops / (machine.tensorFlopsPerCycle * RATE[input] * machine.attainable.tensor * sms * ghz);
}

/** What the libraries reach. */
function tuned(tensorNs: number): Fix {
  const others = TUNED.tensorProduct.others * tensorNs;
  const atMost = {
    ...asTensorProduct(tensorNs, 0, "overlapped"),
    fp16: others,
    fp64: others,
    l2: tensorNs,
    "special-function": others,
  };
  return {
    action: "Tile and pipeline the product, or call cuBLAS",
    advice: {
      neutral:
        "Give each block a 128×128 tile, staged in shared memory while the last one is multiplied. cuBLAS already does that.",
      triton: "Use blocks of 128×128×64, with num_warps=8 and num_stages=3.",
    },
    change: { atMost, atLeast: { tensor: tensorNs } },
  };
}

function withLibrary(subject: Counted, math: number[]): string {
  const { cost, executed } = subject;
  const after = demandAfter(cost, executed, [tuned(tensorTime(subject, math, "tf32")).change!]);
  return ` In TF32, a library would take about ${formatDuration(Number(timeOf(after).toPrecision(1)))}.`;
}

/** Beside more integer dot products, the floats only apply the scales of quantised blocks. */
function multipliesIntegers({ instructions, executions, rows }: ExecutedCode, math: number[]): boolean {
  const dots = rows(({ opcode }) => opcode.startsWith("IDP"));
  return instructions[math[0]!]!.category === "integer" || total(executions, dots) > total(executions, math);
}

function find(subject: Subject): Fault | null {
  const { executed, cost, pattern, machine } = subject;
  if (!executed || !multipliesMatrices(pattern) || usesTensorCores(executed)) return null;
  const tile = pattern!.mainLoop?.registerTile;
  // Where the addresses do not tell, threads along a single axis may still multiply by a vector.
  if (executed.layout && (!tile || (tile[1] === 1 && !executed.layout.spansTwoAxes()))) return null;
  const { executions, profile } = executed;
  const math = productRows(executed);
  if (math.length === 0 || multipliesIntegers(executed, math)) return null;
  const input = inputOf(executed, math);
  if (!machine.tensorInputs.includes(input)) return null;
  const isAtPeak = cost && input === "tf32" && multiplyAddNs(cost, executed, math) >= AT_FP32_PEAK * cost.durationNs;
  // Without a register tile, a float GEMM gains more from getting one.
  if (cost && input !== "fp16" && mathPerWord(executed) < TILED_MATH_PER_WORD) return null;
  // A kernel at its peak has no fault to put a price on, and what a library would do in its place is not known.
  const isOffer = input === "tf32" && (isAtPeak || callsOnly(subject));

  const count = total(profile.trueThreadExecutions, math);
  const work = cost
    ? `This GEMM does its ${formatCount(count)} multiply-adds`
    : `Each thread sums a ${tile!.join("×")} tile, with multiply-adds that run`;
  const advice =
    subject.target === "sm_75" && !cost
      ? reworded(ADVICE[input], (text) => `${text} GTX 16 cards have no tensor cores.`)
      : ADVICE[input];
  return {
    title: TITLE,
    cause: `${work} one by one on the FMA pipe, while the tensor cores, which are many times as fast, stand idle.${isCounted(subject) && input === "tf32" ? withLibrary(subject, math) : ""}`,
    evidence: [
      cost ? fact("multiply-adds on the FMA pipe", count) : inCode("multiply-adds in the code", math),
      ...(tile ? [{ ...fact("register tile", tile.join("×")), rows: [] }] : []),
    ],
    place: { rows: math, weight: (row) => executions[row]! / (cost ? 1 : math.length) },
    fix: {
      action: "Multiply on the tensor cores",
      advice,
      change: cost && !isOffer ? onTensorCores(executed, math, FIXED.plainTensorGain[input]) : null,
      lowersPrecision: input === "tf32",
    },
    ...(isCounted(subject) && input === "fp16" && { further: tuned(tensorTime(subject, math, input)) }),
    explains: input === "fp16" ? [poorReuse, dependencyChain] : [],
  };
}

export const noTensorCores: Cause = { summary: TITLE, seenIn: ["sass", "instructions"], find };
