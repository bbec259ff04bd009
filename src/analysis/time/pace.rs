//! One warp's time with a scheduler to itself, from the stall counts and scoreboards in its control codes.

use super::Relief;
use super::cost::{Cost, Setting};
use super::load::Part;
use super::rates::{Rates, latency};
use crate::analysis::values::Body;
use crate::analysis::{Analysis, BlockId, Crew, LoopKind, Pattern, Row, Visit};
use crate::sass::{Class, ControlCode, Effects, Flow, Operation, Pipe, Scoreboard, access_bytes};
use index_vec::{IndexVec, index_vec};

/// A reduction has fewer shared loads than this.
const TILE_LOADS: usize = 24;
/// The fewest products for each word of a tile that is loaded.
const TILE_REUSE: usize = 3;

/// Which accesses miss the L1 cache.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Misses {
    None,
    Global,
    GlobalAndLocal,
}

#[derive(Clone, Copy, Default)]
struct Step {
    is_left_out: bool,
    is_broadcast: bool,
    /// How long it holds up the next of its kind.
    hold: f64,
}

/// When each thing is next ready, in cycles.
#[derive(Clone, Copy)]
struct Clock {
    misses: Misses,
    now: f64,
    scoreboards: [f64; 6],
    /// Accesses and special functions wait their turn in one queue.
    queue: f64,
    /// The latest group of warpgroup products, and the one before.
    products: [f64; 2],
    /// The latest asynchronous copy to shared memory.
    copies: f64,
}

/// Each block's cost for one run. Blocks are taken in order of address, and an innermost loop twice, so that what it
/// fetches ahead is waited for on the next turn.
pub fn costs(analysis: &Analysis, rates: &Rates, relief: Relief<'_>) -> IndexVec<BlockId, Cost> {
    let (body, graph, runs) = (&analysis.body(), &analysis.graph, analysis.runs());
    let mut costs = graph.per_block(Cost::default());
    let start = |misses| Clock { misses, now: 0.0, scoreboards: [0.0; 6], queue: 0.0, products: [0.0; 2], copies: 0.0 };
    let mut clocks = [Misses::None, Misses::Global, Misses::GlobalAndLocal].map(start);
    let mut steps = vec![Step::default(); body.rows.len()];
    relief.rows.iter().for_each(|&row| steps[row].is_left_out = true);
    // Blocks that wait for one another's results each take a part of the data, however they come by its index.
    let is_chained = analysis.wait_for_other_blocks(0..body.rows.len()).is_some();
    // A scan's arithmetic and exchanges can look like a tile's, but its loads are in no loop.
    let loads_in_a_loop = |row: &Row| {
        let is_load = row.effects.class == Class::GlobalMemory && row.effects.operation == Operation::Load;
        is_load && row.innermost_loop.is_some_and(|id| runs.loops[id].kind == LoopKind::Work)
    };
    let is_tiled = multiplies_tiles(body) && (!is_chained || body.rows.iter().any(loads_in_a_loop));
    let is_data = |row: usize| body.rows[row].innermost_loop.is_none_or(|id| runs.loops[id].kind == LoopKind::Work);
    for id in graph.reachable(body.rows) {
        let block = &graph.blocks[id];
        for row in block.rows.clone().filter(|row| relief.rows.binary_search(row).is_err()) {
            let mut pattern = runs.threads.visits[row].filter(Visit::is_certain).map(|visit| visit.pattern);
            if relief.straightened.binary_search(&row).is_ok() {
                pattern = pattern.map(Pattern::straightened);
            }
            let is_staged =
                || body.rows[row].effects.class == Class::GlobalMemory && body.syntax(row).opcode == "LDGSTS";
            let is_private = (runs
                .threads
                .pattern(row)
                .is_some_and(|it| it.is_private || (is_chained && !it.is_common && is_data(row)))
                || is_staged())
                && !is_tiled;
            let setting = Setting { pattern, is_private, crew: runs.threads.blocks[id].crew };
            steps[row].is_broadcast = setting.is_broadcast();
            steps[row].hold = costs[id].charge(body, row, setting, rates);
        }
        // What earlier code left in the queue holds up only a loop's first turns.
        if body.rows[block.rows.start].innermost_loop.is_some_and(|it| body.loops[it].header == block.rows.start) {
            clocks.iter_mut().for_each(|clock| clock.queue = clock.queue.min(clock.now));
        }
        let mut aside = clocks;
        let used = if runs.is_rare[id] { &mut aside } else { &mut clocks };
        time(body, block.rows.clone(), &steps, used, &mut costs[id]);

        let closed = body.rows[block.last()].innermost_loop.filter(|&it| body.loops[it].latch == block.last());
        let Some(closed) = closed.filter(|_| !runs.is_rare[id]) else { continue };
        let turn = graph.block_of(body.loops[closed].header).index()..=id.index();
        let is_own = |&other: &BlockId| body.rows[graph.blocks[other].rows.start].innermost_loop == Some(closed);
        for other in turn.map(BlockId::new).filter(is_own).filter(|&other| !runs.is_rare[other]) {
            time(body, graph.blocks[other].rows.clone(), &steps, &mut clocks, &mut costs[other]);
        }
    }
    // The rest of a block waits for its one warp, or has left its place empty. A role's warps run beside the others.
    for (id, attendance) in runs.threads.blocks.iter_enumerated() {
        let is_role = body.rows[graph.blocks[id].rows.start].budget.is_some();
        if matches!(attendance.crew, Crew::OneThread | Crew::OneWarp) && !is_role {
            costs[id].likely[Part::Alone] /= attendance.share;
        }
    }
    costs
}

