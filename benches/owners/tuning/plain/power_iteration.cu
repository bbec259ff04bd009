// arch: sm_90
// owners: stiffness=72 mode=12
// others: mode|product=12 total=4 id=1 iteration=1 matrices=2 modes=2 iterations=1 inverseNorm=2
namespace linalg {

template <class Scalar, int Rows, int Cols>
class Matrix {
public:
  __device__ Scalar& operator()(int r, int c = 0) { return m_data[c * Rows + r]; }
  __device__ const Scalar& operator()(int r, int c = 0) const { return m_data[c * Rows + r]; }

  static __device__ Matrix Load(const Scalar* memory) {
    Matrix m;
    for (int i = 0; i < Rows * Cols; ++i) m.m_data[i] = memory[i];
    return m;
  }

  __device__ Matrix& operator*=(Scalar factor) {
    for (Scalar& entry : m_data) entry *= factor;
    return *this;
  }

  __device__ Scalar squaredNorm() const {
    Scalar total(0);
    for (const Scalar& entry : m_data) total += entry * entry;
    return total;
  }

private:
  Scalar m_data[Rows * Cols];
};

template <class Scalar, int N>
__device__ Matrix<Scalar, N, 1> operator*(const Matrix<Scalar, N, N>& lhs, const Matrix<Scalar, N, 1>& rhs) {
  Matrix<Scalar, N, 1> product;
  for (int r = 0; r < N; ++r) {
    product(r) = lhs(r, 0) * rhs(0);
    for (int c = 1; c < N; ++c) product(r) += lhs(r, c) * rhs(c);
  }
  return product;
}

}  // namespace linalg

__global__ void dominantMode(const double* matrices, double* modes, int iterations) {
  using Matrix6d = linalg::Matrix<double, 6, 6>;
  using Vector6d = linalg::Matrix<double, 6, 1>;
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const auto stiffness = Matrix6d::Load(matrices + 36 * id);
  auto mode = Vector6d::Load(modes + 6 * id);
#pragma unroll 1
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const double inverseNorm = rsqrtf(float(mode.squaredNorm()));
    mode = stiffness * mode;
    mode *= inverseNorm;
  }
  for (int r = 0; r < 6; ++r) modes[6 * id + r] = mode(r);
}
