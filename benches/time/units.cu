// What one instruction costs. Each kernel times a loop that is almost all one opcode, which the `build` step checks.
// RATE saturates a scheduler with four warps of eight chains each, WARPGROUPS with two warps, and LATENCY runs one chain.
#include "tensor.cuh"

using Wide = unsigned long long;

// Registers hold bits, which each instruction takes as the type that it needs.
struct State {
  unsigned x[8], a, b, c, d, shared, local;
  Wide w[8], u, v;
  unsigned sum[8][4];
};

// A warp can be kept waiting before it reads the clock, so the block took as long as its longest warp.
__device__ __forceinline__ void record(long long* cycles, long long start) {
  atomicMax(cycles + blockIdx.x, clock64() - start);
}

template <class Prepare, class Step>
__device__ __forceinline__ void run(unsigned* data, long long* cycles, int iterations, Prepare prepare, Step step) {
  State s;
  unsigned* words = reinterpret_cast<unsigned*>(&s);
#pragma unroll
  for (int i = 0; i < sizeof s / 4; ++i) words[i] = data[i * blockDim.x + threadIdx.x];
  prepare(s);
  __syncthreads();
  const long long start = clock64();
#pragma unroll 1
  for (int iteration = 0; iteration < iterations; ++iteration)
#pragma unroll
    for (int n = 0; n < 256; ++n) step(s, n % 8, n);
  __syncthreads();
  record(cycles, start);
  unsigned digest = 0;
#pragma unroll
  for (int i = 0; i < sizeof s / 4; ++i) digest ^= words[i];
  data[(128 + blockIdx.x) * blockDim.x + threadIdx.x] = digest;
}

#define ARGUMENTS unsigned *data, Wide *ring, long long *cycles, int iterations
#define RATE(name, opcode, prepare, ...) \
  extern "C" __global__ void __launch_bounds__(512, 1) name(ARGUMENTS) { \
    run(data, cycles, iterations, [=](State& s) { prepare; }, [=](State& s, int i, int n) { __VA_ARGS__; }); \
  }
#define LATENCY RATE

// These combine a chain with others, so that ptxas cannot fold its steps into one.
#define MIX(text) asm volatile(text : "+r"(s.x[i]) : "r"(s.x[(i + 3) % 8]), "r"(s.a), "r"(s.x[(i + 2) % 8]))
#define MMA(shape, j) \
  asm volatile("mma.sync.aligned." shape " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+r"(s.sum[j][0]), "+r"(s.sum[j][1]), "+r"(s.sum[j][2]), "+r"(s.sum[j][3]) \
               : "r"(s.x[0]), "r"(s.x[1]), "r"(s.x[2]), "r"(s.x[3]), "r"(s.a), "r"(s.b))

RATE(ffma_32, "FFMA", , MIX("fma.rn.f32 %0, %0, %2, %1;"))
RATE(fadd_32, "FADD", , MIX("add.rn.f32 %0, %0, %2;"))
RATE(fmnmx, "FMNMX", , if (n / 8 % 2) MIX("min.f32 %0, %0, %1;"); else MIX("max.f32 %0, %0, %3;"))
RATE(fsel, "FSEL", ,
     s.x[i] = __float_as_uint(s.a >> n % 5 & 1 ? -__uint_as_float(s.x[(i + 3) % 8]) : -__uint_as_float(s.x[i])))
RATE(imad, "IMAD", , MIX("mad.lo.u32 %0, %0, %1, %2;"))
RATE(imad_wide, "IMAD.WIDE", ,
     asm volatile("mul.wide.u32 %0, %1, %2;" : "=l"(s.w[i]) : "r"(unsigned(s.w[i])), "r"(unsigned(s.w[i] >> 32))))
