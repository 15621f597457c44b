// Times a kernel in a costly and in a cheap form. bench/gains.ts sets the result against what warpglass says of it.
#include <algorithm>
#include <cstdio>
#include <cuda_fp16.h>

constexpr int BYTES = 256 << 20, THREADS = 256, LOOPING_BLOCKS = 132 * 32;

// As halves and as floats, these bytes are ordinary numbers that take no slow path.
inline void* filled(size_t bytes) {
  void* memory;
  cudaMalloc(&memory, bytes);
  cudaMemset(memory, 0x3c, bytes);
  return memory;
}

template <class Kernel, class... Arguments> float bestMs(Kernel kernel, dim3 grid, Arguments... arguments) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float best = 1e9, ms;
  for (int round = 0; round < 8; round++) {
    cudaEventRecord(start);
    kernel<<<grid, THREADS>>>(arguments...);
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    best = std::min(best, ms);
  }
  return best;
}

// Prints the costly kernel's symbol, and how many times as fast the cheap one is.
template <class Kernel, class... Arguments> void compare(Kernel costly, Kernel cheap, dim3 grid, Arguments... arguments) {
  const char* symbol;
  cudaFuncGetName(&symbol, (void*)costly);
  printf("%s %.3f\n", symbol, bestMs(costly, grid, arguments...) / bestMs(cheap, grid, arguments...));
}
