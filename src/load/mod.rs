//! Files to entries, entries to kernels, and the cache.

mod cache;
mod compile;
mod demo;
mod entry;
mod fetch;
mod file;
mod images;
mod index;
mod line_info;
mod memory;
mod origin;
mod profile;
mod request;
pub mod scan;
mod sources;
mod text;
mod triton;
mod unread;
mod workers;

pub use cache::{Cache, CacheState};
pub use compile::{Compiler, OpenSource};
pub use entry::{Entry, KernelKey};
pub use fetch::Fetch;
pub use index::list;
pub use line_info::named_sources;
pub use memory::Memory;
pub use origin::{Outcome, no_such_kernel};
pub use profile::Overlay;
pub use request::{Found, Request, Stage};
pub use sources::{MAX_SOURCE_BYTES, SourceFile, Sources};
pub use text::{line_at, read_text, read_text_up_to};
pub use workers::InOrder;

/// Whether naming this path has it compiled.
pub fn is_source(path: &std::path::Path) -> bool {
    crate::toolchain::compiler::Language::of(path).is_some()
}
