//! One name for each row that code goes to.

use super::safe;
use crate::analysis::Analysis;

/// By row.
pub struct Labels(Vec<Option<Box<str>>>);

impl Labels {
    pub fn of(analysis: &Analysis) -> Self {
        let code = &analysis.kernel.code;
        let mut names = vec![None; analysis.rows.len()];
        for function in analysis.functions.iter().skip(1) {
            let made_up = || format!("sub_{:x}", analysis.instruction(function.entry).address);
            names[function.entry] =
                Some(function.name.as_deref().map_or_else(made_up, |name| safe(name).into()).into());
        }
        // The kernel's own name is in the heading already.
        let is_heading = |name: &str| name.strip_prefix(".text.").unwrap_or(name) == analysis.kernel.info.name;
        for label in code.labels.iter().filter(|label| !is_heading(&label.name)) {
            if let Some(row) = code.index_at(label.address) {
                names[row].get_or_insert_with(|| safe(&label.name).into());
            }
        }
        let running = code.instructions.iter().zip(&analysis.rows).filter(|(_, row)| row.reachable);
        for &address in running.flat_map(|(instruction, _)| &instruction.targets) {
            if let Some(row) = code.index_at(address) {
                names[row].get_or_insert_with(|| format!(".L_{address:x}").into());
            }
        }
        Self(names)
    }

    pub fn at(&self, row: usize) -> Option<&str> {
        self.0[row].as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.iter().enumerate().filter_map(|(row, name)| Some((row, name.as_deref()?)))
    }
}
