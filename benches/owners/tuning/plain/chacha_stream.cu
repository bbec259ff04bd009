// arch: sm_120
// owners: ctx=16 x=16 msg=16
// others: x=4 blk=1 r=1 tid=1 p=2 keys=2 buf=2 nblocks=1 rounds=1
#include <stdint.h>

typedef struct {
	uint32_t input[16];
} chacha_ctx;

#define ROTL32(v, n) __funnelshift_l((v), (v), (n))
#define QUARTERROUND(a, b, c, d) \
	a += b; d = ROTL32(d ^ a, 16); \
	c += d; b = ROTL32(b ^ c, 12); \
	a += b; d = ROTL32(d ^ a, 8); \
	c += d; b = ROTL32(b ^ c, 7);

static __device__ void
chacha_setup(chacha_ctx *c, const uint32_t *k)
{
	for (int i = 0; i < 16; i++)
		c->input[i] = *k++;
}

static __device__ void
double_round(uint32_t s[16])
{
	QUARTERROUND(s[0], s[4], s[8], s[12])
	QUARTERROUND(s[1], s[5], s[9], s[13])
	QUARTERROUND(s[2], s[6], s[10], s[14])
	QUARTERROUND(s[3], s[7], s[11], s[15])
	QUARTERROUND(s[0], s[5], s[10], s[15])
	QUARTERROUND(s[1], s[6], s[11], s[12])
	QUARTERROUND(s[2], s[7], s[8], s[13])
	QUARTERROUND(s[3], s[4], s[9], s[14])
}

__global__ void
chacha_xor(const uint32_t *keys, uint4 *buf, int nblocks, int rounds)
{
	int tid = blockIdx.x * blockDim.x + threadIdx.x;
	chacha_ctx ctx;
	uint32_t x[16];
	uint4 msg[4];

	chacha_setup(&ctx, keys + 16 * tid);
#pragma unroll 1
	for (int blk = 0; blk < nblocks; blk++) {
		uint4 *p = buf + (tid * nblocks + blk) * 4;
		for (int i = 0; i < 4; i++)
			msg[i] = p[i];
		for (int i = 0; i < 16; i++)
			x[i] = ctx.input[i];
#pragma unroll 1
		for (int r = 0; r < rounds; r += 2)
			double_round(x);
		for (int i = 0; i < 16; i++)
			x[i] += ctx.input[i];
		for (int i = 0; i < 4; i++)
			p[i] = make_uint4(msg[i].x ^ x[4 * i], msg[i].y ^ x[4 * i + 1],
			    msg[i].z ^ x[4 * i + 2], msg[i].w ^ x[4 * i + 3]);
		ctx.input[12]++;
	}
}
