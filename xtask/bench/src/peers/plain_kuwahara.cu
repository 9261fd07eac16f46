// The Kuwahara filter with default settings in plain CUDA C: one thread per pixel, one kernel per
// step, and float4 images in global memory. Edges are clamped.

constexpr int N = 8, HALF_WIDTH = 4;
constexpr float RADIUS = 5, ALPHA = 1, Q = 8, RHO = 2, TAU_W = 0.02f, TAU_V = 0.1f;
constexpr float ZETA = 2 / RADIUS;
// The cosine and the sine of 3 pi / 2N.
constexpr float ETA = (ZETA + 0.83146961f) / (0.55557023f * 0.55557023f);

__device__ float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}
__device__ float4 operator-(float4 a, float4 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
}
__device__ float4 operator*(float4 a, float4 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
}
__device__ float4 operator*(float a, float4 b) { return {a * b.x, a * b.y, a * b.z, a * b.w}; }
__device__ float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

__device__ float4 get(const float4* __restrict__ image, int2 size, int x, int y) {
    return image[min(max(y, 0), size.y - 1) * size.x + min(max(x, 0), size.x - 1)];
}

__device__ float4 enlarge(const float4* __restrict__ coarse, int2 size, int x, int y) {
    int2 from = {size.x / 2, size.y / 2};
    float u = (x + 0.5f) * from.x / size.x - 0.5f, v = (y + 0.5f) * from.y / size.y - 0.5f;
    int i = floorf(u), j = floorf(v);
    u -= i, v -= j;
    return (1 - v) * ((1 - u) * get(coarse, from, i, j) + u * get(coarse, from, i + 1, j))
        + v * ((1 - u) * get(coarse, from, i, j + 1) + u * get(coarse, from, i + 1, j + 1));
}

// Returns the edge tangent in x and y, and the anisotropy in z.
__device__ float3 orientation(float4 j) {
    float d = (j.x - j.z) / 2, r = sqrtf(d * d + j.y * j.y);
    if (r == 0) return {0, -1, 0};
    float nx = d >= 0 ? d + r : j.y, ny = d >= 0 ? j.y : r - d, scale = rsqrtf(nx * nx + ny * ny);
    return {ny * scale, -nx * scale, fminf(2 * r / (j.x + j.z), 1)};
}

#define PIXEL \
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
    if (x >= size.x || y >= size.y) return; \
    int at = y * size.x + x;

