//! What the cache holds, for `doctor`.

use super::Cache;
use std::io;
use std::path::PathBuf;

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
            max_bytes: super::MAX_BYTES,
            // Writing a byte also finds a full disk.
            writable: folders.try_for_each(|folder| io::Write::write_all(&mut tempfile::tempfile_in(folder)?, b"0")),
            path: path.clone(),
        })
    }
}
