// The stiffness matrix of a trilinear hexahedron for the Laplacian, by a rolled loop over eight Gauss points.
// family: short_loops
// grid: 32768
// block: 128
// arguments: f32[24*2^22] in -0.1..0.1, out f32[36*2^22], i32 2^22
__device__ constexpr float side(int node, int axis) { return node >> axis & 1 ? 1.f : -1.f; }

extern "C" __global__ void __launch_bounds__(128, 3)
    element_stiffness(const float* __restrict__ displacements, float* __restrict__ matrices, int count) {
  const int id = blockIdx.x * 128 + threadIdx.x;
  float corner[8][3], stiffness[36] = {};
#pragma unroll
  for (int i = 0; i < 24; ++i) corner[i / 3][i % 3] = side(i / 3, i % 3) + displacements[i * count + id];
#pragma unroll 1
  for (int point = 0; point < 8; ++point) {
    float shape[8][3], jacobian[3][3] = {}, cofactor[3][3];
#pragma unroll
    for (int i = 0; i < 24; ++i) {
      const int node = i / 3, d = i % 3, e = (d + 1) % 3, f = (d + 2) % 3;
      shape[node][d] = side(node, d) / 8 * (1 + 0.57735f * side(node, e) * side(point, e)) *
                       (1 + 0.57735f * side(node, f) * side(point, f));
#pragma unroll
      for (int k = 0; k < 3; ++k) jacobian[k][d] += corner[node][k] * shape[node][d];
    }
#pragma unroll
    for (int i = 0; i < 9; ++i) {
      const int r = (i / 3 + 1) % 3, s = (i / 3 + 2) % 3, c = (i + 1) % 3, d = (i + 2) % 3;
      cofactor[i / 3][i % 3] = jacobian[r][c] * jacobian[s][d] - jacobian[r][d] * jacobian[s][c];
    }
    const float scale =
        rsqrtf(jacobian[0][0] * cofactor[0][0] + jacobian[0][1] * cofactor[0][1] + jacobian[0][2] * cofactor[0][2]);
    float gradient[8][3];
#pragma unroll
    for (int a = 0; a < 8; ++a) {
#pragma unroll
      for (int k = 0; k < 3; ++k)
        gradient[a][k] = scale * (cofactor[k][0] * shape[a][0] + cofactor[k][1] * shape[a][1] + cofactor[k][2] * shape[a][2]);
#pragma unroll
      for (int b = 0; b <= a; ++b)
#pragma unroll
        for (int k = 0; k < 3; ++k) stiffness[a * (a + 1) / 2 + b] += gradient[a][k] * gradient[b][k];
    }
  }
#pragma unroll
  for (int i = 0; i < 36; ++i) matrices[i * count + id] = stiffness[i];
}
