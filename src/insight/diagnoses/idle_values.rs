//! Values that wait in registers through a loop that never touches them.

use super::occupancy::gain_by_freeing;
use crate::analysis::{Analysis, Launch, LoopId, Relief};
use crate::insight::{Insight, Language, Owner, Share};
use crate::sass::{Author, Class, Operation, Pipe, RegSet};
use std::cmp::Reverse;

/// A group is worth a mention if it is one part in this many of what is live, and has `FEWEST_IDLE`.
const SHARE_OF_LIVE: u32 = 12;
const FEWEST_IDLE: u32 = 4;
const MAX_OWNERS: usize = 2;

pub struct IdleValues<'a> {
    /// `None` if they are known only by their line.
    pub owner: Option<&'a Owner>,
    /// Where live values were looked at.
    pub row: usize,
    /// All the general registers that are live at `row`.
    pub live: u32,
    pub idle: u32,
    pub definition: usize,
    pub idle_loop: LoopId,
    pub next_use: Option<usize>,
    /// The loop just outside `idle_loop`, if the values are made outside that too.
    pub remake_in: Option<LoopId>,
    /// They are loaded from memory that the kernel may write.
    pub may_be_overwritten: bool,
    pub saving: f64,
}

impl<'a> IdleValues<'a> {
    /// Those at `row` that could be made later, and whose registers are wanted. The largest first.
    pub fn find(analysis: &Analysis, insight: &'a Insight, launch: Launch, row: usize) -> Vec<Self> {
        // Nobody edits generated code.
        if Language::of(&analysis.kernel) == Language::Inductor {
            return Vec::new();
        }
        let live = u32::from(analysis.rows[row].live);
        let makers = Vec::from_iter(insight.makers(analysis, row));
        let group_of = |registers: RegSet| {
            let values = Vec::from_iter(makers.iter().copied().filter(|&(reg, _)| registers.contains(reg)));
            insight.group(analysis, row, &values)
        };
        let mut found = Vec::new();
        let mut shares = insight.live_shares(analysis, row);
        if analysis.kernel.code.lines.is_empty() {
            // With no lines to group by, what was loaded is taken together.
            let is_load = |maker: usize| {
                let effects = &analysis.rows[maker].effects;
                effects.operation == Operation::Load && !matches!(effects.class, Class::ConstantMemory | Class::Uniform)
            };
            let loaded = makers.iter().filter(|(_, maker)| maker.is_some_and(is_load)).map(|&(reg, _)| reg);
            shares = vec![Share { owner: None, maker: None, items: loaded.collect() }];
        }
        for share in shares {
            let all = group_of(share.items.into_iter().collect());
            if all.idle.len() < (live / SHARE_OF_LIVE).max(FEWEST_IDLE) {
                continue;
            }
            // The owner's other registers are made and used elsewhere.
            let idle = group_of(all.idle);
            let (Some(definition), Some(idle_loop)) = (idle.definition, all.idle_loop) else { continue };
            let can_wait =
                |&(_, maker): &(_, Option<usize>)| maker.is_some_and(|it| can_be_made_later(analysis, it, row));
            if !makers.iter().filter(|(reg, _)| all.idle.contains(*reg)).all(can_wait) {
                continue;
            }
            let Some(saving) = saving(analysis, insight, launch, all.idle.len()) else { continue };
            let maker = analysis.instruction(definition).syntax();
            let is_made_outside = |&outer: &LoopId| analysis.loops_around(definition).all(|id| id != outer);
            let remake_in = analysis.loops[idle_loop].parent.filter(is_made_outside);
            // Unnamed, they are a mixture, and to load them all again on each outer turn is no advice.
            if remake_in.is_some() && analysis.kernel.code.lines.is_empty() {
                continue;
            }
            found.push(Self {
                owner: share.owner,
                row,
                live,
                idle: all.idle.len(),
                definition,
                idle_loop,
                next_use: insight.next_uses(analysis, row, &[idle])[0],
                remake_in,
                may_be_overwritten: analysis.rows[definition].effects.operation == Operation::Load
                    && !maker.has("CONSTANT")
                    && maker.opcode != "LDC",
                saving,
            });
        }
        found.sort_by_key(|fact| Reverse(fact.idle));
        found.truncate(MAX_OWNERS);
        found
    }
}

/// What an earlier loop worked out, what other threads hand over, and what only a library's code touches must stay.
fn can_be_made_later(analysis: &Analysis, maker: usize, row: usize) -> bool {
    let is_around = |id: LoopId| analysis.loops_around(row).any(|other| other == id);
    let effects = &analysis.rows[maker].effects;
    let is_handed_over = matches!(effects.class, Class::SharedMemory | Class::Tensor | Class::Sync)
        || effects.pipe == Pipe::Shuffle
        || effects.operation == Operation::Access;
    let lines = &analysis.kernel.code.lines;
    let is_users = |id| lines.chain(id).any(|frame| frame.author == Author::User);
    analysis.work_loops_around(maker).all(is_around)
        && !is_handed_over
        && analysis.instruction(maker).location.is_none_or(is_users)
}

/// `None` if that many registers fewer would change neither spills nor occupancy.
fn saving(analysis: &Analysis, insight: &Insight, launch: Launch, idle: u32) -> Option<f64> {
    let spills = Vec::from_iter(analysis.spill_rows());
    if !spills.is_empty() {
        // The spills themselves come first.
        let slots = insight.spill_slots.iter().max().copied().unwrap_or(0);
        let share = f64::from(idle) / f64::from(idle + slots);
        return Some(share * analysis.saving(launch, Relief { rows: &spills, ..Relief::default() }));
    }
    if analysis.kernel.info.registers.is_none() { Some(0.0) } else { gain_by_freeing(analysis, launch, idle) }
}
