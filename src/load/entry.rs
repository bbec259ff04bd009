//! A listed kernel, and where its code can be had.

use crate::analysis::{Figure, Spills};
use crate::binary::{Image, MAX_CUBIN_BYTES, Reach};
use crate::diff::{self, Identity, Size};
use crate::problem::Problem;
use crate::sass::{Arch, Code, KernelInfo, Variant, demangle, distinct_names, lone_name, printable, without_hashes};
use rayon::prelude::*;
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// Fewer letters of a cache folder's name would match by chance.
const MIN_FOLDER_PREFIX: usize = 4;
/// No release of Triton has shorter names for the folders of its cache.
const MIN_FOLDER_NAME: usize = 32;
const ID_DIGITS: usize = 6;
/// The most characters of a name in a heading.
const HEADING_NAME: usize = 100;

/// A kernel that has been found, and perhaps not yet disassembled.
#[derive(Debug)]
pub struct Entry {
    pub info: KernelInfo,
    pub path: PathBuf,
    pub variant: Option<Variant>,
    /// Equal only for kernels with equal code, resources, line info and variable names.
    pub fingerprint: u128,
    pub modified: Option<SystemTime>,
    /// Inductor timed it, and runs another build of its source.
    pub lost_autotuning: bool,
    pub(super) source: Source,
    pub(super) demangled: OnceLock<Arc<str>>,
    pub(super) heading_name: OnceLock<String>,
    /// The part of its variant that is known before it is compiled, and that a sweep leaves as it is.
    pub(super) settings: String,
    pub(super) spills: OnceLock<Option<Figure<Spills>>>,
}

/// Which kernel an entry is: no two of one load have the same, and a rebuild keeps it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelKey {
    pub name: String,
    pub arch: Option<Arch>,
    pub path: PathBuf,
    pub variant: Option<Variant>,
}

impl Entry {
    /// A kernel that came from no file.
    #[cfg(any(fuzzing, test))]
    pub fn of(info: KernelInfo) -> Self {
        let (path, source, demangled) = (PathBuf::new(), Source::Listing(Box::default()), OnceLock::new());
        Self {
            info,
            path,
            variant: None,
            fingerprint: 0,
            modified: None,
            lost_autotuning: false,
            source,
            demangled,
            heading_name: OnceLock::new(),
            settings: String::new(),
            spills: OnceLock::new(),
        }
    }

    /// Worked out on first use.
    pub fn demangled(&self) -> &str {
        self.demangled.get_or_init(|| demangle(&self.info.name).into())
    }

    /// Works them all out in parallel, and only once for a kernel that is built for many architectures.
    pub fn demangle_all(entries: &[Arc<Self>]) {
        let mut by_name = HashMap::<&str, Vec<&Self>>::new();
        entries.iter().for_each(|entry| by_name.entry(&entry.info.name).or_default().push(entry));
        by_name.into_par_iter().for_each(|(name, namesakes)| {
            let demangled = Arc::from(demangle(name));
            namesakes.iter().for_each(|entry| _ = entry.demangled.set(Arc::clone(&demangled)));
        });
    }

    /// Gives each a heading name that tells it from the others.
    pub fn name_apart(entries: &[Arc<Self>]) {
        Self::demangle_all(entries);
        let names = distinct_names(&Vec::from_iter(entries.iter().map(|entry| entry.demangled())), HEADING_NAME);
        entries.iter().zip(names).for_each(|(entry, name)| _ = entry.heading_name.set(name));
    }

    /// Its name, short enough for a heading.
    pub fn heading_name(&self) -> String {
        self.heading_name.get().cloned().unwrap_or_else(|| lone_name(self.demangled(), HEADING_NAME))
    }

    /// Six hex digits that outlast a rebuild and a move.
    pub fn id(&self) -> String {
        let arch = self.info.arch.map(|arch| arch.to_string()).unwrap_or_default();
        let hash = xxh3_64(format!("{} {arch} {}", without_hashes(self.demangled()), self.settings).as_bytes());
        format!("{hash:016x}")[..ID_DIGITS].to_owned()
    }

    pub fn has_id(&self, text: &str) -> bool {
        text.len() == ID_DIGITS && text.bytes().all(|digit| digit.is_ascii_hexdigit()) && self.id() == text
    }

    /// A name copied from a listing matches too, though its brackets mean something else in a regex.
    /// So do its id, the word that picks its variant, and the start of its Triton cache folder's name.
    pub fn matches(&self, pattern: &regex::Regex) -> bool {
        Self::name_matches(pattern, &self.info.name, || self.demangled())
            || self.has_id(pattern.as_str())
            || self.variant.as_ref().is_some_and(|variant| picking_word(variant) == pattern.as_str())
            || self.is_in_cache_folder(pattern.as_str().trim_start_matches('^').trim_end_matches('/'))
    }

