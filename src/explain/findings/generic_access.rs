use super::{Finding, Kind, Stake};
use crate::analysis::Relief;
use crate::explain::{Explainer, series};
use crate::insight::Language;
use crate::insight::diagnoses::{GenericAccess, Pointer};
use crate::listing::text::count;
use crate::sass::Operation;

/// The accesses would stay, and only shed the test of their address. This part of their cost is a guess.
const AVOIDABLE: f64 = 0.1;

impl Explainer<'_> {
    pub(super) fn word_generic_access(&self, fact: &GenericAccess) -> Finding {
        let GenericAccess { rows, pointer, explained } = fact;
        let runs = |row: &usize| self.analysis.runs_of(*row);
        let row = explained.iter().rev().max_by(|one, other| runs(one).total_cmp(&runs(other))).copied();
        let function = row.map(|row| self.function_words(row)).unwrap_or_default();
        let loads = rows.iter().filter(|&&row| self.analysis.rows[row].effects.operation == Operation::Load).count();
        let kinds = [(loads, "generic load"), (rows.len() - loads, "generic store")];
        let kinds = kinds.into_iter().filter(|&(number, _)| number > 0).map(|(number, noun)| count(number, noun));

        let is_cuda = matches!(self.language(), Language::Cuda | Language::Cutlass);
        let assume = is_cuda.then(|| {
            "if it always leads to one kind of memory, say so with __builtin_assume(__isGlobal(p)), or __isShared"
                .to_owned()
        });
        let (why, remedy) = match pointer {
            Pointer::Stack(object) => {
                let name = object.as_ref().and_then(|object| self.object_name(object));
                let name = name.unwrap_or_else(|| "a variable".to_owned());
                let remedy = format!("read {name} by a statement of its own, not through that pointer");
                (format!("may lead to {name}, on the stack"), Some(remedy))
            }
            Pointer::Parameter => {
                let callee = row.map(|row| &self.analysis.functions[self.analysis.rows[row].function]);
                let can_inline = callee.is_some_and(|it| !it.call_sites.is_empty()) && !self.analysis.has_recursion();
                let inline = self.spell_inlining(&function).filter(|_| can_inline);
                (format!("is a parameter of {function}, which was not inlined"), inline.or(assume))
            }
            Pointer::Shared => (
                "may lead to shared memory or elsewhere".to_owned(),
                Some("branch on which it is, with a pointer of its own on each side".to_owned()),
            ),
            Pointer::Loaded => ("is itself loaded from memory".to_owned(), assume),
            Pointer::Unknown => ("comes from where the compiler cannot follow it".to_owned(), assume),
        };
        let which = if explained.len() < rows.len() {
            format!("For {} of them, the", explained.len())
        } else {
            "The".to_owned()
        };
        Finding {
            kind: Kind::GenericAccess,
            stake: Stake::Time(AVOIDABLE * self.analysis.saving(self.launch, Relief { rows, ..Relief::default() })),
            headline: format!("{} at {}.", series(kinds), series(self.places(rows))),
            evidence: format!(
                "{which} pointer {why}, so the compiler cannot use the instructions for global or shared memory."
            ),
            remedy,
            row,
        }
    }
}
