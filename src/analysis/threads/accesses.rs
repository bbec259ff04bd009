//! Runs loads and stores: notes their patterns, and makes up what a load returns.

use super::machine::Machine;
use super::patterns::{Hint, LINE, Pattern, Request, SECTOR, Spacing};
use super::samples::made_up;
use super::value::{Lanes, Mask, Reach, Sources, Word};
use crate::analysis::Access;
use crate::analysis::values::Body;
use crate::sass::{Class, Operation, Reg, RegFile, RegSet};
use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::rc::Rc;

/// An access to global or shared memory, as far as it is known.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub pattern: Pattern,
    /// The first lane's address, which is made up.
    pub start: u32,
    /// From there to the first lane that has another.
    stride: u32,
    /// Each lane goes on to the bytes after its own, in the next turn or in a neighbouring instruction.
    pub walks_a_row: bool,
    /// Each lane has just loaded the same bytes.
    pub is_repeat: bool,
    /// Its loop's first two turns take different numbers of passes, and the pattern is the cheaper.
    pub changes: bool,
    /// Those turns have the same address.
    pub stays: bool,
    /// The second turn has the address a few elements further on.
    pub moves_on: bool,
    /// The middle warp of the block has the same addresses as the first.
    pub is_mirrored: bool,
    /// Its guard lets some thread of an ordinary block through.
    pub is_usual: bool,
}

impl Visit {
    /// Whether neighbouring lanes are in different lines.
    pub const fn is_scattered(&self) -> bool {
        (self.stride as i32).unsigned_abs() > LINE
    }

    /// Accesses with the same are likely to be in one array.
    pub const fn region(&self) -> u32 {
        self.start >> 16
    }

    /// A stride that comes at run time may be 1, unless each lane has a row of its own.
    pub fn is_certain(&self) -> bool {
        match self.pattern.spacing {
            _ if self.pattern.may_have_fewer_lanes && self.pattern.passes > self.pattern.least_passes => false,
            Spacing::Fixed(_) => true,
            Spacing::RunTime => self.walks_a_row,
            Spacing::Indexed => false,
        }
    }
}

/// A lane that moves on by no more than this many times what it read is reading a row.
const ROW_STEP: u32 = 32;

/// In words. Every branch copies those that are followed, and the rest are unknown.
const MAX_SLOTS: i32 = 1024;

pub struct Memory {
    /// By row.
    pub visits: Vec<Option<Visit>>,
    pub hints: BTreeMap<usize, Hint>,
    pub is_second_turn: bool,
    /// The threads that write global memory.
    pub writers: Reach,
    slots_stored_in_loops: HashSet<i32>,
    /// Of all that has been put in shared memory.
    in_shared: Sources,
    /// Sectors, and whether they were written.
    touched: HashSet<(u32, bool)>,
    /// Hashes of the global loads since the last write. Each keeps its register's value, whose place in memory it holds.
    loaded: HashMap<u64, Option<Word>>,
}

impl Memory {
    pub fn new(body: &Body<'_>) -> Self {
        let in_loops = body.rows.iter().filter(|row| row.innermost_loop.is_some()).filter_map(|row| row.memory);
        Self {
            visits: vec![None; body.rows.len()],
            hints: BTreeMap::new(),
            is_second_turn: false,
            writers: Reach::NONE,
            slots_stored_in_loops: in_loops.filter(|it| it.is_store).flat_map(|it| it.words()).collect(),
            in_shared: Sources::empty(),
            touched: HashSet::default(),
            loaded: HashMap::default(),
        }
    }

    /// What shows one stride to be a row's length shows that for every access that has it.
    pub fn share_rows(&mut self) {
        let rows = HashSet::from_iter(self.visits.iter().flatten().filter(|it| it.walks_a_row).map(|it| it.stride));
        let at_run_time = self.visits.iter_mut().flatten().filter(|it| it.pattern.spacing == Spacing::RunTime);
        at_run_time.for_each(|visit| visit.walks_a_row = rows.contains(&visit.stride));
    }

