#pragma once
#include <cuda_bf16.h>

namespace tiles {

struct half_block { unsigned data[4]; };
struct float_block { float2 data[4]; };

// A warp's share of 16 rows and 16 * W columns.
template<typename Block, int W> struct strip { Block blocks[W]; };

template<int W> __device__ static inline void zero(strip<float_block, W> &dst) {
    #pragma unroll
    for(int j = 0; j < W; j++) dst.blocks[j] = float_block{};
}

template<bool transposed> __device__ static inline void ldsm(unsigned &r0, unsigned &r1, unsigned &r2, unsigned &r3, unsigned at) {
    if constexpr (transposed) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(r0), "=r"(r1), "=r"(r2), "=r"(r3) : "r"(at));
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(r0), "=r"(r1), "=r"(r2), "=r"(r3) : "r"(at));
    }
}

template<bool transposed = false, int W> __device__ static inline void load(strip<half_block, W> &dst, unsigned at) {
    #pragma unroll
    for(int j = 0; j < W; j++) {
        auto &regs = dst.blocks[j].data;
        ldsm<transposed>(regs[0], regs[1], regs[2], regs[3], at + 32 * j);
    }
}

__device__ static inline void hmma(float2 &d0, float2 &d1, const half_block &a, unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d0.x), "+f"(d0.y),
          "+f"(d1.x), "+f"(d1.y)
        : "r"(a.data[0]), "r"(a.data[1]), "r"(a.data[2]), "r"(a.data[3]), "r"(b0), "r"(b1));
}

__device__ static inline void mma(float_block &d, const half_block &a, const half_block &b) {
    hmma(d.data[0], d.data[1], a, b.data[0], b.data[2]);
    hmma(d.data[2], d.data[3], a, b.data[1], b.data[3]);
}

template<int W> __device__ static inline void dot(float_block &d, const strip<half_block, W> &a, const strip<half_block, W> &b) {
    #pragma unroll
    for(int j = 0; j < W; j++) mma(d, a.blocks[j], b.blocks[j]);
}

template<int W> __device__ static inline void outer(strip<float_block, W> &d, const half_block &a, const strip<half_block, W> &b) {
    #pragma unroll
    for(int j = 0; j < W; j++) mma(d.blocks[j], a, b.blocks[j]);
}

__device__ static inline void narrow(half_block &dst, const float_block &src) {
    #pragma unroll
    for(int k = 0; k < 4; k++) *reinterpret_cast<__nv_bfloat162*>(&dst.data[k]) = __float22bfloat162_rn(src.data[k]);
}

template<int W> __device__ static inline void store(float2 *dst, const strip<float_block, W> &src) {
    #pragma unroll
    for(int k = 0; k < 4 * W; k++) dst[k * 32] = src.blocks[k / 4].data[k % 4];
}

}
