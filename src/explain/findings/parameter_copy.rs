use super::{Finding, Kind};
use crate::explain::Explainer;
use crate::insight::Language;
use crate::insight::diagnoses::ParameterCopy;

impl Explainer<'_> {
    pub(super) fn word_parameter_copy(&self, ParameterCopy { parameter, object }: &ParameterCopy) -> Finding {
        let name = self.object_name(object).unwrap_or_else(|| (parameter.position + 1).to_string());
        let because = self.why_on_the_stack(object).map(|why| format!(": {why}")).unwrap_or_default();
        let has_attribute = matches!(self.language(), Language::Cuda | Language::Cutlass)
            && self.analysis.kernel.info.arch.is_none_or(|arch| !arch.predates_volta());
        let declare = format!("declare parameter {name} const __grid_constant__");
        let (evidence, remedy) = match parameter.is_changed {
            true => (
                "The kernel writes to it, so each thread needs a copy of its own.",
                format!("keep what changes in variables of its own, and then {declare}"),
            ),
            false => (
                "It arrives in constant memory, where it could be read in place.",
                format!("{declare}, as long as nothing writes to it"),
            ),
        };
        Finding {
            kind: Kind::ParameterCopy,
            stake: self.stake_of(&object.rows),
            headline: format!("Each thread copies parameter {name} ({} B) to its stack{because}.", parameter.bytes),
            evidence: evidence.to_owned(),
            remedy: has_attribute.then_some(remedy),
            row: object.rows.first().copied(),
        }
    }
}
