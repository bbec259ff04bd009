//! With little to change, it says where the work is, what sets its pace, and why fewer registers are not offered.

use super::contents::Contents;
use super::{Finding, Kind, Stake};
use crate::analysis::{Bound, LoopId, LoopKind, Occupancy, Trips, Unit};
use crate::explain::loops::either_bound;
use crate::explain::{Explainer, listed, occupancy_doubt, series};
use crate::insight::diagnoses::{Hindrance, OccupancyStep, Step, warps};
use crate::insight::{Inventory, Language};
use crate::listing::text::count;
use crate::sass::{Flow, Operation, access_bytes};
use std::collections::{BTreeSet, HashMap, HashSet};

/// In instructions, with no main loop. For a tiny kernel a bound says little, and a short one needs a large grid.
const TINY: usize = 32;
const SHORT: usize = 150;
/// With over one instruction in this many in inner loops of unknown count, a turn's load is a guess.
const GUESSED_PART: usize = 6;
/// With over one in this many an atomic, contention decides.
const ATOMIC_PART: usize = 10;
/// With more, a thread is unlikely to run all the code.
const FEW_BRANCHES: usize = 4;
/// More would say the same again.
const MAX_LOOPS: usize = 4;
/// Shared loads that each feed no more products than this leave room for a larger tile in registers.
const LITTLE_REUSE: usize = 2;
/// Triton would join this many narrow loads, if it could.
const MANY_LOADS: usize = 8;
/// The fewest instructions in an integer division, and the part of the code from which those are worth a word.
const DIVISION: usize = 8;
const DIVIDING_PART: usize = 8;

fn divides_much(code: &Inventory<'_>) -> bool {
    code.divisions > 1 && code.divisions * DIVISION * DIVIDING_PART >= code.rows.len()
}

fn has_fenced_atomics(code: &Inventory<'_>) -> bool {
    code.fences > 1 && code.atomics >= code.fences
}

