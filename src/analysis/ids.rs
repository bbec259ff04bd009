//! Index types. A row stays a `usize`, as views count, slice and offset rows everywhere; with the
//! other three typed, none can be taken for another.

index_vec::define_index_type! {
    /// A basic block of [`super::Analysis::graph`].
    pub struct BlockId = u32;
}

index_vec::define_index_type! {
    /// One of [`super::Analysis::loops`].
    pub struct LoopId = u32;
}

index_vec::define_index_type! {
    /// One of [`super::Analysis::functions`].
    pub struct FunctionId = u32;
    DEFAULT = FunctionId::BODY;
}

impl BlockId {
    pub const ENTRY: Self = Self::from_raw_unchecked(0);
}

impl FunctionId {
    /// The kernel's own code, as opposed to a callee that is embedded in it.
    pub const BODY: Self = Self::from_raw_unchecked(0);
}
