//! Spills and calls, entry by entry.

use super::{Explainer, Notes, counted, owner_words, series};
use crate::analysis::{AccessKind, Analysis, Certainty, Traffic};
use crate::insight::diagnoses::traffic_of;
use crate::insight::{Callee, Owner, Share, Story};
use crate::listing::text::{clipped, count, padded, span};
use crate::listing::{Role, Span};

const KINDS: [(AccessKind, &str); 6] = [
    (AccessKind::Spill, "Spills to local memory"),
    (AccessKind::SharedSpill, "Spills to shared memory"),
    (AccessKind::Unsure, "Variables or spills (the input cannot tell which)"),
    (AccessKind::Save, "Callee saves (not spills)"),
    (AccessKind::Array, "Local arrays and variables (not spills)"),
    (AccessKind::Argument, "Call arguments (not spills)"),
];

/// `440 B stored, 380 B loaded`
pub(super) fn stored_and_loaded(traffic: Traffic) -> String {
    format!("{} B stored, {} B loaded", traffic.store_bytes, traffic.load_bytes)
}

/// Why the spill figures are not exact, and what would make them so.
pub fn spill_doubt_cause(analysis: &Analysis) -> Option<&'static str> {
    Some(match analysis.spills.certainty() {
        Certainty::Exact => return None,
        Certainty::AtLeast if analysis.kernel.info.awaits_link => {
            "Its callees may spill too: they are not linked yet. Open the linked library or executable."
        }
        Certainty::AtLeast => "Its callees may spill too: only a cubin from CUDA 12.6 or later says how much.",
        _ if analysis.kernel.info.has_spill_tags => {
            "Inferred: its spill tags do not cover its code. ptxas loses them past 8,192 spills."
        }
        _ => "Inferred: this input has no spill tags. A cubin from CUDA 12.6 or later has them.",
    })
}

/// The same, and by how much they may be off.
pub fn spill_doubt(analysis: &Analysis) -> Option<String> {
    let cause = spill_doubt_cause(analysis)?;
    Some(match analysis.doubtful_bytes() {
        0 => cause.to_owned(),
        bytes => format!("{cause} {bytes} B of other local traffic could be spills too."),
    })
}

