// Kernels in the style of a neural network's layers. In the cheap form, sizes are constants and functions approximate.
#include "compare.cuh"

constexpr int SIDE = 256, CHANNELS = 64, N = BYTES / 4 / 2, ROW = 1024;

#define LAYER template <class T, bool COSTLY> __global__ void
#define ARGUMENTS const T *__restrict__ in, T *__restrict__ out, int n, int givenSide, int givenChannels, float y
#define SIZES [[maybe_unused]] const unsigned side = COSTLY ? givenSide : SIDE, channels = COSTLY ? givenChannels : CHANNELS
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define EACH(i) for (unsigned i = THREAD; i < n; i += blockDim.x * gridDim.x)

template <bool COSTLY> __device__ float power(float x, float y) { return COSTLY ? powf(x, y) : __powf(x, y); }
template <bool COSTLY> __device__ float exponential(float x) { return COSTLY ? expf(x) : __expf(x); }
template <bool COSTLY> __device__ float over(float x, float y) { return COSTLY ? x / y : __fdividef(x, y); }
template <bool COSTLY> __device__ float root(float x) { return COSTLY ? sqrtf(x) : x * rsqrtf(x); }

__device__ float blockSum(float value) {
  __shared__ float sums[THREADS / 32];
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  __syncthreads();
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
  __syncthreads();
  value = 0;
  for (float sum : sums) value += sum;
  return value;
}

LAYER addBias(ARGUMENTS) {
  SIZES;
  out[THREAD] = (float)in[THREAD] + (float)in[THREAD / (side * side) % channels];
}

LAYER scaleChannels(ARGUMENTS) {
  SIZES;
  EACH(i) out[i] = (float)in[i] * (float)in[i / (side * side) % channels] + (float)in[channels + i / (side * side) % channels];
}

LAYER upsample(ARGUMENTS) {
  SIZES;
  unsigned x = THREAD % side, row = THREAD / side % side, plane = THREAD / side / side;
  out[THREAD] = in[(plane * side + row / 2) * side + x / 2];
}

LAYER bilinear(ARGUMENTS) {
  SIZES;
  unsigned x = THREAD % side, row = THREAD / side % side, plane = THREAD / side / side % channels;
  const T* at = in + (plane * side + row / 2) * side + x / 2;
  out[THREAD] = y * (float)at[0] + (1 - y) * (float)at[1] + y * (float)at[side] + (1 - y) * (float)at[side + 1];
}

LAYER pool(ARGUMENTS) {
  SIZES;
  EACH(i) {
    unsigned x = i % side, row = i / side % side, plane = i / side / side % channels, image = i / side / side / channels;
    float most = 0;
    for (int dy = 0; dy < 3; dy++)
      for (int dx = 0; dx < 3; dx++) most = fmaxf(most, in[((image * channels + plane) * side + row + dy) * side + x + dx]);
    out[i] = most;
  }
}

LAYER toColumns(ARGUMENTS) {
  SIZES;
  unsigned x = THREAD % side, row = THREAD / side % side, plane = THREAD / side / side;
  if (THREAD >= n / 8) return;
#pragma unroll 1
  for (int tap = 0; tap < givenChannels / 8; tap++)
    out[((plane * 8 + tap) * side + row) * side + x] = in[(plane * side + row) * side + x + tap];
}

LAYER swapAxes(ARGUMENTS) {
  SIZES;
  unsigned x = THREAD % channels, head = THREAD / channels % side, token = THREAD / channels / side % side;
  out[((THREAD / channels / side / side * side + head) * side + token) * channels + x] = in[THREAD];
}

LAYER causalMask(ARGUMENTS) {
  SIZES;
  EACH(i) out[i] = i % side <= i / side % side ? y : 0;
}

LAYER gelu(ARGUMENTS) {
  float x = in[THREAD], inner = 0.8f * x + 0.04f * power<COSTLY>(x, 2 * y);
  out[THREAD] = 0.5f * x * (1 + (COSTLY ? tanhf(inner) : 1 - __fdividef(2, __expf(2 * inner) + 1)));
}

