//! Amounts of spill traffic.

use std::fmt;
use std::ops::Add;

/// Static bytes, as `ptxas -v` counts them. Writes `440/380`, or `0` for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traffic {
    pub store_bytes: u32,
    pub load_bytes: u32,
}

impl Traffic {
    pub const fn of_access(bytes: u32, is_store: bool) -> Self {
        if is_store { Self { store_bytes: bytes, load_bytes: 0 } } else { Self { store_bytes: 0, load_bytes: bytes } }
    }

    pub const fn bytes(self) -> u32 {
        self.store_bytes.saturating_add(self.load_bytes)
    }

    pub const fn is_empty(self) -> bool {
        self.bytes() == 0
    }
}

impl Add for Traffic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            store_bytes: self.store_bytes.saturating_add(other.store_bytes),
            load_bytes: self.load_bytes.saturating_add(other.load_bytes),
        }
    }
}

impl std::iter::Sum for Traffic {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { f.write_str("0") } else { write!(f, "{}/{}", self.store_bytes, self.load_bytes) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spills {
    pub local: Traffic,
    /// Only with `enable_smem_spilling`. `ptxas -v` leaves these out.
    pub shared: Traffic,
}

impl Spills {
    /// What "spills" means wherever there is room for one figure only, and what kernels are ranked by.
    pub fn total(self) -> Traffic {
        self.local + self.shared
    }
}

impl Add for Spills {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { local: self.local + other.local, shared: self.shared + other.shared }
    }
}
