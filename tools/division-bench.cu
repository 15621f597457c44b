// When does integer division slow a copy down? Each kernel splits its index 1 to 4 times, by division or by a shift.
//   nvcc -arch=native -O3 tools/division-bench.cu -o division-bench && ./division-bench
#include <algorithm>
#include <cstdio>
#include <cuda_fp16.h>

constexpr int BYTES = 256 << 20, THREADS = 256, LOOPING_BLOCKS = 132 * 32;

template <class Index> struct Shape {
  Index width[4], pitch[4];
  int shift[4];
};

template <class T, class Index, int SPLITS, bool LOOPS, bool DIVIDES>
__global__ void copy(const T* __restrict__ in, T* __restrict__ out, Index n, Shape<Index> shape) {
#pragma unroll 1
  for (Index i = blockIdx.x * (Index)blockDim.x + threadIdx.x; i < n; i += blockDim.x * (Index)gridDim.x) {
    Index rest = i, at = i;
#pragma unroll
    for (int axis = 0; axis < SPLITS; axis++) {
      rest = DIVIDES ? rest / shape.width[axis] : rest >> shape.shift[axis];
      at += rest * shape.pitch[axis];
    }
    out[i] = in[at];
    if (!LOOPS) break;
  }
}

void *in, *out;
cudaEvent_t start, stop;

template <class T, class Index, int SPLITS, bool LOOPS, bool DIVIDES> float bestMs() {
  Index n = BYTES / sizeof(T);
  // With pitches of 0, both ways copy the same bytes in order.
  Shape<Index> shape{{1024, 16, 8, 4}, {0, 0, 0, 0}, {10, 4, 3, 2}};
  float best = 1e9, ms;
  for (int round = 0; round < 8; round++) {
    cudaEventRecord(start);
    copy<T, Index, SPLITS, LOOPS, DIVIDES><<<LOOPS ? LOOPING_BLOCKS : n / THREADS, THREADS>>>((T*)in, (T*)out, n, shape);
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    best = std::min(best, ms);
  }
  return best;
}

template <class T, class Index, bool LOOPS, int... SPLITS> void compare() {
  (printf("bytes %zu index %zu divs %d loop %d: gain %.2f\n", sizeof(T), sizeof(Index), SPLITS, LOOPS,
          bestMs<T, Index, SPLITS, LOOPS, true>() / bestMs<T, Index, SPLITS, LOOPS, false>()),
   ...);
}

template <class T> void compareAll() {
  compare<T, int, true, 1, 2, 3, 4>();
  compare<T, int, false, 1, 2, 4>();
  compare<T, long long, true, 1, 2, 3, 4>();
  compare<T, long long, false, 1, 2, 4>();
}

int main() {
  cudaMalloc(&in, BYTES);
  cudaMalloc(&out, BYTES);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  compareAll<__half>();
  compareAll<float>();
  compareAll<float2>();
  compareAll<float4>();
  return cudaGetLastError() != cudaSuccess;
}
