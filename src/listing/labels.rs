//! One name for each row that code goes to.

use super::safe;
use crate::analysis::Analysis;
use std::collections::BTreeMap;

pub struct Labels(BTreeMap<usize, String>);

impl Labels {
    pub fn of(analysis: &Analysis) -> Self {
        let code = &analysis.kernel.code;
        let mut names = BTreeMap::new();
        for function in analysis.functions.iter().skip(1) {
            let made_up = || format!("sub_{:x}", analysis.instruction(function.entry).address);
            names.insert(function.entry, function.name.as_deref().map_or_else(made_up, |name| safe(name).into()));
        }
        // The kernel's own name is in the heading already.
        let is_heading = |name: &str| name.strip_prefix(".text.").unwrap_or(name) == analysis.kernel.info.name;
        for label in code.labels.iter().filter(|label| !is_heading(&label.name)) {
            if let Some(row) = code.index_at(label.address) {
                names.entry(row).or_insert_with(|| safe(&label.name).into());
            }
        }
        let running = code.instructions.iter().zip(&analysis.rows).filter(|(_, row)| row.reachable);
        for &address in running.flat_map(|(instruction, _)| &instruction.targets) {
            if let Some(row) = code.index_at(address) {
                names.entry(row).or_insert_with(|| format!(".L_{address:x}"));
            }
        }
        Self(names)
    }

    pub fn at(&self, row: usize) -> Option<&str> {
        self.0.get(&row).map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.iter().map(|(&row, name)| (row, name.as_str()))
    }
}
