//! The `list` command's text and JSON.

use super::notes::Note;
use super::summary::{Resources, Spills, name_columns, origin_column};
use super::table::{Kind, Table, cell, known};
use crate::analysis::Analysis;
use crate::listing::Role;
use crate::load::Entry;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub resources: Resources,
    /// `None` where only disassembly can tell.
    spills: Option<Spills>,
}

impl Listed {
    pub fn of(entry: &Entry) -> Self {
        let sketch = entry.sketch().filter(|sketch| sketch.has_spills);
        Self { resources: Resources::of(entry), spills: sketch.map(|sketch| Spills::of(&sketch.analysis)) }
    }

    pub fn analysed(entry: &Entry, analysis: &Analysis) -> Self {
        Self { resources: Resources::of(entry), spills: Some(Spills::of(analysis)) }
    }

    pub fn spill_bytes(&self) -> Option<u32> {
        Some(self.spills.as_ref()?.figure.unmarked().total().bytes())
    }
}

pub fn list_table(kernels: &[Listed]) -> Table {
    let mut table = Table::default();
    let resources = kernels.iter().map(|kernel| &kernel.resources);
    name_columns(&mut table, resources.clone());
    let mut number = |title, value: fn(&Resources) -> Option<u32>| {
        table.column(title, Kind::Number, resources.clone().map(|kernel| known(value(kernel))));
    };
    number("regs", |kernel| kernel.registers);
    number("stack B", |kernel| kernel.stack_bytes);
    number("shared B", |kernel| Some(kernel.shared_bytes?.saturating_add(kernel.dynamic_shared_bytes.unwrap_or(0))));
    number("block", |kernel| kernel.block_size);
    number("instrs", |kernel| kernel.instruction_count);
    let spills = kernels.iter().map(|kernel| kernel.spills.as_ref());
    let local = spills.clone().map(|spills| spills.map_or_else(|| known(None::<u32>), Spills::local_cell));
    table.column("spills B", Kind::Number, local);
    let shared = spills.map(|spills| spills.map_or_else(|| cell("", Role::Plain), Spills::shared_cell));
    table.column("to shared", Kind::Number, shared);
    origin_column(&mut table, resources);
    table.notes = notes(kernels);
    table
}

fn notes(kernels: &[Listed]) -> Vec<String> {
    let spills = || kernels.iter().filter_map(|kernel| kernel.spills.as_ref());
    let mut notes = Vec::new();
    if spills().any(|spills| !spills.figure.unmarked().local.is_empty()) {
        notes.push(Note::SpillBytes.to_string());
    }
    let doubts: BTreeSet<_> =
        spills().filter_map(|spills| Some((spills.figure.certainty().mark(), spills.cause?))).collect();
    notes.extend(doubts.into_iter().map(|(mark, cause)| format!("{mark} spills: {cause}")));
    if kernels.iter().any(|kernel| kernel.spills.is_none()) {
        notes.push("? spills: only disassembly can tell. Use --sort spills, or sasscope report.".to_owned());
    }
    notes
}
