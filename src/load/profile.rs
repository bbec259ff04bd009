//! Lays a profile over the kernels that it was taken of, and refuses it for any other build.

use super::{Entry, KernelKey, demo, text};
use crate::diff::{Identity, first_difference};
use crate::parse;
use crate::problem::Problem;
use crate::sass::{Kernel, demangle, shorten};
use crate::toolchain::{Cancel, lock, ncu};
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

/// The most NOPs that follow a kernel.
const MAX_PADDING: u32 = 32;
const RECORD: &str = "Record one with `ncu --section SourceCounters -o NAME PROGRAM`, and pass NAME.ncu-rep.";

pub struct Overlay {
    path: PathBuf,
    /// The profile's own copy of each kernel, with its measurements.
    kernels: OnceLock<Vec<Kernel>>,
    /// The names of the kernels that it has fitted. One that no longer fits has been rebuilt.
    fitted: Mutex<HashSet<KernelKey>>,
}

/// What to compare of a name, as Nsight Compute spells namespaces and template arguments its own way.
/// `None` for a kernel that its listing left unnamed, which could be any.
fn stem(name: &str) -> Option<String> {
    let name = demangle(name).replace("<unnamed>::", "");
    let stem = Identity { demangled: &name, ..Identity::default() }.stem();
    stem.rsplit("::").next().filter(|stem| !stem.starts_with(parse::UNNAMED)).map(str::to_owned)
}

fn are_namesakes(a: &Option<String>, b: &Option<String>) -> bool {
    a.is_none() || b.is_none() || a == b
}

impl Overlay {
    pub fn new(path: PathBuf) -> Self {
        Self { path, kernels: OnceLock::new(), fitted: Mutex::default() }
    }

    pub fn of_demo() -> Self {
        let overlay = Self::new(PathBuf::from("samples"));
        overlay
            .kernels
            .get_or_init(|| parse::parse(demo::PROFILE.as_bytes()).map(|parsed| parsed.kernels).unwrap_or_default());
        overlay
    }

    /// Whether a kernel has been shown with it. From then on a misfit is stale, and no error.
    pub fn is_accepted(&self) -> bool {
        !lock(&self.fitted).is_empty()
    }

    fn read(&self, cancel: &Cancel) -> Result<&[Kernel], Problem> {
        if let Some(kernels) = self.kernels.get() {
            return Ok(kernels);
        }
        let (path, mut head) = (&self.path, Vec::new());
        let unreadable = |error| Problem::unreadable(path, &error);
        let mut file = File::open(path).map_err(unreadable)?;
        (&mut file).take(ncu::REPORT_MAGIC.len() as u64).read_to_end(&mut head).map_err(unreadable)?;
        if ncu::is_report(path, &head) {
            (head, file) = (Vec::new(), ncu::import(path, cancel)?);
        }
        let mut parsed = parse::parse(text::decoded(head.chain(file))).map_err(unreadable)?;
        if let Some(first) = parsed.diagnostics.first() {
            return Err(Problem::new(
                path,
                format!("line {}: {}", first.line, first.message),
                "Export the profile again.",
            ));
        }
        let cause = if parsed.kernels.is_empty() {
            "it is not a source page from Nsight Compute, which has the columns Address and Source"
        } else {
            "it has no `# Samples` or `Instructions Executed` column that can be read"
        };
        parsed.kernels.retain(|kernel| kernel.code.profile.is_some());
        if parsed.kernels.is_empty() {
            return Err(Problem::new(path, cause, RECORD));
        }
        Ok(self.kernels.get_or_init(|| parsed.kernels))
    }

    pub fn apply(&self, entry: &Entry, kernel: &mut Kernel) {
        let name = stem(entry.demangled());
        let mut namesakes = self
            .kernels
            .get()
            .into_iter()
            .flatten()
            .filter(|profiled| are_namesakes(&name, &stem(&profiled.info.name)));
        let fitting = namesakes.find(|profiled| first_difference(&kernel.code, &profiled.code).is_none());
        let mut fitted = lock(&self.fitted);
        match fitting {
            Some(profiled) => {
                kernel.code.profile.clone_from(&profiled.code.profile);
                fitted.insert(entry.key());
            }
            None => kernel.code.has_stale_profile = fitted.contains(&entry.key()),
        }
    }

    /// Fails unless the profile is of these kernels. `fetch` gets their code. With `is_narrowed`, some
    /// of the input has been left out, so a profiled kernel may be among those.
    pub fn verify(
        &self,
        entries: &[Arc<Entry>],
        is_narrowed: bool,
        cancel: &Cancel,
        fetch: impl Fn(&[Arc<Entry>]) -> Result<Vec<Kernel>, Problem>,
    ) -> Result<(), Problem> {
        let (mut fits_any, mut misfit) = (false, None);
        let stems: Vec<Option<String>> = entries.iter().map(|entry| stem(entry.demangled())).collect();
        let profiled = self.read(cancel)?;
        for profiled in profiled {
            let (name, size) = (stem(&profiled.info.name), profiled.code.instructions.len() as u32);
            let namesakes = entries.iter().zip(&stems).filter(|(_, stem)| are_namesakes(stem, &name));
            let mut namesakes: Vec<Arc<Entry>> = namesakes.map(|(entry, _)| entry.clone()).collect();
            // A library can have thousands of instances of a template. Only padding may differ in size.
            let gap = |entry: &Arc<Entry>| entry.info.instruction_count.map_or(0, |count| count.abs_diff(size));
            namesakes.sort_by_key(gap);
            namesakes.truncate(namesakes.partition_point(|entry| gap(entry) <= MAX_PADDING).max(1));
            let differences: Vec<Option<u32>> =
                fetch(&namesakes)?.iter().map(|built| first_difference(&built.code, &profiled.code)).collect();
            fits_any |= differences.contains(&None);
            if let Some(address) = differences.into_iter().min().flatten() {
                misfit.get_or_insert((shorten(&profiled.info.name, 60), address));
            }
        }
        match misfit {
            Some((name, address)) if !fits_any || !is_narrowed => Err(Problem::new(
                &self.path,
                format!("it is a profile of another build: its {name} differs from this one at {address:#x}"),
                "Profile this build, open the build that was profiled, or open the profile alone.",
            )),
            _ if fits_any => Ok(()),
            _ => {
                let example = profiled.first().map(|kernel| shorten(&kernel.info.name, 60)).unwrap_or_default();
                Err(Problem::new(
                    &self.path,
                    format!("it profiles none of these kernels, but others such as {example}"),
                    "Open the program that was profiled.",
                ))
            }
        }
    }
}
