// When do narrow accesses slow a kernel down? Each thread moves 1 to 64 coalesced elements, all loaded before the first
// is used, and is compared with the same work in 16-byte accesses.
//   nvcc -arch=native -O3 tools/width-bench.cu -o width-bench && ./width-bench
#include <algorithm>
#include <cstdio>

constexpr int BYTES = 256 << 20, THREADS = 256;

template <class T> __device__ unsigned wordOf(T value) { return value; }
__device__ unsigned wordOf(uint4 value) { return value.x + value.y + value.z + value.w; }

template <class T, int COUNT, bool COPIES> __global__ void move(const T* __restrict__ in, T* __restrict__ out) {
  int first = blockIdx.x * THREADS * COUNT + threadIdx.x;
  T held[COUNT];
  unsigned sum = 0;
#pragma unroll
  for (int at = 0; at < COUNT; at++) held[at] = in[first + at * THREADS];
#pragma unroll
  for (int at = 0; at < COUNT; at++) {
    if (COPIES) out[first + at * THREADS] = held[at];
    else sum += wordOf(held[at]);
  }
  // The input holds zeros, so a sum is never stored.
  if (sum) out[first] = held[0];
}

void *in, *out;
cudaEvent_t start, stop;

template <class T, int COUNT, bool COPIES> float bestMs() {
  float best = 1e9, ms;
  for (int round = 0; round < 8; round++) {
    cudaEventRecord(start);
    move<T, COUNT, COPIES><<<BYTES / sizeof(T) / COUNT / THREADS, THREADS>>>((T*)in, (T*)out);
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    best = std::min(best, ms);
  }
  return best;
}

template <class T, bool COPIES, int... COUNT> void compare() {
  float wide = std::min(bestMs<uint4, 1, COPIES>(), bestMs<uint4, 4, COPIES>());
  (printf("bytes %zu %s count %d: gain %.2f\n", sizeof(T), COPIES ? "copy" : "sum", COUNT,
          bestMs<T, COUNT, COPIES>() / wide),
   ...);
}

template <class T> void compareAll() {
  compare<T, true, 1, 2, 4, 8, 16, 32, 64>();
  compare<T, false, 1, 2, 4, 8, 16, 32, 64>();
}

int main() {
  cudaMalloc(&in, BYTES);
  cudaMalloc(&out, BYTES);
  cudaMemset(in, 0, BYTES);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  compareAll<unsigned char>();
  compareAll<unsigned short>();
  compareAll<unsigned>();
  return cudaGetLastError() != cudaSuccess;
}
