//! What a warp's addresses cost: passes through the banks of shared memory, or lines and sectors of global memory.

use super::samples::{
    ARGUMENT_ALIGNMENT, COUNT, FAR_BLOCK, FAR_INDEX, FIRST_BLOCK, MIDDLE_WARP, NARROW_BLOCK, OTHER_ARGUMENTS,
    OTHER_CHOICE, Samples,
};
use super::value::{LANES, Mask, Sources, Word};
use crate::sass::{Operation, Reg, Syntax, access_bytes};

pub const SECTOR: u32 = 32;
/// Also the width of all the banks.
pub const LINE: u32 = 128;
const MANY_LINES: u32 = 8;
const BANKS: usize = 32;
/// The L1 cache looks up this many at once, and has the banks of shared memory. Measured on an H100.
const LINES_A_PASS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// The code alone sets it. With the bytes from each lane to the next, if those are all the same.
    Fixed(Option<u32>),
    /// An argument sets it, so the figures are for a large one.
    RunTime,
    /// Each lane's comes from an index that it loaded, so the figures are for random ones.
    Indexed,
}

/// What shows of an access to global memory whose addresses are only partly known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// Its lanes are far apart on one side of a choice between indices.
    HalfScattered,
    /// The known part of its index already sets them far apart.
    Scattered,
}

/// One warp's access. Where the sampled warps differ, the cheapest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub spacing: Spacing,
    pub lanes: u32,
    /// What each asks for.
    pub width: u32,
    /// The different bytes that they ask for.
    pub bytes: u32,
    /// Through the array that shared memory and the L1 cache share.
    pub passes: u32,
    /// The same, had the addresses been in a row.
    pub least_passes: u32,
    pub lines: u32,
    pub sectors: u32,
    /// Those that the warp has not just touched.
    pub new_sectors: u32,
    /// Each block has data of its own here, so no other will have brought it into a cache.
    pub is_private: bool,
    /// All of a block's threads have one address.
    pub is_common: bool,
    /// Every block has the same addresses.
    pub is_in_every_block: bool,
    /// The warps that take part, in percent of those that come to it.
    pub presence: u8,
    /// Its guard depends on data, or picks lanes by a run-time value, so fewer lanes may take part.
    pub may_have_fewer_lanes: bool,
}

impl Pattern {
    /// How many times the least passes it takes, rounded up.
    pub const fn waste(&self) -> u32 {
        self.passes.div_ceil(self.least_passes)
    }

    /// With the same bytes in a row.
    pub fn straightened(self) -> Self {
        let sectors = self.bytes.div_ceil(SECTOR);
        Self {
            passes: self.least_passes,
            lines: self.least_passes,
            sectors,
            new_sectors: self.new_sectors.min(sectors),
            ..self
        }
    }
}

/// An access in every sampled warp.
pub struct Request<'a> {
    pub address: &'a Word,
    /// The register in it.
    pub base: Option<Reg>,
    pub threads: Mask,
    /// Only a few of those take part.
    pub is_thin: bool,
    pub syntax: Syntax<'a>,
    pub operation: Operation,
    pub is_shared: bool,
}

