//! The code that a `pace` or `calm` finding's own counts leave out, and when that takes longer.

use super::contents::{Contents, tally_words};
use crate::analysis::{LoopId, Unit};
use crate::explain::loops::either_bound;
use crate::explain::{Explainer, listed};
use crate::insight::diagnoses::{InnerLoop, Limiter, Pace, Phase, Surroundings};
use crate::insight::{Inventory, Tally, Wait, Work};
use crate::listing::text::count;

impl Explainer<'_> {
    /// `is likely memory-bound: 8 LDG in 40 instructions`
    pub(super) fn phase_words(&self, phase: &Phase<'_>) -> String {
        let Work { loops, code, thin_rows, .. } = &phase.work;
        let [is, has] = if loops.len() > 1 { ["are", "have"] } else { ["is", "has"] };
        let size = count(code.rows.len(), "instruction");
        let leading = Contents::of(code, phase.bound()).leading;
        let contents = if leading.is_empty() { size } else { format!("{} in {size}", listed(&leading)) };
        match &phase.limiter {
            Limiter::Unit(bound) => format!("{is} likely {}: {contents}", either_bound(*bound)),
            Limiter::Wait(wait @ Wait::Contention(_)) => {
                format!(
                    "{is} likely limited by conflicts or by reading its input, as {}: {contents}",
                    self.wait_words(wait)
                )
            }
            Limiter::Wait(wait) => format!("{is} likely latency-bound, as {}: {contents}", self.wait_words(wait)),
            Limiter::Unknown if thin_rows.is_empty() => format!("{has} {contents}"),
            Limiter::Unknown => format!("{has} {contents}, of which only a few lanes run {}", thin_rows.len()),
        }
    }

    /// What takes longest at other counts than those supposed.
    pub(super) fn rival_phases(&self, pace: &Pace<'_>) -> Vec<String> {
        let place = |phase: &Phase<'_>| self.loop_places(&phase.work.loops);
        let mut sentences = Vec::from_iter(pace.inner.as_ref().map(|InnerLoop { phase, turns }| {
            let [each, noun] = if phase.work.loops.len() > 1 { [" each", "loops"] } else { ["", "loop"] };
            let when = if *turns > 1 { format!("From {turns} turns{each} on, most") } else { "Most".to_owned() };
            let inside = if pace.chief.work.loops.is_empty() { "" } else { " inside," };
            format!(
                "{when} of the work is in the {noun}{inside} at {}, which {}.",
                place(phase),
                self.phase_words(phase)
            )
        }));
        sentences.extend(pace.others.iter().map(|phase| {
            let subject = if phase.work.loops.len() > 1 { "The loops" } else { "The loop" };
            format!("{subject} at {} {}.", place(phase), self.phase_words(phase))
        }));
        sentences.extend(pace.neighbour.as_ref().map(|phase| {
            format!("If it is short, the loop beside it at {} leads, which {}.", place(phase), self.phase_words(phase))
        }));
        sentences.extend(
            pace.elsewhere
                .as_ref()
                .map(|phase| format!("On another path, the loop at {} {}.", place(phase), self.phase_words(phase))),
        );
        sentences.extend(pace.masked.as_ref().map(|phase| {
            let (top, words) = (self.address(self.analysis.loops[phase.work.loops[0]].header), self.phase_words(phase));
            format!("Tiles that need a mask take the loop at {top} instead, and may be most or all. That {words}.")
        }));
        sentences.extend(pace.once.as_ref().map(|once| self.surroundings_words(once)));
        sentences
    }

    fn surroundings_words(&self, Surroundings { code, turns }: &Surroundings<'_>) -> String {
        let size = size_and_contents(code);
        let source = self.busiest_source(&code.rows).map(|source| format!(", much of it from {source}"));
        format!("Below {turns} turns, more instructions run outside: {size}{}.", source.unwrap_or_default())
    }

    pub(super) fn other_loops(&self, pace: &Pace<'_>) -> Vec<String> {
        let (work, chief) = (&pace.chief.work, pace.chief_loops());
        let mut sentences = Vec::new();
        let unrolling = work.loops.first().and_then(|&id| self.analysis.unrolling(id));
        if let Some(times) = unrolling.filter(|&times| times > 4 && work.loops.len() == 1) {
            sentences.push(format!("The compiler unrolled it {times} times, and other code does the turns left over."));
        }
        let inner = work.inner_loops(self.analysis).len();
        if inner > 0 {
            let noun = if work.loops.is_empty() { "loop" } else { "inner loop" };
            sentences.push(format!("These counts include one turn of {}.", count(inner, noun)));
        }
        if work.omits_fills {
            sentences.push("The counts leave out the loops that fill shared memory, which may add much.".to_owned());
        }
        if chief.len() > 1 && pace.others.is_empty() {
            let doubt = self.what_decides(pace);
            sentences.push(format!("The loops are at {}{doubt}.", self.loop_places(&chief)));
        }
        sentences.extend(self.outer_turn(&chief));
        for (loops, words, noun) in [
            (&pace.lesser_loops, "The counts leave out", "more loop"),
            (&pace.alternatives, "Another path has", "other loop"),
            (&pace.for_other_data, "Other values take", "other loop"),
        ] {
            if !loops.is_empty() {
                sentences.push(format!("{words} {}, at {}.", count(loops.len(), noun), self.loop_places(loops)));
            }
        }
        sentences
    }

    /// Among its chief loops.
    pub(super) fn what_decides(&self, pace: &Pace<'_>) -> &'static str {
        let is_open = pace.chief_loops().iter().any(|&id| !self.analysis.is_counted(id));
        if is_open { ", and counts at run time decide which takes longest" } else { "" }
    }

    /// The loop around a tile's product is often where the tile is fetched.
    fn outer_turn(&self, loops: &[LoopId]) -> Option<String> {
        let analysis = self.analysis;
        let first = &analysis.loops[*loops.first()?];
        let has_one_parent = loops.iter().all(|&id| analysis.loops[id].parent == first.parent);
        let outer = analysis.work_loops_around(first.header).nth(1).filter(|_| has_one_parent)?;
        let code = Work::own_code(analysis, outer);
        let matters = code.barriers > 0 || code.count(|it| matches!(it.unit, Unit::Tensor | Unit::Memory)) > 0;
        let inner = if loops.len() > 1 { "them" } else { "it" };
        matters.then(|| format!("The loop around {inner} adds {}.", size_and_contents(&code)))
    }
}

/// `745 instructions, with 64 HMMA, 2 LDG of 4 B and 8 barriers`
fn size_and_contents(code: &Inventory<'_>) -> String {
    /// A kind with less than one part in this many of the instructions goes unsaid.
    const SLOW_PART: usize = 32;
    let of_unit = |unit: Unit, most: usize| code.opcodes.iter().filter(move |it| it.unit == unit).take(most);
    let is_slow = |it: &&_| matches!(it, Tally { unit: Unit::Special | Unit::Fp64, .. } | Tally { opcode: "SHFL", .. });
    let slow = code.opcodes.iter().filter(is_slow).filter(|it| SLOW_PART * it.count >= code.rows.len()).take(2);
    let tallies = of_unit(Unit::Tensor, 1).chain(of_unit(Unit::Memory, 2)).chain(slow).map(tally_words);
    let items = Vec::from_iter(tallies.chain((code.barriers > 0).then(|| count(code.barriers, "barrier"))));
    let size = count(code.rows.len(), "instruction");
    if items.is_empty() { size } else { format!("{size}, with {}", listed(&items)) }
}