RATE(imad_hi, "IMAD.HI", , MIX("mul.hi.u32 %0, %0, %1;"))
RATE(iadd3, "IADD3", , MIX("add.u32 %0, %0, %1; add.u32 %0, %0, %3;"))
RATE(lop3, "LOP3", , MIX("lop3.b32 %0, %0, %1, %3, 0xd2;"))
RATE(shf, "SHF", , MIX("shf.l.wrap.b32 %0, %0, %1, %2;"))
RATE(prmt, "PRMT", , MIX("prmt.b32 %0, %0, %1, %2;"))
RATE(hfma2, "HFMA2", , MIX("fma.rn.f16x2 %0, %0, %2, %0;"))
RATE(hfma2_bf16, "HFMA2", , MIX("fma.rn.bf16x2 %0, %0, %2, %0;"))
RATE(dfma, "DFMA", , asm volatile("fma.rn.f64 %0, %0, %1, %0;" : "+l"(s.w[i]) : "l"(s.u)))
RATE(mufu, "MUFU", , MIX("ex2.approx.ftz.f32 %0, %0;"))
RATE(i2f, "I2F", , MIX("cvt.rp.f32.s32 %0, %0;"))
RATE(i2fp, "I2FP", , MIX("cvt.rn.f32.s32 %0, %0;"))
RATE(f2i, "F2I", , MIX("cvt.rzi.s32.f32 %0, %0;"))
RATE(f2f_widen, "F2F.F64.F32", , s.x[i] = __double2hiint(__uint_as_float(s.x[i])))
RATE(f2f_narrow, "F2F.F32.F64", ,
     asm volatile("{.reg .b64 t; mov.b64 t, {%0, %1}; cvt.rn.f32.f64 %0, t;}" : "+r"(s.sum[i][0]) : "r"(s.sum[i][1])))
RATE(f2fp, "F2FP", , MIX("cvt.rn.f16x2.f32 %0, %0, %1;"))
RATE(popc, "POPC", , MIX("popc.b32 %0, %0;"))
RATE(shfl, "SHFL", , MIX("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;"))

// A chain of 32 comparisons feeds the next through one register.
RATE(isetp, "ISETP", , if (n < 8) {
  bool holds = false;
  _Pragma("unroll") for (int k = 0; k < 32; ++k)
    holds = k % 2 ? holds | s.x[i] < s.sum[k / 4][k % 4] : holds & s.x[i] > s.sum[k / 4][k % 4] | k == 0;
  s.x[i] = holds ? s.a : s.x[(i + 1) % 8];
})

// ptxas folds a chain of additions of constants, so LOP3 comes between them, and it makes some of them IADD3.
// VIADD runs on another pipe if these loops take less time than all their instructions would on the ALU.
RATE(viadd_with_lop3, "VIADD", , MIX("add.u32 %0, %0, 77; xor.b32 %0, %0, %1;"))
RATE(viadd_thrice_with_lop3, "VIADD", ,
     MIX("{.reg .b32 p, q; add.u32 %0, %0, 77; add.u32 p, %1, 78; add.u32 q, %3, 79;"
         "lop3.b32 %0, %0, p, q, 0xd2;}"))

RATE(hmma_16816_f32, "HMMA.16816.F32", , MMA("m16n8k16.row.col.f32.f16.f16.f32", i))
RATE(hmma_1688_tf32, "HMMA.1688.F32.TF32", , MMA("m16n8k8.row.col.f32.tf32.tf32.f32", i))
RATE(imma_16832, "IMMA.16832", , MMA("m16n8k32.row.col.s32.s8.s8.s32", i))
RATE(hmma_16816_f16, "HMMA.16816.F16", ,
     asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
                  : "+r"(s.sum[i][0]), "+r"(s.sum[i][1])
                  : "r"(s.x[0]), "r"(s.x[1]), "r"(s.x[2]), "r"(s.x[3]), "r"(s.a), "r"(s.b)))
RATE(dmma_884, "DMMA.8x8x4", ,
     asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                  : "+l"(s.w[i % 4 * 2]), "+l"(s.w[i % 4 * 2 + 1]) : "l"(s.u), "l"(s.v)))
