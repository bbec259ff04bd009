//! The samples behind `--demo`.

use super::Entry;

macro_rules! samples {
    ($extension:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!("../../samples/", $name, $extension)))),*]
    };
}

/// Each name with its listing, the most telling first.
pub const SAMPLES: [(&str, &str); 8] = samples![".sass": "sgemm_spills", "sgemm_fits", "divide", "early_load", "mixed_local", "control", "warp_roles", "scale"];

pub const PROFILE: &str = include_str!("../../samples/sgemm_spills.profile.csv");

const SOURCES: [(&str, &str); 7] =
    samples![".cu": "sgemm", "divide", "early_load", "mixed_local", "control", "warp_roles", "scale"];

/// The text of `file`, if `entry` is one of the demo's kernels, which have no file and so no date.
pub fn source(file: &str, entry: &Entry) -> Option<&'static str> {
    let wanted = file.strip_prefix("samples/")?.strip_suffix(".cu")?;
    let is_demo = entry.modified.is_none() && entry.path.starts_with("samples");
    SOURCES.iter().find(|(name, _)| is_demo && *name == wanted).map(|(_, text)| *text)
}
