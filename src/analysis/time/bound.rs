//! Which unit sets the pace, and which other is too close to rule out.

use super::load::{Load, Part, Unit};

/// A unit with this share of the busiest one's load may be the real limit.
pub const CLOSE: f64 = 0.7;
/// The same for a third, which gets only a mention.
const NEAR: f64 = 0.6;
/// The same for latency against memory, whose full rate takes many loads in flight.
const NEAR_TO_MEMORY: f64 = 0.4;
/// Of the load on the array that it shares with the L1 cache.
const ARRAY_PART: f64 = 0.3;
/// The same for memory, which is slower than the L2 cache that its load supposes.
const CLOSE_FOR_MEMORY: f64 = 0.5;
/// The same against FP64 with no tile in shared memory, where each byte may come from DRAM.
const CLOSE_IF_STREAMED: f64 = 0.1;
/// The same for memory against latency, much of which is its own.
const CLOSE_TO_LATENCY: f64 = 0.3;
/// The same for arithmetic against shared memory, whose load falls if threads read the same words.
const CLOSE_TO_SHARED: f64 = 0.45;
/// The same for instructions against streamed memory, of which neighbouring warps may fetch a part.
const CLOSE_TO_MEMORY: f64 = 0.4;
/// The same where few of those bytes are a block's own.
const CLOSE_IF_CACHED: f64 = 0.25;
/// The loads of memory and of latency overstate what a matrix pipeline overlaps and shares. Above this share of
/// those, the tensor cores are the better guess.
const TENSOR_SHARE: f64 = 0.45;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub unit: Unit,
    pub rival: Option<Unit>,
    /// One more that is nearly as busy.
    pub third: Option<Unit>,
    /// What loads memory most is passes through the L1 cache, and not bytes from beyond it.
    pub is_in_cache: bool,
}

