// arch: sm_86
// owners: query=32 best|keys|ids=24
// others: best|keys|ids=8 cand=32 dist|key=4 diff=12 j|id=3 q=1 points=2 queries=2 neighbours=2 numPoints=1
// others: tmp=4 from=2
template <typename T>
__device__ inline void swapIf(bool swap, T& x, T& y) {
    T tmp = x;
    x = swap ? y : x;
    y = swap ? tmp : y;
}

template <int K>
struct TopK {
    float keys[K];
    int ids[K];

    __device__ TopK() {
#pragma unroll
        for (int i = 0; i < K; ++i) {
            keys[i] = 3.4e38f;
            ids[i] = -1;
        }
    }

    __device__ void add(float key, int id) {
        if (key >= keys[K - 1]) {
            return;
        }
        keys[K - 1] = key;
        ids[K - 1] = id;
#pragma unroll
        for (int i = K - 1; i > 0; --i) {
            bool swap = keys[i] < keys[i - 1];
            swapIf(swap, keys[i], keys[i - 1]);
            swapIf(swap, ids[i], ids[i - 1]);
        }
    }
};

__global__ void bruteForceKnn(
        const float* queries,
        const float* points,
        int numPoints,
        int* neighbours) {
    constexpr int kDim = 32;
    int q = blockIdx.x * blockDim.x + threadIdx.x;
    float query[kDim];
    const float* from = queries + q * kDim;
#pragma unroll
    for (float* to = query; to != query + kDim; ++to, ++from) {
        *to = *from;
    }

    TopK<12> best;
#pragma unroll 1
    for (int j = 0; j < numPoints; ++j) {
        float dist = 0;
#pragma unroll
        for (int d = 0; d < kDim; ++d) {
            float cand = points[j * kDim + d];
            float diff = query[d] - cand;
            dist += diff * diff;
        }
        best.add(dist, j);
    }
#pragma unroll
    for (int i = 0; i < 12; ++i) {
        neighbours[q * 12 + i] = best.ids[i];
    }
}