    /// The name is demangled only if its symbol does not match.
    pub fn name_matches<'a>(pattern: &regex::Regex, symbol: &str, demangled: impl Fn() -> &'a str) -> bool {
        pattern.is_match(symbol)
            || pattern.is_match(demangled())
            || demangled().strip_prefix("void ").is_some_and(|listed| pattern.is_match(listed))
            || demangled().contains(pattern.as_str())
    }

    /// Whether `start` begins the name of its folder in Triton's cache.
    fn is_in_cache_folder(&self, start: &str) -> bool {
        let folder = self.path.parent().and_then(Path::file_name).and_then(|name| name.to_str()).unwrap_or_default();
        let is_base32 = || folder.bytes().all(|letter| matches!(letter, b'A'..=b'Z' | b'2'..=b'7'));
        start.len() >= MIN_FOLDER_PREFIX
            && folder.len() >= MIN_FOLDER_NAME
            && folder.starts_with(start)
            && (self.is_tritons() || is_base32())
    }

    pub fn is_tritons(&self) -> bool {
        self.variant.as_ref().and_then(Variant::triton).is_some()
    }

    /// Its variant, for people to read.
    pub fn variant_label(&self) -> Option<String> {
        self.variant.as_ref().map(Variant::to_string)
    }

    pub fn key(&self) -> KernelKey {
        KernelKey {
            name: self.info.name.clone(),
            arch: self.info.arch,
            path: self.path.clone(),
            variant: self.variant.clone(),
        }
    }

    /// Whether both were listed from one and the same cubin.
    pub(super) fn shares_cubin_with(&self, other: &Self) -> bool {
        matches!((&self.source, &other.source), (Source::Cubin(one), Source::Cubin(other)) if one.cubin.id == other.cubin.id)
    }

    /// Whether both have the same opcodes, registers and frame. `None` unless both are from cubins.
    pub fn has_code_of(&self, other: &Self) -> Option<bool> {
        let (Source::Cubin(one), Source::Cubin(another)) = (&self.source, &other.source) else { return None };
        let size = |entry: &Self| (entry.info.registers, entry.info.frame_bytes);
        Some(one.outline == another.outline && size(self) == size(other))
    }

    /// Whether its source or its PTX should be at hand, as far as can be told without reading a file.
    pub fn can_be_recompiled(&self) -> bool {
        super::is_source(&self.path)
            || self.is_tritons()
            || matches!(&self.source, Source::Cubin(place) if place.cubin.image.has_ptx)
    }

    pub fn identity(&self) -> Identity<'_> {
        let info = &self.info;
        Identity {
            name: &info.name,
            demangled: self.demangled(),
            arch: info.arch,
            place: diff::Place::of(&self.path, None),
            variant: self.variant.as_ref().and_then(Variant::without_repeat).cloned(),
            size: Size {
                instructions: info.instruction_count,
                registers: info.registers,
                frame_bytes: info.frame_bytes,
                shared_bytes: info.shared_bytes,
            },
        }
    }
}

/// What `--kernel` takes to choose a variant.
fn picking_word(variant: &Variant) -> String {
    match variant {
        Variant::Triton(settings) => match &settings.hash {
            Some(hash) => format!("{:.8}", printable(hash)),
            None => format!("shared={}", settings.shared),
        },
        Variant::Member(name) => name.rsplit(' ').next().unwrap_or_default().to_owned(),
        Variant::Cap(cap) => cap.to_string(),
        Variant::Sample(name) => (*name).to_owned(),
        Variant::Repeat { number, .. } => format!("#{number}"),
    }
}

#[derive(Debug)]
pub enum Source {
    Listing(Box<Code>),
    Cubin(Place),
}

/// A function in a cubin. The fields are those of [`crate::binary::Function`].
#[derive(Debug)]
pub struct Place {
    pub cubin: Arc<StoredCubin>,
    pub section: usize,
    pub symbol: u32,
    pub code_key: u128,
    pub outline: u64,
    pub reach: Reach,
}

/// Tells one listing of a cubin from every other, even of the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CubinId(u64);

impl CubinId {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A cubin as it was when its kernels were listed.
#[derive(Debug)]
pub struct StoredCubin {
    pub id: CubinId,
    pub image: Image,
    pub relocatable: bool,
    pub bytes: StoredBytes,
}

#[derive(Debug)]
pub enum StoredBytes {
    /// These outlast the file, which a rebuild may replace at any moment.
    Kept(Arc<[u8]>),
    OnDisk {
        hash: u128,
    },
}

impl StoredCubin {
    /// Exactly the bytes that were listed, or a problem.
    pub fn read(&self, path: &Path) -> Result<Arc<[u8]>, Problem> {
        let hash = match &self.bytes {
            StoredBytes::Kept(bytes) => return Ok(bytes.clone()),
            StoredBytes::OnDisk { hash } => *hash,
        };
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| read_range(&file, &self.image.range, &mut bytes)) {
            Ok(()) if xxh3_128(&bytes) == hash => Ok(bytes.into()),
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(Problem::unreadable(path, &error)),
            _ => Err(Problem::new(path, "it changed after its kernels were listed", "Load it again, or use --watch.")),
        }
    }
}

pub fn read_range(file: &File, range: &Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let size = range.end - range.start;
    if size > MAX_CUBIN_BYTES {
        return Err(io::Error::other("a cubin is over the limit of 1 GiB"));
    }
    bytes.try_reserve_exact((size as usize).saturating_sub(bytes.len()))?;
    bytes.resize(size as usize, 0);
    file.read_exact_at(bytes, range.start)
}
