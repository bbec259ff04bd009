//! Files to entries, entries to kernels, and the cache.

mod cache;
mod compile;
mod demo;
mod entry;
mod fetch;
mod file;
mod images;
mod index;
mod inductor;
mod line_info;
mod memory;
mod open_source;
mod origin;
mod profile;
mod request;
pub mod scan;
mod shipped;
mod sketch;
mod sources;
mod text;
mod triton;
mod unread;
mod workers;

pub use cache::{Cache, CacheState};
pub use compile::Compiler;
pub use entry::{Entry, KernelKey};
pub use fetch::Fetch;
pub use index::list;
pub use line_info::named_sources;
pub use memory::Memory;
pub use open_source::{Built, OpenSource};
pub use origin::{Outcome, no_such_kernel};
pub use profile::Overlay;
pub use request::{Found, Request, Stage};
pub use shipped::{Module, Modules};
pub use sketch::Sketch;
pub use sources::{MAX_SOURCE_BYTES, SourceFile, Sources};
pub use text::{line_at, read_text, read_text_up_to};
pub use workers::InOrder;

/// Whether the kernels that were listed from this path were compiled from it.
pub fn is_source(path: &std::path::Path) -> bool {
    crate::toolchain::compiler::Language::in_project(path).is_some()
}
