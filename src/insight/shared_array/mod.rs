//! An array whose copies share whatever they have in common.
//!
//! Every block keeps a value for every spill slot, yet changes few. Plain copies would cost the
//! number of blocks times the number of slots.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

const LEVEL_BITS: u32 = 5;
const WIDTH: usize = 1 << LEVEL_BITS;

/// `Arc` compares shared parts by address alone, as `T` is `Eq`.
#[derive(Clone, PartialEq, Eq)]
pub enum SharedArray<T: Eq> {
    Leaf(Arc<[T; WIDTH]>),
    /// Each part holds `1 << bits` values.
    Branch {
        bits: u32,
        parts: Arc<Vec<Self>>,
    },
}

impl<T: Copy + Default + Ord> SharedArray<T> {
    /// At least `length` default values.
    pub fn new(length: usize) -> Self {
        let (mut array, mut bits) = (Self::Leaf(Arc::new([T::default(); WIDTH])), LEVEL_BITS);
        while 1 << bits < length {
            array = Self::Branch { bits, parts: Arc::new(vec![array; length.div_ceil(1 << bits).min(WIDTH)]) };
            bits += LEVEL_BITS;
        }
        array
    }

    /// The larger value at each index of two arrays of one length.
    pub fn larger(&self, other: &Self) -> Self {
        let joined = match (self, other) {
            (Self::Leaf(ours), Self::Leaf(others)) if !Arc::ptr_eq(ours, others) => {
                Self::Leaf(Arc::new(std::array::from_fn(|at| ours[at].max(others[at]))))
            }
            (Self::Branch { bits, parts: ours }, Self::Branch { parts: others, .. }) if !Arc::ptr_eq(ours, others) => {
                let parts = ours.iter().zip(others.iter()).map(|(ours, other)| ours.larger(other));
                Self::Branch { bits: *bits, parts: Arc::new(parts.collect()) }
            }
            _ => return self.clone(),
        };
        [other, self].into_iter().find(|&known| *known == joined).cloned().unwrap_or(joined)
    }
}

impl<T: Eq> Index<usize> for SharedArray<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        match self {
            Self::Leaf(values) => &values[index],
            Self::Branch { bits, parts } => &parts[index >> bits][index % (1 << bits)],
        }
    }
}

impl<T: Clone + Eq> IndexMut<usize> for SharedArray<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        match self {
            Self::Leaf(values) => &mut Arc::make_mut(values)[index],
            Self::Branch { bits, parts } => &mut Arc::make_mut(parts)[index >> *bits][index % (1 << *bits)],
        }
    }
}

#[cfg(test)]
mod tests;
