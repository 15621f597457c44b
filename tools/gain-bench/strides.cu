// When do strides and bank conflicts slow a kernel down? The cheap form moves the same bytes with a stride of one.
#include "compare.cuh"

// Multiply-adds that the compiler cannot shorten.
template <int STEPS> __device__ float worked(float value, float y) {
#pragma unroll
  for (int step = 0; step < STEPS; step++) value = value * y + 0.25f;
  return value;
}

// A thread reads or writes USED words of a record of WORDS, beside STREAMS coalesced arrays.
template <int WORDS, int USED, bool STORES, int STREAMS, int STEPS, bool COSTLY>
__global__ void records(const float* __restrict__ in, float* __restrict__ out, int n, float y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, first = COSTLY ? i * WORDS : i, step = COSTLY ? 1 : n;
  float value = 0;
#pragma unroll
  for (int stream = 0; stream < STREAMS; stream++) value += (STORES ? in : out)[(stream + 1) * n + i];
#pragma unroll
  for (int word = 0; word < USED && !STORES; word++) value += in[first + word * step];
  value = worked<STEPS>(value, y);
#pragma unroll
  for (int word = 0; word < USED && STORES; word++) out[first + word * step] = value + word;
  if (!STORES) out[i] = value;
}

// For each element that it streams, a thread reads shared memory READS times, with WAYS threads to a bank.
template <int WAYS, int READS, int STEPS, bool COSTLY>
__global__ void banks(const float* __restrict__ in, float* __restrict__ out, int n, float y) {
  __shared__ float table[32 * WAYS + THREADS];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = table[threadIdx.x] = in[i];
  __syncthreads();
#pragma unroll
  for (int read = 0; read < READS; read++) value += ((volatile float*)table)[threadIdx.x % 32 * (COSTLY ? WAYS : 1) + read];
  out[i] = worked<STEPS>(value, y);
}

const float* in;
float* out;

template <int WORDS, int USED, bool STORES, int STREAMS, int... STEPS> void compareSteps() {
  int n = BYTES / 4 / 8;
  (compare(records<WORDS, USED, STORES, STREAMS, STEPS, true>, records<WORDS, USED, STORES, STREAMS, STEPS, false>,
           n / THREADS, in, out, n, 0.5f),
   ...);
}

template <int WORDS, int USED> void compareRecords() {
  compareSteps<WORDS, USED, false, 0, 0, 128, 512>();
  compareSteps<WORDS, USED, false, 8, 0, 128, 512>();
  compareSteps<WORDS, USED, true, 0, 0, 128, 512>();
  compareSteps<WORDS, USED, true, 8, 0, 128, 512>();
}

template <int... WORDS> void compareWords() { ((compareRecords<WORDS, 1>(), compareRecords<WORDS, WORDS>()), ...); }

template <int WAYS, int... READS> void compareBanks() {
  int n = BYTES / 4;
  (compare(banks<WAYS, READS, 0, true>, banks<WAYS, READS, 0, false>, n / THREADS, in, out, n, 0.5f), ...);
  (compare(banks<WAYS, READS, 128, true>, banks<WAYS, READS, 128, false>, n / THREADS, in, out, n, 0.5f), ...);
}

template <int... WAYS> void compareWays() { (compareBanks<WAYS, 1, 2, 4, 8, 16, 32>(), ...); }

int main() {
  in = (float*)filled(4ul * BYTES);
  out = (float*)filled(4ul * BYTES);
  compareWords<2, 3, 4, 6, 9, 16, 32>();
  compareWays<2, 4, 8, 32>();
  return cudaDeviceSynchronize() != cudaSuccess;
}
