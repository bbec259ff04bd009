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
            (Self::Leaf(own), Self::Leaf(others)) if !Arc::ptr_eq(own, others) => {
                Self::Leaf(Arc::new(std::array::from_fn(|at| own[at].max(others[at]))))
            }
            (Self::Branch { bits, parts: own }, Self::Branch { parts: others, .. }) if !Arc::ptr_eq(own, others) => {
                let parts = own.iter().zip(others.iter()).map(|(own, other)| own.larger(other));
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
mod tests {
    use super::*;

    #[test]
    fn copies_change_apart_and_join() {
        for length in [3, 32, 33, 1024, 1025, 40_000] {
            let mut one = SharedArray::<u32>::new(length);
            (one[0], one[length - 1]) = (5, 5);
            let mut other = one.clone();
            (other[0], other[1], other[length - 1]) = (4, 1, 6);
            let joined = one.larger(&other);
            assert_eq!([one[0], one[1], one[length - 1]], [5, 0, 5]);
            assert_eq!([joined[0], joined[1], joined[length - 1]], [5, 1, 6]);
            assert_eq!((0..length).map(|at| joined[at]).sum::<u32>(), 12);
            assert!(joined != one && joined == other.larger(&one));
        }
    }
}
