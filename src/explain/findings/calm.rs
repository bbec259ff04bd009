//! With little to change, it says where the work is, what sets its pace, and why fewer registers are not offered.

use super::{Finding, Kind, Stake};
use crate::analysis::{Bound, Focus, LoopKind, Occupancy, Trips, Unit};
use crate::explain::loops::either_bound;
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::{Hindrance, OccupancyStep, Step, warps};
use crate::insight::{Inventory, Language, Tally};
use crate::listing::text::count;
use crate::sass::Operation;

/// With no loop and no more instructions than this, a bound says little.
const TINY: usize = 32;
/// Of the kinds of arithmetic, those with less than one part in this many of the instructions go unsaid.
const RARE_ARITHMETIC: usize = 12;
const MAX_OPCODES: usize = 6;
/// Shared loads that each feed no more arithmetic than this leave room for a larger tile in registers.
const LITTLE_REUSE: usize = 4;

impl Explainer<'_> {
    pub(super) fn calm(&self) -> Finding {
        let focus = self.analysis.focus();
        let code = Inventory::of(self.analysis, focus.loop_id());
        let bound = self.sure_bound(focus, &code);
        let (leading, rest) = contents(&code, bound);
        let subject = self.subject(focus);
        let size = count(code.rows.len(), "instruction");
        let headline = match bound {
            _ if leading.is_empty() => format!("{subject} has {size}, and no accesses or floating-point work."),
            Some(bound) => format!("{subject} is likely {}: {} in {size}.", either_bound(bound), listed(&leading)),
            None => format!("{subject} has {} in {size}.", listed(&leading)),
        };
        let mut sentences = Vec::from_iter((!rest.is_empty()).then(|| format!("It also has {}.", listed(&rest))));
        sentences.extend(self.surroundings(focus, &code));
        sentences.extend(self.busiest_code(&code.rows));
        sentences.extend(self.unestimated_costs(&code));
        sentences.extend(self.registers_verdict());
        Finding {
            kind: Kind::Calm,
            stake: Stake::Nothing,
            headline,
            evidence: sentences.join(" "),
            remedy: bound.and_then(|bound| self.against_bound(bound, focus, &code)),
            row: focus.loop_id().map(|id| self.analysis.loops[id].header),
        }
    }

    /// `None` where it would rest on the guessed count of an inner loop, or the launch is likely to take longer.
    fn sure_bound(&self, focus: Focus, code: &Inventory<'_>) -> Option<Bound> {
        let analysis = self.analysis;
        let is_guessed = |&row: &usize| {
            let inner = analysis.work_loops_around(row).next().filter(|&inner| Some(inner) != focus.loop_id());
            inner.is_some_and(|inner| !matches!(analysis.runs.loops[inner].trips, Trips::Constant(_)))
        };
        let is_mostly_guessed = 3 * code.rows.iter().filter(|row| is_guessed(row)).count() > code.rows.len();
        let is_sure = !is_mostly_guessed && !self.is_slight(focus, code);
        analysis.time.as_ref().filter(|_| is_sure).map(|time| time.bound(analysis, focus.loop_id(), self.launch))
    }

    /// It is over in a few instructions, or meant for one thread.
    pub(super) fn is_slight(&self, focus: Focus, code: &Inventory<'_>) -> bool {
        let reads_index = |&row: &usize| {
            ["SR_TID", "SR_LANEID", "SR_CTAID"].iter().any(|name| self.analysis.instruction(row).text.contains(name))
        };
        let is_kernel = self.analysis.kernel.info.is_entry != Some(false);
        focus == Focus::Whole && is_kernel && (code.rows.len() <= TINY || !code.rows.iter().any(reads_index))
    }

    fn subject(&self, focus: Focus) -> String {
        let has_loops = self.analysis.runs.loops.iter().any(|run| run.kind == LoopKind::Work);
        match focus {
            Focus::Main(id) => format!("Its main loop, at {},", self.loop_place(id)),
            Focus::Contender(id) => format!("One of its heaviest loops, at {},", self.loop_place(id)),
            Focus::Whole if has_loops => "No loop stands out. Its code".to_owned(),
            Focus::Whole => "Its straight-line code".to_owned(),
        }
    }

    fn registers_verdict(&self) -> Vec<String> {
        let analysis = self.analysis;
        let info = &analysis.kernel.info;
        let has_spills = analysis.spill_rows().next().is_some();
        let mut sentences = vec![if has_spills { "Its spills cost little." } else { self.no_spills() }.to_owned()];
        sentences.extend(info.awaits_link.then(|| "Linking its callees may add registers.".to_owned()));
        let occupancy = Occupancy::of(info, self.launch);
        sentences.push(match (occupancy, info.registers.zip(warps(analysis, self.launch))) {
            (Some(now), _) if now.blocks_per_sm > 0 => {
                let limits = format!(", limited by {}", series(now.limited_by()));
                format!(
                    "{}{} of {} warps fit an SM{}.",
                    if now.is_upper_bound() { "At most " } else { "" },
                    now.warps_per_sm,
                    now.max_warps_per_sm,
                    if now.warps_per_sm < now.max_warps_per_sm { &limits } else { "" }
                )
            }
            (None, Some((registers, warps))) => format!("Its {registers} registers allow {warps} warps per SM."),
            _ => self.residency(),
        });
        sentences.extend(match OccupancyStep::find(analysis, self.launch) {
            Err(Hindrance::NoGain(Step { registers, warps })) => {
                Some(format!("{registers} registers would fit {warps}, but likely gain little."))
            }
            Err(Hindrance::OutOfReach { step: Step { registers, warps }, peak }) => {
                let place = analysis.peaks.first().map(|peak| self.peak_words(peak.row)).unwrap_or_default();
                Some(format!("{warps} would allow {registers} registers, but {peak} are live at {place}."))
            }
            _ => None,
        });
        sentences
    }

    fn peak_words(&self, row: usize) -> String {
        let owners = self.largest_owners(&self.insight.live_shares(self.analysis, row));
        self.place(row) + &owners.map(|owners| format!(", led by {owners}")).unwrap_or_default()
    }

    fn against_bound(&self, bound: Bound, focus: Focus, code: &Inventory<'_>) -> Option<String> {
        let shared_loads = code.count(|it| it.opcode == "LDS");
        let products = code.count(|it| it.operation == Operation::MultiplyAdd);
        let only_reads = 4 * shared_loads >= 3 * code.count(|it| it.unit == Unit::Shared);
        let lacks_reuse = bound == Bound { unit: Unit::Shared, rival: None }
            && matches!(focus, Focus::Main(_))
            && only_reads
            && (shared_loads..=LITTLE_REUSE * shared_loads).contains(&(2 * products));
        if lacks_reuse && self.language() == Language::Cuda {
            return Some("more results per thread, so that each shared load feeds more arithmetic".to_owned());
        }
        self.more_warps_for_occupancy().map(|more| format!("{more}; then time it"))
    }
}

