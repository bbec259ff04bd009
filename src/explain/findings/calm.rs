//! With little to change, it says where the work is, what sets its pace, and why fewer registers are not offered.

use super::contents::Contents;
use super::{Finding, Kind, Stake};
use crate::analysis::{Bound, Unit};
use crate::explain::loops::either_bound;
use crate::explain::{Explainer, listed};
use crate::insight::Work;
use crate::listing::text::count;
use crate::sass::Operation;

/// A path that goes round more than one instruction in this many is one of several.
const BYPASSED_PART: usize = 20;

impl Explainer<'_> {
    pub(super) fn calm(&self) -> Finding {
        let work = Work::of(self.analysis);
        let Work { loops, code, .. } = &work;
        let lone = self.why_units_idle(&work);
        let bound = self.likely_bound(&work).filter(|_| lone.is_none());
        let contents = Contents::of(code, bound.filter(|_| !self.streams_in_bulk()));
        let also = if loops.len() > 1 { "They also have" } else { "It also has" };
        let mut sentences = Vec::from_iter(bound.and_then(|it| self.on_a_small_grid(&work, it)).map(str::to_owned));
        sentences.extend((!contents.rest.is_empty()).then(|| format!("{also} {}.", listed(&contents.rest))));
        let is_about_memory = bound.is_none_or(|it| it.units().any(|it| matches!(it, Unit::Memory | Unit::Latency)));
        match work.may_stay_in_shared(self.analysis) {
            true => sentences.push("Its generic accesses may be to shared memory.".to_owned()),
            false => sentences
                .extend(self.bytes_moved(code, !loops.is_empty()).filter(|_| is_about_memory && loops.len() < 2)),
        }
        sentences.extend(self.repeated_loads(code));
        sentences.extend(self.common_loads(code));
        sentences.extend(self.guarded_loads(code));
        sentences.extend(self.global_patterns(code).into_iter().filter(|_| !work.omits_fills));
        sentences.extend(
            self.shared_patterns(code).filter(|_| bound.is_some_and(|it| it.units().any(|it| it == Unit::Shared))),
        );
        sentences.extend(self.changes_of_layout(code));
        sentences.extend(self.divisions(code));
        sentences.extend(self.float_divisions(code).filter(|_| loops.len() < 3));
        sentences.extend(self.long_waits(&work).filter(|_| lone.is_none()));
        sentences.extend(code.waits_on_mbarrier.then(|| "Its warps wait on mbarriers.".to_owned()));
        sentences.extend(self.busiest_code(&code.rows));
        sentences.extend(self.lone_work(&work));
        sentences.extend(self.thin_work(&work));
        sentences.extend(self.other_loops(&work));
        sentences.extend(self.bulk_copies());
        let has_many_paths = BYPASSED_PART * work.bypassed > code.rows.len();
        sentences.extend(has_many_paths.then(|| "The counts are of one usual path.".to_owned()));
        let lacks_fp64 = self.analysis.time().is_some_and(|time| time.has_few_fp64_units());
        if lacks_fp64 && bound.is_some_and(|bound| bound.unit == Unit::Fp64) {
            sentences.push("This architecture has few FP64 units.".to_owned());
        }
        sentences.extend(self.unestimated_costs(&work));
        sentences.extend(self.registers_verdict());
        let headline = self.calm_headline(&work, bound, &contents.leading);
        Finding {
            kind: Kind::Calm,
            stake: Stake::Nothing,
            headline: lone
                .filter(|_| code.rows.len() > 2)
                .map_or(headline.clone(), |lone| format!("{lone} {headline}")),
            evidence: sentences.join(" "),
            remedy: self.more_throughput(bound, &work),
            row: loops.first().map(|&id| self.analysis.loops[id].header),
        }
    }

    fn calm_headline(&self, work: &Work<'_>, bound: Option<Bound>, leading: &[String]) -> String {
        let loops = &work.loops;
        let is_run = |&row: &usize| self.analysis.work_loops_around(row).next().is_some();
        let accesses =
            |admits: fn(Operation) -> bool| work.code.count(|it| it.unit == Unit::Memory && admits(it.operation));
        let only_writes = accesses(|it| it == Operation::Store) > 0 && accesses(|it| it != Operation::Store) == 0;
        let subject = match loops[..] {
            [] if work.code.rows.iter().any(is_run) => "No one loop dominates. Its code".to_owned(),
            [] if only_writes && !work.omits_fills && !self.streams_in_bulk() => {
                "It loads nothing. Its code".to_owned()
            }
            [] => "Its code".to_owned(),
            [id] => format!("Its main loop, at {},", self.loop_place(id)),
            _ if !work.lesser_loops.is_empty() => format!("{} of its chief loops", loops.len()),
            _ => format!("Its {} chief loops", loops.len()),
        };
        let [is, has] = if loops.len() > 1 { ["are", "have"] } else { ["is", "has"] };
        let size = count(work.code.rows.len(), "instruction");
        match bound {
            _ if leading.is_empty() && loops.is_empty() && work.code.rows.len() <= 2 => {
                "It is empty: it only exits.".to_owned()
            }
            _ if leading.is_empty() => format!("{subject} {has} {size}, with no accesses or floating point."),
            Some(_) if self.streams_in_bulk() => {
                format!(
                    "It is likely memory-bound, as bulk copies stream its data. {subject} {has} {} in {size}.",
                    listed(leading)
                )
            }
            Some(bound) => {
                let grid = if self.on_a_small_grid(work, bound).is_some() { " on a large grid" } else { "" };
                format!("{subject} {is} likely {}{grid}: {} in {size}.", either_bound(bound), listed(leading))
            }
            None => format!("{subject} {has} {} in {size}.", listed(leading)),
        }
    }
}