RATE(dmma_1684, "DMMA.16x8x4", ,
     asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%4}, {%0,%1,%2,%3};"
                  : "+l"(s.w[i % 2 * 4]), "+l"(s.w[i % 2 * 4 + 1]), "+l"(s.w[i % 2 * 4 + 2]), "+l"(s.w[i % 2 * 4 + 3])
                  : "l"(s.u), "l"(s.v)))

// Lanes lie `stride` bytes apart. The first word that a lane loads holds its address, so that loads can form chains.
__device__ __forceinline__ void use_shared(State& s, int stride, bool is_matrix = false) {
  __shared__ __align__(16) unsigned words[2048];
  s.shared = shared_address(words) + threadIdx.x % 32 * stride;
  words[threadIdx.x % 32 * (is_matrix ? 1 : stride / 4)] = s.shared;
#pragma unroll
  for (int i = 0; i < 8; ++i) s.sum[i][0] = s.x[i] = s.shared + (s.x[i] >> 31);
}

#define LDS(type, to) \
  asm volatile("ld.volatile.shared" type " " to ", [%0];" \
               : "+r"(s.sum[i][0]), "+r"(s.sum[i][1]), "+r"(s.sum[i][2]), "+r"(s.sum[i][3]))
#define STS(type, from) \
  asm volatile("st.volatile.shared" type " [%4], " from ";" ::"r"(s.a), "r"(s.b), "r"(s.c), "r"(s.d), "r"(s.shared + i * 512))

RATE(lds_32, "LDS", use_shared(s, 4), LDS(".u32", "%0"))
RATE(lds_64, "LDS.64", use_shared(s, 8), LDS(".v2.u32", "{%0,%1}"))
RATE(lds_128, "LDS.128", use_shared(s, 16), LDS(".v4.u32", "{%0,%1,%2,%3}"))
RATE(lds_32_broadcast, "LDS", use_shared(s, 0), LDS(".u32", "%0"))
RATE(lds_64_broadcast, "LDS.64", use_shared(s, 0), LDS(".v2.u32", "{%0,%1}"))
RATE(lds_128_broadcast, "LDS.128", use_shared(s, 0), LDS(".v4.u32", "{%0,%1,%2,%3}"))
RATE(sts_32, "STS", use_shared(s, 4), STS(".u32", "%0"))
RATE(sts_64, "STS.64", use_shared(s, 8), STS(".v2.u32", "{%0,%1}"))
RATE(sts_128, "STS.128", use_shared(s, 16), STS(".v4.u32", "{%0,%1,%2,%3}"))
RATE(sts_32_broadcast, "STS", use_shared(s, 0), STS(".u32", "%0"))
RATE(sts_64_broadcast, "STS.64", use_shared(s, 0), STS(".v2.u32", "{%0,%1}"))
RATE(sts_128_broadcast, "STS.128", use_shared(s, 0), STS(".v4.u32", "{%0,%1,%2,%3}"))
RATE(ldsm_x4, "LDSM.16.M88.4", use_shared(s, 16, true),
     asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%0];"
                  : "+r"(s.x[i]), "=r"(s.sum[i][1]), "=r"(s.sum[i][2]), "=r"(s.sum[i][3])))

// Every word holds the first one's address. The data's sign bits are clear, which ptxas cannot know.
__device__ __forceinline__ void use_local(State& s) {
  asm volatile(".local .align 16 .b32 slots[32]; mov.u32 %0, slots;" : "=r"(s.local));
#pragma unroll
  for (int i = 0; i < 32; ++i) asm volatile("st.local.u32 [%0], %1;" ::"r"(s.local + 4 * i), "r"(s.local + (s.a >> 31)));
#pragma unroll
  for (int i = 0; i < 8; ++i) s.x[i] = s.local + (s.x[i] >> 31);
}

