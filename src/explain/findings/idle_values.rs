use super::{Finding, Kind};
use crate::explain::Explainer;
use crate::insight::diagnoses::IdleValues;

impl Explainer<'_> {
    pub(super) fn word_idle_values(&self, fact: &IdleValues) -> Finding {
        let IdleValues { row, live, idle, definition, idle_loop, next_use, remake_in } = *fact;
        let next_use = next_use.map_or_else(String::new, |row| format!(" Their next use is at {}.", self.place(row)));
        let remedy = match remake_in {
            Some(outer) => {
                format!("work them out again inside {}, which trades instructions for registers", self.loop_name(outer))
            }
            None => "load or compute them after the loop, next to their use".to_owned(),
        };
        Finding {
            kind: Kind::IdleValues,
            headline: format!(
                "{} holds {idle} idle registers across {}.",
                self.place(definition),
                self.loop_name(idle_loop)
            ),
            evidence: format!(
                "The loop never touches what `{}` made (from the {} at {}), yet that is {idle} of the {live} live at {}.{next_use}",
                self.code(definition),
                self.analysis.instruction(definition).syntax().opcode,
                self.address(definition),
                self.address(row)
            ),
            remedy: Some(remedy),
            row: Some(definition),
        }
    }
}
