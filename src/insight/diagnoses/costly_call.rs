//! A call costs something if spills crowd around it, or one of the compiler's helpers keeps more warps out.

use super::occupancy::gain_by_freeing;
use crate::analysis::{Analysis, Launch, Ratio};
use crate::insight::calls::{self, Callee};

/// How far below the kernel's peak a helper may stay, and still share the blame for it.
const NEAR_PEAK: u32 = 2;
const MAX_CALLEES: usize = 2;

pub struct CostlyCall {
    pub callee: Callee,
    /// In occupancy, for one with no spills around it.
    pub gain: Option<f64>,
}

impl CostlyCall {
    /// Those that add the most registers first.
    pub fn find(analysis: &Analysis, launch: Launch) -> Vec<Self> {
        let peak = analysis.peaks.first().map_or(0, |peak| u32::from(peak.live));
        let judge = |callee: Callee| {
            let adds = callee.adds.map_or(0, u32::from);
            if !callee.spills_near.is_empty() {
                // A function that holds most of the values is the kernel's work, and no overhead.
                return (callee.helper.is_some() || 2 * adds < peak).then_some(Self { callee, gain: None });
            }
            let sets_peak = callee.helper.is_some() && callee.reaches + NEAR_PEAK >= peak;
            let gain = sets_peak.then(|| gain_by_freeing(analysis, launch, adds)).flatten()?;
            Ratio::tells(gain).then_some(Self { callee, gain: Some(gain) })
        };
        calls::collect(analysis).into_iter().filter_map(judge).take(MAX_CALLEES).collect()
    }
}
