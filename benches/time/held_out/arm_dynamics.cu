// The joint torques of an arm with nine links, by the recursive Newton-Euler method, fully unrolled.
// family: loop_free
// grid: 65536
// block: 128
// arguments: f32[27*2^23], f32[9*4] in 0.1..0.5, out f32[9*2^23], i32 2^23
constexpr int LINKS = 9;

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator*(float s, float3 a) { return {s * a.x, s * a.y, s * a.z}; }
__device__ float3 cross(float3 a, float3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
// Each joint's axis is at a right angle to the one before.
__device__ float3 outward(float3 a, float c, float s) { return {c * a.x + s * a.z, c * a.z - s * a.x, -a.y}; }
__device__ float3 inward(float3 a, float c, float s) { return {c * a.x - s * a.y, -a.z, s * a.x + c * a.y}; }

extern "C" __global__ void arm_dynamics(const float* __restrict__ joints, const float4* __restrict__ links,
                                        float* __restrict__ torques, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float3 spin = {}, spin_rate = {}, push = {0, 0, 9.81f}, force[LINKS], moment[LINKS];
  float c[LINKS], s[LINKS];
#pragma unroll
  for (int i = 0; i < LINKS; ++i) {
    const float3 arm = {links[i].x, links[i].y, links[i].z}, turn = {0, 0, joints[(3 * i + 1) * count + id]};
    __sincosf(joints[3 * i * count + id], s + i, c + i);
    spin = outward(spin, c[i], s[i]);
    spin_rate = outward(spin_rate, c[i], s[i]) + cross(spin, turn) + float3{0, 0, joints[(3 * i + 2) * count + id]};
    spin = spin + turn;
    push = outward(push, c[i], s[i]) + cross(spin_rate, arm) + cross(spin, cross(spin, arm));
    force[i] = links[i].w * push;
    moment[i] = 0.02f * links[i].w * spin_rate;
  }
  float3 load = {}, twist = {};
#pragma unroll
  for (int i = LINKS - 1; i >= 0; --i) {
    load = load + force[i];
    twist = twist + moment[i] + cross({links[i].x, links[i].y, links[i].z}, load);
    torques[i * count + id] = twist.z;
    load = inward(load, c[i], s[i]), twist = inward(twist, c[i], s[i]);
  }
}
