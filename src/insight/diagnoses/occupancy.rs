//! How many registers must go for more warps to fit.

use crate::analysis::{Analysis, Launch, Multiprocessor, Occupancy};
use crate::insight::{Allocation, Insight, Story, stretches_above};

/// A register cap is worth a try if the peak is over the target by no more than one part in this many.
const WITHIN_REACH: u32 = 16;

pub struct OccupancyStep {
    pub registers_now: u32,
    pub step: Step,
    /// The most that may be live at the step.
    pub target: u32,
    pub peak: u32,
    /// The highest row, if any is above the target.
    pub row_above: Option<usize>,
    pub cap_may_suffice: bool,
}

impl OccupancyStep {
    pub fn find(analysis: &Analysis, insight: &Insight, launch: Launch) -> Option<Self> {
        // A kernel that spills is already below what it needs.
        if insight.stories.iter().any(Story::is_spill) {
            return None;
        }
        let target = target(analysis, launch)?;
        let peak = u32::from(analysis.peaks.first()?.live);
        Some(Self {
            registers_now: analysis.kernel.info.registers?,
            step: next_step(analysis, launch)?,
            target,
            peak,
            row_above: stretches_above(analysis, target).first().map(|&(_, top)| top),
            cap_may_suffice: peak <= target + target / WITHIN_REACH,
        })
    }
}

/// A register count at which more warps fit.
pub struct Step {
    pub registers: u32,
    pub warps: u32,
}

/// Without a block size, this is the next step of the limit that registers alone set.
pub fn next_step(analysis: &Analysis, launch: Launch) -> Option<Step> {
    let info = &analysis.kernel.info;
    if let Some(occupancy) = Occupancy::of(info, launch) {
        return occupancy.next_step().map(|step| Step { registers: step.registers, warps: step.warps_per_sm });
    }
    let registers = info.registers?;
    let steps = register_steps(analysis)?;
    let now = steps.iter().find(|step| step.registers >= registers)?.warps;
    steps.into_iter().rfind(|step| step.warps > now)
}

/// The most registers at each number of warps that the register file holds, fewest registers first.
pub fn register_steps(analysis: &Analysis) -> Option<Vec<Step>> {
    let info = &analysis.kernel.info;
    let multiprocessor = Multiprocessor::of(info.arch?).filter(|_| info.is_entry != Some(false))?;
    Some(multiprocessor.register_steps().map(|(registers, warps)| Step { registers, warps }).collect())
}

/// The live count to get down to for the next occupancy step. `setmaxnreg` trades registers within
/// a fixed total, so a kernel that uses it has no such line.
pub fn target(analysis: &Analysis, launch: Launch) -> Option<u32> {
    let step = next_step(analysis, launch).filter(|_| analysis.rows.iter().all(|row| row.budget.is_none()))?;
    step.registers.checked_sub(Allocation::reserved(analysis))
}
