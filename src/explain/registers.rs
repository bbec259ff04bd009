//! The registers that a kernel is charged for, and the occupancy that they allow.

use super::{Explainer, Notes, counted, series};
use crate::analysis::{Limit, Multiprocessor, Occupancy, REGISTER_GRANULE, Unknown};
use crate::insight::diagnoses::{Step, next_step, steps, target};
use crate::insight::{Allocation, rows_using_highest, stretches_above};
use crate::listing::text::{self, count, span};
use crate::listing::{Heat, Role, bar};

const HIGHEST_SHOWN: usize = 4;

/// Why an occupancy is only an upper bound, and what would make it exact.
pub fn occupancy_doubt(occupancy: Occupancy) -> Option<String> {
    Some(match occupancy.unknown? {
        Unknown::Callees => "Linking its callees may lower that. Open the linked library or executable.".to_owned(),
        Unknown::StaticShared => "This listing does not give its shared memory size. The cubin does.".to_owned(),
        Unknown::DynamicShared => {
            let limit =
                occupancy.holds_up_to().map_or_else(String::new, |bytes| format!(", and this holds up to {bytes} B"));
            format!("It may use dynamic shared memory{limit}: give the size with --dynamic-shared.")
        }
    })
}

impl Explainer<'_> {
    pub(super) fn tell_registers(&self, notes: &mut Notes) {
        let Some(allocation) = Allocation::of(self.analysis) else { return };
        let peak = self.analysis.peaks.first().map(|peak| peak.row);
        let mut item = |number: String, words: String, role: Role, row: Option<usize>| {
            notes.entry(vec![span(format!("{number:>5} "), Role::Strong), span(words, role)], row, Vec::new());
        };
        item(allocation.live.to_string(), "live at the peak".to_owned(), Role::Plain, peak);
        if !allocation.holes.is_empty() {
            let words = format!("in holes, free at the peak, up to {}: {}", allocation.highest, allocation.holes);
            item(format!("+ {}", allocation.holes.len()), words, Role::Plain, None);
        }
        if allocation.reserved > 0 {
            item(
                format!("+ {}", allocation.reserved),
                "reserved above the highest in use".to_owned(),
                Role::Plain,
                None,
            );
        }
        if let Some(unused) = allocation.unused.filter(|&unused| unused > 0) {
            item(format!("+ {unused}"), format!("unused here: {}", self.why_unused()), Role::Plain, None);
        }
        match allocation.reported.zip(allocation.allocated) {
            // With setmaxnreg, one role can use more than the launch count that ptxas reports.
            Some((reported, _)) if reported <= allocation.highest.number() => {
                item(reported.to_string(), "reported by ptxas, as the count at launch".to_owned(), Role::Strong, None);
            }
            Some((reported, allocated)) => {
                item(format!("= {reported}"), "reported by ptxas".to_owned(), Role::Strong, None);
                item(
                    allocated.to_string(),
                    format!("allocated by the hardware, in multiples of {REGISTER_GRANULE}"),
                    Role::Strong,
                    None,
                );
            }
            None => {
                notes.say(0, "This listing does not give the count that ptxas reports. The cubin does.", Role::Faint)
            }
        }
        self.tell_regions(notes);

        let (highest, rows) = rows_using_highest(self.analysis, HIGHEST_SHOWN);
        notes.gap();
        notes.say(
            0,
            &format!("The highest registers, {highest}, are named by {}:", count(rows.len(), "instruction")),
            Role::Plain,
        );
        let mut first_at_place = std::collections::HashMap::new();
        for (at, &row) in rows.iter().enumerate() {
            first_at_place.entry(self.place(row)).or_insert(at);
        }
        let mut positions = Vec::from_iter(first_at_place.into_values());
        positions.sort_unstable();
        notes.list(positions.into_iter().map(|at| rows[at]), |notes, row| {
            let spans = vec![
                span(format!("  {}  ", self.place(row)), Role::Source),
                span(&*self.analysis.instruction(row).text, Role::Plain),
            ];
            notes.entry(spans, Some(row), rows.clone());
        });
    }

    fn why_unused(&self) -> &'static str {
        if !self.insight.regions.is_empty() {
            "the launch count, which setmaxnreg shares out"
        } else if self.analysis.calls.values().any(|call| call.callee.is_none()) || self.analysis.functions[0].returns {
            "kept for callees and the calling convention"
        } else {
            "ptxas reports more than the code names"
        }
    }

    fn tell_regions(&self, notes: &mut Notes) {
        if !self.insight.regions.is_empty() {
            notes.gap();
            notes.say(0, "setmaxnreg gives each role a budget of its own:", Role::Plain);
        }
        for region in &self.insight.regions {
            let live = self.analysis.rows[region.peak_row].live;
            let highest = region.used.iter().last().map_or_else(String::new, |reg| format!(", highest {reg}"));
            let spills =
                if region.spill_bytes > 0 { format!(", {} B of spills", region.spill_bytes) } else { String::new() };
            let spans = vec![
                span(format!("  budget {:3}  ", region.budget), Role::Strong),
                span(format!("peak {live}"), Role::Heat(Heat::of(live.into(), region.budget.into()))),
                span(format!("{highest}{spills}  "), Role::Plain),
                span(format!("from {}", self.place(region.first_row)), Role::Source),
            ];
            notes.entry(spans, Some(region.first_row), vec![region.peak_row]);
            if let Some(owners) = self.largest_owners(&self.insight.live_shares(self.analysis, region.peak_row)) {
                notes.say(4, &owners, Role::Plain);
            }
        }
    }

    /// One sentence on how full a multiprocessor gets, or why that is unknown.
    pub(super) fn residency(&self) -> String {
        let info = &self.analysis.kernel.info;
        if let Some(now) = Occupancy::of(info, self.launch) {
            if now.blocks_per_sm == 0 {
                return format!(
                    "A block of {} threads cannot launch: it needs more {} than an SM has.",
                    now.block_size,
                    series(now.limited_by())
                );
            }
            let bound = if now.is_upper_bound() { "At most " } else { "" };
            return format!(
                "{bound}{} of {} threads per SM: {} of {} warps ({}), limited by {}.{}",
                counted(now.blocks_per_sm, "block"),
                now.block_size,
                now.warps_per_sm,
                now.max_warps_per_sm,
                text::occupancy(now.percent()),
                series(now.limited_by()),
                occupancy_doubt(now).map_or_else(String::new, |doubt| format!(" {doubt}"))
            );
        }
        match (info.registers, info.arch.and_then(Multiprocessor::of)) {
            _ if info.is_entry == Some(false) => "A device function has no occupancy of its own.".to_owned(),
            (Some(registers), Some(multiprocessor)) => format!(
                "The block size is unknown (give --block-size). Registers alone allow {} of {} warps per SM.",
                multiprocessor.resident_warps(registers),
                multiprocessor.warps
            ),
            (None, _) => {
                "Occupancy is unknown, as this listing does not give the register count. The cubin does.".to_owned()
            }
            (_, None) => "Occupancy is unknown, as the architecture's limits are not known.".to_owned(),
        }
    }

    pub(super) fn tell_occupancy(&self, notes: &mut Notes) {
        let info = &self.analysis.kernel.info;
        notes.say(0, &self.residency(), Role::Plain);
        let occupancy = Occupancy::of(info, self.launch);
        if let Some(shared) = occupancy.and_then(|occupancy| occupancy.shared_bytes).filter(|&bytes| bytes > 0) {
            notes.say(0, &format!("Each block takes {shared} B of shared memory."), Role::Faint);
        }
        let (Some(registers), Some(steps)) = (info.registers, steps(self.analysis, self.launch)) else {
            return;
        };
        let full = info.arch.and_then(Multiprocessor::of).map_or(0, |multiprocessor| multiprocessor.warps);
        let here = steps.iter().position(|step| step.registers >= registers);
        notes.gap();
        notes.entry(vec![span("  regs  warps per SM", Role::Faint)], None, Vec::new());
        for (at, step) in steps.iter().enumerate() {
            let (role, mark) = if here == Some(at) {
                (Role::Accent, format!(" now {registers}"))
            } else {
                (Role::Faint, String::new())
            };
            let line = format!(
                "<= {:3}  {:2} {}{mark}",
                step.registers,
                step.warps,
                bar(step.warps, full, 16.min(notes.width / 3))
            );
            notes.entry(vec![span(line, role)], None, Vec::new());
        }
        notes.gap();
        match (next_step(self.analysis, self.launch), target(self.analysis, self.launch)) {
            (Some(step), Some(live)) => self.tell_target(notes, registers, &step, live),
            (Some(_), None) => notes.say(
                0,
                "The roles share a fixed total, so their budgets matter more than this count.",
                Role::Plain,
            ),
            (None, _) => {
                let others =
                    occupancy.into_iter().flat_map(Occupancy::limited_by).filter(|&limit| limit != Limit::Registers);
                let reason = Some(series(others))
                    .filter(|limits| !limits.is_empty())
                    .map(|limits| format!(": the limit is {limits}"));
                notes.say(
                    0,
                    &format!("Fewer registers would not raise occupancy{}.", reason.unwrap_or_default()),
                    Role::Plain,
                );
            }
        }
    }

    fn tell_target(&self, notes: &mut Notes, registers: u32, step: &Step, live: u32) {
        let stretches = stretches_above(self.analysis, live);
        let goal = format!(
            "{} must go to reach {} warps: {} registers, or {live} live.",
            counted(registers - step.registers, "register"),
            step.warps,
            step.registers
        );
        let rest = if stretches.is_empty() { "No row of its own is above that." } else { "Above that line:" };
        notes.say(0, &format!("{goal} {rest}"), Role::Plain);
        notes.list(stretches.into_iter(), |notes, (rows, top)| {
            let spans = vec![
                span(format!("  {:3}  ", self.analysis.rows[top].live), Role::Strong),
                span(format!("{}-{}  ", self.address(*rows.start()), self.address(*rows.end())), Role::Address),
                span(format!("peak at {}", self.place(top)), Role::Source),
            ];
            notes.entry(spans, Some(top), vec![*rows.start(), *rows.end()]);
        });
    }
}
