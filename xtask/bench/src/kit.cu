// The kernels of gpu/examples, translated step for step to CUDA C.

#include <cooperative_groups.h>
#include <cuda_fp16.h>

using u64 = unsigned long long;

extern "C" __global__ __launch_bounds__(256) void add(const float *a, const float *b, float *sum,
                                                      unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        sum[i] = a[i] + b[i];
    }
}

constexpr unsigned TILE_X = 32, TILE_Y = 8, PADDED_X = TILE_X + 2, PADDED_Y = TILE_Y + 2;

struct Size {
    unsigned x, y;
};

extern "C" __global__ __launch_bounds__(TILE_X * TILE_Y) void sobel(
    const uchar4 *pixels, unsigned char *edges, Size size) {
    __shared__ int tile[PADDED_X * PADDED_Y];
    unsigned left = blockIdx.x * TILE_X, top = blockIdx.y * TILE_Y;
    for (unsigned i = threadIdx.y * TILE_X + threadIdx.x; i < PADDED_X * PADDED_Y;
         i += TILE_X * TILE_Y) {
        unsigned x = min(max(left + i % PADDED_X, 1u), size.x) - 1;
        unsigned y = min(max(top + i / PADDED_X, 1u), size.y) - 1;
        uchar4 pixel = pixels[y * size.x + x];
        tile[i] = (54 * pixel.x + 183 * pixel.y + 19 * pixel.z) >> 8;
    }
    __syncthreads();

    unsigned x = left + threadIdx.x, y = top + threadIdx.y;
    if (x < size.x && y < size.y) {
        const int *window = tile + threadIdx.y * PADDED_X + threadIdx.x;
        auto tap = [window](unsigned x, unsigned y) { return window[y * PADDED_X + x]; };
        int falling = tap(2, 2) - tap(0, 0), rising = tap(2, 0) - tap(0, 2);
        int gradient_x = falling + rising + 2 * (tap(2, 1) - tap(0, 1));
        int gradient_y = falling - rising + 2 * (tap(1, 2) - tap(1, 0));
        float slope = sqrtf(gradient_x * gradient_x + gradient_y * gradient_y) * 0.25f;
        edges[y * size.x + x] = fminf(slope, 255.0f);
    }
}

constexpr unsigned THREADS = 256;

template <typename T, typename Op> __device__ T reduce_block(T value, Op op) {
    __shared__ T totals[THREADS / 32];
    for (int lane_mask = 16; lane_mask > 0; lane_mask /= 2) {
        value = op(value, __shfl_xor_sync(~0u, value, lane_mask));
    }
    if (threadIdx.x % 32 == 31) {
        totals[threadIdx.x / 32] = value;
    }
    __syncthreads();
    T all = totals[0];
    for (unsigned warp = 1; warp < THREADS / 32; warp++) {
        all = op(all, totals[warp]);
    }
    __syncthreads();
    return all;
}

template <typename T> __device__ T sum_block(T value) {
    return reduce_block(value, [](T a, T b) { return a + b; });
}

extern "C" __global__ __launch_bounds__(THREADS) void sum(const unsigned *values, unsigned count,
                                                          u64 *sums) {
    unsigned first = blockIdx.x * THREADS + threadIdx.x, step = gridDim.x * THREADS;
    u64 thread_sum = 0;
    for (unsigned i = first; i < count / 4; i += step) {
        uint4 four = reinterpret_cast<const uint4 *>(values)[i];
        thread_sum += u64(four.x) + four.y + four.z + four.w;
    }
    for (unsigned i = first; i < count % 4; i += step) {
        thread_sum += values[count - 1 - i];
    }
    u64 block_sum = sum_block(thread_sum);
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = block_sum;
    }
    cooperative_groups::this_grid().sync();

    if (blockIdx.x == 0) {
        thread_sum = 0;
        for (unsigned i = threadIdx.x; i < gridDim.x; i += THREADS) {
            thread_sum += sums[i];
        }
        u64 total = sum_block(thread_sum);
        if (threadIdx.x == 0) {
            sums[0] = total;
        }
    }
}

