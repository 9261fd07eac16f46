// The kernels of tests/kernels/src/fast.rs in CUDA C, to compile with --use_fast_math.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define PROBE(name, result)                                                   \
    extern "C" __global__ void fast_##name(float *out, const float2 *pairs) { \
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                   \
        auto [x, y] = pairs[i];                                               \
        out[i] = result;                                                      \
    }

PROBE(exp2, exp2f(x))
PROBE(exp, __expf(x))
PROBE(exp10, __exp10f(x))
PROBE(log2, __log2f(x))
PROBE(ln, __logf(x))
PROBE(log10, __log10f(x))
PROBE(powf, __powf(x, y))
PROBE(sin, __sinf(x))
PROBE(cos, __cosf(x))
PROBE(tan, __tanf(x))
PROBE(tanh, tanhf(x))
PROBE(sqrt, sqrtf(x))
PROBE(rsqrt, rsqrtf(x))
PROBE(recip, 1 / x)
PROBE(div, __fdividef(x, y))

#define AXPY(name, T)                                               \
    extern "C" __global__ void axpy_##name(T *y, const T *x, T a) { \
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;         \
        y[i] = fused(a, x[i], y[i]);                                \
    }

__device__ half fused(half a, half b, half c) { return __hfma(a, b, c); }
template <typename Pair> __device__ Pair fused(Pair a, Pair b, Pair c) { return __hfma2(a, b, c); }

AXPY(f16, half)
AXPY(f16x2, half2)
AXPY(bf16x2, nv_bfloat162)
