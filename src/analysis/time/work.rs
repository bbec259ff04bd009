//! Whether two builds do the same work, so that their estimates can be compared.

use super::Estimate;

/// How far two counts may differ and still be the same work, as edges and prologues vary.
const TOLERANCE: f64 = 1.06;

/// What a thread gets done, however the compiler arranges it. Spills and address arithmetic are no part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// Floating-point and tensor operations.
    pub arithmetic: f64,
    /// Bytes of global memory.
    pub loaded: f64,
    pub stored: f64,
}

impl Work {
    pub fn add(&mut self, other: &Self, times: f64) {
        self.arithmetic += other.arithmetic * times;
        self.loaded += other.loaded * times;
        self.stored += other.stored * times;
    }
}

/// The loop that costs the most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MainLoop {
    /// In one turn.
    pub work: Work,
    pub turns: f64,
    /// Its number of turns is assumed, and with it the whole kernel's work.
    pub is_open: bool,
    pub step: Option<i64>,
}

impl MainLoop {
    /// How far its counter gets.
    fn progress(&self) -> Option<f64> {
        Some(self.step?.abs() as f64 * self.turns)
    }
}

/// New time over old.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    pub value: f64,
    /// A turn of the main loop does more or less than it did, and that has been divided out.
    pub is_per_unit: bool,
}

impl Ratio {
    /// Estimates that are closer than this say nothing of which build is faster.
    pub const MARGIN: f64 = 1.05;

    /// Whether a share of the time that is saved is beyond the margin.
    pub fn tells(saving: f64) -> bool {
        (1.0 - saving) * Self::MARGIN <= 1.0
    }

    /// `None` if it is too close to call.
    pub fn is_faster(self) -> Option<bool> {
        (self.value.max(self.value.recip()) >= Self::MARGIN).then_some(self.value < 1.0)
    }

    /// `None` where the builds do different work, or nothing shows that they do the same.
    pub fn of(old: &Estimate, new: &Estimate) -> Option<Self> {
        if old.sm != new.sm {
            return None;
        }
        let value = new.cycles / old.cycles;
        let same = |count: fn(&Work) -> f64| is_near(count(&new.work), count(&old.work));
        let same_traffic = same(|work| work.loaded) && same(|work| work.stored);
        let same_arithmetic = old.work.arithmetic > 0.0 && same(|work| work.arithmetic);
        let open = |estimate: &Estimate| estimate.main_loop.filter(|main| main.is_open);
        let (before, after) = match (open(old), open(new)) {
            (None, None) => return (same_traffic || same_arithmetic).then_some(Self { value, is_per_unit: false }),
            (Some(before), Some(after)) => (before, after),
            _ => return None,
        };
        let moves_data = before.work.loaded + before.work.stored > 0.0;
        if same_arithmetic || (same_traffic && (moves_data || before.progress() == after.progress())) {
            return Some(Self { value, is_per_unit: false });
        }
        let growth = unrolling(&before, &after)? * after.turns / before.turns;
        Some(Self { value: value / growth, is_per_unit: true })
    }
}

/// How many of the old turns a new one does, if all that they count has grown alike.
fn unrolling(old: &MainLoop, new: &MainLoop) -> Option<f64> {
    let counts = |main: &MainLoop| [main.work.arithmetic, main.work.loaded, main.work.stored];
    let pairs = counts(old).into_iter().zip(counts(new)).filter(|&pair| pair != (0.0, 0.0));
    let mut growths = Vec::from_iter(pairs.map(|(old, new)| new / old));
    if growths.len() < 2 {
        growths.push((new.step? as f64 / old.step? as f64).abs());
    }
    let first = growths[0];
    (first.is_normal() && growths.iter().all(|&growth| is_near(growth, first))).then_some(first)
}

fn is_near(one: f64, other: f64) -> bool {
    one <= other * TOLERANCE && other <= one * TOLERANCE
}
