//! A call costs something if the peak is in it, or spills crowd around it.

use crate::analysis::Analysis;
use crate::insight::{Callee, Insight};

/// How far below the kernel's peak a callee may stay, and still share the blame for it.
const NEAR_PEAK: u32 = 2;

pub struct CostlyCall<'a> {
    pub callee: &'a Callee,
}

impl<'a> CostlyCall<'a> {
    /// Those that add the most registers first.
    pub fn find(analysis: &Analysis, insight: &'a Insight) -> Vec<Self> {
        let peak = analysis.peaks.first().map_or(0, |peak| u32::from(peak.live));
        let sets_peak =
            |callee: &Callee| callee.adds.is_some_and(|adds| adds > 0) && callee.reaches + NEAR_PEAK >= peak;
        let costly = insight.callees.iter().filter(|callee| callee.spill_bytes_near > 0 || sets_peak(callee));
        costly.map(|callee| Self { callee }).collect()
    }
}