    /// The code that comes next does not follow from the last.
    pub fn start_afresh(&mut self) {
        self.touched.clear();
    }

    /// Where paths join, a thread may not have made the loads before.
    pub fn start_block(&mut self) {
        self.loaded.clear();
    }

    pub fn run(&mut self, machine: &mut Machine<'_>, body: &Body<'_>, at: usize, mut reach: Reach) {
        let (effects, syntax) = (&body.rows[at].effects, body.syntax(at));
        if let Some(spill) = body.rows[at].memory.filter(Access::is_spill) {
            return self.spill(machine, body, at, spill);
        }
        let is_shared = effects.class == Class::SharedMemory;
        let is_global = matches!(effects.class, Class::GlobalMemory | Class::GenericMemory);
        let arriving = machine.samples.share(reach.threads);
        reach = machine.guard().map_or(reach, |guard| reach.and(guard.yes));
        if !is_shared && effects.class != Class::LocalMemory && effects.operation != Operation::Load {
            self.writers = self.writers.or(reach);
            self.loaded.clear();
        }
        if is_shared && effects.operation != Operation::Load {
            let sources = effects.reads.only(RegFile::R).iter().map(|reg| machine.register(reg).from);
            self.in_shared |= sources.collect::<Sources>();
            // An index that is read from there has the same made-up value each time.
            self.loaded.clear();
        }
        // A bulk copy's operand is a descriptor.
        let is_addressed = (is_shared || is_global) && !syntax.opcode.starts_with('U');
        let operand = syntax.operands().filter(|operand| is_addressed && operand.ends_with(']')).last();
        let Some(address) = operand.and_then(|operand| machine.address(operand)) else {
            return machine.forget(effects.writes, Sources::OPAQUE);
        };
        let request = Request {
            address: &address,
            base: operand.and_then(|it| it.rsplit_once('[')?.1.split(['.', '+', ']']).find_map(Reg::parse)),
            // What no sampled thread asks for still has addresses.
            threads: if reach.threads == Mask::NONE { Mask::ALL } else { reach.threads },
            is_thin: reach.is_thin,
            syntax,
            operation: effects.operation,
            is_shared,
        };
        self.visit(machine, &request, at, machine.samples.share(reach.threads) / arriving);
        let loaded = effects.writes.only(RegFile::R);
        let by_lane = match (address.varies(), effects.operation) {
            (false, Operation::Load) if !request.is_matrix() => Sources::empty(),
            _ if is_shared => Sources::OPAQUE | (self.in_shared & Sources::LOADED),
            (_, Operation::Load) => Sources::LOADED,
            _ => Sources::OPAQUE,
        };
        let from = (address.from - Sources::DATA) | by_lane | Sources::RUN_TIME;
        machine.forget(effects.writes - effects.reads.only(RegFile::P), from | (by_lane & Sources::OPAQUE));
        if by_lane.contains(Sources::OPAQUE) {
            return;
        }
        // A guard only keeps a load within bounds.
        machine.start(None, RegSet::EMPTY);
        for (part, reg) in (0..).zip(loaded.iter()) {
            let place = |sample: usize, lane: u32| address.lanes.0[sample][lane as usize].wrapping_add(4 * part);
            machine.write(reg.name(), 0, Word::new(Lanes::by_lane(|it, lane| made_up(place(it, lane), it)), from));
        }
    }

