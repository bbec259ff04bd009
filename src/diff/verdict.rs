//! Whether a build is better or worse, figure by figure.

use crate::analysis::{Analysis, Launch, Occupancy};

/// What a verdict compares. Small enough to keep for every build seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figures {
    pub registers: Option<u32>,
    pub peak: Option<u32>,
    /// Stores and loads of local memory.
    pub spill_bytes: u32,
    pub shared_spill_bytes: u32,
    pub blocks_per_sm: Option<u32>,
    pub warps_per_sm: Option<u32>,
    pub occupancy_is_bound: bool,
}

/// One figure that is known for both builds, and differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub name: &'static str,
    pub old: u32,
    pub new: u32,
    pub unit: &'static str,
    pub is_better: bool,
}

impl Figures {
    pub fn of(analysis: &Analysis, launch: Launch) -> Self {
        let (spills, occupancy) = (analysis.spills, Occupancy::of(&analysis.kernel.info, launch));
        Self {
            registers: analysis.kernel.info.registers,
            peak: analysis.peaks.first().map(|peak| peak.live.into()),
            spill_bytes: spills.store_bytes + spills.load_bytes,
            shared_spill_bytes: spills.shared_store_bytes + spills.shared_load_bytes,
            blocks_per_sm: occupancy.map(|occupancy| occupancy.blocks_per_sm),
            warps_per_sm: occupancy.map(|occupancy| occupancy.warps_per_sm),
            occupancy_is_bound: occupancy.is_some_and(|occupancy| occupancy.is_upper_bound),
        }
    }

    /// From these figures to `new`, the most telling first.
    pub fn shifts(self, new: Self) -> Vec<Shift> {
        let shift = |name, unit, more_is_better: bool, figure: fn(Self) -> Option<u32>| {
            let (old, new) = figure(self).zip(figure(new)).filter(|(old, new)| old != new)?;
            Some(Shift { name, old, new, unit, is_better: (new > old) == more_is_better })
        };
        // When the block size changed too, only warps can be compared.
        let warps_per_block = |figures: Self| figures.warps_per_sm?.checked_div(figures.blocks_per_sm?);
        let bound = if self.occupancy_is_bound || new.occupancy_is_bound { " at most" } else { "" };
        let occupancy = if warps_per_block(self) == warps_per_block(new) {
            shift("blocks/SM", bound, true, |figures| figures.blocks_per_sm)
        } else {
            shift("warps/SM", bound, true, |figures| figures.warps_per_sm)
        };
        let shifts = [
            shift("regs", "", false, |figures| figures.registers),
            shift("spills", " B", false, |figures| Some(figures.spill_bytes)),
            shift("shared spills", " B", false, |figures| Some(figures.shared_spill_bytes)),
            occupancy,
            shift("peak", "", false, |figures| figures.peak),
        ];
        shifts.into_iter().flatten().collect()
    }
}
