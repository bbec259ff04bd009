//! Verdicts that need no disassembly.

use super::{Budget, Counterpart, Judge, Judgement, View};
use crate::analysis::{Launch, Occupancy, Unknown};
use crate::load::{Entry, Sketch};

/// Failing kernels are disassembled for their lines and owners, up to this many. A library may have thousands.
const MOST_TRACED: usize = 100;
/// Without line info there are no lines to find, and few owners.
const MOST_TRACED_WITHOUT_LINES: usize = 5;

/// The verdict that its code would give, with no lines or owners. `None` if only the code can tell.
pub fn judge_by_headers(
    entry: &Entry,
    budget: Budget,
    launch: Launch,
    earlier: Option<&Counterpart<'_>>,
) -> Option<Judgement> {
    let sketch = entry.sketch()?;
    let launch = budget.launch(launch);
    let needs_spills = budget.max_spill_bytes.is_some() || earlier.is_some();
    if (needs_spills && !sketch.has_spills)
        || (budget.max_stack_bytes.is_some() && !sketch.has_stack)
        || budget.min_occupancy.is_some_and(|limit| turns_on_dynamic_shared(&sketch, launch, limit))
    {
        return None;
    }
    let mut judge = Judge::new(&sketch.analysis, View::Headers { has_line_info: sketch.has_line_info }, launch);
    // Unchanged code is excused much, and inherits from its original. So only a known kernel's clean pass is sure.
    if let Some(counterpart) = earlier {
        judge.against_baseline(counterpart);
        if !matches!(counterpart, Counterpart::Known(_)) || !judge.judgement.is_pass() {
            return None;
        }
    }
    judge.against_budget(budget);
    Some(judge.conclude())
}

/// Whether it meets the limit only if it uses none, which the code shows.
fn turns_on_dynamic_shared(sketch: &Sketch, launch: Launch, limit: f64) -> bool {
    let occupancy = Occupancy::of(&sketch.analysis.kernel.info, launch);
    limit > 0.0 && occupancy.is_some_and(|it| it.unknown == Some(Unknown::DynamicShared) && it.percent() >= limit)
}

/// The positions of the failing kernels that are worth disassembling.
pub fn to_trace(judgements: &[Option<Judgement>]) -> Vec<usize> {
    let failing = |lacks_line_info: bool| {
        let is_wanted = move |judgement: &Judgement| {
            judgement.failures.first().is_some_and(|failure| failure.lacks_line_info == lacks_line_info)
        };
        (0..judgements.len()).filter(move |&position| judgements[position].as_ref().is_some_and(is_wanted))
    };
    failing(false).take(MOST_TRACED).chain(failing(true).take(MOST_TRACED_WITHOUT_LINES)).collect()
}
