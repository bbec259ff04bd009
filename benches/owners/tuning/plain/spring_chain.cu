// arch: sm_89
// owners: q|at=20 p=20 stiffness=20
// others: p=3 tension=20 stretch=20 chain=1 s=1 states=2 springs=2 steps=1 dt=1
#include <cuda/std/array>
#include <cuda/std/utility>

inline constexpr int masses = 20;
using column = cuda::std::array<float, masses>;

__device__ auto read_column(float const* first) -> column {
    auto values = column{};
    for (auto& value : values) value = *first++;
    return values;
}

__device__ auto read_state(float const* first) -> cuda::std::pair<column, column> {
    return {read_column(first), read_column(first + masses)};
}

struct leapfrog {
    float dt;

    __device__ void drift(column& position, column const& momentum) const {
        for (auto i = 0; i < masses; ++i) position[i] += dt * momentum[i];
    }

    template <class Force>
    __device__ void kick(column& momentum, Force force) const {
        for (auto i = 0; i < masses; ++i) momentum[i] += dt * (force(i) - force((i + masses - 1) % masses));
    }
};

__global__ void integrate(float* states, float const* springs, int steps, float dt) {
    auto const chain = blockIdx.x * blockDim.x + threadIdx.x;
    auto const stiffness = read_column(springs + chain * masses);
    auto [q, p] = read_state(states + chain * 2 * masses);
    auto const stepper = leapfrog{dt};
#pragma unroll 1
    for (auto s = 0; s < steps; ++s) {
        stepper.kick(p, [&at = q, &stiffness](int i) {
            auto const stretch = at[(i + 1) % masses] - at[i];
            auto const tension = stiffness[i] * stretch;
            return tension;
        });
        stepper.drift(q, p);
    }
    for (auto i = 0; i < masses; ++i) {
        states[chain * 2 * masses + i] = q[i];
        states[chain * 2 * masses + masses + i] = p[i];
    }
}
