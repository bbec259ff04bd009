use super::{Finding, Kind, Stake};
use crate::explain::Explainer;
use crate::explain::shares::quoted;
use crate::insight::SourceLine;
use crate::insight::diagnoses::IdleValues;

impl Explainer<'_> {
    pub(super) fn word_idle_values(&self, fact: &IdleValues<'_>) -> Finding {
        let IdleValues {
            owner,
            row,
            live,
            idle,
            definition,
            idle_loop,
            next_use,
            remake_in,
            may_be_overwritten,
            saving,
        } = *fact;
        let next_use = next_use.map_or_else(String::new, |row| format!(" Their next use is at {}.", self.place(row)));
        let remedy = match remake_in {
            Some(outer) => {
                format!("work them out again inside {}, which trades instructions for registers", self.loop_name(outer))
            }
            None => "load or compute them after the loop, next to their use".to_owned(),
        };
        let across = self.loop_name(idle_loop);
        let headline = match owner {
            Some(owner) if owner.names().is_empty() => {
                format!("{idle} registers ({}) are idle across {across}.", quoted(owner))
            }
            Some(owner) => format!("{} holds {idle} idle registers across {across}.", quoted(owner)),
            None if SourceLine::of(self.analysis, definition).is_none() => {
                format!("{idle} loaded registers are idle across {across}.")
            }
            None => format!("{} holds {idle} idle registers across {across}.", self.place(definition)),
        };
        let opcode = self.analysis.instruction(definition).syntax().opcode;
        let instruction = format!("the {opcode} at {}", self.address(definition));
        let origin = if self.is_quotable(definition, owner) && SourceLine::of(self.analysis, definition).is_some() {
            format!(
                "They come from {} (`{}`), starting with {instruction}.",
                self.place(definition),
                self.code(definition)
            )
        } else {
            format!("The first is made by {instruction}.")
        };
        Finding {
            kind: Kind::IdleValues,
            stake: Stake::Time(saving),
            headline,
            evidence: format!(
                "The loop never touches them, yet they are {idle} of the {live} live at {}. {origin}{next_use}",
                self.address(row)
            ),
            remedy: Some(if may_be_overwritten {
                remedy + ", if nothing writes that memory in between"
            } else {
                remedy
            }),
            row: Some(definition),
        }
    }
}
