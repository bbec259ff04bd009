//! The measurements in Nsight Compute's rows, gathered by launch.

use super::ncu;
use crate::sass::{Measure, Profile, printable};
use std::collections::BTreeMap;

/// Headings for the sample count, in order of preference: they changed between releases.
const SAMPLES: [&str; 4] =
    ["# Samples", "Warp Stall Sampling (All Samples)", "Warp Stall Sampling (All Cycles)", "Sampling Data (All)"];
/// Nsight Compute has about twenty. Each row holds a figure for all of them.
const MAX_REASONS: usize = 128;

/// Those of one kernel name.
#[derive(Default)]
pub struct Measures {
    reasons: Vec<String>,
    /// By absolute address and launch.
    measures: BTreeMap<(u64, u32), Measure>,
}

impl Measures {
    /// An inlined instruction is listed under each line of its chain, and counts once.
    /// Returns a complaint about a number that is no longer exact, as a spreadsheet leaves them.
    pub fn insert(&mut self, row: &ncu::Row<'_>) -> Option<String> {
        let mut complaint = None;
        let mut count = |cell: &str| {
            let count = count(cell);
            if count.is_none() && cell.contains(char::is_numeric) {
                complaint = Some(format!("cannot read this as a count: {:.40}", printable(cell)));
            }
            count
        };
        let mut stalls = vec![0; self.reasons.len()];
        for (heading, cell) in row.columns() {
            let is_name = |reason: &&str| reason.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let Some(reason) = heading.strip_prefix("stall_").filter(is_name) else { continue };
            let at = self.reasons.iter().position(|known| known == reason).unwrap_or(self.reasons.len());
            if at == self.reasons.len() && at < MAX_REASONS {
                self.reasons.push(reason.to_owned());
                stalls.push(0);
            }
            stalls.get_mut(at).into_iter().for_each(|samples| *samples = count(cell).unwrap_or(0));
        }
        let samples = SAMPLES.iter().find_map(|heading| row.column(heading)).and_then(&mut count);
        let measure = Measure { samples, executed: row.column("Instructions Executed").and_then(count), stalls };
        self.measures.entry((row.address, row.launch)).or_insert(measure);
        complaint
    }

    /// For the instructions at these absolute addresses. `None` if nothing was measured.
    pub fn profile(&self, addresses: &[u64]) -> Option<Profile> {
        let mut launches = BTreeMap::<u32, Vec<(usize, &Measure)>>::new();
        for (row, &address) in addresses.iter().enumerate() {
            for ((_, launch), measure) in self.measures.range((address, 0)..=(address, u32::MAX)) {
                launches.entry(*launch).or_default().push((row, measure));
            }
        }
        let mut launches = Vec::from_iter(launches.into_values());
        // Some releases of ncu print every launch twice. Real launches never sample alike.
        launches.dedup();
        // A total over part of the rows would be a wrong number, so one unreadable cell voids its column.
        let is_whole = |figure: fn(&Measure) -> Option<u64>| {
            launches.iter().flatten().all(|(_, measure)| figure(measure).is_some())
        };
        let (has_samples, has_executed) = (is_whole(|measure| measure.samples), is_whole(|measure| measure.executed));
        let mut sums = vec![Measure::default(); addresses.len()];
        launches.iter().flatten().for_each(|&(row, measure)| sums[row] += measure);
        let rows = sums.into_iter().map(|sum| Measure {
            samples: sum.samples.filter(|_| has_samples),
            executed: sum.executed.filter(|_| has_executed),
            ..sum
        });
        (has_samples || has_executed).then(|| Profile::new(rows.collect(), self.reasons.clone(), launches.len() as u32))
    }
}

/// A whole number, with any locale's marks between its thousands. Nsight Compute writes `-` for none.
pub fn count(cell: &str) -> Option<u64> {
    // pandas writes a column with gaps as floats.
    let cell = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| cell.strip_suffix(zeros)).unwrap_or(cell);
    let mut groups = cell.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']);
    let first = if cell == "-" { Some(0) } else { groups.next()?.parse::<u64>().ok() };
    groups.filter(|_| cell != "-").try_fold(first?, |number, group| {
        number.checked_mul(1000)?.checked_add(group.parse().ok().filter(|_| group.len() == 3)?)
    })
}

#[cfg(test)]
mod tests;