extern "C" {

__global__ void decode(int2 size, const uchar4* in, float4* out) {
    PIXEL
    uchar4 c = in[at];
    float a = c.w / 255.0f;
    out[at] = (a / 255) * float4{(float)c.x, (float)c.y, (float)c.z, 255};
}

__global__ void encode(int2 size, const float4* in, uchar4* out) {
    PIXEL
    float4 c = in[at];
    float scale = c.w > 0 ? 1 / c.w : 0;
    auto to_byte = [](float value) { return (unsigned char)(255 * __saturatef(value) + 0.5f); };
    out[at] = {to_byte(c.x * scale), to_byte(c.y * scale), to_byte(c.z * scale), to_byte(c.w)};
}

// Shrinks an image of size `from` with Lanczos3, along x or, if `vertical` is set, along y.
__global__ void reduce(int2 size, const float4* in, float4* out, int2 from, int vertical) {
    PIXEL
    float scale = vertical ? (float)from.y / size.y : (float)from.x / size.x;
    float centre = ((vertical ? y : x) + 0.5f) * scale - 0.5f, total = 0;
    float4 sum = {};
    for (int i = ceilf(centre - 3 * scale); i <= centre + 3 * scale; i++) {
        float t = (i - centre) / scale,
              weight = t == 0 ? 3.2898681f : sinpif(t) * sinpif(t / 3) / (t * t);
        sum = sum + weight * get(in, from, vertical ? x : i, vertical ? i : y);
        total += weight;
    }
    out[at] = (1 / total) * sum;
}

// After `paint`, a tensor's w holds the sum of the standard deviations of its pixel's sectors.
__global__ void blend(int2 size, float4* color, const float4* coarse, const float4* tensors,
                      float gain) {
    PIXEL
    float beta = __saturatef(gain * enlarge(tensors, size, x, y).w - TAU_V);
    color[at] = beta * color[at] + (1 - beta) * enlarge(coarse, size, x, y);
}

__global__ void tensor(int2 size, const float4* color, float4* out) {
    PIXEL
    float4 cx = {}, cy = {};
    for (int j = -1; j <= 1; j++) {
        float h = (j ? 0.183f : 0.634f) / 2;
        cx = cx + h * (get(color, size, x + 1, y + j) - get(color, size, x - 1, y + j));
        cy = cy + h * (get(color, size, x + j, y + 1) - get(color, size, x + j, y - 1));
    }
    out[at] = {dot(cx, cx), dot(cx, cy), dot(cy, cy), 0};
}

__global__ void smooth(int2 size, const float4* in, float4* out, int vertical) {
    PIXEL
    float4 sum = {};
    float total = 0;
    for (int i = -HALF_WIDTH; i <= HALF_WIDTH; i++) {
        float weight = expf(-i * i / (2 * RHO * RHO));
        sum = sum + weight * get(in, size, vertical ? x : x + i, vertical ? y + i : y);
        total += weight;
    }
    out[at] = (1 / total) * sum;
}

// `coarse` holds the tensors of the next coarser level, and is null on the coarsest.
__global__ void paint(int2 size, const float4* color, float4* tensors, const float4* coarse,
                      float4* out) {
    PIXEL
    float4 j = tensors[at];
    if (coarse) {
        float4 other = enlarge(coarse, size, x, y);
        float a1 = orientation(j).z, a2 = orientation(other).z;
        if (a1 + a2 < 1e-6f) a1 = a2 = 1;
        j = (1 / (a1 + a2)) * (a1 * j + a2 * other);
    }
    float3 t = orientation(j);
    float a = RADIUS * (ALPHA + t.z) / ALPHA, b = RADIUS * ALPHA / (ALPHA + t.z);
    int extent_x = hypotf(a * t.x, b * t.y), extent_y = hypotf(a * t.y, b * t.x);
    float2 major_axis = {t.x / a, t.y / a}, minor_axis = {-t.y / b, t.x / b};

    const float S = 0.70710678f, COS[N] = {1, S, 0, -S, -1, -S, 0, S};
    float4 centre = color[at], sums[N] = {}, squares[N] = {};
    float weights[N];
    for (int i = 0; i < N; i++) weights[i] = 1.0f / N;
    for (int dy = 0; dy <= extent_y; dy++) {
        for (int dx = dy ? -extent_x : 1; dx <= extent_x; dx++) {
            float vx = dx * major_axis.x + dy * major_axis.y, vy = dx * minor_axis.x + dy * minor_axis.y;
            float square = vx * vx + vy * vy, z[N], total = 0;
            if (square > 1) continue;
            for (int i = 0; i < N; i++) {
                float cos = COS[i], sin = COS[(i + 6) % N];
                float u = vx * cos + vy * sin, w = vy * cos - vx * sin;
                z[i] = fmaxf(0, u + ZETA - ETA * w * w);
                z[i] *= z[i];
                total += z[i];
            }
            // One evaluation serves the offset and its opposite.
            float scale = expf(-3.125f * square) / total;
            float4 ahead = get(color, size, x + dx, y + dy) - centre;
            float4 behind = get(color, size, x - dx, y - dy) - centre;
            for (int i = 0; i < N; i++) {
                float k = scale * z[i], opposite = scale * z[(i + N / 2) % N];
                weights[i] += k + opposite;
                sums[i] = sums[i] + k * ahead + opposite * behind;
                squares[i] = squares[i] + k * (ahead * ahead) + opposite * (behind * behind);
            }
        }
    }

    float sigmas[N], min_sigma = INFINITY, total = 0;
    j.w = 0;
    for (int i = 0; i < N; i++) {
        sums[i] = (1 / weights[i]) * sums[i];
        float4 v = (1 / weights[i]) * squares[i] - sums[i] * sums[i];
        sigmas[i] = fmaxf(TAU_W, sqrtf(fabsf(v.x) + fabsf(v.y) + fabsf(v.z) + fabsf(v.w)));
        min_sigma = fminf(min_sigma, sigmas[i]);
        j.w += sigmas[i];
    }
    float4 sum = {};
    for (int i = 0; i < N; i++) {
        float omega = powf(min_sigma / sigmas[i], Q);
        sum = sum + omega * sums[i];
        total += omega;
    }
    out[at] = centre + (1 / total) * sum;
    tensors[at] = j;
}

}
