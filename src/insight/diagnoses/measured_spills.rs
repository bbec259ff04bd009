//! What a profile says that the spills cost.

use crate::analysis::Analysis;
use crate::insight::Insight;
use crate::sass::Measure;

/// Below this percentage of both samples and executed instructions, spills are cheap.
const NEGLIGIBLE: f64 = 1.0;

pub struct MeasuredSpills {
    /// Of every spill store and reload.
    pub measure: Measure,
    pub kernel_executed: Option<u64>,
    pub is_cheap: bool,
    /// Whether it is a guess which accesses are spills.
    pub is_inferred: bool,
    /// The first access of the costliest spill.
    pub first_row: Option<usize>,
}

impl MeasuredSpills {
    pub fn find(analysis: &Analysis, insight: &Insight) -> Option<Self> {
        let profile = analysis.kernel.code.profile.as_deref()?;
        let costliest = insight.stories.first().filter(|story| story.is_spill())?;
        let measure = profile.sum(analysis.spill_rows());
        Some(Self {
            kernel_executed: profile.total.executed,
            is_cheap: profile.shares(&measure).into_iter().flatten().all(|share| share < NEGLIGIBLE),
            is_inferred: !analysis.has_exact_accesses,
            first_row: costliest.rows().first().copied(),
            measure,
        })
    }
}