LAYER sigmoid(ARGUMENTS) { EACH(i) out[i] = over<COSTLY>(1, 1 + exponential<COSTLY>(-(float)in[i])); }

LAYER softplus(ARGUMENTS) {
  float sum = 1 + exponential<COSTLY>(in[THREAD]);
  out[THREAD] = COSTLY ? logf(sum) : __logf(sum);
}

LAYER adam(ARGUMENTS) {
  float mean = over<COSTLY>(in[THREAD], 1 - power<COSTLY>(0.9f, y));
  float variance = over<COSTLY>(in[n + THREAD], 1 - power<COSTLY>(0.99f, y));
  out[THREAD] = (float)out[THREAD] - over<COSTLY>(1e-9f * mean, root<COSTLY>(variance) + 1e-8f);
}

LAYER rmsProp(ARGUMENTS) { EACH(i) out[i] = over<COSTLY>(in[i], root<COSTLY>(in[n + i]) + y); }

LAYER rotary(ARGUMENTS) {
  SIZES;
  float angle = THREAD / channels % side * power<COSTLY>(y, -(float)(THREAD % channels)), sine, cosine;
  COSTLY ? sincosf(angle, &sine, &cosine) : __sincosf(angle, &sine, &cosine);
  out[THREAD] = (float)in[THREAD] * cosine - (float)in[n + THREAD] * sine;
}

// These have a block for each row.

LAYER softmax(ARGUMENTS) {
  const size_t start = (size_t)blockIdx.x * 4 * givenSide;
  float sum = 0;
  for (int i = threadIdx.x; i < 4 * givenSide; i += blockDim.x) sum += exponential<COSTLY>(in[start + i]);
  sum = blockSum(sum);
  for (int i = threadIdx.x; i < 4 * givenSide; i += blockDim.x)
    out[start + i] = over<COSTLY>(exponential<COSTLY>(in[start + i]), sum);
}

LAYER norm(ARGUMENTS) {
  float sum = 0;
  for (int i = threadIdx.x; i < 4 * givenSide; i += blockDim.x) sum += power<COSTLY>(in[blockIdx.x * 4 * givenSide + i], y);
  sum = blockSum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

LAYER windowNorm(ARGUMENTS) {
  SIZES;
  unsigned x = blockIdx.x % side, row = blockIdx.x / side % channels, image = blockIdx.x / side / channels;
  float value = in[THREAD], mean = blockSum(value) / THREADS, variance = blockSum((value - mean) * (value - mean));
  out[((image * side + x) * channels + row) * THREADS + threadIdx.x] = (value - mean) * rsqrtf(variance + y);
}

template <class T> void compareAll(const void* in, void* out) {
#define COMPARE(name, blocks) compare(name<T, true>, name<T, false>, blocks, (const T*)in, (T*)out, N, SIDE, CHANNELS, 1.5f)
  COMPARE(addBias, N / THREADS);
  COMPARE(scaleChannels, LOOPING_BLOCKS);
  COMPARE(upsample, N / THREADS);
  COMPARE(bilinear, N / THREADS);
  COMPARE(pool, LOOPING_BLOCKS);
  COMPARE(toColumns, N / 8 / THREADS);
  COMPARE(swapAxes, N / THREADS);
  COMPARE(causalMask, LOOPING_BLOCKS);
  COMPARE(gelu, N / THREADS);
  COMPARE(sigmoid, LOOPING_BLOCKS);
  COMPARE(softplus, N / THREADS);
  COMPARE(adam, N / THREADS);
  COMPARE(rmsProp, LOOPING_BLOCKS);
  COMPARE(rotary, N / THREADS);
  COMPARE(softmax, N / ROW);
  COMPARE(norm, N / ROW);
  COMPARE(windowNorm, N / THREADS);
}

int main() {
  void *in = filled(2 * BYTES), *out = filled(BYTES);
  compareAll<__half>(in, out);
  compareAll<float>(in, out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
