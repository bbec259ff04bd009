//! What is installed and cached here, for `doctor`.

use super::cache::Cache;
use super::process::Cancel;
use super::toolkit;
use crate::sass::Version;
use std::io;
use std::path::{Path, PathBuf};

pub use super::toolkit::{named, variable};

pub struct Installed {
    pub path: PathBuf,
    /// `None` if it runs and does not say; an error if it does not run.
    pub version: Result<Option<String>, String>,
}

/// The copy that is named, or else every one found, in the order that they are tried.
pub fn copies(program: &str, cancel: &Cancel) -> Vec<Installed> {
    let paths = named(program).map_or_else(|| toolkit::find(program), |named| vec![named]);
    paths.into_iter().map(|path| Installed { version: version(&path, cancel), path }).collect()
}

fn version(program: &Path, cancel: &Cancel) -> Result<Option<String>, String> {
    let banner = toolkit::banner(program, cancel).map_err(|failure| failure.to_string())?;
    // Nsight Compute is numbered apart from CUDA.
    let own = || Some(banner.split_once("\nVersion ")?.1.split_whitespace().next()?.to_owned());
    Ok(Version::in_banner(&banner).map(|version| version.to_string()).or_else(own))
}

pub struct CacheState {
    pub path: PathBuf,
    pub kernels: usize,
    pub bytes: u64,
    pub max_bytes: u64,
    pub writable: io::Result<()>,
}

impl CacheState {
    /// Leaves the cache as it is, and does not create it.
    pub fn of_user() -> Option<Self> {
        let path = Cache::of_user()?.root;
        let entries = walkdir::WalkDir::new(&path).into_iter().flatten();
        let (folders, files): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.file_type().is_dir());
        let nearest = path.ancestors().find(|folder| folder.exists());
        let mut folders = nearest.into_iter().chain(folders.iter().map(walkdir::DirEntry::path));
        Some(Self {
            kernels: files.len(),
            bytes: files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum(),
            max_bytes: super::cache::MAX_BYTES,
            // Writing a byte also finds a full disk.
            writable: folders.try_for_each(|folder| io::Write::write_all(&mut tempfile::tempfile_in(folder)?, b"0")),
            path: path.clone(),
        })
    }
}
