// What an AMD mnemonic is. Mnemonics are regular, `v_add_co_u32_e64`: a prefix names the unit, a stem the operation and
// suffixes the types and the encoding. So only stems are listed, and a known stem on a new type needs no change here.
import type { Category, DataType, InstructionKind, MemorySpace, Operation } from "../../model/instruction.js";
import { memoized } from "../../model/memo.js";
import type { WaveUnit } from "../../model/wave.js";

export interface Opcode extends InstructionKind {
  readonly operation: Operation;
  readonly type: DataType | null;
  /** What every generation's spellings of the operation share: "add" for `v_add_nc_u32` and `s_add_co_i32`. */
  readonly stem: string;
  /** False for a stem that is not listed. Its prefix and types still give its unit and category. */
  readonly known: boolean;
}

const STEMS_BY_OPERATION: Partial<Record<Operation, string>> = {
  move: "mov movk movrels movreld movrelsd accvgpr_read accvgpr_write accvgpr_mov swap swaprel",
  add: "add add3 addc addk sub subrev subb subbrev",
  multiply: "mul mul_lo mul_hi mulk mullit",
  "multiply-add":
    "fma fmac fmaak fmamk mad mac madak madmk fma_mix fma_mixlo fma_mixhi mad_mix mad_mixlo mad_mixhi " +
    "dot2 dot2c dot2acc dot4 dot4c dot8 dot8c",
  "shift-add": "lshl_add lshl1_add lshl2_add lshl3_add lshl4_add",
  min: "min min3 minimum minimum3",
  max: "max max3 maximum maximum3",
  abs: "abs",
  select: "cndmask cselect cmov cmovk",
  compare: "cmp cmpx cmpk bitcmp0 bitcmp1",
  logic: "and or xor not nand nor xnor andn1 andn2 orn1 orn2 or3 xor3 and_or bfi bitop2 bitop3",
  shift: "lshl lshr ashr lshlrev lshrrev ashrrev alignbit alignbyte",
  permute: "perm perm_pk16 pack",
  convert: "cvt",
  round: "floor ceil trunc rndne",
  exp2: "exp",
  log2: "log",
  reciprocal: "rcp",
  rsqrt: "rsq",
  sqrt: "sqrt",
  sin: "sin",
  cos: "cos",
  tanh: "tanh",
  shuffle: "readlane readfirstlane permlane permlane_swap",
  "matrix-multiply": "mfma smfmac wmma swmmac",
  other:
    "add_lshl lshl_or xad add_max add_min absdiff sad sad_hi msad qsad mqsad lerp sat sat_pk4 med3 minmax maxmin minimummaximum " +
    "maximumminimum bfe bfm brev bfrev bcnt bcnt0 bcnt1 ff0 ff1 ffbl ffbh flbit ctz clz cls sext bitset0 bitset1 " +
    "bitreplicate quadmask wqm mbcnt_lo mbcnt_hi writelane fract ldexp frexp_exp frexp_mant div_scale div_fmas " +
    "div_fixup trig_preop cubeid cubema cubesc cubetc interp prng screen_partition_4se getpc getreg " +
    "alloc_vgpr get_shader_cycles mfma_ld_scale",
};

const OPERATIONS = new Map(
  Object.entries(STEMS_BY_OPERATION).flatMap(([operation, stems]) =>
    stems.split(" ").map((stem) => [stem, operation as Operation]),
  ),
);

const TYPE = /^(?:[biuf]|b?f|fp|iu)\d{1,3}$/;
/** Parts of a name that tell generations, encodings and corner cases apart, but not operations. */
const VARIANT = /^(?:pk|dual|s|co|nc|ci|num|legacy|dx9|zero|iflag|saveexec|wrexec|inreg|2)$/;
/** Families whose members differ in ways that only matter to the one who reads the name. */
const FAMILY = /^(?:cmp[xk]?|cvt|interp|pack|mfma_ld_scale|s?mfmac?|s?wmmac?)(?=_|$)/;
/** Later generations' names for the same operations. */
const RENAMED = new Map([
  ["get_pc", "getpc"],
  ["and_not0", "andn1"],
  ["and_not1", "andn2"],
  ["or_not0", "orn1"],
  ["or_not1", "orn2"],
]);

