//! The samples behind `--demo`.

macro_rules! samples {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../samples/", $name, ".sass")))),*]
    };
}

/// Each name with its listing, the most telling first.
pub const SAMPLES: [(&str, &str); 8] =
    samples!["sgemm_spills", "sgemm_fits", "divide", "early_load", "mixed_local", "control", "warp_roles", "scale"];
