//! What one instruction does, which registers it uses, and how it is scheduled.

use super::addresses::{bank_words, line_words, pattern_caveats};
use super::measured::{grouped, stall_mix};
use super::{Note, counted, series};
use crate::analysis::{AccessKind, Analysis};
use crate::describe::Description;
use crate::listing::measured::percent;
use crate::listing::text::{self, span};
use crate::listing::{Role, Span, highlight};
use crate::sass::{Class, RegSet, Scoreboard};

/// For the names in front of values.
const NAME_WIDTH: usize = 8;
/// A name that would take more than one part in this many of the width gets a line of its own.
const MAX_NAME_SHARE: usize = 3;

struct Facts {
    notes: Vec<Note>,
    width: usize,
}

pub fn instruction_notes(analysis: &Analysis, row: usize, width: usize) -> Vec<Note> {
    let instruction = analysis.instruction(row);
    let mut facts = Facts { notes: Vec::new(), width };
    match instruction.text.len() <= width {
        true => facts.push(highlight(&instruction.text).iter().map(|part| span(&part.text, part.role)).collect()),
        false => {
            for line in text::wrap(&instruction.text, Role::Plain, width.max(1)) {
                facts.push(line);
            }
        }
    }
    let description = Description::of(instruction, &analysis.kernel.info);
    facts.meaning(analysis, row, &description);
    facts.registers(analysis, row, &description);
    facts.measured(analysis, row);
    facts.schedule(analysis, row);
    facts.notes
}

impl Facts {
    fn push(&mut self, spans: Vec<Span<'static>>) {
        self.notes.push(Note { spans, ..Note::default() });
    }

    /// A name, and a value that wraps beside it.
    fn add(&mut self, name: &str, value: &str, role: Role) {
        let is_long = name.len() >= NAME_WIDTH.max(self.width / MAX_NAME_SHARE);
        if is_long {
            self.push(text::clipped(vec![span(name, Role::Faint)], self.width));
        }
        let (mut name, indent) = if is_long { ("", NAME_WIDTH) } else { (name, NAME_WIDTH.max(name.len() + 1)) };
        for line in text::wrap(value, role, self.width.saturating_sub(indent).max(1)) {
            self.push([vec![span(format!("{:indent$}", std::mem::take(&mut name)), Role::Faint)], line].concat());
        }
    }

    fn meaning(&mut self, analysis: &Analysis, row: usize, description: &Description) {
        match &description.summary {
            Some(summary) => self.add("does", summary, Role::Plain),
            None => self.add("does", "This opcode is not known.", Role::Warning),
        }
        if let Some(formula) = &description.formula {
            self.add("here", formula, Role::Strong);
        }
        if let Some(idiom) = &description.idiom {
            self.add("idiom", idiom, Role::Plain);
        }
        let facts = &analysis.rows[row];
        match facts.guard.map(|guard| (guard.reg, guard.negated)) {
            Some((Some(reg), negated)) => self.add("runs", &format!("only where {reg} is {}", !negated), Role::Plain),
            Some((None, _)) => self.add("runs", "never: its guard is always false", Role::Plain),
            None if !facts.reachable => self.add("runs", "never: no known path leads here", Role::Plain),
            None => {}
        }
        if let Some(visit) = analysis.threads().visits[row] {
            let words = if facts.effects.class == Class::SharedMemory { bank_words } else { line_words };
            self.add("lanes", &words(visit.pattern), Role::Plain);
            pattern_caveats(analysis.threads(), visit).for_each(|caveat| self.add("", &caveat, Role::Faint));
        }
        for (name, meaning) in &description.modifiers {
            if let Some(meaning) = meaning {
                self.add(name, meaning, Role::Plain);
            }
        }
        for (name, _) in description.modifiers.iter().filter(|(_, meaning)| meaning.is_none()) {
            self.add(name, "not known", Role::Faint);
        }
        for (name, meaning) in &description.operands {
            self.add(name, meaning, Role::Plain);
        }
    }

