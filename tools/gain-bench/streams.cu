// When does costly arithmetic slow a stream down? Each kernel sums 1, 2 or 4 arrays. The estimate was fitted to these.
#include "compare.cuh"

constexpr int MOST_INPUTS = 4;

enum Math { NONE, POWER, TANH, LOG, SINE, QUOTIENT };

template <class Index> struct Shape {
  Index width[4], pitch[4];
  int shift[4];
};

template <int MATH, bool COSTLY> __device__ float apply(float x, float y) {
  if (MATH == POWER) return COSTLY ? powf(x, y) : __powf(x, y);
  if (MATH == TANH) return COSTLY ? tanhf(x) : 1 - __fdividef(2, __expf(2 * x) + 1);
  if (MATH == LOG) return COSTLY ? logf(x) : __logf(x);
  if (MATH == SINE) return COSTLY ? sinf(x) : __sinf(x);
  if (MATH == QUOTIENT) return COSTLY ? x / (x + y) : __fdividef(x, x + y);
  return x;
}

// A thread moves WIDTH neighbouring elements at once.
template <class T, int WIDTH> struct alignas(sizeof(T) * WIDTH) Pack {
  T at[WIDTH];
};

// The index is split SPLITS times, by division or by a shift.
template <class T, int WIDTH, int INPUTS, class Index, int SPLITS, int MATH, bool LOOPS, bool COSTLY>
__global__ void stream(const Pack<T, WIDTH>* __restrict__ in, Pack<T, WIDTH>* __restrict__ out, Index n, Shape<Index> shape,
                       float y) {
#pragma unroll 1
  for (Index i = blockIdx.x * (Index)blockDim.x + threadIdx.x; i < n; i += blockDim.x * (Index)gridDim.x) {
    Index rest = i, at = i;
#pragma unroll
    for (int axis = 0; axis < SPLITS; axis++) {
      rest = COSTLY ? rest / shape.width[axis] : rest >> shape.shift[axis];
      at += rest * shape.pitch[axis];
    }
    Pack<T, WIDTH> total = in[at];
#pragma unroll
    for (int input = 1; input < INPUTS; input++) {
      Pack<T, WIDTH> more = in[at + input * n];
      for (int k = 0; k < WIDTH; k++) total.at[k] += more.at[k];
    }
    if (MATH != NONE)
      for (int k = 0; k < WIDTH; k++) total.at[k] = apply<MATH, COSTLY>(total.at[k], y);
    out[i] = total;
    if (!LOOPS) break;
  }
}

void *in, *out;

template <class T, int WIDTH, int INPUTS, class Index, int SPLITS, int MATH, bool LOOPS> void compareOne() {
  using Packed = Pack<T, WIDTH>;
  Index n = BYTES / sizeof(Packed);
  // With pitches of 0, both forms read the same bytes in order.
  Shape<Index> shape{{1024, 16, 8, 4}, {0, 0, 0, 0}, {10, 4, 3, 2}};
  compare(stream<T, WIDTH, INPUTS, Index, SPLITS, MATH, LOOPS, true>, stream<T, WIDTH, INPUTS, Index, SPLITS, MATH, LOOPS, false>,
          LOOPS ? LOOPING_BLOCKS : n / THREADS, (Packed*)in, (Packed*)out, n, shape, 1.5f);
}

template <class T, int WIDTH, int INPUTS, bool LOOPS, int... STEP> void compareSteps() {
  (compareOne<T, WIDTH, INPUTS, int, STEP, NONE, LOOPS>(), ...);
  (compareOne<T, WIDTH, INPUTS, long long, STEP, NONE, LOOPS>(), ...);
  (compareOne<T, WIDTH, INPUTS, int, 0, STEP, LOOPS>(), ...);
  compareOne<T, WIDTH, INPUTS, int, 0, QUOTIENT, LOOPS>();
}

template <class T, int WIDTH, int... INPUTS> void compareInputs() {
  (compareSteps<T, WIDTH, INPUTS, true, 1, 2, 3, 4>(), ...);
  (compareSteps<T, WIDTH, INPUTS, false, 1, 2, 3, 4>(), ...);
}

int main() {
  in = filled((size_t)MOST_INPUTS * BYTES);
  out = filled(BYTES);
  compareInputs<__half, 1, 1, 2, MOST_INPUTS>();
  compareInputs<float, 1, 1, 2, MOST_INPUTS>();
  compareInputs<float, 2, 1, 2, MOST_INPUTS>();
  compareInputs<float, 4, 1, 2, MOST_INPUTS>();
  return cudaGetLastError() != cudaSuccess;
}
