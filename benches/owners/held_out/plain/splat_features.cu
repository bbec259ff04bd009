// arch: sm_86
// owners: blended=64
// others: staged=20 alpha=1 transmittance=1 pixf=2 range=2 splat=1 tile=1
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

template <uint32_t CHANNELS>
__global__ void __launch_bounds__(256)
renderFeatures(const uint2* __restrict__ ranges, const float2* __restrict__ means2D,
	const float4* __restrict__ conicOpacity, const float* __restrict__ features, float* __restrict__ image)
{
	auto block = cg::this_thread_block();
	const float2 pixf = { float(blockIdx.x * 16 + threadIdx.x), float(blockIdx.y * 16 + threadIdx.y) };
	const uint32_t tile = blockIdx.y * gridDim.x + blockIdx.x;
	const uint2 range = ranges[tile];
	__shared__ float staged[CHANNELS];

	float transmittance = 1.0f;
	float blended[CHANNELS] = { 0 };
#pragma unroll 1
	for (uint32_t splat = range.x; splat < range.y; splat++)
	{
		if (__syncthreads_and(transmittance < 0.0001f))
			break;
		if (block.thread_rank() < CHANNELS)
			staged[block.thread_rank()] = features[splat * CHANNELS + block.thread_rank()];
		block.sync();

		const float2 d = { means2D[splat].x - pixf.x, means2D[splat].y - pixf.y };
		const float4 conic = conicOpacity[splat];
		const float alpha = min(0.99f, conic.w * __expf(-0.5f * (conic.x * d.x * d.x + conic.z * d.y * d.y)
			- conic.y * d.x * d.y));
		if (alpha < 1.0f / 255.0f)
			continue;
		for (int ch = 0; ch < CHANNELS; ch++)
			blended[ch] += staged[ch] * alpha * transmittance;
		transmittance *= 1 - alpha;
	}
	for (int ch = 0; ch < CHANNELS; ch++)
		image[(tile * CHANNELS + ch) * 256 + block.thread_rank()] = blended[ch];
}

template __global__ void renderFeatures<64>(const uint2*, const float2*, const float4*, const float*, float*);
