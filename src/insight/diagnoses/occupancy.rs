//! How many registers must go for more warps to fit.

use crate::analysis::{Analysis, Estimate, Grid, Launch, Multiprocessor, Occupancy, Ratio, Relief, Row, Unit, WARP};
use crate::insight::{Allocation, stretches_above};
use crate::sass::{DynamicShared, Flow};

/// ptxas can meet a cap without spills if the peak is over the target by no more than one part in this many.
const WITHIN_REACH: u32 = 16;
/// With no block size, shared memory must allow the step even in blocks this small.
const SMALL_BLOCK: u32 = 128;

pub struct OccupancyStep {
    pub registers_now: u32,
    pub step: Step,
    /// The most that may be live at the step.
    pub target: u32,
    pub peak: u32,
    /// The highest row, if any is above the target.
    pub row_above: Option<usize>,
    pub saving: f64,
}

/// Why no step is offered.
pub enum Hindrance {
    /// There is none, or the input cannot tell that it would be reached.
    NoStep,
    OutOfReach {
        step: Step,
        peak: u32,
    },
    NoGain(Step),
}

impl OccupancyStep {
    pub fn find(analysis: &Analysis, launch: Launch) -> Result<Self, Hindrance> {
        let facts = || Some((analysis.kernel.info.registers?, sure_step(analysis, launch)?, analysis.peaks.first()?));
        // A kernel that spills is already below what it needs.
        let (registers_now, step, peak) =
            facts().filter(|_| analysis.spill_rows().next().is_none()).ok_or(Hindrance::NoStep)?;
        let peak = u32::from(peak.live);
        let target = step.registers.saturating_sub(Allocation::reserved(analysis));
        let saving = analysis.saving(launch, Relief { registers: Some(step.registers), ..Relief::default() });
        let bound = Estimate::of(analysis, launch).ok_or(Hindrance::NoStep)?.bound;
        if !Ratio::tells(saving) || saturates_tensor_cores(analysis, launch, bound) {
            return Err(Hindrance::NoGain(step));
        }
        if peak > target + target / WITHIN_REACH {
            return Err(Hindrance::OutOfReach { step, peak });
        }
        let row_above = stretches_above(analysis, target).first().map(|&(_, top)| top);
        Ok(Self { registers_now, step, target, peak, row_above, saving })
    }
}

/// More warps only fill waits, and these leave the tensor cores few.
fn saturates_tensor_cores(analysis: &Analysis, launch: Launch, bound: Unit) -> bool {
    let time = analysis.time().zip(analysis.leading_loops().first().copied());
    let busiest = time.map(|(time, id)| time.of_loop(analysis, id, launch).loads[0].unit);
    bound == Unit::Tensor && busiest == Some(Unit::Tensor)
}

/// What it would save to have this many fewer live at the peak. `None` unless that reaches the next step.
pub fn gain_by_freeing(analysis: &Analysis, launch: Launch, freed: u32) -> Option<f64> {
    let needed = u32::from(analysis.peaks.first()?.live).saturating_sub(freed) + Allocation::reserved(analysis);
    sure_step(analysis, launch).filter(|step| needed <= step.registers)?;
    Some(analysis.saving(launch, Relief { registers: Some(needed), ..Relief::default() }))
}

/// The next step, if nothing but this kernel's own registers stands in its way.
fn sure_step(analysis: &Analysis, launch: Launch) -> Option<Step> {
    let info = &analysis.kernel.info;
    let has_unknown_shared = info.dynamic_shared != DynamicShared::Unused
        && launch.dynamic_shared_bytes.or(info.dynamic_shared_bytes).is_none();
    // The calling convention, or a callee elsewhere, has a say in the count.
    let binds =
        |(at, row): (usize, &Row)| row.budget.is_some() || (row.flow == Flow::OpaqueCall && !analysis.is_slow_path(at));
    let has_callees = info.callees.as_ref().is_some_and(|callees| !callees.is_empty());
    let is_bound = has_callees || analysis.rows.iter().enumerate().any(binds);
    let grid = analysis.threads().grid;
    if has_unknown_shared || is_bound || (grid.is_small() && grid != Grid::Indistinct) {
        return None;
    }
    let step = next_step(analysis, launch)?;
    let block_size = launch.block_size.or(info.block_size).or(Some(SMALL_BLOCK));
    let reached = Occupancy::of(info, Launch { block_size, ..launch })?.with_registers(step.registers);
    (reached.blocks_per_sm > 0 && reached.warps_per_sm + SMALL_BLOCK / WARP > step.warps).then_some(step)
}

/// A register count at which more warps fit.
#[derive(Clone, Copy)]
pub struct Step {
    pub registers: u32,
    pub warps: u32,
}

/// On one multiprocessor. Without a block size, those that registers alone allow.
pub fn warps(analysis: &Analysis, launch: Launch) -> Option<u32> {
    let registers = analysis.kernel.info.registers?;
    Some(steps(analysis, launch)?.iter().find(|step| step.registers >= registers).map_or(0, |step| step.warps))
}

/// The most registers at each level of occupancy, fewest registers first.
pub fn steps(analysis: &Analysis, launch: Launch) -> Option<Vec<Step>> {
    match Occupancy::of(&analysis.kernel.info, launch) {
        Some(now) => {
            Some(now.steps().iter().map(|step| Step { registers: step.registers, warps: step.warps_per_sm }).collect())
        }
        None => register_steps(analysis),
    }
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
fn register_steps(analysis: &Analysis) -> Option<Vec<Step>> {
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