/// Blocks then read the same tiles, however their indices are mapped to those.
pub fn multiplies_tiles(body: &Body) -> bool {
    let count = |admits: fn(&Effects) -> bool| body.rows.iter().filter(|row| admits(&row.effects)).count();
    let shared_loads = count(|it| it.class == Class::SharedMemory && it.operation == Operation::Load);
    let products = count(|it| matches!(it.operation, Operation::MultiplyAdd | Operation::SumOfProducts));
    let has_tiles = shared_loads >= TILE_LOADS && products >= 2 * shared_loads;
    count(|it| it.class == Class::Tensor) > 0 || (has_tiles && !uses_loads_once(body))
}

/// In a loop with about the most products, as when a matrix multiplies a vector.
fn uses_loads_once(body: &Body) -> bool {
    let mut loops = index_vec![(0, 0); body.loops.len()];
    for (at, row) in body.rows.iter().enumerate() {
        let Some((products, words)) = row.innermost_loop.map(|id| &mut loops[id]) else { continue };
        match (row.effects.class, row.effects.operation) {
            (Class::GlobalMemory, Operation::Load) => *words += usize::from(access_bytes(&body.syntax(at))) / 4,
            (Class::Float | Class::Double | Class::Half, Operation::MultiplyAdd) => *products += 1,
            (_, Operation::SumOfProducts) => *products += 1,
            _ => {}
        }
    }
    // A first or last step may have as many, and load nothing.
    let most = loops.iter().map(|&(products, _)| products).max().unwrap_or(0);
    loops.iter().any(|&(products, words)| 4 * products >= 3 * most && products < TILE_REUSE * words)
}

