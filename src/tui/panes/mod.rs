//! The two panes beside or under the listing: tabs of notes, and the source.

mod commands;
mod details;
mod draw;
mod notes;
mod source;
mod state;

pub use commands::{PanesView, describe_block_size};
pub use draw::draw;
#[cfg(test)]
pub use notes::Tab;
pub use state::Panes;