    fn registers(&mut self, analysis: &Analysis, at: usize, description: &Description) {
        let row = &analysis.rows[at];
        let mut list = |name: &str, set: RegSet, role: Role| {
            if set.is_empty() { self.add(name, "none", Role::Faint) } else { self.add(name, &set.to_string(), role) }
        };
        list("writes", row.effects.writes - RegSet::from_iter(description.gate), Role::Written);
        list("reads", row.effects.reads, Role::Read);
        if let Some(access) = row.memory {
            let (what, role) = match access.kind {
                AccessKind::Spill => ("a spilled value", Role::Spill),
                AccessKind::SharedSpill => ("a value spilled to shared memory", Role::Spill),
                AccessKind::Save => ("the caller's register", Role::Local),
                AccessKind::Argument => ("a stack argument", Role::Local),
                AccessKind::Unsure => {
                    ("a local variable or a spill: with no tags, this input cannot tell", Role::Local)
                }
                AccessKind::Array => ("a local array or struct", Role::Local),
            };
            let inferred = if analysis.has_exact_accesses { "" } else { " (inferred)" };
            let name = if access.is_store { "stores" } else { "loads" };
            self.add(name, &format!("{} B of {what}{inferred}", access.bytes), role);
        }
        if let Some(adds) = analysis.callee_adds(at) {
            self.add("callee", &format!("adds up to {}", counted(adds, "register")), Role::Local);
        }
        if row.effects.doubt.is_some() {
            self.add("note", "these registers are a cautious guess", Role::Warning);
        }
    }

    fn measured(&mut self, analysis: &Analysis, row: usize) {
        let Some(profile) = analysis.kernel.code.profile.as_deref() else { return };
        let Some(measure) = profile.at(row) else { return };
        if let Some(times) = measure.executed {
            self.add("ran", &format!("{} times", grouped(times)), Role::Plain);
        }
        if let Some((samples, share)) = measure.samples.zip(profile.shares(measure)[0]) {
            let reasons = stall_mix(profile, measure).map(|mix| format!(": {mix}")).unwrap_or_default();
            self.add("samples", &format!("{} ({} of all){reasons}", grouped(samples), percent(share)), Role::Plain);
        }
    }

    fn schedule(&mut self, analysis: &Analysis, row: usize) {
        let instruction = analysis.instruction(row);
        for wait in instruction.waits() {
            let setters = analysis.setters_nearest_first(row, [wait.scoreboard]);
            let until = match wait.leaves {
                0 => format!("for {}", wait.scoreboard),
                leaves => format!("for all but {leaves} on {}", wait.scoreboard),
            };
            let named = |&setter: &usize| {
                let setter = analysis.instruction(setter);
                format!("{} at {:#x}", setter.syntax().opcode, setter.address)
            };
            let names = setters.iter().map(named);
            let by = if setters.is_empty() {
                ", which nothing here has set since it was last clear".to_owned()
            } else {
                format!(", set by {}", series(names))
            };
            let first = self.notes.len();
            self.add("waits", &(until + &by), Role::Plain);
            self.notes[first].row = setters.first().copied();
            self.notes[first].related = setters;
        }
        let Some(code) = instruction.control() else {
            let reason = analysis.kernel.why_no_control_codes().unwrap_or("The input gives this row no control code");
            return self.add("stall", &format!("{reason}."), Role::Faint);
        };
        for (scoreboard, until) in [(code.read, "its sources have been read"), (code.write, "it has finished")] {
            if let Some(number) = scoreboard {
                self.add("sets", &format!("{} until {until}", Scoreboard::Numbered(number)), Role::Plain);
            }
        }
        let stall = match code.stall {
            0 => "no count of cycles is given".to_owned(),
            cycles => format!("at least {} to the warp's next instruction", counted(cycles, "cycle")),
        };
        self.add("stall", &(stall + if code.yields { "; yields to other warps" } else { "" }), Role::Plain);
    }
}