impl Request<'_> {
    pub fn is_matrix(&self) -> bool {
        matches!(self.syntax.opcode, "LDSM" | "STSM")
    }

    /// Of each lane's address. A matrix takes a row from each of eight lanes.
    fn width(&self) -> u32 {
        if self.is_matrix() { 16 } else { access_bytes(&self.syntax).into() }
    }

    fn lanes(&self, sample: usize) -> u32 {
        let used = if self.is_matrix() { 2 * u32::from(access_bytes(&self.syntax)) } else { u32::BITS };
        self.threads.0[sample] & !u32::MAX.unbounded_shl(used)
    }

    pub fn addresses(&self, sample: usize) -> impl Iterator<Item = u32> + Clone {
        addresses(&self.address.lanes.0[sample], self.lanes(sample))
    }

    /// The warp to tell of.
    pub fn chief_sample(&self) -> Option<usize> {
        (0..COUNT).find(|&sample| self.lanes(sample) != 0)
    }

    /// `None` where the addresses are not known.
    pub fn pattern(&self, samples: &Samples<'_>) -> Option<Pattern> {
        let chief = self.chief_sample()?;
        let from = self.address.from;
        let is_run_time = self.address.is_spaced_by_arguments() && self.lanes(chief).count_ones() > 1;
        let is_in_a_row = !is_run_time && !from.contains(Sources::OPAQUE) && self.stride(chief) == Some(self.width());
        let spacing = match () {
            () if from.contains(Sources::LOADED) && !is_in_a_row => Spacing::Indexed,
            () if from.contains(Sources::OPAQUE) && (self.scattered_sides() < 2 || !is_run_time) => return None,
            () if is_run_time => Spacing::RunTime,
            () => Spacing::Fixed(self.stride(chief)),
        };
        let others = [1, FAR_BLOCK, OTHER_ARGUMENTS].into_iter().chain(samples.has_rows.then_some(NARROW_BLOCK));
        let is_like = |&sample: &usize| self.lanes(sample) == self.lanes(chief) && sample != chief;
        let own = self.measure(chief, spacing);
        let rivals = others.filter(|_| own.waste() > 1).filter(is_like).map(|it| self.measure(it, spacing));
        let cheapest = std::iter::once(own).chain(rivals).min_by_key(Pattern::waste)?;
        let distance = self.first(FAR_BLOCK).wrapping_sub(self.first(FIRST_BLOCK)) as i32;
        let is_private = from.contains(samples.dimensions)
            && !from.contains(Sources::FOLDED)
            && (spacing != Spacing::Indexed || self.operation != Operation::Load)
            && distance.unsigned_abs() >= FAR_INDEX * cheapest.bytes;
        let is_in_every_block = !samples.dimensions.is_empty()
            && !from.intersects(Sources::BLOCK | Sources::DATA | Sources::GUESSED | Sources::UNSURE);
        Some(Pattern { is_private, is_in_every_block, ..cheapest })
    }

    pub fn hint(&self) -> Option<Hint> {
        if self.scattered_sides() > 0 {
            return Some(Hint::HalfScattered);
        }
        let from = self.address.from;
        let is_partly_known = from.contains(Sources::GUESSED) && !from.intersects(Sources::LOADED | Sources::QUOTIENT);
        let is_fixed = !self.address.is_spaced_by_arguments() && self.lanes(0) == u32::MAX;
        let own = (is_partly_known && is_fixed && !self.is_shared).then(|| self.measure(0, Spacing::Fixed(None)))?;
        (own.lines >= MANY_LINES && own.sectors * SECTOR >= 2 * own.bytes).then_some(Hint::Scattered)
    }

    /// Of the two sides of the choices that hide its lanes, those on which most lanes have a line to themselves.
    fn scattered_sides(&self) -> usize {
        let is_followed = !self.address.from.intersects(Sources::GUESSED | Sources::QUOTIENT | Sources::LOADED);
        let is_scattered = |&sample: &usize| {
            let mut buffer = [0; LANES];
            let lines = in_order(addresses(&self.address.lanes.0[sample], u32::MAX).map(|it| it / LINE), &mut buffer);
            4 * lines.chunk_by(u32::eq).count() >= 3 * LANES
        };
        if is_followed && !self.is_shared && self.lanes(0) == u32::MAX {
            [0, OTHER_CHOICE].into_iter().filter(is_scattered).count()
        } else {
            0
        }
    }

    pub fn is_mirrored(&self) -> bool {
        let lanes = &self.address.lanes.0;
        lanes[MIDDLE_WARP] == lanes[0] && self.lanes(MIDDLE_WARP) != 0 && !self.address.from.contains(Sources::GUESSED)
    }

    /// Those that the first two warps both touch, and so fetch once between them.
    pub fn sectors_of_two_warps(&self) -> u32 {
        let [own, next] = &mut [[0; LANES]; 2];
        let [own, next] =
            [(0, own), (1, next)].map(|(at, buffer)| in_order(self.addresses(at).map(|it| it / SECTOR), buffer));
        own.chunk_by(u32::eq).filter(|same| next.binary_search(&same[0]).is_ok()).count() as u32
    }

    /// Another block or warp starts within the same row, so an argument that parts the lanes is a row's length.
    pub fn has_finer_index(&self) -> bool {
        let within_row = |sample: usize| self.first(sample) % ARGUMENT_ALIGNMENT;
        !self.address.from.contains(Sources::GUESSED)
            && [1, FIRST_BLOCK].iter().any(|&it| within_row(it) != within_row(0))
    }

    fn first(&self, sample: usize) -> u32 {
        self.address.lanes.0[sample][0]
    }

    fn stride(&self, sample: usize) -> Option<u32> {
        let all = self.addresses(sample);
        let mut steps = all.clone().zip(all.skip(1)).map(|(one, next)| next.wrapping_sub(one) as i32);
        let first = steps.next()?;
        steps.all(|step| step == first).then_some(first.unsigned_abs())
    }

    fn measure(&self, sample: usize, spacing: Spacing) -> Pattern {
        let mut buffer = [0; LANES];
        let sorted = in_order(self.addresses(sample), &mut buffer);
        let distinct = |unit: u32| sorted.chunk_by(|one, next| one / unit == next / unit).count() as u32;
        let bytes = distinct(self.width()) * self.width();
        let lines = distinct(LINE);
        let (passes, least_passes) = match (self.is_shared, self.operation) {
            (true, _) => self.bank_passes(sample),
            (false, Operation::Load) => {
                let in_one_bank = most_in_a_bank(sorted.iter().copied());
                (in_one_bank.max(lines.div_ceil(LINES_A_PASS)).max(bytes.div_ceil(LINE)), bytes.div_ceil(LINE))
            }
            (false, _) => (lines, bytes.div_ceil(LINE)),
        };
        Pattern {
            spacing,
            lanes: sorted.len() as u32,
            width: self.width(),
            bytes,
            passes,
            least_passes,
            lines,
            sectors: distinct(SECTOR),
            new_sectors: 0,
            is_private: false,
            is_common: !self.address.from.intersects(Sources::THREAD | Sources::DATA),
            is_in_every_block: false,
            presence: 100,
            may_have_fewer_lanes: false,
        }
    }

    /// With conflicts, and without. Wide accesses go a half or a quarter of the warp at a time.
    fn bank_passes(&self, sample: usize) -> (u32, u32) {
        let (all, lanes) = (&self.address.lanes.0[sample], self.lanes(sample));
        let is_in = |lane: usize| lanes >> lane & 1 == 1;
        let pairs_up = |by: usize| (0..LANES).all(|it| !is_in(it) || !is_in(it ^ by) || all[it] == all[it ^ by]);
        // Twice the lanes fit a pass if neighbours read the same.
        let is_paired = self.operation == Operation::Load && !self.is_matrix() && (pairs_up(1) || pairs_up(2));
        let group = (LINE / self.width().max(4) * if is_paired { 2 } else { 1 }).min(u32::BITS);
        let groups =
            (0..u32::BITS).step_by(group as usize).map(|first| lanes & u32::MAX >> (u32::BITS - group) << first);
        let passes = groups.filter(|&lanes| lanes != 0).map(|lanes| most_in_a_bank(addresses(all, lanes)));
        let (passes, groups) = passes.fold((0, 0), |(all, groups), passes| (all + passes, groups + 1));
        // Pairs that meet in a bank only lose what pairing saved, which profilers count as no conflict.
        (passes, if is_paired && self.width() > 4 { passes.min(2 * groups) } else { groups })
    }
}

fn in_order(values: impl Iterator<Item = u32>, buffer: &mut [u32; LANES]) -> &[u32] {
    let count = buffer.iter_mut().zip(values).map(|(slot, value)| *slot = value).count();
    buffer[..count].sort_unstable();
    &buffer[..count]
}

fn most_in_a_bank(addresses: impl Iterator<Item = u32>) -> u32 {
    let mut buffer = [0; LANES];
    let words = in_order(addresses.map(|address| address / 4), &mut buffer);
    let mut banks = [0; BANKS];
    words.chunk_by(u32::eq).for_each(|same| banks[same[0] as usize % BANKS] += 1);
    banks.into_iter().max().unwrap_or(1)
}

fn addresses(all: &[u32; LANES], lanes: u32) -> impl Iterator<Item = u32> + Clone {
    all.iter().enumerate().filter(move |(lane, _)| lanes >> lane & 1 == 1).map(|(_, &address)| address)
}
