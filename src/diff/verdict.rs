//! Whether a build is better or worse, figure by figure.

use crate::analysis::{Figure, Figures};

/// One figure that is known for both builds, and differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub name: &'static str,
    pub old: u32,
    pub new: u32,
    pub unit: &'static str,
    pub is_better: bool,
}

/// From `old` to `new`, the most telling first.
pub fn shifts(old: Figures, new: Figures) -> Vec<Shift> {
    let shift = |name, unit, more_is_better: bool, figure: fn(Figures) -> Option<Figure<u32>>| {
        let old = figure(old)?.unmarked();
        let new = figure(new)?.unmarked();
        (old != new).then_some(Shift { name, old, new, unit, is_better: (new > old) == more_is_better })
    };
    // When the block size changed too, only warps can be compared.
    let warps_per_block = |figures: Figures| {
        let occupancy = figures.occupancy?.unmarked();
        occupancy.warps_per_sm.checked_div(occupancy.blocks_per_sm)
    };
    let is_bound = [old, new].iter().filter_map(|figures| figures.occupancy).any(|occupancy| !occupancy.is_exact());
    let bound = if is_bound { " at most" } else { "" };
    let occupancy = if warps_per_block(old) == warps_per_block(new) {
        shift("blocks/SM", bound, true, |figures| Some(figures.occupancy?.map(|occupancy| occupancy.blocks_per_sm)))
    } else {
        shift("warps/SM", bound, true, |figures| Some(figures.occupancy?.map(|occupancy| occupancy.warps_per_sm)))
    };
    let shifts = [
        shift("regs", "", false, |figures| figures.registers),
        shift("spills", " B", false, |figures| Some(figures.spills.map(|spills| spills.local.bytes()))),
        shift("shared spills", " B", false, |figures| Some(figures.spills.map(|spills| spills.shared.bytes()))),
        occupancy,
        shift("peak", "", false, |figures| figures.peak),
    ];
    shifts.into_iter().flatten().collect()
}
