//! A call costs something if spills crowd around it, or the peak is in one of the compiler's helpers.

use crate::analysis::Analysis;
use crate::insight::calls::{self, Callee};

/// How far below the kernel's peak a helper may stay, and still share the blame for it.
const NEAR_PEAK: u32 = 2;
/// A helper that adds fewer costs less than rounding does.
const FEWEST_ADDED: u8 = 4;
const MAX_CALLEES: usize = 2;

pub struct CostlyCall {
    pub callee: Callee,
}

impl CostlyCall {
    /// Those that add the most registers first.
    pub fn find(analysis: &Analysis) -> Vec<Self> {
        let peak = analysis.peaks.first().map_or(0, |peak| u32::from(peak.live));
        let sets_peak = |callee: &Callee| {
            callee.helper.is_some() && callee.adds >= Some(FEWEST_ADDED) && callee.reaches + NEAR_PEAK >= peak
        };
        let is_costly = |callee: &Callee| !callee.spills_near.is_empty() || sets_peak(callee);
        calls::collect(analysis).into_iter().filter(is_costly).take(MAX_CALLEES).map(|callee| Self { callee }).collect()
    }
}