fn time(body: &Body, rows: std::ops::Range<usize>, steps: &[Step], clocks: &mut [Clock; 3], cost: &mut Cost) {
    let before = clocks.map(|clock| clock.now);
    for at in rows {
        let (row, instruction) = (&body.rows[at], &body.code.instructions[at]);
        let Some(mut control) = instruction.control() else { continue };
        if steps[at].is_left_out {
            // What it waited for, a later instruction would.
            clocks.iter_mut().for_each(|clock| clock.wait(control));
            continue;
        }
        let mut groups_left = None;
        let mut pause = 0.0;
        if row.effects.class == Class::Sync {
            for wait in instruction.waits() {
                match wait.scoreboard {
                    Scoreboard::Numbered(number) => control.wait_mask |= u8::from(wait.leaves == 0) << number,
                    Scoreboard::Warpgroup => groups_left = Some(wait.leaves as usize),
                }
            }
            pause = if instruction.syntax().opcode == "BAR" { latency::BARRIER } else { 0.0 };
        } else if row.flow != Flow::Next {
            pause = latency::BRANCH;
        }
        let closes_group = row.effects.operation == Operation::WarpgroupMma && instruction.sets(Scoreboard::Warpgroup);
        let may_copy = matches!(row.effects.class, Class::GlobalMemory | Class::Sync);
        let opcode = if may_copy { instruction.syntax().opcode } else { "" };
        for clock in clocks.iter_mut() {
            clock.now = clock.now.max(groups_left.and_then(|left| clock.products.get(left).copied()).unwrap_or(0.0));
            clock.issue(row, control, steps[at]);
            match (opcode, control.write) {
                ("LDGSTS", _) => clock.copies = clock.now + clock.latency(row, false),
                ("LDGDEPBAR", Some(number)) if clock.misses != Misses::None => {
                    clock.scoreboards[usize::from(number)] = clock.copies.max(clock.scoreboards[usize::from(number)]);
                }
                _ => {}
            }
            if closes_group {
                clock.products = [clock.queue + latency::L1, clock.products[0]];
            }
            clock.now += if clock.misses == Misses::None { 0.0 } else { pause };
        }
    }
    let [hits, likely, missing] = [0, 1, 2].map(|at| clocks[at].now - before[at]);
    cost.least[Part::Alone] = hits;
    cost.likely[Part::Alone] = likely;
    cost.local_misses[Part::Alone] = missing - likely;
}

impl Clock {
    fn wait(&mut self, control: ControlCode) {
        if control.wait_mask != 0 {
            self.now = control.waits().fold(self.now, |now, number| now.max(self.scoreboards[usize::from(number)]));
        }
    }

    fn issue(&mut self, row: &Row, control: ControlCode, Step { is_broadcast, hold, .. }: Step) {
        self.wait(control);
        let is_queued =
            control.write.is_some() || control.read.is_some() || row.effects.operation == Operation::WarpgroupMma;
        if is_queued {
            // Alone, a warp has all of a unit that four schedulers share.
            let is_shared = row.effects.operation.accesses_memory() || row.effects.pipe == Pipe::Shuffle;
            let started = self.now.max(self.queue);
            self.queue = started + if is_shared { hold / 2.0 } else { hold };
            let done = if self.misses == Misses::None { self.now } else { started } + self.latency(row, is_broadcast);
            for (number, ready) in [(control.write, done), (control.read, self.now + latency::OTHER / 2.0)] {
                let Some(number) = number else { continue };
                self.scoreboards[usize::from(number)] = self.scoreboards[usize::from(number)].max(ready);
            }
        }
        self.now += f64::from(control.stall.max(1));
    }

    fn latency(&self, row: &Row, is_broadcast: bool) -> f64 {
        match (row.effects.class, self.misses) {
            _ if row.guard.is_some() && self.misses == Misses::None => 0.0,
            (Class::SharedMemory, _) => latency::SHARED,
            (Class::LocalMemory, Misses::GlobalAndLocal) => latency::L2,
            (Class::LocalMemory, _) | (Class::GlobalMemory | Class::GenericMemory | Class::Texture, Misses::None) => {
                latency::L1
            }
            (Class::GlobalMemory | Class::GenericMemory, _) if is_broadcast => latency::L1,
            (Class::GlobalMemory | Class::GenericMemory | Class::Texture, _) => latency::GLOBAL,
            _ if row.effects.pipe == Pipe::Shuffle => latency::SHARED,
            _ => latency::OTHER,
        }
    }
}
