//! Whether a build is better or worse, figure by figure.

use super::FindingChanges;
use crate::analysis::{Certainty, Figure, Figures, Ratio};
use crate::sass::Code;

/// Padding in a frame stays under this many bytes.
const FRAME_ALIGNMENT: i64 = 16;

/// A figure that builds are compared by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Registers,
    LocalSpills,
    SharedSpills,
    Stack,
    Blocks,
    Warps,
    Peak,
}

impl Quantity {
    pub const fn unit(self) -> &'static str {
        if matches!(self, Self::LocalSpills | Self::SharedSpills | Self::Stack) { " B" } else { "" }
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Registers => "regs",
            Self::LocalSpills => "spills",
            Self::SharedSpills => "shared spills",
            Self::Stack => "stack",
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
            Self::Stack => figures.stack,
            Self::Blocks => Some(figures.occupancy?.map(|occupancy| occupancy.blocks_per_sm)),
            Self::Warps => Some(figures.occupancy?.map(|occupancy| occupancy.warps_per_sm)),
            Self::Peak => figures.peak,
        }
    }

    const fn more_is_better(self) -> bool {
        matches!(self, Self::Blocks | Self::Warps)
    }

    /// Whether two builds with the same instructions must agree on it.
    const fn follows_from_code(self) -> bool {
        matches!(self, Self::LocalSpills | Self::SharedSpills | Self::Peak)
    }

    /// Whether `low` is the lower, even with `doubt` more.
    fn is_below(self, low: Figure<u32>, doubt: u32, high: Figure<u32>) -> bool {
        use Certainty::{AtLeast, AtMost, Exact, Inferred};
        let can_tell = match (low.certainty(), high.certainty()) {
            (Exact | AtMost, Exact | AtLeast) | (Inferred, Inferred) => true,
            // What inference gets wrong is whether a kernel spills at all.
            (Inferred, Exact) | (Exact, Inferred) => self == Self::LocalSpills && low.unmarked() > 0,
            _ => false,
        };
        can_tell && low.unmarked().saturating_add(doubt) < high.unmarked()
    }
}

/// One figure in both builds. `None` where a build does not give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub quantity: Quantity,
    pub old: Option<Figure<u32>>,
    pub new: Option<Figure<u32>>,
    /// `None` where the figures cannot tell.
    pub is_better: Option<bool>,
}

impl Shift {
    fn of(quantity: Quantity, old: Figures, new: Figures) -> Self {
        let doubt = |figures: Figures| if quantity == Quantity::LocalSpills { figures.doubtful_bytes } else { 0 };
        let before = quantity.read(old);
        let after = quantity.read(new);
        let has_risen = before.zip(after).and_then(|(before, after)| {
            let has_risen = quantity.is_below(before, doubt(old), after);
            (has_risen || quantity.is_below(after, doubt(new), before)).then_some(has_risen)
        });
        let is_better = has_risen.map(|has_risen| has_risen == quantity.more_is_better());
        Self { quantity, old: before, new: after, is_better }
    }

    pub fn is_exact(&self) -> bool {
        [self.old, self.new].iter().all(|figure| figure.is_some_and(Figure::is_exact))
    }

    fn has_other_value(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| old.unmarked() != new.unmarked())
    }
}

pub struct Verdict {
    /// The figures that differ, the most telling first.
    pub shifts: Vec<Shift>,
    /// Registers, spills and occupancy, where they read the same.
    pub steady: Vec<Shift>,
    /// `None` unless both have an estimate, and do the same work.
    pub time: Option<Ratio>,
    /// Empty until [`Self::with_findings`], as figures do not tell.
    pub findings: FindingChanges,
}

impl Verdict {
    pub fn of(old: Figures, new: Figures) -> Self {
        // When the block size changed too, only warps can be compared.
        let is_resized = warps_per_block(old).zip(warps_per_block(new)).is_some_and(|(old, new)| old != new);
        let occupancy = if is_resized { Quantity::Warps } else { Quantity::Blocks };
        let all = [
            Quantity::Registers,
            Quantity::LocalSpills,
            Quantity::SharedSpills,
            Quantity::Stack,
            occupancy,
            Quantity::Peak,
        ];
        let is_headline =
            |shift: &Shift| !matches!(shift.quantity, Quantity::SharedSpills | Quantity::Stack | Quantity::Peak);
        let (mut shifts, mut steady): (Vec<_>, Vec<_>) = all
            .into_iter()
            .map(|quantity| Shift::of(quantity, old, new))
            .partition(|shift| shift.has_other_value() || (is_headline(shift) && shift.old != shift.new));
        steady.retain(is_headline);
        shifts.retain(|shift| shift.quantity != Quantity::Stack || !spills_explain_stack(old, new));
        let time = old.estimate.zip(new.estimate).filter(|_| !is_resized).and_then(|(old, new)| Ratio::of(&old, &new));
        Self { shifts, steady, time, findings: FindingChanges::default() }
    }

    pub fn with_findings(self, findings: FindingChanges) -> Self {
        Self { findings, ..self }
    }

    pub fn has_changes(&self) -> bool {
        !self.shifts.is_empty() || !self.findings.is_empty()
    }

    pub fn shows(&self, quantity: Quantity) -> bool {
        self.shifts.iter().any(|shift| shift.quantity == quantity)
    }

    /// An unchanged time is worth saying only beside a figure that did change.
    pub fn telling_time(&self) -> Option<Ratio> {
        self.time.filter(|ratio| ratio.is_faster().is_some() || self.has_changes())
    }

    /// For builds with the same instructions, drops what only the form of the input makes differ.
    pub fn of_same_code(mut self) -> Self {
        self.shifts.retain(|shift| shift.has_other_value() && !shift.quantity.follows_from_code());
        self.findings = self.findings.of_same_code();
        self
    }
}

/// Whether the spills changed, and the rest of the stack only by padding.
fn spills_explain_stack(old: Figures, new: Figures) -> bool {
    let rest = |build: Figures| Some(i64::from(build.stack?.unmarked()) - i64::from(build.spill_slot_bytes));
    Shift::of(Quantity::LocalSpills, old, new).has_other_value()
        && old.spill_slot_bytes != new.spill_slot_bytes
        && rest(old).zip(rest(new)).is_some_and(|(old, new)| (old - new).abs() < FRAME_ALIGNMENT)
}

fn warps_per_block(figures: Figures) -> Option<u32> {
    Some(figures.occupancy?.unmarked().block_size.div_ceil(32))
}

/// Whether the data that the new kernel reads from constant banks differs. Only cubins hold it.
pub fn constants_differ(old: &Code, new: &Code) -> bool {
    let Some((before, after)) = old.constants.zip(new.constants) else { return false };
    let reads = |bank: &str| new.instructions.iter().any(|instruction| instruction.text.contains(bank));
    // Bank 3 is the whole module's.
    before.literals != after.literals || (before.variables != after.variables && reads("c[0x3]"))
}