function stemOf(opcode: string, parts: string[]): string {
  if (opcode.startsWith("v_permlane")) return parts.includes("swap") ? "permlane_swap" : "permlane";
  const name = parts.filter((part) => !TYPE.test(part) && !VARIANT.test(part)).join("_");
  const stem = FAMILY.exec(name)?.[0] ?? RENAMED.get(name) ?? name;
  return parts.includes("ci") ? stem.replace("add", "addc").replace("sub", "subb") : stem;
}

/** The first type in the name is the result's, or for a comparison the operands'. */
function typeOf(parts: string[]): DataType | null {
  const type = parts.find((part) => TYPE.test(part));
  if (!type) return null;
  return type === "f64" ? "fp64" : type === "f32" ? "fp32" : /^b?f/.test(type) ? "fp16" : "integer";
}

const SPECIAL_FUNCTIONS = new Set<Operation>(["exp2", "log2", "reciprocal", "rsqrt", "sqrt", "sin", "cos", "tanh"]);
const CATEGORIES: Partial<Record<Operation, Category>> = {
  move: "data-movement",
  select: "data-movement",
  permute: "data-movement",
  compare: "comparison",
  convert: "conversion",
  round: "conversion",
  shuffle: "warp-communication",
  "matrix-multiply": "tensor-core",
};

function arithmetic(opcode: string): Opcode {
  const parts = opcode.split("_").slice(1);
  const stem = stemOf(opcode, parts);
  const operation = OPERATIONS.get(stem) ?? "other";
  const named = typeOf(parts);
  let category = CATEGORIES[operation] ?? (SPECIAL_FUNCTIONS.has(operation) ? "special-function" : (named ?? "other"));
  if (stem === "writelane") category = "warp-communication";
  if (/_(save|wr)exec/.test(opcode)) category = "control-flow";
  const movesBits = category === "data-movement" || category === "warp-communication";
  const unit = category === "tensor-core" ? "matrix" : opcode.startsWith("s_") ? "salu" : "valu";
  const type = movesBits ? null : unit === "matrix" ? matrixInputType(opcode) : named;
  return { opcode, unit, category, operation, type, stem, known: OPERATIONS.has(stem) };
}

function matrixInputType(opcode: string): DataType {
  return /_i32_/.test(opcode) ? "integer" : opcode.endsWith("f64") ? "fp64" : opcode.endsWith("f32") ? "fp32" : "fp16";
}

const MEMORY_PREFIXES: [RegExp, WaveUnit, MemorySpace][] = [
  [/^s_(buffer_)?(load|prefetch)|^s_(dcache|gl1|atc)_/, "smem", "constant"],
  [/^s_(buffer_)?(store|atomic)/, "smem", "global"],
  [/^s_scratch_/, "smem", "local"],
  [/^(global|t?buffer|cluster|tensor)_/, "vmem", "global"],
  [/^scratch_/, "vmem", "local"],
  [/^flat_/, "vmem", "generic"],
  [/^image_/, "vmem", "texture"],
  [/^l?ds_/, "lds", "shared"],
];

const MEMORY_STEMS: [RegExp, stem: string][] = [
  [/_(inv|wb|discard|atc_probe)/, "cache"],
  [/^ds_(b?permute|swizzle)/, "exchange"],
  [/^ds_gws/, "gws"],
  [/_(param|direct)_load/, "parameter"],
  [/_prefetch/, "prefetch"],
  [/_(load|store)_(async_)?(to_|from_)?lds/, "copy"],
  [/^image_get_/, "query"],
  [/^image_(sample|gather4)/, "sample"],
  [/^image_bvh/, "intersect"],
  [/_(load|read)/, "load"],
  [/_(store|write)(?!xchg)/, "store"],
  [/_atomic_|^ds_(pk_|cond_)?(add|r?sub|inc|dec|min|max|and|or|xor|mskor|cmpst|\w+xchg|wrap)/, "atomic"],
  [/^ds_(append|consume|ordered_count|bvh_stack)/, "atomic"],
];