    fn visit(&mut self, machine: &Machine<'_>, request: &Request<'_>, at: usize, presence: f64) {
        let (Some(mut pattern), Some(chief)) = (request.pattern(machine.samples), request.chief_sample()) else {
            self.visits[at] = None;
            if !self.is_second_turn {
                self.hints.extend(request.hint().map(|hint| (at, hint)));
            }
            return;
        };
        pattern.may_have_fewer_lanes =
            request.is_thin || machine.guard().is_some_and(|guard| guard.from.intersects(Sources::DATA));
        // What an ordinary block skips, others do.
        let taking_part = Some(presence).filter(|&share| share > 0.0);
        pattern.presence = taking_part.map_or(50, |share| (100.0 * share) as u8);
        let start = request.address.lanes.0[chief][0];
        let stride =
            request.address.lanes.0[chief].iter().find(|&&it| it != start).map_or(0, |it| it.wrapping_sub(start));
        let mut walks_a_row = request.has_finer_index();
        let is_plain_load = request.operation == Operation::Load && !request.syntax.has("STRONG");
        let mut is_repeat = false;
        let mut changes = false;
        let mut stays = false;
        let mut moves_on = false;
        if is_plain_load && !request.is_shared && !self.is_second_turn {
            let guard = machine.guard().map(|it| it.value.0);
            // Quotients of different numbers can agree in every sample, so only the very same register counts.
            let base = request.base.map(|reg| machine.register(reg).clone());
            let identity = base.as_ref().map(|word| Rc::as_ptr(&word.lanes));
            let load = (&request.address.lanes.0, identity, request.threads.0, pattern.width, guard);
            is_repeat = self.loaded.insert(FixedState::default().hash_one(load), base).is_some()
                && !request.address.from.contains(Sources::GUESSED)
                && pattern.spacing != Spacing::RunTime;
        }
        if !request.is_shared {
            let is_written = request.operation != Operation::Load;
            let sectors = request.addresses(chief).map(|address| (address / SECTOR, is_written));
            let neighbour = (start.wrapping_sub(SECTOR) / SECTOR, is_written);
            walks_a_row |= self.touched.contains(&neighbour)
                || (self.touched.contains(&(start / SECTOR, is_written))
                    && !start.is_multiple_of(SECTOR)
                    && !is_repeat
                    && !is_written
                    && self.visits[at].is_none());
            pattern.new_sectors = (sectors.filter(|&it| self.touched.insert(it)).count() as u32).min(pattern.sectors);
        }
        if !request.is_shared && request.operation == Operation::Load && chief == 0 && machine.samples.warps > 1 {
            pattern.new_sectors -= request.sectors_of_two_warps().min(pattern.new_sectors) / 2;
        }
        if let Some(before) = self.visits[at] {
            is_repeat = before.is_repeat;
            let step = (start.wrapping_sub(before.start) as i32).unsigned_abs();
            moves_on = (1..=ROW_STEP * pattern.width).contains(&step);
            walks_a_row |= before.walks_a_row || moves_on;
            let least = if step == 0 { 0 } else { before.pattern.new_sectors.min(pattern.bytes.div_ceil(SECTOR)) };
            let new_sectors = pattern.new_sectors.max(least);
            stays = step == 0 && !request.address.from.contains(Sources::GUESSED);
            changes = before.pattern.waste() != pattern.waste();
            pattern = Pattern { new_sectors, ..std::cmp::min_by_key(before.pattern, pattern, Pattern::waste) };
        }
        self.visits[at] = Some(Visit {
            pattern,
            start,
            stride,
            walks_a_row,
            is_repeat,
            changes,
            stays,
            moves_on,
            is_mirrored: machine.samples.has_whole_block() && machine.samples.warps > 1 && request.is_mirrored(),
            is_usual: taking_part.is_some(),
        });
    }

    fn spill(&self, machine: &mut Machine<'_>, body: &Body<'_>, at: usize, access: Access) {
        let operand = body.syntax(at).operands().nth(access.is_store.into()).unwrap_or_default();
        if access.is_store {
            let words = (0..).zip(access.words()).filter_map(|(part, slot)| Some((slot, machine.part(operand, part)?)));
            let words = Vec::from_iter(words.filter(|(slot, _)| *slot < MAX_SLOTS));
            if words.is_empty() {
                return;
            }
            return Rc::make_mut(&mut machine.slots).extend(words);
        }
        for (part, slot) in (0..).zip(access.words()) {
            let doubt = if self.slots_stored_in_loops.contains(&slot) { Sources::UNSURE } else { Sources::empty() };
            match machine.slots.get(&slot) {
                Some(word) => machine.write(operand, part, word.clone().also(doubt)),
                None => machine.forget(body.rows[at].effects.writes, Sources::OPAQUE),
            }
        }
    }
}
