//! What a change would save, by estimating again without what it removes.

use super::cost::Cost;
use super::{joined, joined_with_dram, pace};
use crate::analysis::{Analysis, Launch};

/// What a fix would do to the code, if all else stayed.
#[derive(Clone, Copy, Default)]
pub struct Relief<'a> {
    /// These would go. In order.
    pub rows: &'a [usize],
    /// These accesses would have their lanes' addresses in a row. In order.
    pub straightened: &'a [usize],
    /// The new count per thread.
    pub registers: Option<u32>,
}

impl Analysis {
    /// As a share of the estimated time, and negative for a loss. Without rates, as a share of the instructions run.
    pub fn saving(&self, launch: Launch, relief: Relief<'_>) -> f64 {
        let Some(time) = self.time() else {
            let all: f64 = (0..self.rows.len()).map(|row| self.runs_of(row)).sum();
            return relief.rows.iter().map(|&row| self.runs_of(row)).sum::<f64>() / all.max(f64::MIN_POSITIVE);
        };
        let mut relieved = time.total;
        if !relief.rows.is_empty() || !relief.straightened.is_empty() {
            relieved = Cost::total(&pace::costs(self, &time.rates, relief), self.runs());
        }
        // Addresses in a row do not make the DRAM faster.
        let joined = if relief.straightened.is_empty() { joined } else { joined_with_dram };
        let before = joined(&time.total, time.residence(self, launch, None));
        let after = joined(&relieved, time.residence(self, launch, relief.registers));
        1.0 - after / before.max(f64::MIN_POSITIVE)
    }
}