constexpr unsigned SIDE = 16;

struct Sizes {
    unsigned m, n, k;
};

extern "C" __global__ __launch_bounds__(SIDE * SIDE) void sgemm(const float *a, const float *b,
                                                                float *c, Sizes sizes) {
    __shared__ float a_tile[SIDE * SIDE], b_tile[SIDE * SIDE];
    auto [m, n, k] = sizes;
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned column = blockIdx.x * SIDE + x, row = blockIdx.y * SIDE + y;
    float sum = 0;
    for (unsigned start = 0; start < k; start += SIDE) {
        a_tile[y * SIDE + x] = start + x < k && row < m ? a[row * k + start + x] : 0;
        b_tile[y * SIDE + x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (unsigned i = 0; i < SIDE; i++) {
            sum = fmaf(a_tile[y * SIDE + i], b_tile[i * SIDE + x], sum);
        }
        __syncthreads();
    }
    if (column < n && row < m) {
        c[row * n + column] = sum;
    }
}

// This is what `__expf` compiles to with --use_fast_math, which would change the other kernels too.
__device__ float fast_exp(float x) {
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * 1.442695041f));
    return x;
}

extern "C" __global__ __launch_bounds__(THREADS) void softmax(const float *__restrict__ values,
                                                              float *__restrict__ results,
                                                              unsigned width) {
    values += u64(blockIdx.x) * width;
    results += u64(blockIdx.x) * width;
    float max = -INFINITY, sum = 0;
    for (unsigned column = threadIdx.x; column < width; column += THREADS) {
        max = fmaxf(max, values[column]);
    }
    max = reduce_block(max, [](float a, float b) { return fmaxf(a, b); });
    for (unsigned column = threadIdx.x; column < width; column += THREADS) {
        sum += fast_exp(values[column] - max);
    }
    float scale = __fdividef(1, sum_block(sum));
    for (unsigned column = threadIdx.x; column < width; column += THREADS) {
        results[column] = fast_exp(values[column] - max) * scale;
    }
}

extern "C" __global__ __launch_bounds__(THREADS) void histogram(
    const unsigned char *__restrict__ bytes, unsigned length, unsigned *counts) {
    __shared__ unsigned bins[THREADS];
    bins[threadIdx.x] = 0;
    __syncthreads();

    unsigned first = blockIdx.x * THREADS + threadIdx.x, step = gridDim.x * THREADS;
    for (unsigned i = first; i < length / 16; i += step) {
        uint4 four = reinterpret_cast<const uint4 *>(bytes)[i];
        for (unsigned word : {four.x, four.y, four.z, four.w}) {
            for (unsigned shift = 0; shift < 32; shift += 8) {
                atomicAdd(&bins[word >> shift & 0xff], 1);
            }
        }
    }
    for (unsigned i = first; i < length % 16; i += step) {
        atomicAdd(&bins[bytes[length - 1 - i]], 1);
    }
    __syncthreads();

    atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

#if __CUDA_ARCH__ >= 800
namespace tensor {

constexpr unsigned TILE = 128, DEPTH = 64, STAGES = 3, THREADS = 128, TILE_CHUNKS = TILE * DEPTH / 8;

__device__ unsigned swizzled(unsigned width, unsigned column, unsigned row) {
    return row * width + (column ^ (row % 8));
}

// Shared memory is addressed in bytes.
template <unsigned WIDTH> __device__ void copy_tile(unsigned tile, const half *from, unsigned pitch) {
    unsigned column = threadIdx.x % WIDTH, row = threadIdx.x / WIDTH;
    unsigned destination = tile + 16 * swizzled(WIDTH, column, row);
    const uint4 *source = reinterpret_cast<const uint4 *>(from) + (row * pitch + column);
#pragma unroll
    for (unsigned pass = 0; pass < 8; pass++) {
        unsigned rows = pass * THREADS / WIDTH;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(destination + 16 * rows * WIDTH),
                     "l"(source + rows * pitch));
    }
}

struct Fragments {
    unsigned a[4][4], b[4][4];
};

__device__ Fragments load_fragments(unsigned stage, unsigned part, uint2 corner) {
    unsigned row = threadIdx.x % 16, half = threadIdx.x % 32 / 16;
    Fragments f;
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        unsigned a = swizzled(DEPTH / 8, 2 * part + half, row) + (corner.y + 16 * i) * DEPTH / 8;
        unsigned b = swizzled(TILE / 8, 2 * i + half, row) + 16 * part * TILE / 8 + corner.x / 8;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.a[i][0]), "=r"(f.a[i][1]), "=r"(f.a[i][2]), "=r"(f.a[i][3])
                     : "r"(stage + 16 * a));
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.b[i][0]), "=r"(f.b[i][1]), "=r"(f.b[i][2]), "=r"(f.b[i][3])
                     : "r"(stage + 16 * (TILE_CHUNKS + b)));
    }
    return f;
}

