//! A saved `report --format json`. Only the fields that a check compares are read, so a report
//! from any release opens.

use crate::analysis::{Certainty, Spills, Traffic};
use crate::diff::{Identity, Place, Size};
use crate::insight::diagnoses::Kind;
use crate::load::read_text_up_to;
use crate::problem::Problem;
use crate::sass::{Arch, Variant};
use serde::Deserialize;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// Above a report on all of cuBLAS.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
pub struct Baseline {
    schema: u32,
    pub kernels: Vec<Earlier>,
}

#[derive(Deserialize)]
pub struct Earlier {
    pub name: String,
    demangled: Option<String>,
    arch: Option<String>,
    path: Option<PathBuf>,
    pub input: Option<PathBuf>,
    #[serde(default)]
    copies: Vec<PathBuf>,
    variant: Option<String>,
    pub registers: Option<u32>,
    pub instruction_count: Option<u32>,
    pub frame_bytes: Option<u32>,
    shared_bytes: Option<u32>,
    pub dynamic_shared_bytes: Option<u32>,
    pub peak: Option<Peak>,
    spills: SavedSpills,
    pub occupancy: Option<Residency>,
    pub certainty: Option<Certainties>,
    /// As text, since a later release may know more kinds.
    finding_kinds: Option<Vec<String>>,
}

/// One of the files that held a kernel.
pub struct Location<'a> {
    pub kernel: &'a Earlier,
    pub path: &'a Path,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Peak {
    pub live: u8,
    pub address: u32,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Certainties {
    pub spills: Certainty,
}

#[derive(Deserialize)]
struct SavedSpills {
    store_bytes: u32,
    load_bytes: u32,
    #[serde(default)]
    shared_store_bytes: u32,
    #[serde(default)]
    shared_load_bytes: u32,
    exact: Option<bool>,
    #[serde(default)]
    doubtful_bytes: u32,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Residency {
    pub block_size: u32,
    blocks_per_sm: u32,
    /// False for an upper bound.
    pub exact: Option<bool>,
}

impl Residency {
    pub fn warps(self) -> u32 {
        self.blocks_per_sm.saturating_mul(self.block_size.div_ceil(32))
    }
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let remedy = "Make one with `sasscope report --format json PATH > FILE`.";
        let baseline: Self = serde_json::from_str(&read_text_up_to(path, MAX_BYTES)?)
            .map_err(|error| Problem::new(path, format!("it is not a report ({:.300})", error.to_string()), remedy))?;
        if baseline.schema != 1 {
            return Err(Problem::new(
                path,
                format!("it has schema {}, which this sasscope does not know", baseline.schema),
                "Upgrade sasscope.",
            ));
        }
        Ok(baseline)
    }

    pub fn locations(&self) -> impl Iterator<Item = Location<'_>> {
        self.kernels.iter().flat_map(|kernel| {
            let first = kernel.path.as_deref().unwrap_or(Path::new(""));
            [first]
                .into_iter()
                .chain(kernel.copies.iter().map(PathBuf::as_path))
                .map(move |path| Location { kernel, path })
        })
    }
}

impl<'a> Location<'a> {
    pub fn identity(&self) -> Identity<'a> {
        let kernel = self.kernel;
        Identity {
            name: &kernel.name,
            demangled: kernel.demangled(),
            arch: kernel.arch(),
            place: Place::of(self.path, kernel.input.as_deref()),
            variant: kernel.variant.as_deref().and_then(Variant::from_label),
            size: Size {
                instructions: kernel.instruction_count,
                registers: kernel.registers,
                frame_bytes: kernel.frame_bytes,
                shared_bytes: kernel.shared_bytes,
            },
        }
    }
}

impl Earlier {
    pub fn demangled(&self) -> &str {
        self.demangled.as_deref().unwrap_or(&self.name)
    }

    pub fn arch(&self) -> Option<Arch> {
        self.arch.as_deref()?.parse().ok()
    }

    /// Saved by a release that counted no linked callees, tensor memory or doubtful bytes.
    pub const fn is_early(&self) -> bool {
        self.certainty.is_none()
    }

    /// `None` if it was saved by a release that recorded no findings.
    pub fn had(&self, kind: Kind) -> Option<bool> {
        Some(self.finding_kinds.as_ref()?.contains(&kind.to_string()))
    }

    pub fn has_inexact_spills(&self) -> bool {
        self.spills.exact == Some(false)
    }

    pub fn spill_certainty(&self) -> Certainty {
        let early = if self.has_inexact_spills() { Certainty::Inferred } else { Certainty::Exact };
        self.certainty.map_or(early, |certainty| certainty.spills)
    }

    pub const fn doubtful_bytes(&self) -> u32 {
        self.spills.doubtful_bytes
    }

    /// Higher for a kernel of which more warps fit.
    pub fn room(&self) -> impl Ord + use<> {
        (self.occupancy.map(Residency::warps), self.registers.map(Reverse))
    }

    pub fn spills(&self) -> Spills {
        let SavedSpills { store_bytes, load_bytes, shared_store_bytes, shared_load_bytes, .. } = self.spills;
        Spills {
            local: Traffic { store_bytes, load_bytes },
            shared: Traffic { store_bytes: shared_store_bytes, load_bytes: shared_load_bytes },
        }
    }
}
