//! Where a kernel's work is and what limits it, with the code that would lead at other counts of turns.

use crate::analysis::{Analysis, Bound, Launch, LoopId};
use crate::insight::{Bulk, Choice, Inventory, SourceLine, Wait, Work};
use std::mem::discriminant;

pub struct Pace<'a> {
    pub chief: Phase<'a>,
    /// Chief loops that something else limits, as a sum over those would describe none of them.
    pub others: Vec<Phase<'a>>,
    /// More loops that a thread runs, which are not counted.
    pub lesser_loops: Vec<LoopId>,
    /// Chief loops on other paths.
    pub alternatives: Vec<LoopId>,
    /// Those that what a thread loads may send it on to.
    pub for_other_data: Vec<LoopId>,
    /// A loop beside the main one, which leads if that is short.
    pub neighbour: Option<Phase<'a>>,
    /// A loop with more products, which other blocks or warps run.
    pub elsewhere: Option<Phase<'a>>,
    /// A version of the main loop with the same products, and much else.
    pub masked: Option<Phase<'a>>,
    pub inner: Option<InnerLoop<'a>>,
    pub once: Option<Surroundings<'a>>,
}

pub struct Phase<'a> {
    pub work: Work<'a>,
    pub limiter: Limiter,
}

pub enum Limiter {
    Wait(Wait),
    Unit(Bound),
    Unknown,
}

/// One or several of unknown count, of which the chief phase counts one turn.
pub struct InnerLoop<'a> {
    pub phase: Phase<'a>,
    /// The fewest with which it has more instructions than the rest.
    pub turns: usize,
}

/// The code before and after the chief loops.
pub struct Surroundings<'a> {
    pub code: Inventory<'a>,
    /// With fewer, those loops have fewer instructions.
    pub turns: usize,
}

impl<'a> Phase<'a> {
    fn of(analysis: &'a Analysis, launch: Launch, loops: Vec<LoopId>) -> Self {
        let work = Work::of(analysis, loops);
        // A few blocks keep no unit of a GPU busy.
        let fills_the_gpu = !analysis.threads().grid.is_small();
        let bound = || work.likely_bound(analysis, launch).filter(|_| fills_the_gpu).map(Limiter::Unit);
        let limiter = work.wait(analysis).map(Limiter::Wait).or_else(bound).unwrap_or(Limiter::Unknown);
        Self { work, limiter }
    }

    /// In instructions.
    const fn size(&self) -> usize {
        self.work.code.rows.len()
    }

    pub const fn bound(&self) -> Option<Bound> {
        match self.limiter {
            Limiter::Unit(bound) => Some(bound),
            _ => None,
        }
    }

    /// Whether a sum over both, which have a loop each, describes each.
    fn is_like(&self, other: &Self, analysis: &Analysis) -> bool {
        let loops = [self, other].map(|it| it.work.loops[0]);
        let [line, others_line] = loops.map(|id| SourceLine::of_loop(analysis, id));
        match (&self.limiter, &other.limiter) {
            _ if line.is_some() && line == others_line => true,
            _ if analysis.degree(loops[0]) != analysis.degree(loops[1]) => false,
            (Limiter::Wait(own), Limiter::Wait(others)) => discriminant(own) == discriminant(others),
            (Limiter::Unit(own), Limiter::Unit(others)) => {
                own.unit == others.unit || (own.rival == Some(others.unit) && others.rival == Some(own.unit))
            }
            (Limiter::Unknown, Limiter::Unknown) => true,
            _ => false,
        }
    }
}

impl<'a> Pace<'a> {
    pub fn of(analysis: &'a Analysis, launch: Launch) -> Self {
        let Choice { chief: loops, lesser: mut lesser_loops, mut alternatives, for_other_data } = Choice::of(analysis);
        let phase = |id| Phase::of(analysis, launch, vec![id]);
        let (chief, others) = chief_phases(analysis, launch, &loops);
        let work = &chief.work;
        let neighbour = work.longer_neighbour(analysis).filter(|id| !loops.contains(id)).map(phase);
        let has_another_limit = matches!(chief.limiter, Limiter::Wait(_)) || work.bulk == Some(Bulk::Stream);
        let inner = work.large_inner_loops(analysis).filter(|_| !has_another_limit);
        let inner = inner.map(|(loops, turns)| InnerLoop { phase: Phase::of(analysis, launch, loops), turns });
        leave_out(&mut lesser_loops, neighbour.as_ref());
        leave_out(&mut lesser_loops, inner.as_ref().map(|it| &it.phase));

        let products = work.code.matrix_products();
        let rivals = alternatives.iter().copied().filter(|_| products > 0).map(phase);
        let elsewhere = rivals.filter(|it| it.work.code.matrix_products() > products).min_by_key(Phase::size);
        leave_out(&mut alternatives, elsewhere.as_ref());
        let versions = lesser_loops.iter().copied().filter(|_| products > 0 && work.loops.len() == 1).map(phase);
        let masked = versions.filter(|it| it.work.code.matrix_products() == products).max_by_key(Phase::size);
        leave_out(&mut lesser_loops, masked.as_ref());

        let in_loops: usize = others.iter().chain([&chief]).map(Phase::size).sum();
        let once = work.surroundings(analysis).filter(|_| for_other_data.is_empty());
        let once = once.map(|code| Surroundings { turns: code.rows.len().div_ceil(in_loops.max(1)), code });
        let once = once.filter(|it| it.turns > 1 && !work.outweighs(analysis, it.turns));
        Self { chief, others, lesser_loops, alternatives, for_other_data, neighbour, elsewhere, masked, inner, once }
    }

    pub fn chief_loops(&self) -> Vec<LoopId> {
        [&self.chief].into_iter().chain(&self.others).flat_map(|it| &it.work.loops).copied().collect()
    }
}

/// The likeliest, and the rest.
fn chief_phases<'a>(analysis: &'a Analysis, launch: Launch, loops: &[LoopId]) -> (Phase<'a>, Vec<Phase<'a>>) {
    let phase = |loops| Phase::of(analysis, launch, loops);
    let join = |mut alike: Vec<Phase<'a>>| match alike.len() {
        1 => alike.remove(0),
        _ => phase(alike.iter().flat_map(|it| &it.work.loops).copied().collect()),
    };
    let mut phases = in_groups(analysis, loops.iter().map(|&id| phase(vec![id]))).into_iter().map(join);
    let mut chief = phases.next().unwrap_or_else(|| phase(Vec::new()));
    // Code that is little but one loop is told as that one.
    if loops.len() <= 1
        && let Some((inner, 1)) = chief.work.large_inner_loops(analysis)
        && inner.len() == 1
    {
        chief = phase(inner);
    }
    if let Some(id) = chief.work.heavy_counted_loop(analysis) {
        chief = phase(vec![id]);
    }
    (chief, phases.collect())
}

/// A loop that is told of in full is not listed again.
fn leave_out(loops: &mut Vec<LoopId>, told: Option<&Phase<'_>>) {
    loops.retain(|id| told.is_none_or(|it| !it.work.loops.contains(id)));
}

fn in_groups<'a>(analysis: &Analysis, phases: impl Iterator<Item = Phase<'a>>) -> Vec<Vec<Phase<'a>>> {
    let mut groups: Vec<Vec<Phase<'a>>> = Vec::new();
    for phase in phases {
        match groups.iter_mut().find(|group| group[0].is_like(&phase, analysis)) {
            Some(group) => group.push(phase),
            None => groups.push(vec![phase]),
        }
    }
    groups
}