/// What loads the units of the bound, and the rest that is worth a mention.
fn contents(code: &Inventory<'_>, bound: Option<Bound>) -> (Vec<String>, Vec<String>) {
    let has = |unit| code.count(|it| it.unit == unit) > 0;
    let leads = |unit: Unit| {
        bound.is_none_or(|bound| {
            bound.units().any(|limit| match limit {
                Unit::Issue => matches!(unit, Unit::Fma | Unit::Alu),
                Unit::Latency => unit == if has(Unit::Memory) { Unit::Memory } else { Unit::Shared },
                _ => unit == limit,
            })
        })
    };
    let is_largest_of_unit = |tally: &Tally<'_>| {
        code.opcodes.iter().find(|it| it.unit == tally.unit).is_some_and(|it| std::ptr::eq(it, tally))
    };
    let matters = |tally: &&Tally<'_>| {
        matches!(tally.unit, Unit::Memory | Unit::Shared | Unit::Tensor)
            || tally.count * RARE_ARITHMETIC >= code.rows.len()
            || (is_largest_of_unit(tally) && (leads(tally.unit) || tally.unit != Unit::Alu))
    };
    let mut items = Vec::from_iter(code.opcodes.iter().filter(matters).map(|it| (leads(it.unit), tally_words(it))));
    if 2 * code.integer > code.rows.len() || (bound.is_some() && leads(Unit::Alu) && 4 * code.integer > code.rows.len())
    {
        let leads = bound.is_some() && (leads(Unit::Alu) || (leads(Unit::Fma) && code.integer > code.count(|_| true)));
        items.insert(0, (leads, format!("{} integer or move operations", code.integer)));
    }
    let has_leader = items.iter().any(|item| item.0);
    let (mut leading, mut rest) = (Vec::new(), Vec::new());
    for (leads, words) in items {
        let is_leading = (leads || (!has_leader && bound.is_some())) && leading.len() < MAX_OPCODES / 2;
        if is_leading { &mut leading } else { &mut rest }.push(words);
    }
    rest.truncate(MAX_OPCODES);
    rest.extend((code.barriers > 0).then(|| count(code.barriers, "barrier")));
    (leading, rest)
}

/// `32 LDS of 8 B`
pub(super) fn tally_words(tally: &Tally<'_>) -> String {
    let size = tally.bytes.filter(|_| tally.unit == Unit::Memory || tally.opcode == "LDS");
    format!("{} {}{}", tally.count, tally.opcode, size.map(|bytes| format!(" of {bytes} B")).unwrap_or_default())
}

/// As [`series`], with none left out.
pub(super) fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}
