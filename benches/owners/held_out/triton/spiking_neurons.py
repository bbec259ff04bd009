# arch: sm_89
# owners: retention=32 membrane|potential=32 fatigue|adaptation=32
# others: drive=32 membrane|potential=4 fatigue|adaptation=12 lanes=2 t=1 currents=2 spikes=2
import triton
import triton.language as tl


@triton.jit
def integrate_and_fire(potential, adaptation, current, leak):
    potential = potential * leak + current
    fired = potential > 1.0 + adaptation
    return tl.where(fired, 0.0, potential), tl.where(fired, adaptation + 0.1, adaptation * 0.95), fired


@triton.jit
def adaptive_lif(currents, leaks, spikes, timesteps, neurons, BLOCK: tl.constexpr):
    lanes = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    retention = tl.load(leaks + lanes)
    membrane = tl.zeros_like(retention)
    fatigue = tl.zeros_like(retention)
    for t in range(timesteps):
        drive = tl.load(currents + t * neurons + lanes)
        membrane, fatigue, spike = integrate_and_fire(membrane, fatigue, drive, retention)
        tl.store(spikes + t * neurons + lanes, spike.to(tl.float32))


KERNEL = adaptive_lif
TYPES = {"currents": "*fp32", "leaks": "*fp32", "spikes": "*fp32"}
CONSTANTS = {"BLOCK": 4096}
OPTIONS = {"num_warps": 4, "num_stages": 1}
