//! Decides which files under a directory are worth opening.

use crate::binary;
use std::fs::{File, Metadata};
use std::hash::Hash;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3Default;

/// Sources and by-products. They are the bulk of a build tree, and some quote SASS in passing.
const SKIPPED_EXTENSIONS: &str = "c cc cpp cxx cu cuh h hh hpp hxx inl ii py pyc rs sh md rst html toml yml yaml json lock \
    cmake make ninja d rmeta pdb ptx ll llir ttir ttgir glir source tmp swp snap patch diff";

const MAX_DEPTH: usize = 128;

/// Changes whenever a file is written or replaced, even where its inode number is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<SystemTime>,
    inode: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        Self { size: metadata.len(), modified: metadata.modified().ok(), inode: metadata.ino(), changed }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    pub fn has_changed_since(&self, time: SystemTime) -> bool {
        let changed = Duration::new(self.changed.0.max(0) as u64, self.changed.1 as u32);
        time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| changed > time)
    }

    /// Some file systems keep whole seconds, so a fresher file could change and keep its stamp.
    pub fn was_settled_at(&self, time: SystemTime) -> bool {
        !self.has_changed_since(time - Duration::from_secs(3))
    }

    pub fn is_settled(&self) -> bool {
        self.was_settled_at(SystemTime::now())
    }
}

/// Whether to pass over `path`, which lies inside a scanned directory.
pub fn is_skipped(path: &Path, is_directory: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !is_directory {
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        let is_source = SKIPPED_EXTENSIONS.split(' ').any(|skipped| Some(skipped) == extension);
        return name.starts_with('.') || name.ends_with('~') || (is_source && !describes_cubin(path));
    }
    // CMake tries out the compiler in `CMakeFiles/<version>/`, leaving cubins that are not the user's.
    let is_cmake_version = path.parent().is_some_and(|parent| parent.ends_with("CMakeFiles"))
        && name.starts_with(|first: char| first.is_ascii_digit())
        && !name.ends_with(".dir");
    is_cmake_version
        || (name.starts_with('.') && !matches!(&*name, ".triton" | ".libs"))
        || name.starts_with("tmp.pid_")
        || matches!(&*name, "CompilerIdCUDA" | "CMakeScratch" | "CMakeTmp" | "node_modules" | "__pycache__")
        || path.join("pyvenv.cfg").exists()
}

/// Triton's metadata lies beside its cubin.
pub fn describes_cubin(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json") && path.with_extension("cubin").is_file()
}

/// The regular files under `root` that are not skipped, in a stable order, and whatever could
/// not be listed or is no regular file. Links to files are followed; links to directories are not.
pub fn files(root: &Path) -> impl Iterator<Item = Result<(PathBuf, Stamp), (PathBuf, io::Error)>> + use<> {
    let walk = WalkDir::new(root).max_depth(MAX_DEPTH + 1).sort_by_file_name().into_iter();
    let walk = walk.filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry.path(), entry.file_type().is_dir()));
    walk.filter_map(|entry| match entry {
        Ok(entry) if entry.depth() > MAX_DEPTH && entry.file_type().is_dir() => Some(Err((
            entry.into_path(),
            io::Error::other(format!("folders nest deeper than the limit of {MAX_DEPTH}")),
        ))),
        Ok(entry) => match entry.path().metadata() {
            Ok(metadata) if metadata.is_file() => Some(Ok((entry.into_path(), Stamp::of(&metadata)))),
            Ok(metadata) if metadata.is_dir() => None,
            Ok(_) => {
                Some(Err((entry.into_path(), io::Error::new(io::ErrorKind::Unsupported, "it is not a regular file"))))
            }
            Err(error) => Some(Err((entry.into_path(), error))),
        },
        Err(error) => Some(Err((error.path()?.to_owned(), error.into_io_error()?))),
    })
}

/// Changes whenever one of the [`files`] under `roots` does.
pub fn hash_of_stamps(roots: &[PathBuf]) -> u128 {
    let mut hasher = Xxh3Default::new();
    roots.iter().flat_map(|root| files(root).flatten()).for_each(|file| file.hash(&mut hasher));
    hasher.digest128()
}

/// Enough of a file to tell what kind it is.
pub fn read_head(reader: impl Read) -> io::Result<Vec<u8>> {
    const HEAD_BYTES: usize = 1 << 16;
    let mut head = Vec::with_capacity(HEAD_BYTES);
    reader.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// A file with such a name is meant to hold kernels, so being unreadable is worth a message.
pub fn is_named_as_device_code(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "cubin" || extension == "fatbin")
}

/// Other tools use these names too, so only a strict load expects kernels under them.
pub fn is_meant_to_be_read(path: &Path, is_strict: bool) -> bool {
    let is_product =
        path.extension().is_some_and(|extension| ["sass", "o", "a", "so"].iter().any(|known| extension == *known));
    is_named_as_device_code(path) || (is_strict && is_product)
}

/// LLVM's bitcode and linker scripts go by the names of objects and libraries.
pub fn is_linker_input(head: &[u8]) -> bool {
    let has = |word: &str| memchr::memmem::find(head, word.as_bytes()).is_some();
    is_bitcode(head) || (!head.contains(&0) && (has("INPUT") || has("GROUP")))
}

pub fn is_bitcode(head: &[u8]) -> bool {
    head.starts_with(b"BC\xc0\xde")
}

/// Whether a change to this file could change the list of kernels.
pub fn matters(path: &Path) -> bool {
    let holds_kernels = || {
        let file = File::open(path).ok()?;
        let head = read_head((&file).take(file.metadata().ok()?.len())).ok()?;
        Some(match binary::is_container(&head) {
            true => !binary::contents(&object::ReadCache::new(file)).images.is_empty(),
            false => crate::parse::looks_like_sass(&head),
        })
    };
    is_named_as_device_code(path) || describes_cubin(path) || holds_kernels() == Some(true)
}
