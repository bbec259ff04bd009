//! What bounds each loop, and what it holds.

use super::traffic::stored_and_loaded;
use super::{Explainer, Notes, counted, series};
use crate::analysis::{Bound, LoopId, LoopKind, LoopTime, Traffic, Trips, Unit};
use crate::insight::LoopProfile;
use crate::listing::text::{count, span};
use crate::listing::{Role, bar, glyphs};
use std::cmp::Reverse;

/// A unit with less than this share of the busiest one's load gets no bar.
const SMALLEST_BAR: f64 = 0.1;
const MAX_BAR: usize = 24;

pub const fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Issue => "issue",
        Unit::Fma => "FMA",
        Unit::Alu => "ALU",
        Unit::Fp64 => "FP64",
        Unit::Special => "special",
        Unit::Tensor => "tensor",
        Unit::Shared => "shared",
        Unit::Memory => "memory",
        Unit::Latency => "latency",
    }
}

/// `FMA-bound`
pub fn bound_words(unit: Unit) -> String {
    match unit {
        Unit::Special => "special-function-bound".to_owned(),
        Unit::Shared => "shared-memory-bound".to_owned(),
        _ => format!("{}-bound", unit_name(unit)),
    }
}

/// `FMA-bound`, or `FMA- or memory-bound`
pub(super) fn either_bound(bound: Bound) -> String {
    let first = bound_words(bound.unit);
    match bound.rival {
        Some(rival) => format!("{} or {}", first.trim_end_matches("bound"), bound_words(rival)),
        None => first,
    }
}

impl Explainer<'_> {
    pub(super) fn tell_loops(&self, notes: &mut Notes) {
        let ranked = self.analysis.ranked_loops();
        let of_kind =
            |kind| Vec::from_iter(ranked.iter().copied().filter(|&id| self.analysis.runs().loops[id].kind == kind));
        let work = of_kind(LoopKind::Work);
        let leading = self.analysis.leading_loops();
        if ranked.is_empty() {
            notes.say(0, "No loops: any in the source were unrolled.", Role::Faint);
        }
        notes.list(work.iter(), |notes, &id| self.tell_loop(notes, id, self.standing(id, &work, leading)));
        for (kind, noun, meaning) in [
            (LoopKind::Wait, "wait", "for a barrier, a flag or an atomic"),
            (LoopKind::Helper, "loop", "of the compiler's own"),
        ] {
            let loops = of_kind(kind);
            let Some(&first) = loops.first() else { continue };
            let mut places = Vec::from_iter(loops.iter().map(|&id| self.loop_place(id)));
            places.sort();
            places.dedup();
            let words = format!("{} {meaning}, at {}", count(loops.len(), noun), series(places));
            let headers = loops.iter().map(|&id| self.analysis.loops[id].header);
            notes.entry(
                vec![span(words, Role::Faint)],
                Some(self.analysis.loops[first].header),
                headers.skip(1).collect(),
            );
        }
        if !work.is_empty() {
            notes.say(0, self.time_caveat(), Role::Faint);
        }
    }

    fn time_caveat(&self) -> &'static str {
        match self.analysis.time() {
            None => "No cycles: the rates of this architecture are not known.",
            Some(_) => {
                "Cycles are per warp, on one scheduler. The bars assume that global accesses miss the L1 cache, \
                 and are blind to addresses and branches that depend on data."
            }
        }
    }

    /// `work` is all the work loops, the costliest first.
    fn tell_loop(&self, notes: &mut Notes, id: LoopId, standing: Option<String>) {
        let shape = &self.analysis.loops[id];
        let profile = &self.insight.loops[id];
        let time = self.analysis.time().map(|time| time.of_loop(self.analysis, id, self.launch));
        let mut spans = vec![span(format!("{}  ", self.loop_place(id)), Role::Source)];
        spans.extend(standing.map(|words| span(format!("{words}  "), Role::Accent)));
        spans.extend([
            span(format!("depth {}, peak {}, ", shape.depth, self.analysis.rows[profile.peak_row].live), Role::Strong),
            span(format!("{}  ", counted(profile.instructions, "instruction")), Role::Plain),
            span(format!("{}-{}", self.address(shape.header), self.address(shape.latch)), Role::Address),
        ]);
        notes.entry(spans, Some(shape.header), vec![profile.peak_row, shape.latch]);
        if let Some(time) = &time {
            notes.say(2, &self.pace(id, time), Role::Strong);
            tell_loads(notes, time);
        }
        let held = format!(
            "{} carried in registers, {} idle, {}{}",
            profile.carried.len(),
            profile.idle.len(),
            counted(profile.accumulators, "accumulator"),
            if profile.accumulators > profile.carried.len() { " with those in spill slots" } else { "" }
        );
        notes.say(2, &held, Role::Plain);
        for (kind, registers) in [("carried", profile.carried), ("idle", profile.idle)] {
            let shares = self.insight.register_shares(self.analysis, shape.header, registers);
            if let Some(owners) = self.largest_owners(&shares) {
                notes.say(4, &format!("{kind}: {owners}"), Role::Plain);
            }
        }
        let spills = Traffic { store_bytes: profile.spill_store_bytes, load_bytes: profile.spill_load_bytes };
        if !spills.is_empty() {
            notes.say(2, &format!("spills: {}", stored_and_loaded(spills)), Role::Spill);
        }
        if let Some(shares) = profile.measured.as_ref().and_then(|measure| self.shares(measure)) {
            notes.say(2, &shares, Role::Strong);
        }
        if let Some(ratios) = intensity(profile) {
            notes.say(2, &ratios, Role::Plain);
        }
        let mut mix: Vec<_> = profile.mix.iter().collect();
        mix.sort_by_key(|&(_, count)| Reverse(count));
        let mix: Vec<String> = mix.iter().map(|(class, count)| format!("{count} {class}")).collect();
        notes.say(2, &mix.join(", "), Role::Faint);
    }

    /// Under `setmaxnreg`, each role has a main loop of its own.
    fn standing(&self, id: LoopId, work: &[LoopId], leading: &[LoopId]) -> Option<String> {
        let role = |id: LoopId| self.analysis.rows[self.analysis.loops[id].header].budget;
        let main = work.iter().copied().find(|&other| role(other) == role(id));
        match role(id) {
            _ if work.len() == 1 => None,
            Some(budget) => (main == Some(id)).then(|| format!("main loop of the role with {budget} registers")),
            None => (leading == [id]).then(|| "main loop".to_owned()),
        }
    }

    /// `FMA-bound: at least 1056 cycles a turn, 8 turns`
    fn pace(&self, id: LoopId, time: &LoopTime) -> String {
        let least = format!("at least {} a turn", count(time.cycles.floor() as usize, "cycle"));
        let mut words = if time.bound.unit == time.least_bound {
            format!("{}: {least}", either_bound(time.bound))
        } else {
            format!("likely {}; {least}, set by {}", either_bound(time.bound), unit_name(time.least_bound))
        };
        let mut nested = self.analysis.loops.iter().zip(&self.analysis.runs().loops);
        if nested.any(|(inner, run)| inner.parent == Some(id) && run.kind == LoopKind::Work) {
            words += ", inner loops counted once";
        }
        match self.analysis.runs().loops[id].trips {
            Trips::Constant(turns) => words + &format!(". {}", count(turns as usize, "turn")),
            _ => words,
        }
    }
}

