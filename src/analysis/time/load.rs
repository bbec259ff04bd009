//! How long some code keeps each unit busy.
//!
//! Cycles are a scheduler's, for one warp. A unit that all four schedulers share counts four times over.

use std::ops::{Index, IndexMut};

/// What can set the pace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Issue,
    Fma,
    Alu,
    Fp64,
    Special,
    Tensor,
    Shared,
    Memory,
    /// Too few warps to fill one another's waits.
    Latency,
}

#[derive(Clone, Copy)]
pub enum Part {
    Issue,
    Fma,
    FmaHeavy,
    Alu,
    Fp64,
    Special,
    Tensor,
    Shared,
    /// Global and local accesses, in the array that shared memory is part of.
    Cache,
    /// The same, beyond it.
    Misses,
    /// The same, of what no other block brings into the L2 cache.
    Dram,
    /// One warp's time with the scheduler to itself.
    Alone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load([f64; Part::Alone as usize + 1]);

impl Index<Part> for Load {
    type Output = f64;

    fn index(&self, part: Part) -> &f64 {
        &self.0[part as usize]
    }
}

impl IndexMut<Part> for Load {
    fn index_mut(&mut self, part: Part) -> &mut f64 {
        &mut self.0[part as usize]
    }
}

impl Load {
    pub fn add(&mut self, other: &Self, times: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| *own += more * times);
    }

    /// `warps` are those on a scheduler, if that is known. Of two that tie, the later is the one to name.
    pub fn by_unit(&self, warps: Option<f64>) -> [(Unit, f64); 9] {
        let array = self[Part::Shared] + self[Part::Cache];
        let (shared, cache) = if self[Part::Shared] >= self[Part::Cache] {
            (array, self[Part::Cache])
        } else {
            (self[Part::Shared], array)
        };
        [
            (Unit::Latency, warps.map_or(0.0, |warps| self[Part::Alone] / warps)),
            (Unit::Issue, self[Part::Issue]),
            (Unit::Memory, cache.max(self[Part::Misses]).max(self[Part::Dram])),
            (Unit::Shared, shared),
            (Unit::Alu, self[Part::Alu]),
            (Unit::Special, self[Part::Special]),
            (Unit::Fma, self[Part::Fma].max(self[Part::FmaHeavy])),
            (Unit::Fp64, self[Part::Fp64]),
            (Unit::Tensor, self[Part::Tensor]),
        ]
    }

    pub fn busiest(&self, warps: Option<f64>) -> (Unit, f64) {
        self.by_unit(warps).into_iter().max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or((Unit::Issue, 0.0))
    }
}
