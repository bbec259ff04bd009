// Gravity on eight bodies a thread. The bounds ask for five blocks, and the bodies do not fit: ask for two.
// family: tight bounds
// fixed: no spills
// grid: 2048
// block: 256
// arguments: f32[2^24], out f32[2^24], i32 256
#define THREADS 256
#define BLOCKS_PER_SM 5

__device__ inline void attract(float3& force, float3 body, float4 other) {
  const float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
  const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
  const float pull = other.w * inverse * inverse * inverse;
  force.x += dx * pull;
  force.y += dy * pull;
  force.z += dz * pull;
}

template <int PER_THREAD>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    swarm_forces(const float4* __restrict__ bodies, float4* __restrict__ forces, int attractors) {
  const int first = blockIdx.x * THREADS * PER_THREAD + threadIdx.x;
  float3 mine[PER_THREAD], force[PER_THREAD] = {};
#pragma unroll
  for (int i = 0; i < PER_THREAD; ++i) {
    const float4 body = bodies[first + i * THREADS];
    mine[i] = make_float3(body.x, body.y, body.z);
  }
  for (int j = 0; j < attractors; ++j) {
    const float4 other = bodies[j];
#pragma unroll
    for (int i = 0; i < PER_THREAD; ++i) attract(force[i], mine[i], other);
  }
#pragma unroll
  for (int i = 0; i < PER_THREAD; ++i) forces[first + i * THREADS] = make_float4(force[i].x, force[i].y, force[i].z, 0);
}

template __global__ void swarm_forces<8>(const float4*, float4*, int);
