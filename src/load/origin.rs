//! Where kernels come from, which of them are wanted, and what reading gave.

use super::entry::{Entry, Source};
use super::triton::Launch;
use super::{Found, Request};
use crate::problem::Problem;
use crate::sass::{Arch, KernelInfo, Variant, demangle, shorten};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_128;

/// Where kernels come from, and which of them are wanted.
pub struct Origin<'a> {
    pub request: &'a Request,
    pub path: &'a Path,
    pub size: u64,
    pub modified: Option<SystemTime>,
    pub variant: Option<Variant>,
    pub launch: Option<Launch>,
    /// Found by scanning, and so perhaps nothing to do with CUDA.
    pub is_scanned: bool,
}

/// What `--arch` and `--kernel` left out.
#[derive(Clone, Default)]
pub struct PassedOver {
    pub archs: BTreeSet<Arch>,
    pub example_name: Option<String>,
}

impl PassedOver {
    pub fn is_empty(&self) -> bool {
        self.archs.is_empty() && self.example_name.is_none()
    }

    /// Why no kernel is left, if the request is why.
    pub fn no_match(&self, request: &Request, path: &Path) -> Option<Problem> {
        if let Some((pattern, example)) = request.kernel.as_ref().zip(self.example_name.as_ref()) {
            return Some(no_such_kernel(path, pattern, example));
        }
        let asked = request.arch.filter(|_| !self.archs.is_empty())?;
        let archs: Vec<String> = self.archs.iter().map(ToString::to_string).collect();
        let remedy =
            format!("Pass --arch with one that it has ({}), or build it with -arch={asked}.", archs.join(", "));
        Some(Problem::new(path, format!("no kernel is built for {asked}"), remedy))
    }

    pub fn merge(&mut self, other: Self) {
        self.archs.extend(other.archs);
        self.example_name = self.example_name.take().or(other.example_name);
    }
}

/// `example` is the name of a kernel that `path` does have.
pub fn no_such_kernel(path: &Path, pattern: &regex::Regex, example: &str) -> Problem {
    let remedy = format!("`sasscope list` shows those that it has, such as {}.", shorten(&demangle(example), 60));
    Problem::new(path, format!("no kernel matches --kernel '{pattern}'"), remedy)
}

#[derive(Default)]
pub struct Selection {
    pub entries: Vec<Entry>,
    pub passed_over: PassedOver,
}

impl<'a> Origin<'a> {
    pub fn new(request: &'a Request, path: &'a Path) -> Self {
        Self { request, path, size: 0, modified: None, variant: None, launch: None, is_scanned: false }
    }

    pub fn entry(&self, mut info: KernelInfo, mut fingerprint: u128, source: Source) -> Entry {
        if let Some(launch) = &self.launch {
            launch.apply(&mut info);
            fingerprint ^= xxh3_128(launch.variant().to_string().as_bytes());
        }
        let (path, variant) = (self.path.to_owned(), self.variant.clone());
        let sample = variant.clone().filter(|variant| matches!(variant, Variant::Sample(_)));
        let settings = self.launch.as_ref().map(Launch::variant).or(sample);
        Entry {
            settings: settings.map(|settings| settings.to_string()).unwrap_or_default(),
            heading_name: OnceLock::new(),
            info,
            path,
            variant,
            fingerprint,
            modified: self.modified,
            lost_autotuning: self.launch.as_ref().is_some_and(|launch| launch.lost_autotuning),
            source,
            demangled: OnceLock::new(),
            spills: OnceLock::new(),
        }
    }

    pub fn select(&self, entries: impl Iterator<Item = Entry>) -> Selection {
        let Selection { entries: mut selected, mut passed_over } = Selection::default();
        for entry in entries {
            let misses = |pattern: &regex::Regex| !entry.matches(pattern);
            // A listing that names no architecture could be of any.
            if self.request.arch.zip(entry.info.arch).is_some_and(|(asked, arch)| !asked.selects(arch)) {
                passed_over.archs.extend(entry.info.arch);
            } else if self.request.kernel.as_ref().is_some_and(misses) {
                passed_over.example_name.get_or_insert(entry.info.name);
            } else {
                selected.push(entry);
            }
        }
        Selection { entries: selected, passed_over }
    }
}

/// Everything that reading one input gave.
#[derive(Clone, Default)]
pub struct Outcome {
    pub found: Vec<Found>,
    pub passed_over: PassedOver,
    /// Why there would be no kernels in it, if it has something to do with CUDA.
    pub lack: Option<Problem>,
}

impl Outcome {
    pub fn first_error(&self) -> Option<&Problem> {
        self.found.iter().find_map(|found| if let Found::Error(problem) = found { Some(problem) } else { None })
    }

    /// Those of a compiled source that can be launched. There is at least one.
    pub fn kernels(&self, request: &Request, source: &Path) -> Result<Vec<Arc<Entry>>, Problem> {
        if let Some(problem) = self.first_error() {
            return Err(problem.clone());
        }
        let kernels = Vec::from_iter(self.entries().filter(|entry| entry.info.is_entry != Some(false)).cloned());
        if kernels.is_empty() {
            let empty =
                || Problem::new(source, "it holds no kernels", "Define a __global__ function, or instantiate one.");
            return Err(self.passed_over.no_match(request, source).unwrap_or_else(empty));
        }
        Ok(kernels)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.found.iter().flat_map(|found| if let Found::Kernels(entries) = found { &entries[..] } else { &[] })
    }
}