fn tell_loads(notes: &mut Notes, time: &LoopTime) {
    let Some(most) = time.loads.first().map(|load| load.cycles).filter(|&most| most > 0.0) else { return };
    let width = notes.width.saturating_sub(36).clamp(6, MAX_BAR);
    let cells = |cycles: f64| (cycles / most * width as f64).round() as usize;
    for load in time.loads.iter().filter(|load| load.cycles >= SMALLEST_BAR * most) {
        let spilled = cells(load.spills).min(cells(load.cycles));
        let rest = cells(load.cycles) - spilled;
        let mut spans = vec![
            span(format!("    {:8}", unit_name(load.unit)), Role::Plain),
            span(bar(1, 1, rest), if load.unit == time.bound.unit { Role::Accent } else { Role::Faint }),
            span(glyphs::MEDIUM_SHADE.repeat(spilled), Role::Spill),
            span(format!("{:pad$} {:.0}", "", load.cycles, pad = width - rest - spilled), Role::Plain),
        ];
        spans.extend((load.spills >= 0.5).then(|| span(format!("  {:.0} for spills", load.spills), Role::Spill)));
        notes.entry(spans, None, Vec::new());
    }
}

/// Math per load and the share of reused operands, which rise as register tiling gets better.
pub(super) fn intensity(profile: &LoopProfile) -> Option<String> {
    let math = Some(profile.math()).filter(|&math| math > 0)?;
    let per = |loads: u32, space: &str| {
        (loads > 0).then(|| format!("{:.1} math per {space} load", f64::from(math) / f64::from(loads)))
    };
    let reuse = (100 * u64::from(profile.reused_operands)).checked_div(profile.operands.into());
    let parts = [
        per(profile.shared_loads, "shared"),
        per(profile.global_loads, "global"),
        reuse.filter(|&share| share > 0).map(|share| format!("{share}% of operands reused")),
    ];
    Some(Vec::from_iter(parts.into_iter().flatten()).join(", ")).filter(|text| !text.is_empty())
}
