// The three kernels of gpu/examples, translated step for step to CUDA C.

#include <cooperative_groups.h>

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

__device__ u64 sum_block(u64 value) {
    __shared__ u64 totals[THREADS / 32];
    for (int lane_mask = 16; lane_mask > 0; lane_mask /= 2) {
        value += __shfl_xor_sync(~0u, value, lane_mask);
    }
    if (threadIdx.x % 32 == 31) {
        totals[threadIdx.x / 32] = value;
    }
    __syncthreads();
    u64 all = 0;
    for (u64 total : totals) {
        all += total;
    }
    __syncthreads();
    return all;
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