impl Explainer<'_> {
    pub(super) fn no_spills(&self) -> &'static str {
        if self.analysis.spills.is_exact() { "No spills." } else { "No spills seen." }
    }

    pub(super) fn tell_spills(&self, notes: &mut Notes) {
        let stories = &self.insight.stories;
        match self.insight.peak_demand(self.analysis).filter(|_| stories.iter().any(Story::is_spill)) {
            Some((row, demand)) => {
                let live = self.analysis.rows[row].live;
                let slots = self.insight.spill_slots[row];
                let words = format!("Demand peaks at up to {demand}: {live} registers + {}", counted(slots, "slot"));
                notes.entry(vec![span(words, Role::Strong)], Some(row), Vec::new());
            }
            None if self.analysis.spills.unmarked().total().is_empty() => notes.say(0, self.no_spills(), Role::Good),
            None => notes.say(0, "No spills in the kernel's own code.", Role::Plain),
        }
        if let Some(doubt) = spill_doubt(self.analysis) {
            notes.say(0, &doubt, Role::Warning);
        }
        for (callee, spills) in self.analysis.spilling_callees() {
            let words = format!("Its callee {} spills: {}", callee.short_name(), stored_and_loaded(spills.total()));
            notes.say(0, &words, Role::Spill);
        }
        for (kind, title) in KINDS {
            let of_kind: Vec<&Story> = stories.iter().filter(|story| story.kind == kind).collect();
            if !of_kind.is_empty() {
                notes.gap();
                notes.say(0, &format!("{title}: {}", stored_and_loaded(traffic_of(&of_kind))), Role::Plain);
                self.tell_stories(notes, self.insight.story_shares(self.analysis, of_kind));
            }
        }
    }

    fn tell_stories(&self, notes: &mut Notes, shares: Vec<Share<&Story>>) {
        let label = |share: &Share<&Story>| match share.owner.and_then(owner_words) {
            Some(words) => span(words, Role::Label),
            None => span(share.maker.map(|row| self.place(row)).unwrap_or_default(), Role::Source),
        };
        let has_inferred = shares.iter().any(|share| share.owner.is_some_and(Owner::is_inferred));
        let heading = span(if has_inferred { "whose (inferred)" } else { "from" }, Role::Faint);
        let widest = shares.iter().take(notes.limit).map(|share| label(share).width()).max().unwrap_or(0);
        let column = widest.min(notes.width / 2).max(heading.width());
        let cell = |label| padded(clipped(vec![label], column), column + 1);
        let samples = if self.sample_share([]).is_some() { "stall  " } else { "" };
        let columns = format!(" bytes  stores, loads  where         at      {samples}value made by");
        notes.entry([cell(heading), vec![span(columns, Role::Faint)]].concat(), None, Vec::new());
        notes.list(shares.iter(), |notes, share| {
            let spans = [cell(label(share)), self.accesses(share), self.making(share)].concat();
            notes.entry(spans, share.maker, share.rows());
        });
    }

    fn accesses(&self, share: &Share<&Story>) -> Vec<Span<'static>> {
        let stories = &share.items;
        let stores: usize = stories.iter().map(|story| story.stores.len()).sum();
        let loads: usize = stories.iter().map(|story| story.loads.len()).sum();
        let depth = stories.iter().map(|story| story.loop_depth).max().unwrap_or(0);
        let deepest = share.rows().into_iter().find(|&row| self.analysis.rows[row].loop_depth == depth);
        let nesting = if depth > 0 { format!("loop depth {depth}") } else { "no loop".to_owned() };
        let role = if stories.iter().any(|story| story.is_spill()) { Role::Spill } else { Role::Local };
        vec![
            span(format!("{:4} B  ", share.bytes()), role),
            span(format!("{stores:3} st {loads:3} ld  "), Role::Plain),
            span(format!("{nesting:12}  "), if depth > 0 { Role::Warning } else { Role::Faint }),
            span(format!("{:7} ", deepest.map(|row| self.address(row)).unwrap_or_default()), Role::Address),
            span(self.sample_share(share.rows()).map(|share| format!("{share} ")).unwrap_or_default(), Role::Strong),
        ]
    }

    /// What made the costliest of the values.
    fn making(&self, share: &Share<&Story>) -> Vec<Span<'static>> {
        let Some(made) = share.maker else { return Vec::new() };
        let code = span(self.code(made), Role::Plain);
        match share.owner {
            None => vec![code],
            owner if self.is_quotable(made, owner) => vec![span(format!("{}  ", self.place(made)), Role::Source), code],
            Some(_) => vec![span(&*self.analysis.instruction(made).text, Role::Plain)],
        }
    }

    pub(super) fn tell_calls(&self, notes: &mut Notes) {
        if self.insight.callees.is_empty() {
            notes.say(0, "No calls.", Role::Faint);
        }
        notes.list(self.insight.callees.iter(), |notes, callee| {
            let spans = vec![
                span(format!("{}  ", callee.name), Role::Strong),
                span(count(callee.sites.len(), "call"), Role::Plain),
            ];
            notes.entry(spans, callee.sites.first().copied(), callee.sites.clone());
            notes.say(2, &self.call_cost(callee), Role::Plain);
            if let Some(remedy) = self.to_avoid(callee) {
                notes.say(2, &format!("To avoid it: {remedy}."), Role::Good);
            }
        });
    }

    pub(super) fn call_cost(&self, callee: &Callee) -> String {
        let slots_across = callee.sites.iter().map(|&row| self.insight.spill_slots[row]).max().unwrap_or(0);
        let from =
            if callee.lines.is_empty() { String::new() } else { format!("Called from {}. ", series(&callee.lines)) };
        let cost = match callee.adds {
            Some(adds) => {
                format!("It adds up to {} to a call site, reaching {} live.", counted(adds, "register"), callee.reaches)
            }
            None => format!("Its own registers are not in this listing; up to {} are live at a call.", callee.reaches),
        };
        let spills = match (callee.spill_bytes_near, slots_across) {
            (0, 0) => String::new(),
            (near, 0) => format!(" {near} B of spills lie next to the calls."),
            (near, slots) => format!(
                " {near} B of spills lie next to the calls, and up to {} are live across one.",
                counted(slots, "spill slot")
            ),
        };
        format!("{from}{cost}{spills}")
    }
}
