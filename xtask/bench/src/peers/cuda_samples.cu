// The host program that is appended to the kernels of cuda-samples' BezierLineCDP.cu.
//
// It reads quadratics from stdin, six floats each. It writes floats to stdout: the time of a launch
// in microseconds, then each curve's vertex count and 32 vertices.
#include <algorithm>
#include <cstdio>
#include <vector>

struct Polyline {
  float count;
  float vertices[MAX_TESSELLATION][2];
};

// Gathers the vertices, because the host cannot copy from memory that a kernel allocated.
__global__ void collect(const BezierLine *lines, Polyline *polylines) {
  const BezierLine &line = lines[blockIdx.x];
  polylines[blockIdx.x].count = line.nVertices;
  if (threadIdx.x < line.nVertices) {
    polylines[blockIdx.x].vertices[threadIdx.x][0] = line.vertexPos[threadIdx.x].x;
    polylines[blockIdx.x].vertices[threadIdx.x][1] = line.vertexPos[threadIdx.x].y;
  }
}

int main() {
  std::vector<BezierLine> curves;
  for (BezierLine line{}; fread(line.CP, sizeof line.CP, 1, stdin) == 1;) curves.push_back(line);
  const int count = curves.size();
  cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, count + 4096);
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t{4096} * count + (8 << 20));

  BezierLine *lines;
  Polyline *collected;
  cudaMalloc(&lines, count * sizeof *lines);
  cudaMalloc(&collected, count * sizeof *collected);
  cudaMemcpy(lines, curves.data(), count * sizeof *lines, cudaMemcpyHostToDevice);

  // The first launch allocates the vertices, and is not counted.
  float milliseconds[6];
  cudaEvent_t before, after;
  cudaEventCreate(&before);
  cudaEventCreate(&after);
  for (float &time : milliseconds) {
    cudaEventRecord(before);
    computeBezierLinesCDP<<<(count + 63) / 64, 64>>>(lines, count);
    cudaEventRecord(after);
    cudaEventSynchronize(after);
    cudaEventElapsedTime(&time, before, after);
  }
  std::sort(milliseconds + 1, milliseconds + 6);
  const float median = 1000 * milliseconds[3];

  std::vector<Polyline> polylines(count);
  collect<<<count, MAX_TESSELLATION>>>(lines, collected);
  cudaMemcpy(polylines.data(), collected, count * sizeof *collected, cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError()) {
    fputs(cudaGetErrorString(error), stderr);
    return 1;
  }
  fwrite(&median, sizeof median, 1, stdout);
  fwrite(polylines.data(), sizeof(Polyline), count, stdout);
}
