//! Whether a build is better or worse, figure by figure.

use crate::analysis::{Figure, Figures};

/// A figure that builds are compared by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Registers,
    LocalSpills,
    SharedSpills,
    Blocks,
    Warps,
    Peak,
}

impl Quantity {
    const fn name(self) -> &'static str {
        match self {
            Self::Registers => "regs",
            Self::LocalSpills => "spills",
            Self::SharedSpills => "shared spills",
            Self::Blocks => "blocks/SM",
            Self::Warps => "warps/SM",
            Self::Peak => "peak",
        }
    }

    fn read(self, figures: Figures) -> Option<Figure<u32>> {
        match self {
            Self::Registers => figures.registers,
            Self::LocalSpills => Some(figures.spills.map(|spills| spills.local.bytes())),
            Self::SharedSpills => Some(figures.spills.map(|spills| spills.shared.bytes())),
            Self::Blocks => Some(figures.occupancy?.map(|occupancy| occupancy.blocks_per_sm)),
            Self::Warps => Some(figures.occupancy?.map(|occupancy| occupancy.warps_per_sm)),
            Self::Peak => figures.peak,
        }
    }

    const fn more_is_better(self) -> bool {
        matches!(self, Self::Blocks | Self::Warps)
    }

    /// Whether two builds with the same instructions must agree on it.
    pub const fn follows_from_code(self) -> bool {
        matches!(self, Self::LocalSpills | Self::SharedSpills | Self::Peak)
    }
}

/// One figure that is known for both builds, and differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub quantity: Quantity,
    /// The quantity, for people.
    pub name: &'static str,
    pub old: u32,
    pub new: u32,
    pub unit: &'static str,
    pub is_better: bool,
}

impl Shift {
    fn of(quantity: Quantity, old: Figures, new: Figures) -> Option<Self> {
        let old = quantity.read(old)?;
        let new = quantity.read(new)?;
        let is_exact = old.is_exact() && new.is_exact();
        let unit = match quantity {
            Quantity::LocalSpills | Quantity::SharedSpills => " B",
            Quantity::Blocks | Quantity::Warps if !is_exact => " at most",
            Quantity::Blocks | Quantity::Warps | Quantity::Registers | Quantity::Peak => "",
        };
        let old = old.unmarked();
        let new = new.unmarked();
        let is_better = (new > old) == quantity.more_is_better();
        (old != new).then_some(Self { quantity, name: quantity.name(), old, new, unit, is_better })
    }
}

/// From `old` to `new`, the most telling first.
pub fn shifts(old: Figures, new: Figures) -> Vec<Shift> {
    // When the block size changed too, only warps can be compared.
    let occupancy = if warps_per_block(old) == warps_per_block(new) { Quantity::Blocks } else { Quantity::Warps };
    let quantities = [Quantity::Registers, Quantity::LocalSpills, Quantity::SharedSpills, occupancy, Quantity::Peak];
    quantities.into_iter().filter_map(|quantity| Shift::of(quantity, old, new)).collect()
}

fn warps_per_block(figures: Figures) -> Option<u32> {
    let occupancy = figures.occupancy?.unmarked();
    occupancy.warps_per_sm.checked_div(occupancy.blocks_per_sm)
}