function memory(opcode: string, unit: WaveUnit, space: MemorySpace): Opcode {
  const stem = MEMORY_STEMS.find(([pattern]) => pattern.test(opcode))?.[1];
  const type =
    stem === "atomic" ? (typeOf(opcode.split("_")) ?? (/_f(m|c)|_flt/.test(opcode) ? "fp32" : "integer")) : null;
  const facts: Opcode = {
    opcode,
    unit,
    category: `memory-${space}`,
    operation: "memory",
    type,
    stem: stem ?? "",
    known: true,
  };
  if (stem === "exchange") return { ...facts, category: "warp-communication", operation: "shuffle" };
  if (stem === "cache" || stem === "gws") return { ...facts, category: "synchronization", operation: "other" };
  return stem ? facts : { ...facts, operation: "other", known: false };
}

const CONTROL: [RegExp, stem: string, Category][] = [
  [/^s_(c?branch|subvector_loop)/, "branch", "control-flow"],
  [/^s_(set_?pc|add_pc|rfe)/, "jump", "control-flow"],
  [/^s_(swap_?pc|call)/, "call", "control-flow"],
  [/^s_endpgm/, "end", "control-flow"],
  [/^s_(trap|sethalt|setkill)|^v_illegal/, "trap", "control-flow"],
  [/^s_barrier(_wait)?$/, "barrier", "synchronization"],
  [/^s_(barrier_|get_barrier|wakeup)/, "signal", "synchronization"],
  [/^s_wait/, "wait", "synchronization"],
  [/^s_(monitor_)?sleep/, "sleep", "synchronization"],
  [/^(s|v|ds)_nop|^s_code_end/, "nop", "other"],
  [/^s_(delay_alu|clause|singleuse|setprio|(set_)?inst_prefetch|icache|version)|^v_pipeflush/, "hint", "other"],
  [/^s_(sendmsg|ttracedata|(in|de)cperflevel)/, "message", "other"],
  [/^s_set_gpr_idx/, "index-mode", "other"],
  [/^s_(setreg|setvskip|set_vgpr_msb|(denorm|round)_mode)|^v_clrexcp/, "mode", "other"],
  [/^s_mem(real)?time/, "clock", "other"],
];

function classify(opcode: string): Opcode {
  const plain = { opcode, operation: "other", type: null, known: true } as const;
  const [, stem, category] = CONTROL.find(([pattern]) => pattern.test(opcode)) ?? [];
  if (stem && category) {
    const unit = stem === "clock" ? "smem" : "control";
    return { ...plain, unit, category, stem, operation: stem === "barrier" ? "barrier" : "other" };
  }
  if (opcode === "exp" || opcode === "export") return { ...plain, unit: "export", category: "other", stem: "export" };
  const [, unit, space] = MEMORY_PREFIXES.find(([pattern]) => pattern.test(opcode)) ?? [];
  if (unit && space) return memory(opcode, unit, space);
  return /^[sv]_\w+$/.test(opcode) ? arithmetic(opcode) : { ...plain, category: "unknown", stem: "", known: false };
}

/** Longer than any mnemonic. It bounds the work on a damaged line. */
const MAX_LENGTH = 64;
const ENCODING = /(_e32|_e64)?(_dpp8?|_sdwa)?$/;
const byMnemonic = memoized((mnemonic) => classify(mnemonic.toLowerCase().replace(ENCODING, "")), 2 ** 13);

/** The opcode of a row of `Code.text`, without the suffix that names its encoding. Of a pair, the first. */
export function opcodeOf(text: string): Opcode {
  const space = text.indexOf(" ");
  return byMnemonic(text.slice(0, space < 0 ? MAX_LENGTH : Math.min(space, MAX_LENGTH)));
}
