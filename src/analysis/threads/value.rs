//! What a register or a predicate holds in every sampled thread, and what went into it.

use super::samples::{COUNT, NARROW_BLOCK, OTHER_ARGUMENTS, OTHER_CHOICE};
use crate::analysis::occupancy::WARP;
use std::array::from_fn;
use std::ops::{BitAnd, BitOr, Not};
use std::rc::Rc;

pub const LANES: usize = WARP as usize;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Sources: u16 {
        const THREAD = 1;
        const BLOCK_X = 1 << 1;
        const BLOCK_Y = 1 << 2;
        const BLOCK_Z = 1 << 3;
        const ARGUMENT = 1 << 4;
        /// Its size is an accident of the made-up values, so comparing it decides nothing.
        const UNSURE = 1 << 5;
        /// Lanes loaded it from different places in global memory.
        const LOADED = 1 << 6;
        /// It differs by lane in a way that is not followed.
        const OPAQUE = 1 << 7;
        /// The block's index was divided by an argument, as when blocks are dealt out over tiles.
        const FOLDED = 1 << 8;
        /// Of an argument of 64 bits.
        const HIGH_HALF = 1 << 9;
        /// An instruction that is not followed went into it, so it may equal another by accident.
        const GUESSED = 1 << 10;
        /// A division by a run-time value went into it.
        const QUOTIENT = 1 << 11;

        const BLOCK = Self::BLOCK_X.bits() | Self::BLOCK_Y.bits() | Self::BLOCK_Z.bits();
        const RUN_TIME = Self::ARGUMENT.bits() | Self::UNSURE.bits();
        const DATA = Self::LOADED.bits() | Self::OPAQUE.bits();
    }
}

impl Sources {
    /// Of a result of both. One large size is still large after arithmetic with indices, but two may cancel.
    pub fn with(self, other: Self) -> Self {
        if (self & other).contains(Self::ARGUMENT) { self | other | Self::UNSURE } else { self | other }
    }

    /// Of what a condition chooses between. Loaded data then make no part of it.
    pub fn of_choice(self) -> Self {
        let hidden = if self.contains(Self::LOADED) { Self::GUESSED } else { Self::empty() };
        if self.intersects(Self::DATA) { (self.cut() - Self::LOADED) | Self::OPAQUE | hidden } else { self.cut() }
    }

    /// More than one of the block's indices went into it.
    pub const fn mixes_dimensions(self) -> bool {
        self.intersection(Self::BLOCK).bits().count_ones() > 1
    }

    /// Of some of its bits.
    pub fn cut(self) -> Self {
        self.with(self)
    }
}

/// For each sampled warp, each lane's.
#[derive(Clone)]
pub struct Lanes(pub [[u32; LANES]; COUNT]);

impl Lanes {
    pub const fn splat(value: u32) -> Self {
        Self([[value; LANES]; COUNT])
    }

    pub fn by_lane(value: impl Fn(usize, u32) -> u32) -> Self {
        let mut lanes = Self::splat(0);
        for (sample, warp) in lanes.0.iter_mut().enumerate() {
            (0..).zip(warp).for_each(|(lane, slot)| *slot = value(sample, lane));
        }
        lanes
    }
}

#[derive(Clone)]
pub struct Word {
    pub lanes: Rc<Lanes>,
    pub from: Sources,
}

impl Word {
    pub fn new(lanes: Lanes, from: Sources) -> Self {
        Self { lanes: Rc::new(lanes), from }
    }

    pub fn constant(value: u32) -> Self {
        Self::new(Lanes::splat(value), Sources::empty())
    }

    /// Lane by lane.
    pub fn of<const N: usize>(inputs: [&Self; N], result: impl Fn([u32; N]) -> u32) -> Self {
        let flat = inputs.map(|input| input.lanes.0.as_flattened());
        let mut lanes = Lanes::splat(0);
        for (at, slot) in lanes.0.as_flattened_mut().iter_mut().enumerate() {
            *slot = result(from_fn(|input| flat[input][at]));
        }
        Self::new(lanes, inputs.iter().fold(Sources::empty(), |all, input| all.with(input.from)))
    }

    pub fn also(self, from: Sources) -> Self {
        Self { from: self.from | from, ..self }
    }

    pub fn cut(self) -> Self {
        Self { from: self.from.cut(), ..self }
    }

    /// As the result of a division.
    pub fn folded(self) -> Self {
        let is_folded = self.from.intersects(Sources::BLOCK) && self.from.contains(Sources::ARGUMENT);
        self.cut().also(if is_folded { Sources::FOLDED } else { Sources::empty() })
    }

