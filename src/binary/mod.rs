//! ELF, fatbins, archives, line tables and kernel attributes. Bytes go in and facts come out.

pub mod attributes;
mod container;
mod cubin;
mod elf;
mod fatbin;
#[cfg(any(fuzzing, test))]
#[cfg_attr(fuzzing, allow(dead_code))]
pub mod fixtures;
mod lines;
mod offload;
mod paths;
mod ptx;
#[cfg(test)]
mod tests;
mod variables;

pub use container::{Contents, Unread, contents, is_container, mentions_device_code};
pub use cubin::{Cubin, Function, Layout, Reach, Target};
pub use fatbin::{Image, MAX_CUBIN_BYTES, Unpacker};
pub use paths::unescape_path;
pub use ptx::{Ptx, shaping_options};

/// Why bytes that began like a known format could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(String);

impl Damage {
    fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }
}

impl From<object::Error> for Damage {
    fn from(error: object::Error) -> Self {
        Self(format!("it is cut short or damaged ({error})"))
    }
}

fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn u64_at(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}
