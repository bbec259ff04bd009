//! The measurements in Nsight Compute's rows, gathered by launch.

use super::ncu;
use crate::sass::{Measure, Profile, printable};
use std::collections::BTreeMap;

/// Headings for the sample count, in order of preference: they changed between releases.
const SAMPLES: [&str; 4] =
    ["samples", "warp_stall_sampling_all_samples", "warp_stall_sampling_all_cycles", "sampling_data_all"];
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
        let mut count = |(heading, cell): (&ncu::Heading, &str)| {
            let count = count(cell);
            if count.is_none() && cell.contains(char::is_numeric) {
                let (column, cell) = (printable(&heading.written), printable(cell));
                complaint = Some(format!("cannot read this as an exact count, in column {column:.60}: {cell:.40}"));
            }
            count
        };
        let mut stalls = vec![0; self.reasons.len()];
        for (heading, cell) in row.columns() {
            // Each reason has a second column, for some of its samples.
            let is_whole = |reason: &&str| !reason.ends_with("not_issued");
            let Some(reason) = heading.key.strip_prefix("stall_").filter(is_whole) else { continue };
            let at = self.reasons.iter().position(|known| known == reason).unwrap_or(self.reasons.len());
            if at == self.reasons.len() && at < MAX_REASONS {
                self.reasons.push(reason.to_owned());
                stalls.push(0);
            }
            stalls.get_mut(at).into_iter().for_each(|samples| *samples = count((heading, cell)).unwrap_or(0));
        }
        let column = |key: &str| row.columns().find(|(heading, _)| heading.key == key);
        let samples = SAMPLES.into_iter().find_map(column).and_then(&mut count);
        let measure = Measure { samples, executed: column("instructions_executed").and_then(count), stalls };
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
    if let Some((mantissa, exponent)) = cell.split_once(['e', 'E']) {
        return scientific(mantissa, exponent.parse().ok()?);
    }
    // pandas writes a column with gaps as floats.
    let cell = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| cell.strip_suffix(zeros)).unwrap_or(cell);
    let mut groups = cell.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']);
    let first = if cell == "-" { Some(0) } else { groups.next()?.parse::<u64>().ok() };
    groups.filter(|_| cell != "-").try_fold(first?, |number, group| {
        number.checked_mul(1000)?.checked_add(group.parse().ok().filter(|_| group.len() == 3)?)
    })
}

/// Only where the digits reach the units: a spreadsheet writes `2.8E+09` for a number that it has rounded.
fn scientific(mantissa: &str, exponent: usize) -> Option<u64> {
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let (units, rest) = fraction.split_at_checked(exponent)?;
    format!("{whole}{units}").parse().ok().filter(|_| rest.bytes().all(|digit| digit == b'0'))
}

#[cfg(test)]
mod tests;
