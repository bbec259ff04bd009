use super::{Finding, Kind, Stake};
use crate::explain::{Explainer, series};
use crate::insight::Language;
use crate::insight::diagnoses::{Recursion, RecursiveFunction};

impl Explainer<'_> {
    pub(super) fn word_recursion(&self, fact: &Recursion) -> Finding {
        let name = |function: &RecursiveFunction| {
            function.name.as_ref().map_or_else(|| "a called function".to_owned(), |name| format!("`{name}`"))
        };
        let level = |function: &RecursiveFunction| match function.frame_bytes {
            Some(bytes) => format!("{} ({bytes} B of stack a level)", name(function)),
            None => name(function),
        };
        let call = fact.row.map(|row| format!("It recurses at {}. ", self.place(row))).unwrap_or_default();
        let limit = match self.language() {
            Language::Cuda | Language::Cutlass => {
                ", or cover the deepest case with cudaDeviceSetLimit(cudaLimitStackSize, bytes)"
            }
            Language::Julia => ", or cover the deepest case with CUDA.limit!(CUDA.LIMIT_STACK_SIZE, bytes)",
            Language::Triton | Language::Inductor => "",
        };
        Finding {
            kind: Kind::Recursion,
            stake: Stake::Overriding,
            headline: format!("Recursion in {}.", series(fact.functions.iter().map(level))),
            evidence: format!(
                "{call}The compiler cannot bound the stack, so a thread gets the driver's limit, 1 KiB by default. \
                 Going deeper faults."
            ),
            remedy: Some(format!("write it as a loop, with a stack of your own{limit}")),
            row: fact.row,
        }
    }
}
