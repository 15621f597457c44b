// What a kernel is written in, and who can change it. Names and line info tell that. They choose the words of
// advice, and never whether a cause is found.
import { isLibraryFile, userPosition } from "../analysis/location.js";
import { perCode } from "../isa/instructions.js";
import type { Code } from "../model/code.js";
import type { Kernel } from "../model/kernel.js";

export type Language =
  | "cuda"
  | "triton"
  | "hip"
  | "opencl"
  | "julia"
  | "fortran"
  | "numba"
  | "openacc"
  | "openmp"
  | "hlsl"
  | "glsl"
  | "spirv";

/** A "generated" kernel was written by a compiler, from code at a higher level. */
export type Owner = "user" | "library" | "generated";

/** Null is not known. */
export interface Authorship {
  language: Language | null;
  owner: Owner | null;
}

/** These compilers decorate a kernel's name. They come before the files' extensions, which they share with others. */
const BY_NAME: [RegExp, Language][] = [
  [/cudapy|^_ZN8__main__|B\d+v\d+B\d+c/, "numba"],
  [/^julia_|CuDeviceArray|CuKernelContext/, "julia"],
  [/_\d+_gpu(__red)?$/, "openacc"],
  [/^(nvkernel_|__omp_offloading_)/, "openmp"],
  [/^triton_/, "triton"],
];

const BY_EXTENSION: [RegExp, Language][] = [
  [/\.py$/i, "triton"],
  [/\.jl$/i, "julia"],
  [/\.(cuf|f\d\d|f|for)$/i, "fortran"],
  [/\.cl$/i, "opencl"],
  [/\.hlsli?$/i, "hlsl"],
  [/\.(glsl|comp|frag|vert)$/i, "glsl"],
];

const GENERATED = /^triton_(poi|red|per|tem|for|unk|mm)?_|(^|_)fusion(_\d+)*$|^gemm_fusion_|^nvfuser_|^wrapped_/;

const LIBRARY = new RegExp(
  [
    // cuBLAS, cuDNN and rocBLAS name a kernel for its tiles and its GPU.
    /^(nvjet_|sm\d+_xmma_|cutlass3x_|cutlass_\d+_|Cijk_|(maxwell|volta|turing|ampere|hopper)_\w*(gemm|cudnn|gemv))/,
    /\bcutlass::Kernel2?<cutlass_|^(gemv\w*_kernel\w*|gemmSN_\w+|splitKreduce_kernel|implicit_convolve_sgemm|(regular|vector)_fft\w*)\b/,
    /\b(cublas\w*|cudnn\w*|cusparse|cufft|cusolver|at::native|at::cuda|at_cuda_detail|pytorch_flash|cub|thrust|rocprim)::/,
    /^(cudnn_|fmha_cutlass|ncclDevKernel|ncclKernel|(softmax_warp_|cunn_)\w+)/,
    /\b(at|c10|\w+_cudnn|fbgemm_gpu|flash|flashinfer|vllm|aiter|ck|ck_tile|transformer_engine|onnxruntime|tensorflow|stream_executor)::/,
    /^([nr]ccl|miopen|MIOpen|igemm_|SubTensorOp|batched_transpose_|Custom_Cijk_|__amd_)|cublasLt|cublasGemv/,
    /^((dgrad|wgrad_alg\d)_engine|bn_(fw|bw)_1C11\w*|bn_fw_(tr|inf)_\w+|_Z\w*_cudnn\w*)$/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** The file of the outermost frame that is not a toolkit's, if the code has one. */
const ownFileOf = perCode(({ positions }) =>
  [...new Set(positions.map((position) => position && userPosition(position).file))].find(
    (file) => file && !isLibraryFile(file),
  ),
);

function languageOf(kernel: Kernel, code: Code | null, file: string | null | undefined): Language | null {
  const symbol = kernel.mangledName ?? kernel.name;
  const found =
    BY_NAME.find(([pattern]) => pattern.test(symbol) || pattern.test(kernel.name)) ??
    (file && BY_EXTENSION.find(([pattern]) => pattern.test(file)));
  if (found) return found[1];
  if (kernel.vendor === "amd" && kernel.shader) return "spirv";
  if (code?.vendor === "amd" && /^(compute|vertex|pixel)$/.test(code.wave.stage ?? "")) return "spirv";
  if (!file && !symbol.startsWith("_Z")) return null;
  return kernel.vendor === "amd" ? "hip" : "cuda";
}

/** For a kernel that was run and has no line info. */
export function ownerByName({ name, demangledName }: Pick<Kernel, "name" | "demangledName">): Owner | null {
  if (GENERATED.test(name)) return "generated";
  return LIBRARY.test(name) || LIBRARY.test(demangledName ?? "") ? "library" : null;
}

export function authorshipOf(kernel: Kernel, code: Code | null, wasRun = kernel.launch !== null): Authorship {
  const file = code && ownFileOf(code);
  const language = languageOf(kernel, code, file);
  if (GENERATED.test(kernel.name)) return { language, owner: "generated" };
  // Libraries ship without line info, so whoever has the lines built the code. So did whoever analyses a function.
  if (file) return { language, owner: "user" };
  return { language, owner: wasRun ? ownerByName(kernel) : null };
}