__device__ void multiply_add(const unsigned *a, const unsigned *b, float *sums) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

extern "C" __global__ __launch_bounds__(THREADS, 2) void three_stages(const half *a, const half *b,
                                                                      half *c, unsigned n,
                                                                      unsigned k) {
    extern __shared__ uint4 memory[];
    uint2 tile = {blockIdx.x * TILE, blockIdx.y * TILE};
    unsigned warp = threadIdx.x / 32, steps = k / DEPTH;
    uint2 corner = {warp % 2 * (TILE / 2), warp / 2 * (TILE / 2)};
    auto stage = [](unsigned index) {
        return unsigned(__cvta_generic_to_shared(memory)) + index * 2 * TILE_CHUNKS * 16;
    };
    auto fill = [&](unsigned index, unsigned step) {
        if (step < steps) {
            copy_tile<DEPTH / 8>(stage(index), a + (tile.y * k + step * DEPTH), k / 8);
            copy_tile<TILE / 8>(stage(index) + 16 * TILE_CHUNKS, b + (step * DEPTH * n + tile.x),
                                n / 8);
        }
        asm volatile("cp.async.commit_group;");
    };
    auto wait_for_next_stage = [] {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2));
        __syncthreads();
    };

    for (unsigned step = 0; step < STAGES - 1; step++) {
        fill(step, step);
    }
    wait_for_next_stage();
    unsigned reading = 0, filling = STAGES - 1;
    Fragments next = load_fragments(stage(reading), 0, corner);
    float sums[4][8][4] = {};
    for (unsigned step = 0; step < steps; step++) {
        fill(filling, step + STAGES - 1);
#pragma unroll
        for (unsigned part = 0; part < 4; part++) {
            Fragments f = next;
            if (part < 3) {
                next = load_fragments(stage(reading), part + 1, corner);
            } else {
                wait_for_next_stage();
                filling = reading;
                reading = step + 1 < steps ? (reading + 1) % STAGES : reading;
                next = load_fragments(stage(reading), 0, corner);
            }
#pragma unroll
            for (unsigned i = 0; i < 32; i++) {
                multiply_add(f.a[i / 8], &f.b[i % 8 / 2][i % 2 * 2], sums[i / 8][i % 8]);
            }
        }
    }

    uint2 first = {tile.x + corner.x + threadIdx.x % 4 * 2, tile.y + corner.y + threadIdx.x % 32 / 4};
#pragma unroll
    for (unsigned rows = 0; rows < 8; rows++) {
        half *row = c + ((first.y + 8 * rows) * n + first.x);
#pragma unroll
        for (unsigned column = 0; column < 8; column++) {
            const float *pair = &sums[rows / 2][column][rows % 2 * 2];
            *reinterpret_cast<half2 *>(row + 8 * column) = __floats2half2_rn(pair[0], pair[1]);
        }
    }
}

} // namespace tensor
#endif
