//! Which of NVIDIA's programs are installed here, for `doctor`.

use super::{Cancel, toolkit};
use crate::sass::Version;
use std::path::{Path, PathBuf};

pub struct Installed {
    pub path: PathBuf,
    /// `None` if it runs and does not say; an error if it does not run.
    pub version: Result<Option<String>, String>,
}

/// The copy that is named, or else every one found, in the order that they are tried.
pub fn copies(program: &str, cancel: &Cancel) -> Vec<Installed> {
    let paths = toolkit::candidates(program);
    paths.into_iter().map(|path| Installed { version: version(&path, cancel), path }).collect()
}

fn version(program: &Path, cancel: &Cancel) -> Result<Option<String>, String> {
    let banner = toolkit::banner(program, cancel).map_err(|failure| failure.to_string())?;
    // Nsight Compute is numbered apart from CUDA.
    let of_ncu = || Some(banner.split_once("\nVersion ")?.1.split_whitespace().next()?.to_owned());
    Ok(Version::in_banner(&banner).map(|version| version.to_string()).or_else(of_ncu))
}