impl Explainer<'_> {
    pub(super) fn calm(&self) -> Finding {
        let all_leading = self.analysis.leading_loops();
        let loops = &all_leading[..all_leading.len().min(MAX_LOOPS)];
        let code = Inventory::of(self.analysis, loops);
        let is_slight = loops.is_empty() && self.is_slight(&code);
        let is_lone_block = loops.is_empty() && self.is_for_one_block();
        let bound = self.sure_bound(loops, &code).filter(|_| !is_slight && !is_lone_block);
        let Contents { leading, rest } = Contents::of(&code, bound);
        let work_loops = self.analysis.runs.loops.iter().filter(|run| run.kind == LoopKind::Work).count();
        let subject = match *loops {
            [] if work_loops == 0 => "It has no main loop. Its code".to_owned(),
            [] => "No one loop dominates. Its code".to_owned(),
            [id] => format!("Its main loop, at {},", self.loop_place(id)),
            _ if all_leading.len() > loops.len() => format!("{} of its chief loops", loops.len()),
            _ => format!("Its {} chief loops", loops.len()),
        };
        let [is, has, it_also_has] =
            if loops.len() > 1 { ["are", "have", "They also have"] } else { ["is", "has", "It also has"] };
        let size = count(code.rows.len(), "instruction");
        let headline = match bound {
            _ if leading.is_empty() && is_slight && code.rows.len() <= 2 => "It is empty: it only exits.".to_owned(),
            _ if leading.is_empty() => format!("{subject} {has} {size}, with no accesses or floating point."),
            Some(bound) => format!("{subject} {is} likely {}: {} in {size}.", either_bound(bound), listed(&leading)),
            None => format!("{subject} {has} {} in {size}.", listed(&leading)),
        };
        let mut sentences = Vec::from_iter((!rest.is_empty()).then(|| format!("{it_also_has} {}.", listed(&rest))));
        sentences.extend(divides_much(&code).then(|| {
            let divisions = count(code.divisions, "integer division");
            format!("It has about {divisions} by run-time values, at {DIVISION} or more instructions each.")
        }));
        sentences.extend(code.waits_on_mbarrier.then(|| "Its warps wait on mbarriers.".to_owned()));
        sentences.extend(self.busiest_code(&code.rows));
        sentences.extend(match loops {
            [] if is_slight && leading.is_empty() => None,
            [] if is_slight => Some(
                "There is little to tune: its accesses likely set its time, or on a small grid its launch.".to_owned(),
            ),
            [] if is_lone_block => Some(
                "It never reads its block's index, so it is likely one block, whose launch and latency set its time."
                    .to_owned(),
            ),
            [] if code.rows.len() <= SHORT => Some("On a small grid, its launch may take longer.".to_owned()),
            [] => None,
            &[id] => self.neighbouring_loops(id),
            _ => Some(self.rivals(loops)),
        });
        let has_many_paths =
            code.branches > FEW_BRANCHES + loops.len() && (code.rows.len() > SHORT || !loops.is_empty());
        sentences.extend(has_many_paths.then(|| "The counts cover all paths.".to_owned()));
        let lacks_fp64 = self.analysis.time.as_ref().is_some_and(|time| time.has_few_fp64_units());
        if lacks_fp64 && bound.is_some_and(|bound| bound.unit == Unit::Fp64) {
            sentences.push("This architecture has few FP64 units.".to_owned());
        }
        sentences.extend(self.unestimated_costs(&code));
        sentences.extend(self.registers_verdict());
        Finding {
            kind: Kind::Calm,
            stake: Stake::Nothing,
            headline,
            evidence: sentences.join(" "),
            remedy: self.more_throughput(bound, loops, &code),
            row: loops.first().map(|&id| self.analysis.loops[id].header),
        }
    }

    /// `None` where it would rest on contention, or the loops differ too much.
    fn sure_bound(&self, loops: &[LoopId], code: &Inventory<'_>) -> Option<Bound> {
        let analysis = self.analysis;
        let time = analysis
            .time
            .as_ref()
            .filter(|_| ATOMIC_PART * code.atomics <= code.rows.len() && !has_fenced_atomics(code))?;
        if loops.is_empty() {
            return Some(time.bound(analysis, None, self.launch));
        }
        let inner = code.rows.iter().filter_map(|&row| analysis.work_loops_around(row).next());
        let is_guessed = |id: &LoopId| !matches!(analysis.runs.loops[*id].trips, Trips::Constant(_));
        let inner = Vec::from_iter(inner.filter(|id| !loops.contains(id)));
        let bounds = if GUESSED_PART * inner.iter().filter(|id| is_guessed(id)).count() <= code.rows.len() {
            Vec::from_iter(loops.iter().map(|&id| time.bound(analysis, Some(id), self.launch)))
        } else {
            // Each part must answer for itself. A fill is memory-bound, whatever the work on its tile is.
            let fills = analysis.fill_loops();
            let working = BTreeSet::from_iter(inner.into_iter().filter(|&id| !fills[id]));
            let parts = working.into_iter().chain(loops.iter().copied());
            Vec::from_iter(parts.map(|id| time.own_bound(analysis, id, self.launch)))
        };
        Bound::joint(&bounds)
    }

    /// It is over in a few instructions, or meant for one thread.
    fn is_slight(&self, code: &Inventory<'_>) -> bool {
        let reads_index = |&row: &usize| {
            ["SR_TID", "SR_LANEID", "SR_CTAID"].iter().any(|name| self.analysis.instruction(row).text.contains(name))
        };
        let works_alone = self.analysis.kernel.info.is_entry != Some(false)
            && !code.rows.iter().any(|&row| self.analysis.rows[row].is_call());
        let has_loops = code.rows.iter().any(|&row| self.analysis.rows[row].innermost_loop.is_some());
        works_alone && !has_loops && (code.rows.len() <= TINY || !code.rows.iter().any(reads_index))
    }

    /// Nothing tells its blocks apart: no index, no ticket from an atomic, and no callee.
    fn is_for_one_block(&self) -> bool {
        let analysis = self.analysis;
        let may_tell = |row: usize| {
            let instruction = analysis.instruction(row);
            let reads_place = ["SR_CTAID", "SR_VIRT", "SR_SMID"].iter().any(|it| instruction.text.contains(it));
            reads_place
                || instruction.syntax().opcode.starts_with("ATOM")
                || analysis.rows[row].flow == Flow::OpaqueCall
        };
        analysis.kernel.info.is_entry == Some(true) && !(0..analysis.rows.len()).any(may_tell)
    }

    fn rivals(&self, loops: &[LoopId]) -> String {
        let mut places = Vec::from_iter(loops.iter().map(|&id| self.loop_place(id)));
        let mut seen = HashSet::new();
        places.retain(|place| seen.insert(place.clone()));
        format!("The loops are at {}, and counts at run time decide which takes longest.", series(places))
    }

    fn registers_verdict(&self) -> Vec<String> {
        let analysis = self.analysis;
        let info = &analysis.kernel.info;
        let has_spills = analysis.spill_rows().next().is_some();
        let mut sentences = vec![if has_spills { "Its spills cost little." } else { self.no_spills() }.to_owned()];
        let occupancy = Occupancy::of(info, self.launch);
        let is_unsaid = info.awaits_link && occupancy.is_none();
        sentences.extend(is_unsaid.then(|| "Linking its callees may add registers.".to_owned()));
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
        sentences.extend(occupancy.filter(|now| now.blocks_per_sm > 0).and_then(occupancy_doubt));
        sentences.extend(match OccupancyStep::find(analysis, self.launch) {
            Err(Hindrance::NoGain(Step { registers, warps })) => {
                Some(format!("{registers} registers would fit {warps}, but likely gain little."))
            }
            Err(Hindrance::OutOfReach { step: Step { registers, warps }, peak }) => {
                let place = analysis.peaks.first().map(|peak| self.peak_words(peak.row)).unwrap_or_default();
                Some(format!("{warps} warps would allow {registers} registers, but {peak} are live at {place}."))
            }
            _ => None,
        });
        sentences
    }

    fn peak_words(&self, row: usize) -> String {
        let owners = self.largest_owners(&self.insight.live_shares(self.analysis, row));
        self.place(row) + &owners.map(|owners| format!(", led by {owners}")).unwrap_or_default()
    }

    /// Only where a thread has several elements of one `tl.load` is there anything to join.
    fn most_narrow_loads_on_a_line(&self, code: &Inventory<'_>) -> usize {
        let mut by_line: HashMap<_, usize> = HashMap::new();
        for instruction in code.rows.iter().map(|&row| self.analysis.instruction(row)) {
            let syntax = instruction.syntax();
            if syntax.opcode == "LDG" && access_bytes(&syntax) <= 4 && instruction.location.is_some() {
                *by_line.entry(instruction.location).or_default() += 1;
            }
        }
        by_line.into_values().max().unwrap_or(0)
    }

    fn more_throughput(&self, bound: Option<Bound>, loops: &[LoopId], code: &Inventory<'_>) -> Option<String> {
        let shared_loads = code.count(|it| it.opcode == "LDS");
        let products = code.count(|it| it.operation == Operation::MultiplyAdd);
        let only_reads = 4 * shared_loads >= 3 * code.count(|it| it.unit == Unit::Shared);
        let lacks_reuse = bound == Some(Bound { unit: Unit::Shared, rival: None })
            && loops.len() == 1
            && only_reads
            && shared_loads >= MANY_LOADS
            && (shared_loads / 2..=LITTLE_REUSE * shared_loads).contains(&products);
        let waits_for_memory = bound.is_some_and(|it| it.units().any(|it| matches!(it, Unit::Memory | Unit::Latency)));
        let more_warps = self.more_warps_for_occupancy().map(|more| format!("{more}; then time it"));
        let computes = bound.is_some_and(|it| matches!(it.unit, Unit::Issue | Unit::Alu | Unit::Fma));
        match self.language() {
            Language::Triton if has_fenced_atomics(code) => Some(
                "sem=\"relaxed\" on the atomics drops their fences, if no other access relies on their order"
                    .to_owned(),
            ),
            Language::Triton if computes && divides_much(code) => Some("make the divisors tl.constexpr".to_owned()),
            Language::Cuda if computes && divides_much(code) => {
                Some("make the divisors constants, or divide fewer times".to_owned())
            }
            Language::Cuda if lacks_reuse => {
                Some("more results per thread, so that each shared load feeds more arithmetic".to_owned())
            }
            Language::Triton if self.most_narrow_loads_on_a_line(code) >= MANY_LOADS && waits_for_memory => {
                let widen =
                    "if the loads are contiguous, let Triton widen them, with sizes and strides that divide by 16";
                Some(more_warps.map_or_else(|| widen.to_owned(), |more| format!("{widen}; or {more}")))
            }
            _ => more_warps,
        }
    }
}
