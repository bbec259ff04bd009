//! Index types.

index_vec::define_index_type! {
    /// One of [`super::Analysis::loops`].
    pub struct LoopId = u32;
}
