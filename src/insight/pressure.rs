//! The pressure and spills that each line of source or PTX answers for.

use super::Insight;
use super::lines::{SourceLine, location_of};
use crate::analysis::Analysis;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinePressure {
    /// In order.
    pub rows: Vec<usize>,
    /// The most general registers on any of its rows.
    pub peak: u8,
    /// Stores and loads of the values that it made, wherever those lie.
    pub spill_bytes: u32,
}

impl Insight {
    /// A line that calls an inlined function answers for that function's rows too.
    pub fn line_pressure(&self, analysis: &Analysis) -> BTreeMap<SourceLine, LinePressure> {
        let mut lines: BTreeMap<SourceLine, LinePressure> = BTreeMap::new();
        for (id, pressure) in self.pressure_by(analysis, |row| location_of(analysis, row)) {
            let mut chain: Vec<SourceLine> = analysis.kernel.code.lines.chain(id).map(SourceLine::from).collect();
            chain.sort_unstable();
            chain.dedup();
            for line in chain {
                let total = lines.entry(line).or_default();
                total.rows.extend(&pressure.rows);
                total.peak = total.peak.max(pressure.peak);
                total.spill_bytes += pressure.spill_bytes;
            }
        }
        for pressure in lines.values_mut() {
            pressure.rows.sort_unstable();
        }
        lines
    }

    /// By line of the embedded PTX.
    pub fn ptx_pressure(&self, analysis: &Analysis) -> BTreeMap<u32, LinePressure> {
        self.pressure_by(analysis, |row| Some(analysis.instruction(row).ptx_line?.get()))
    }

    fn pressure_by<K: Ord>(&self, analysis: &Analysis, key: impl Fn(usize) -> Option<K>) -> BTreeMap<K, LinePressure> {
        let mut pressures: BTreeMap<K, LinePressure> = BTreeMap::new();
        for (at, row) in analysis.rows.iter().enumerate().filter(|(_, row)| row.reachable) {
            let Some(key) = key(at) else { continue };
            let pressure = pressures.entry(key).or_default();
            pressure.rows.push(at);
            pressure.peak = pressure.peak.max(row.live);
        }
        for (row, bytes) in self.spills_by_maker() {
            if let Some(pressure) = key(row).and_then(|key| pressures.get_mut(&key)) {
                pressure.spill_bytes += bytes;
            }
        }
        pressures
    }

    /// The bytes of each spill story, with the line that made its value.
    pub fn spills_by_origin(&self, analysis: &Analysis) -> impl Iterator<Item = (SourceLine, u32)> {
        self.spills_by_maker().filter_map(move |(row, bytes)| Some((SourceLine::of(analysis, row)?, bytes)))
    }

    fn spills_by_maker(&self) -> impl Iterator<Item = (usize, u32)> {
        let spills = self.stories.iter().filter(|story| story.is_spill());
        spills.filter_map(|story| Some((story.subject()?, story.store_bytes + story.load_bytes)))
    }
}
