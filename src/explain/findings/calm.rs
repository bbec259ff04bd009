//! With little to change, it says where the work is, what sets its pace, and why fewer registers are not offered.

use super::contents::Contents;
use super::{Finding, Kind, Stake};
use crate::analysis::{Bound, Unit};
use crate::explain::loops::either_bound;
use crate::explain::{Explainer, listed};
use crate::insight::diagnoses::{Limiter, Pace};
use crate::insight::{Bulk, Work};
use crate::listing::text::count;
use crate::sass::Operation;

/// A path that goes round more than one instruction in this many is one of several.
const BYPASSED_PART: usize = 20;
/// With one instruction in this many for FP64, a chip that has few units for it waits on those.
const DOUBLE_PART: usize = 8;

impl Explainer<'_> {
    pub(super) fn calm(&self, pace: &Pace<'_>) -> Finding {
        let work @ Work { loops, code, .. } = &pace.chief.work;
        let few_threads = self.too_few_threads(work);
        let bound = pace.chief.bound().filter(|_| few_threads.is_none());
        let is_idle = few_threads.is_some() || matches!(pace.chief.limiter, Limiter::Wait(_));
        let contents = Contents::of(code, bound.filter(|_| work.bulk != Some(Bulk::Stream)));
        let also = if loops.len() > 1 { "They also have" } else { "It also has" };
        let mut sentences = self.hidden_costs(work, bound);
        sentences.extend(bound.and_then(|it| self.on_a_small_grid(work, it)));
        sentences.extend((!contents.rest.is_empty()).then(|| format!("{also} {}.", listed(&contents.rest))));
        sentences.extend(self.movement(work, bound));
        sentences.extend(self.divisions(work));
        sentences.extend(self.float_divisions(code).filter(|_| loops.len() < 3));
        sentences.extend(self.long_waits(work).filter(|_| !is_idle));
        sentences.extend(code.waits_on_mbarrier.then(|| "Its warps wait on mbarriers.".to_owned()));
        sentences.extend(self.busiest_source(&code.rows).map(|source| format!("Much of this code is from {source}.")));
        sentences.extend(self.lone_work(work));
        sentences.extend(self.thin_work(work).filter(|_| pace.others.is_empty() || is_idle || bound.is_some()));
        sentences.extend(self.rival_phases(pace));
        sentences.extend(self.other_loops(pace));
        if work.bulk == Some(Bulk::Stream) {
            sentences.push("The counts do not show the size of a bulk copy.".to_owned());
        }
        if BYPASSED_PART * work.bypassed > code.rows.len() {
            sentences.push("The counts are of one usual path.".to_owned());
        }
        let lacks_fp64 = self.analysis.time().is_some_and(|time| time.has_few_fp64_units());
        let has_doubles = DOUBLE_PART * code.count(|it| it.unit == Unit::Fp64) >= code.rows.len();
        if lacks_fp64 && bound.map_or(has_doubles, |bound| bound.units().any(|unit| unit == Unit::Fp64)) {
            sentences.push("This architecture has few FP64 units.".to_owned());
        }
        sentences.extend(self.unestimated_costs(work));
        sentences.extend(self.registers_verdict());
        let cause = match &pace.chief.limiter {
            Limiter::Wait(wait) if pace.others.is_empty() => few_threads.or_else(|| Some(self.why_units_idle(wait))),
            _ => few_threads,
        };
        let headline = match pace.others.is_empty() || bound != pace.chief.bound() {
            true => self.calm_headline(pace, bound, &contents.leading),
            false => self.headline_of_phases(pace),
        };
        Finding {
            kind: Kind::Calm,
            stake: Stake::Nothing,
            headline: cause
                .filter(|_| code.rows.len() > 2)
                .map_or(headline.clone(), |cause| format!("{cause} {headline}")),
            evidence: sentences.join(" "),
            remedy: self.more_throughput(bound, &pace.chief),
            row: loops.first().map(|&id| self.analysis.loops[id].header),
        }
    }

    fn headline_of_phases(&self, pace: &Pace<'_>) -> String {
        let loops = &pace.chief.work.loops;
        let doubt = self.what_decides(pace);
        format!(
            "It has {} chief loops{doubt}. {} at {} {}.",
            pace.chief_loops().len(),
            if loops.len() > 1 { "Those" } else { "The one" },
            self.loop_places(loops),
            self.phase_words(&pace.chief)
        )
    }

    fn calm_headline(&self, pace: &Pace<'_>, bound: Option<Bound>, leading: &[String]) -> String {
        let work @ Work { loops, code, .. } = &pace.chief.work;
        let is_run = |&row: &usize| self.analysis.work_loops_around(row).next().is_some();
        let accesses = |admits: fn(Operation) -> bool| code.count(|it| it.unit == Unit::Memory && admits(it.operation));
        let only_writes = accesses(|it| it == Operation::Store) > 0 && accesses(|it| it != Operation::Store) == 0;
        let streams = work.bulk == Some(Bulk::Stream);
        let subject = match loops[..] {
            [] if code.rows.iter().any(is_run) && pace.inner.is_none() => "No one loop dominates. Its code".to_owned(),
            [] if only_writes && !work.omits_fills && !streams => "It loads nothing. Its code".to_owned(),
            [] => "Its code".to_owned(),
            [id] if !pace.for_other_data.is_empty() => {
                let all = pace.for_other_data.len() + 1;
                format!("Its data choose among {all} such loops. A lean one, at {},", self.loop_place(id))
            }
            [id] if !pace.others.is_empty() => format!("Its loop at {}", self.loop_place(id)),
            [id] => format!("Its main loop, at {},", self.loop_place(id)),
            _ if pace.lesser_loops.len() + pace.others.len() > 0 => format!("{} of its chief loops", loops.len()),
            _ => format!("Its {} chief loops", loops.len()),
        };
        let [is, has] = if loops.len() > 1 { ["are", "have"] } else { ["is", "has"] };
        let size = count(code.rows.len(), "instruction");
        let contents = format!("{} in {size}", listed(leading));
        match bound {
            _ if leading.is_empty() && loops.is_empty() && code.rows.len() <= 2 => {
                "It is empty: it only exits.".to_owned()
            }
            _ if leading.is_empty() => format!("{subject} {has} {size}, with no accesses or floating point."),
            Some(bound) if streams => {
                let bound = either_bound(bound);
                format!("It is likely {bound}, as bulk copies stream its data. {subject} {has} {contents}.")
            }
            Some(bound) => {
                let is_for_any_grid = bound.unit == Unit::Latency || bound.units().any(|it| it == Unit::Tensor);
                let grid = if is_for_any_grid { "" } else { " on a large grid" };
                format!("{subject} {is} likely {}{grid}: {contents}.", either_bound(bound))
            }
            None => format!("{subject} {has} {contents}."),
        }
    }
}