    /// Within a warp, if its block is as wide as one.
    pub fn varies(&self) -> bool {
        let differs = |warp: &[u32; LANES]| warp.iter().fold(0, |bits, lane| bits | (lane ^ warp[0])) != 0;
        self.from.intersects(Sources::DATA) || self.lanes.0[..NARROW_BLOCK].iter().any(differs)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.lanes, &other.lanes) || self.lanes.0 == other.lanes.0
    }

    pub fn nonzero(&self) -> Mask {
        Mask(from_fn(|sample| self.lanes.0[sample].iter().rfold(0, |bits, &lane| bits << 1 | u32::from(lane != 0))))
    }

    /// A choice that could go either way, and with the made-up values gives this in the threads of the mask.
    pub fn either(&self, mask: Mask, other: &Self) -> Self {
        if self.lies_like(other) { self.or_else(mask, other) } else { self.both(other) }
    }

    /// Its lanes are not known, but the sampled warps show each way that they may lie.
    pub fn both(&self, other: &Self) -> Self {
        let mask = Mask(from_fn(|sample| if sample == OTHER_CHOICE { 0 } else { u32::MAX }));
        self.or_else(mask, other).also(Sources::OPAQUE)
    }

    /// From the first lane of that warp.
    fn offsets(&self, sample: usize) -> [u32; LANES] {
        let warp = self.lanes.0[sample];
        warp.map(|lane| lane.wrapping_sub(warp[0]))
    }

    pub fn is_spaced_by_arguments(&self) -> bool {
        self.offsets(0) != self.offsets(OTHER_ARGUMENTS)
    }

    fn lies_like(&self, other: &Self) -> bool {
        let (own, others) = (self.offsets(0), other.offsets(0));
        // A signed division ends with a choice of sign.
        let is_negation = own == others.map(u32::wrapping_neg);
        own == others || is_negation || own == [0; LANES] || others == [0; LANES]
    }

    /// As the condition has it.
    pub fn chosen(&self, by: Truth, other: &Self) -> Self {
        match (by.yes.threads, by.no.threads) {
            (_, Mask::NONE) => self.clone(),
            (Mask::NONE, _) => other.clone(),
            _ if by.is_open() => self.either(by.value, other).also(by.from.of_choice()),
            _ => self.or_else(by.value, other).also(by.from.of_choice()),
        }
    }

    /// This in the threads of the mask, and the other in the rest.
    pub fn or_else(&self, mask: Mask, other: &Self) -> Self {
        let is_loaded = (self.from & other.from).contains(Sources::LOADED);
        let from = self.from | other.from;
        let from = if is_loaded || !from.contains(Sources::LOADED) { from } else { from.of_choice() };
        match mask {
            Mask::ALL => self.clone().also(from),
            Mask::NONE => other.clone().also(from),
            _ => {
                let holder = |sample, lane| if mask.has(sample, lane) { self } else { other };
                Self::new(Lanes::by_lane(|sample, lane| holder(sample, lane).lanes.0[sample][lane as usize]), from)
            }
        }
    }
}

/// Some of the sampled threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask(pub [u32; COUNT]);

impl Mask {
    pub const ALL: Self = Self([u32::MAX; COUNT]);
    pub const NONE: Self = Self([0; COUNT]);

    pub const fn has(self, sample: usize, lane: u32) -> bool {
        self.0[sample] >> lane & 1 == 1
    }
}

impl BitAnd for Mask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(from_fn(|sample| self.0[sample] & other.0[sample]))
    }
}

impl BitOr for Mask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(from_fn(|sample| self.0[sample] | other.0[sample]))
    }
}

impl Not for Mask {
    type Output = Self;
    fn not(self) -> Self {
        Self(self.0.map(|lanes| !lanes))
    }
}

/// The threads in which something may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    pub threads: Mask,
    /// It holds in no block from this index on.
    pub blocks: u32,
    /// It holds in only a few of a warp's lanes, and which is not known.
    pub is_thin: bool,
}

impl Reach {
    pub const ALL: Self = Self::of(Mask::ALL);
    pub const NONE: Self = Self { threads: Mask::NONE, blocks: 0, is_thin: false };

    pub const fn of(threads: Mask) -> Self {
        Self { threads, blocks: u32::MAX, is_thin: false }
    }

    pub fn and(self, other: Self) -> Self {
        let is_thin = self.is_thin || other.is_thin;
        Self { threads: self.threads & other.threads, blocks: self.blocks.min(other.blocks), is_thin }
    }

    pub fn or(self, other: Self) -> Self {
        let is_thin =
            (self.is_thin || other.is_thin) && [self, other].iter().all(|it| it.is_thin || it.threads == Mask::NONE);
        Self { threads: self.threads | other.threads, blocks: self.blocks.max(other.blocks), is_thin }
    }
}

/// A predicate. Where a real launch could go either way, it is both `yes` and `no`.
#[derive(Clone, Copy, Debug)]
pub struct Truth {
    /// With the made-up values.
    pub value: Mask,
    pub yes: Reach,
    pub no: Reach,
    pub from: Sources,
}

impl Truth {
    pub const TRUE: Self = Self { value: Mask::ALL, yes: Reach::ALL, no: Reach::NONE, from: Sources::empty() };

    pub fn decided(value: Mask, from: Sources) -> Self {
        Self { value, yes: Reach::of(value), no: Reach::of(!value), from }
    }

    pub fn open(value: Mask, from: Sources) -> Self {
        Self { value, yes: Reach::ALL, no: Reach::ALL, from: from | Sources::UNSURE }
    }

    pub fn is_open(self) -> bool {
        self.yes.threads & self.no.threads != Mask::NONE
    }

    pub fn and(self, other: Self) -> Self {
        let (yes, no) = (self.yes.and(other.yes), self.no.or(other.no));
        Self { value: self.value & other.value, yes, no, from: self.from | other.from }
    }

    pub fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        self.and(then).or((!self).and(otherwise))
    }

    /// As a carry.
    pub fn bit(self) -> Word {
        let from = self.from - Sources::ARGUMENT;
        Word::new(Lanes::by_lane(|sample, lane| self.value.has(sample, lane).into()), from)
    }
}

impl Not for Truth {
    type Output = Self;
    fn not(self) -> Self {
        Self { value: !self.value, yes: self.no, no: self.yes, ..self }
    }
}