impl Bound {
    pub(super) fn of(load: &Load, warps: Option<f64>) -> Self {
        let loads = load.by_unit(warps);
        let cycles = |unit| loads.iter().find(|it| it.0 == unit).map_or(0.0, |it| it.1);
        let busiest = |admits: &dyn Fn(Unit) -> bool| {
            loads.into_iter().filter(|it| admits(it.0)).max_by(|one, other| one.1.total_cmp(&other.1)).map(|it| it.0)
        };
        let yields =
            |unit| matches!(unit, Unit::Memory | Unit::Latency) && cycles(Unit::Tensor) > TENSOR_SHARE * cycles(unit);
        let unit = busiest(&|unit| !yields(unit)).unwrap_or(Unit::Issue);
        // ptxas moves integer work to the FMA pipe only while that has room.
        let has_floats = 2.0 * load[Part::FmaHeavy] < cycles(Unit::Fma);
        // Issue slots that mostly go to FMAs are the FMA pipe's limit by another name.
        let is_mostly_fma = has_floats && cycles(Unit::Fma) >= CLOSE * cycles(Unit::Issue);
        let is_arithmetic = matches!(unit, Unit::Tensor | Unit::Fma | Unit::Fp64) || is_mostly_fma;
        let is_mostly_shared =
            load[Part::Dram] < CLOSE_IF_CACHED * load[Part::Misses] && load[Part::Shared] == 0.0 && !is_arithmetic;
        let is_close = |other| match other {
            _ if other == unit => false,
            Unit::Latency => {
                matches!(unit, Unit::Memory | Unit::Alu | Unit::Issue)
                    && !is_arithmetic
                    && cycles(other) >= CLOSE * cycles(unit)
            }
            Unit::Issue if unit == Unit::Latency => cycles(other) >= CLOSE_TO_LATENCY * cycles(unit),
            Unit::Fma if !has_floats => false,
            Unit::Issue if matches!(unit, Unit::Fma | Unit::Alu) => false,
            // What blocks share may hit the L1 cache.
            Unit::Issue if unit == Unit::Memory && is_mostly_shared => {
                cycles(other) >= (1.5 * load[Part::Cache]).max(CLOSE_IF_CACHED * cycles(unit))
            }
            Unit::Issue | Unit::Fp64 if unit == Unit::Memory && load[Part::Dram] > 0.0 => {
                cycles(other) >= CLOSE_TO_MEMORY * cycles(unit)
            }
            Unit::Issue if unit == Unit::Memory && !is_arithmetic && cycles(Unit::Tensor) == 0.0 => {
                cycles(other) >= CLOSE_FOR_MEMORY * cycles(unit)
            }
            // Neighbouring blocks fetch the same tiles at once, which the L2 cache serves faster.
            Unit::Tensor if unit == Unit::Memory => cycles(other) >= CLOSE_IF_CACHED * cycles(unit),
            Unit::Memory if unit == Unit::Tensor => cycles(other) > cycles(unit),
            Unit::Memory if unit == Unit::Fp64 && cycles(Unit::Shared) == 0.0 => {
                cycles(other) >= CLOSE_IF_STREAMED * cycles(unit)
            }
            Unit::Memory if unit == Unit::Latency && !is_arithmetic => cycles(other) >= CLOSE_TO_LATENCY * cycles(unit),
            Unit::Memory if !is_arithmetic => cycles(other) >= CLOSE_FOR_MEMORY * cycles(unit),
            Unit::Fma | Unit::Fp64 if unit == Unit::Shared => cycles(other) >= CLOSE_TO_SHARED * cycles(unit),
            _ => cycles(other) >= CLOSE * cycles(unit),
        };
        let feeds = |other| unit == Unit::Shared && is_close(other) && cycles(other) >= CLOSE * cycles(Unit::Memory);
        let fed = busiest(&|other| matches!(other, Unit::Tensor | Unit::Fma | Unit::Fp64) && feeds(other));
        let rival = match busiest(&is_close).filter(|_| cycles(unit) > 0.0) {
            _ if fed.is_some() => fed,
            Some(Unit::Issue) if unit == Unit::Memory && cycles(Unit::Shared) > cycles(Unit::Issue) => {
                Some(Unit::Shared)
            }
            _ if unit == Unit::Tensor && busiest(&|_| true) == Some(Unit::Latency) => Some(Unit::Latency),
            Some(rival) if unit == Unit::Latency => Some(rival),
            _ if !is_arithmetic && is_close(Unit::Memory) && cycles(unit) > 0.0 => Some(Unit::Memory),
            Some(Unit::Issue) if is_mostly_fma => Some(Unit::Fma),
            _ if unit == Unit::Issue && is_mostly_fma => Some(Unit::Fma),
            rival => rival,
        };
        let is_named = |other| other == unit || Some(other) == rival;
        let computes = |other| matches!(other, Unit::Issue | Unit::Alu | Unit::Fma);
        let says_the_same = |other| computes(other) && (computes(unit) || rival.is_some_and(computes));
        // Shared memory answers for its array, if it is a fair part of that.
        let array = load[Part::Shared] + load[Part::Cache];
        let fills_array = |other| other == Unit::Shared && load[Part::Shared] >= ARRAY_PART * array;
        let weight = |other| if fills_array(other) { array } else { cycles(other) };
        let least = |other| if other == Unit::Latency && unit == Unit::Memory { NEAR_TO_MEMORY } else { NEAR };
        let is_near = |other| !is_named(other) && !says_the_same(other) && weight(other) >= least(other) * cycles(unit);
        let mut near = Vec::from_iter(loads.map(|it| it.0).into_iter().filter(|&it| is_near(it) && cycles(unit) > 0.0));
        near.sort_by(|&one, &other| weight(one).total_cmp(&weight(other)));
        let rival = rival.or_else(|| near.pop_if(|_| unit == Unit::Memory));
        Self { unit, rival, third: near.pop(), is_in_cache: unit == Unit::Memory && array >= cycles(unit) }
    }

    /// Of several pieces of code, the likeliest first. `None` if they have more than two units among them.
    pub fn joint(parts: &[Self]) -> Option<Self> {
        let first = *parts.first()?;
        let mut others = parts.iter().map(|part| part.unit).filter(|&unit| unit != first.unit);
        let Some(rival) = others.next() else { return Some(first) };
        others.all(|unit| unit == rival).then_some(Self { rival: Some(rival), third: None, ..first })
    }

    pub fn units(self) -> impl Iterator<Item = Unit> {
        std::iter::once(self.unit).chain(self.rival)
    }
}
