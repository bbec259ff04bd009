//! What is live at a row, and where it came from.

use super::{Explainer, Notes, counted, series};
use crate::insight::Group;
use crate::listing::text::span;
use crate::listing::{Role, Span};

impl Explainer<'_> {
    pub(super) fn tell_live(&self, notes: &mut Notes, row: usize) {
        let groups = self.insight.groups(self.analysis, row);
        let uses = self.insight.next_uses(self.analysis, row, &groups);
        let places: Vec<String> = groups.iter().map(|group| self.group_place(group)).collect();
        let column = places.iter().take(self.limit).map(|place| place.chars().count()).max().unwrap_or(0);
        if self.analysis.kernel.code.lines.is_empty() {
            tell_totals(notes, &groups);
        }
        notes.list(groups.iter().zip(uses).zip(places), |notes, ((group, next_use), place)| {
            let mut spans = vec![
                span(format!("{:3}  ", group.registers.len()), Role::Strong),
                span(format!("{place:column$}  "), Role::Source),
            ];
            spans.extend(self.remarks(group, row));
            match group.definition {
                _ if group.is_stack_pointer() => spans.push(span("stack pointer", Role::Faint)),
                Some(made) => spans.push(span(self.code(made), Role::Plain)),
                None => spans.push(span(format!("{}, set before this code", group.registers), Role::Faint)),
            }
            notes.entry(spans, group.definition, Vec::from_iter(next_use));
        });
        let slots = self.insight.spill_slots[row];
        if slots > 0 {
            let demand = slots + u32::from(self.analysis.rows[row].live);
            notes.say(
                0,
                &format!("+{} here, so the demand is up to {demand}.", counted(slots, "live spill slot")),
                Role::Spill,
            );
        }
        if self.analysis.kernel.code.lines.is_empty() {
            notes.say(0, "Grouped by instruction. Build with -lineinfo to group by source line.", Role::Faint);
        }
    }

    fn group_place(&self, group: &Group) -> String {
        match group.definition {
            _ if group.is_stack_pointer() => "R1".to_owned(),
            Some(made) => self.place(made),
            None => "?".to_owned(),
        }
    }

    fn remarks(&self, group: &Group, row: usize) -> Vec<Span<'static>> {
        let mut remarks = Vec::new();
        let sums = if group.accumulators.len() == 1 { "accumulator" } else { "accumulators" };
        for (part, words, role) in [(group.accumulators, sums, Role::Good), (group.idle, "idle in loop", Role::Warning)]
        {
            match part.len() {
                0 => {}
                all if all == group.registers.len() => remarks.push(span(format!("{words}  "), role)),
                some => remarks.push(span(format!("{some} {words}  "), role)),
            }
        }
        let names = self.variables(group, row);
        if !names.is_empty() {
            remarks.push(span(format!("{}  ", series(names)), Role::Label));
        }
        remarks
    }

    /// The source variables in a group's registers. Only a `-G` build has any.
    pub fn variables(&self, group: &Group, row: usize) -> Vec<&str> {
        let variables = &self.analysis.kernel.code.variables;
        let address = self.analysis.instruction(row).address;
        let mut names = Vec::new();
        for name in group.registers.iter().flat_map(|reg| variables.names(address, reg)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Why variables are named, or are not.
    pub fn variables_note(&self) -> &'static str {
        match self.analysis.kernel.info.is_debug_build {
            Some(true) => {
                "This is a -G build: it names variables, but its code and pressure are not the optimised build's."
            }
            Some(false) => "Optimised builds carry no variable names. A -G build does, but it is different code.",
            None => "This input carries no variable names. Only the cubin of a -G build does.",
        }
    }
}

/// Without line info a tile is a hundred groups of one, and would not show.
fn tell_totals(notes: &mut Notes, groups: &[Group]) {
    let sums: u32 = groups.iter().map(|group| group.accumulators.len()).sum();
    let idle: u32 = groups.iter().map(|group| group.idle.len()).sum();
    let parts =
        [(sums > 0).then(|| counted(sums, "accumulator")), (idle > 0).then(|| format!("{idle} idle in a loop"))];
    if parts.iter().any(Option::is_some) {
        notes.say(0, &format!("Among them: {}.", series(parts.into_iter().flatten())), Role::Strong);
    }
}
