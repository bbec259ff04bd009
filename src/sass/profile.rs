//! What a profiler measured at each instruction.

use std::ops::AddAssign;

/// A figure is `None` if the profile did not collect it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Measure {
    /// Times that a warp was seen waiting to issue this instruction, or issuing it.
    pub samples: Option<u64>,
    /// Times that a warp ran it.
    pub executed: Option<u64>,
    /// Samples by reason, in the order of [`Profile::reasons`].
    pub stalls: Vec<u64>,
}

impl AddAssign<&Self> for Measure {
    fn add_assign(&mut self, other: &Self) {
        let sum = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        (self.samples, self.executed) = (sum(self.samples, other.samples), sum(self.executed, other.executed));
        self.stalls.resize(self.stalls.len().max(other.stalls.len()), 0);
        self.stalls.iter_mut().zip(&other.stalls).for_each(|(sum, more)| *sum = sum.saturating_add(*more));
    }
}

/// One kernel's measurements, summed over its launches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// One per instruction.
    rows: Vec<Measure>,
    /// Nsight Compute's names, such as `long_sb`.
    reasons: Vec<String>,
    pub launches: u32,
    pub total: Measure,
}

impl Profile {
    pub fn new(rows: Vec<Measure>, reasons: Vec<String>, launches: u32) -> Self {
        let mut profile = Self { rows, reasons, launches, total: Measure::default() };
        profile.total = profile.sum(0..profile.rows.len());
        profile
    }

    /// `None` for padding that the profile does not list.
    pub fn at(&self, row: usize) -> Option<&Measure> {
        self.rows.get(row)
    }

    /// A figure that was collected is zero over no rows.
    pub fn sum(&self, rows: impl IntoIterator<Item = usize>) -> Measure {
        let mut sum = Measure {
            samples: self.total.samples.map(|_| 0),
            executed: self.total.executed.map(|_| 0),
            stalls: Vec::new(),
        };
        rows.into_iter().filter_map(|row| self.at(row)).for_each(|measure| sum += measure);
        sum
    }

    /// The percentages of all samples and of all executed instructions that `part` is.
    pub fn shares(&self, part: &Measure) -> [Option<f64>; 2] {
        let share = |part: Option<u64>, whole: Option<u64>| {
            Some(100.0 * part? as f64 / whole.filter(|&whole| whole > 0)? as f64)
        };
        [share(part.samples, self.total.samples), share(part.executed, self.total.executed)]
    }

    /// The reasons for the samples in `part`, the commonest first. Ties go by name, as columns come in any order.
    pub fn stalls(&self, part: &Measure) -> Vec<(&str, u64)> {
        let named = self.reasons.iter().map(String::as_str).zip(part.stalls.iter().copied());
        let mut stalls: Vec<_> = named.filter(|&(_, samples)| samples > 0).collect();
        stalls.sort_by_key(|&(reason, samples)| (std::cmp::Reverse(samples), reason));
        stalls
    }
}

/// What a warp is waiting for, by Nsight Compute's name for the stall.
pub fn stall_meaning(reason: &str) -> Option<&'static str> {
    Some(match reason {
        "long_sb" => "waiting for a global, local or texture load",
        "short_sb" => "waiting for shared memory or a special function",
        "lg" => "the queue for global and local memory is full",
        "mio" => "the queue for shared memory and special functions is full",
        "tex" => "the texture queue is full",
        "math" => "the math pipe is busy",
        "wait" => "waiting out a fixed latency",
        "barrier" => "waiting for other warps at a barrier",
        "membar" => "waiting for a memory fence",
        "gmma" => "waiting for a warpgroup MMA",
        "branch_resolving" => "waiting for a branch target",
        "no_inst" => "waiting for an instruction fetch",
        "imc" => "waiting for the constant cache",
        "dispatch" => "held back at dispatch",
        "drain" => "waiting for stores to finish after exit",
        "sleep" | "sleeping" => "asleep",
        "not_selected" => "ready, but another warp issued",
        "selected" => "issuing, so not stalled",
        _ => return None,
    })
}
