//! Disassembled kernels on disk, one file each, named by the hash of the kernel's code.

mod codec;
mod state;

pub use state::CacheState;

use crate::problem::Problem;
use crate::sass::Code;
use crate::toolchain::lock;
use etcetera::BaseStrategy;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Part of each entry's checksum. Raise the number when the layout or nvdisasm's parser changes.
const FORMAT: &str = concat!("sasscope ", env!("CARGO_PKG_VERSION"), " format 2");
pub const MAX_BYTES: u64 = 512 << 20;
/// Each folder is bounded on its own, so that trimming never has to list the whole cache.
const SHARDS: usize = 16;

pub struct Cache {
    pub root: PathBuf,
    max_shard_bytes: u64,
    /// Each shard's size, once this process has measured it.
    shard_bytes: Mutex<[Option<u64>; SHARDS]>,
    has_failed: AtomicBool,
    warning: Mutex<Option<Problem>>,
}

impl Cache {
    pub fn of_user() -> Option<Self> {
        Some(Self::new(etcetera::choose_base_strategy().ok()?.cache_dir().join("sasscope/kernels"), MAX_BYTES))
    }

    pub fn new(root: PathBuf, max_bytes: u64) -> Self {
        Self {
            root,
            max_shard_bytes: max_bytes / SHARDS as u64,
            shard_bytes: Mutex::default(),
            has_failed: AtomicBool::new(false),
            warning: Mutex::default(),
        }
    }

    pub fn contains(&self, key: u128) -> bool {
        self.path(key).is_file()
    }

    pub fn get(&self, key: u128) -> Option<Code> {
        let file = File::open(Some(self.path(key)).filter(|path| path.is_file())?).ok()?;
        let mut bytes = Vec::new();
        let metadata = file.metadata().ok().filter(|metadata| metadata.len() <= self.max_shard_bytes)?;
        (&file).read_to_end(&mut bytes).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        if *sum != checksum(key, body) {
            return None;
        }
        // Trimming goes by this time. In a read-only cache it stays as it is.
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > Duration::from_secs(3600)) {
            let _ = file.set_modified(SystemTime::now());
        }
        codec::decode(body)
    }

    pub fn put(&self, key: u128, code: &Code) {
        let Err(error) = codec::encode(code).and_then(|body| self.write(key, &body)) else { return };
        let has_failed_before = self.has_failed.swap(true, Ordering::Relaxed);
        if !has_failed_before {
            let cause = format!("cannot write to the cache ({error}), so kernels will be disassembled every time");
            let remedy = "Point XDG_CACHE_HOME at a writable folder with room, or pass --no-cache.";
            *lock(&self.warning) = Some(Problem::new(&self.root, cause, remedy));
        }
    }

    pub fn take_warning(&self) -> Option<Problem> {
        lock(&self.warning).take()
    }

    fn folder(&self, key: u128) -> PathBuf {
        self.root.join(format!("{:x}", key as usize % SHARDS))
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder(key).join(format!("{key:032x}"))
    }

    /// The rename is atomic, and the checksum covers a crash, so nothing is locked or synced.
    fn write(&self, key: u128, body: &[u8]) -> io::Result<()> {
        let size = body.len() as u64 + 8;
        if size > self.max_shard_bytes {
            return Ok(());
        }
        fs::create_dir_all(self.folder(key))?;
        let mut file = tempfile::NamedTempFile::new_in(self.folder(key))?;
        file.write_all(&checksum(key, body))?;
        file.write_all(body)?;
        file.persist(self.path(key))?;
        let used = &mut lock(&self.shard_bytes)[key as usize % SHARDS];
        let grown = used.map(|used| used + size).filter(|&used| used <= self.max_shard_bytes);
        *used = Some(grown.unwrap_or_else(|| self.trim(key)));
        Ok(())
    }

    /// Deletes the least recently used entries of a full shard, and returns its size.
    fn trim(&self, newest: u128) -> u64 {
        let entries = fs::read_dir(self.folder(newest)).into_iter().flatten().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        });
        let mut entries: Vec<_> = entries.collect();
        let mut used: u64 = entries.iter().map(|(_, size, _)| size).sum();
        if used > self.max_shard_bytes {
            entries.sort();
            for (_, size, path) in entries.iter().filter(|(_, _, path)| *path != self.path(newest)) {
                if used <= self.max_shard_bytes / 4 * 3 {
                    break;
                }
                // Another instance may have deleted it first.
                let _ = fs::remove_file(path);
                used -= size;
            }
        }
        used
    }
}

fn checksum(key: u128, body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(body, xxh3_64(FORMAT.as_bytes()) ^ (key >> 64) as u64).to_le_bytes()
}
