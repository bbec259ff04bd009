//! What each architecture can do in a cycle, and how long its results take.
//!
//! Lanes are from the table of arithmetic throughput in the CUDA C++ Programming Guide, and tensor rates from the
//! peak figures in NVIDIA's architecture white papers. `benches/time/units.cu` measured Hopper's.
//! Where chips of one architecture differ, these are the fastest,
//! so that least cycles stay a bound. Latencies are an H100's, from `benches/time/units.cu`, and stand in for the rest.

use crate::sass::Arch;

/// Per multiprocessor and cycle.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub fp32_lanes: f64,
    /// Pairs of halves.
    pub fp16_lanes: f64,
    pub fp64_lanes: f64,
    pub special_lanes: f64,
    /// Multiply-adds of 16-bit numbers, by `mma.sync` and by `wgmma` or `tcgen05`. Narrower ones go faster in step.
    pub warp_products: f64,
    pub group_products: f64,
    pub fp64_products: f64,
    /// Of bytes, in Turing's shape, which later chips run at half their rate.
    pub small_integer_products: f64,
    /// Through shared memory and the L1 cache, which are one array.
    pub cache_bytes: f64,
    /// The size of that array.
    pub cache_kib: f64,
    /// For what misses it. The L2 cache's rate on an A100, and elsewhere an H100's.
    pub miss_bytes: f64,
    /// The peak bandwidth of the largest chip, over its multiprocessors and its clock.
    pub dram_bytes: f64,
    /// Between the starts of two blocks, where that was measured: an H100 starts 1.6 a nanosecond.
    pub block_cycles: Option<f64>,
}

pub const SCHEDULERS: f64 = 4.0;
pub const ALU_LANES: f64 = 64.0;
pub const MULTIPLY_LANES: f64 = 64.0;
/// Per multiprocessor and cycle, for local memory that overflows the L1 cache, of which some still hits. Fitted.
pub const REFILL_BYTES: f64 = 48.0;

/// In cycles.
pub mod latency {
    pub const SHARED: f64 = 23.0;
    pub const L1: f64 = 32.0;
    pub const L2: f64 = 280.0;
    /// Midway between the L2 cache and memory.
    pub const GLOBAL: f64 = 480.0;
    /// Special functions, conversions, constants and the like.
    pub const OTHER: f64 = 18.0;
    pub const BARRIER: f64 = 24.0;
    pub const BRANCH: f64 = 8.0;
}

impl Rates {
    pub fn of(arch: Arch) -> Option<Self> {
        let volta = Self {
            fp32_lanes: 64.0,
            fp16_lanes: 64.0,
            fp64_lanes: 32.0,
            special_lanes: 16.0,
            warp_products: 512.0,
            group_products: 512.0,
            fp64_products: 64.0,
            small_integer_products: 1024.0,
            cache_bytes: 128.0,
            cache_kib: 128.0,
            miss_bytes: 24.0,
            dram_bytes: 7.5,
            block_cycles: None,
        };
        let consumer = Self { fp32_lanes: 128.0, fp64_lanes: 2.0, fp64_products: 2.0, ..volta };
        let hopper = Self {
            fp16_lanes: 128.0,
            fp64_lanes: 64.0,
            warp_products: 1365.0,
            group_products: 2048.0,
            fp64_products: 128.0,
            cache_kib: 256.0,
            dram_bytes: 14.5,
            ..consumer
        };
        let blackwell =
            Self { warp_products: 2048.0, group_products: 4096.0, fp64_products: 64.0, dram_bytes: 24.0, ..hopper };
        Some(match arch.sm {
            70 => volta,
            75 => Self { fp64_lanes: 2.0, cache_bytes: 64.0, cache_kib: 96.0, dram_bytes: 5.5, ..volta },
            80 => Self {
                fp16_lanes: 128.0,
                warp_products: 1024.0,
                cache_kib: 192.0,
                miss_bytes: 47.0,
                dram_bytes: 13.0,
                ..volta
            },
            86 | 88 => Self { dram_bytes: 6.5, ..consumer },
            89 => Self { dram_bytes: 3.0, ..consumer },
            120 | 121 => Self { dram_bytes: 4.5, ..consumer },
            87 => Self { warp_products: 1024.0, cache_kib: 192.0, ..consumer },
            90 => Self { block_cycles: Some(160.0), ..hopper },
            100 => blackwell,
            103 => Self { fp64_lanes: 2.0, fp64_products: 2.0, special_lanes: 32.0, ..blackwell },
            _ => return None,
        })
    }
}