RATE(ldl, "LDL", use_local(s), asm volatile("ld.local.u32 %0, [%0];" : "+r"(s.x[i])))
RATE(stl, "STL", use_local(s), {
  asm volatile("st.local.u32 [%0], %1;" ::"r"(s.x[i] + n / 8 * 4), "r"(s.local));
  if (n == 255) asm volatile("ld.local.u32 %0, [%0];" : "+r"(s.x[0]));
})

template <int SUMS, bool FROM_REGISTERS>
__device__ __forceinline__ void run_wgmma(unsigned* data, long long* cycles, int iterations) {
  __shared__ __align__(1024) uint4 tiles[(64 + 256) * 8];
#pragma unroll
  for (int i = 0; i < (64 + 256) * 8; i += 256) tiles[i + threadIdx.x] = reinterpret_cast<uint4*>(data)[i + threadIdx.x];
  const unsigned a[4] = {data[threadIdx.x], data[threadIdx.x + 256], data[threadIdx.x + 512], data[threadIdx.x + 768]};
  float sum[SUMS] = {};
  pin(sum);
  publish_shared();
  __syncthreads();
  const long long start = clock64();
#pragma unroll 1
  for (int iteration = 0; iteration < iterations; ++iteration) {
    wgmma_fence();
#pragma unroll
    for (int n = 0; n < 64; ++n) {
      if constexpr (FROM_REGISTERS) wgmma(sum, a, descriptor(tiles + 64 * 8));
      else wgmma(sum, descriptor(tiles), descriptor(tiles + 64 * 8));
    }
    wgmma_commit();
    wgmma_wait<0>();
  }
  pin(sum);
  __syncthreads();
  record(cycles, start);
  float digest = 0;
#pragma unroll
  for (int i = 0; i < SUMS; ++i) digest += sum[i];
  data[(128 + blockIdx.x) * blockDim.x + threadIdx.x] = __float_as_uint(digest) >> 2;
}

#define WARPGROUPS(name, opcode, ...) \
  extern "C" __global__ void __launch_bounds__(256, 1) name(ARGUMENTS) { run_wgmma<__VA_ARGS__>(data, cycles, iterations); }

WARPGROUPS(hgmma_64x64x16, "HGMMA.64x64x16", 32, false)
WARPGROUPS(hgmma_64x64x16_from_registers, "HGMMA.64x64x16", 32, true)
WARPGROUPS(hgmma_64x128x16, "HGMMA.64x128x16", 64, false)
WARPGROUPS(hgmma_64x256x16, "HGMMA.64x256x16", 128, false)

// The ring's lines point to each other in a scattered order. The walk begins at its first.
#define CHASE(cache) asm volatile("ld.global" cache ".u64 %0, [%0];" : "+l"(s.u))

LATENCY(lds_latency, "LDS", use_shared(s, 4), asm volatile("ld.shared.u32 %0, [%0];" : "+r"(s.x[0])))
LATENCY(ldl_latency, "LDL", use_local(s), asm volatile("ld.local.u32 %0, [%0];" : "+r"(s.x[0])))
LATENCY(ldg_l1_latency, "LDG", s.u = ring[threadIdx.x / 32], CHASE(".ca"))
LATENCY(ldg_l2_latency, "LDG", s.u = ring[threadIdx.x / 32], CHASE(".cg"))
LATENCY(ldg_dram_latency, "LDG", s.u = ring[threadIdx.x / 32], CHASE(".cg"))
LATENCY(ffma_latency, "FFMA", , asm volatile("fma.rn.f32 %0, %0, %1, %2;" : "+r"(s.c) : "r"(s.a), "r"(s.b)))
LATENCY(mufu_latency, "MUFU", , asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+r"(s.a)))
LATENCY(shfl_latency, "SHFL", , asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(s.a)))
LATENCY(dfma_latency, "DFMA", , asm volatile("fma.rn.f64 %0, %0, %1, %2;" : "+l"(s.w[0]) : "l"(s.u), "l"(s.v)))
LATENCY(hmma_latency, "HMMA.16816.F32", , MMA("m16n8k16.row.col.f32.f16.f16.f32", 0))
