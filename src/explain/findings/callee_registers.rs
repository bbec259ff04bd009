use super::{Finding, Kind, Stake};
use crate::analysis::Relief;
use crate::explain::Explainer;
use crate::insight::Language;
use crate::insight::diagnoses::{CalleeRegisters, Route};

impl Explainer<'_> {
    pub(super) fn word_callee_registers(&self, fact: &CalleeRegisters) -> Finding {
        let CalleeRegisters { registers, without, next_step, row, .. } = *fact;
        let name = fact.name.as_ref().map_or_else(|| "A called function".to_owned(), |name| format!("`{name}`"));
        let it = if fact.name.is_some() { &name } else { "that function" };
        let place = self.place(row);
        let cap = format!("the file of {it} with -maxrregcount={next_step}, which may spill");
        let (how, remedy, reached) = match fact.route {
            Route::Linked => (
                format!(
                    "The call at {place} leads to it. It was compiled apart, so no cap on the kernel alone can lower it."
                ),
                match self.analysis.has_recursion() {
                    true => format!("build {cap}"),
                    false => format!("let the compiler inline {it}, from a header or with -dlto, or build {cap}"),
                },
                next_step,
            ),
            Route::Pointer => (
                format!(
                    "Its address is taken, so the call through a pointer at {place} pays for it, whether it runs or not."
                ),
                format!("choose the function at compile time, with a template, so that only kernels that run {it} pay"),
                without,
            ),
        };
        Finding {
            kind: Kind::CalleeRegisters,
            stake: Stake::Time(
                self.analysis.saving(self.launch, Relief { registers: Some(reached), ..Relief::default() }),
            ),
            headline: format!("{name} sets the kernel's register count, at {registers}."),
            evidence: format!("The rest of the kernel needs {without}. {how} The estimate leaves out its time."),
            remedy: matches!(self.language(), Language::Cuda | Language::Cutlass).then_some(remedy),
            row: Some(row),
        }
    }
}
