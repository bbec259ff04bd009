// arch: sm_86
// owners: ipad=8 opad=8 out=8 w=12 s=6
// others: w=12 s=12 gid=1 j=1 tmps=2 loop_cnt=1
#include <cstdint>

typedef uint32_t u32;

__constant__ u32 k_sha256[64];

#define ROTR(v, n) __funnelshift_r((v), (v), (n))
#define EXPAND(i)                                                                                     \
  w[(i) & 15] += (ROTR(w[((i) + 1) & 15], 7) ^ ROTR(w[((i) + 1) & 15], 18) ^ (w[((i) + 1) & 15] >> 3)) + \
                 w[((i) + 9) & 15] +                                                                  \
                 (ROTR(w[((i) + 14) & 15], 17) ^ ROTR(w[((i) + 14) & 15], 19) ^ (w[((i) + 14) & 15] >> 10))
#define STEP(a, b, c, d, e, f, g, h, i)                                                               \
  {                                                                                                   \
    if ((i) >= 16) EXPAND(i);                                                                         \
    h += k_sha256[i] + w[(i) & 15] + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + (g ^ (e & (f ^ g)));  \
    d += h;                                                                                           \
    h += (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + ((a & b) | (c & (a | b)));                        \
  }

struct pbkdf2_tmp_t {
  u32 ipad[8], opad[8], dgst[8], out[8];
};

__device__ __forceinline__ void hash_digest(const u32* midstate, u32* digest) {
  u32 w[16] = {digest[0], digest[1], digest[2], digest[3], digest[4], digest[5], digest[6], digest[7],
               0x80000000, 0, 0, 0, 0, 0, 0, (64 + 32) * 8};
  u32 s[8];
#pragma unroll
  for (int i = 0; i < 8; i++) s[i] = midstate[i];
#pragma unroll
  for (int i = 0; i < 64; i += 8) {
    STEP(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], i + 0);
    STEP(s[7], s[0], s[1], s[2], s[3], s[4], s[5], s[6], i + 1);
    STEP(s[6], s[7], s[0], s[1], s[2], s[3], s[4], s[5], i + 2);
    STEP(s[5], s[6], s[7], s[0], s[1], s[2], s[3], s[4], i + 3);
    STEP(s[4], s[5], s[6], s[7], s[0], s[1], s[2], s[3], i + 4);
    STEP(s[3], s[4], s[5], s[6], s[7], s[0], s[1], s[2], i + 5);
    STEP(s[2], s[3], s[4], s[5], s[6], s[7], s[0], s[1], i + 6);
    STEP(s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[0], i + 7);
  }
#pragma unroll
  for (int i = 0; i < 8; i++) digest[i] = midstate[i] + s[i];
}

extern "C" __global__ void pbkdf2_loop(pbkdf2_tmp_t* tmps, u32 loop_cnt) {
  const u32 gid = blockIdx.x * blockDim.x + threadIdx.x;
  u32 ipad[8], opad[8], dgst[8], out[8];
  for (int i = 0; i < 8; i++) {
    ipad[i] = tmps[gid].ipad[i];
    opad[i] = tmps[gid].opad[i];
    dgst[i] = tmps[gid].dgst[i];
    out[i] = tmps[gid].out[i];
  }
#pragma unroll 1
  for (u32 j = 0; j < loop_cnt; j++) {
    hash_digest(ipad, dgst);
    hash_digest(opad, dgst);
    for (int i = 0; i < 8; i++) out[i] ^= dgst[i];
  }
  for (int i = 0; i < 8; i++) {
    tmps[gid].dgst[i] = dgst[i];
    tmps[gid].out[i] = out[i];
  }
}
