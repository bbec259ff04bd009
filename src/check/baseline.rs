//! A saved `report --format json`. Only the fields that a check compares are read, so a report
//! from any release opens.

use crate::analysis::{Spills, Traffic};
use crate::diff::Identity;
use crate::load::read_text_up_to;
use crate::problem::Problem;
use crate::sass::Arch;
use serde::Deserialize;
use std::path::Path;

/// Above a report on all of cuBLAS.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
pub struct Baseline {
    schema: u32,
    pub kernels: Vec<Earlier>,
}

#[derive(Deserialize)]
pub struct Earlier {
    name: String,
    demangled: Option<String>,
    arch: Option<String>,
    path: Option<String>,
    variant: Option<String>,
    pub registers: Option<u32>,
    spills: SavedSpills,
    pub occupancy: Option<Residency>,
}

#[derive(Deserialize)]
struct SavedSpills {
    store_bytes: u32,
    load_bytes: u32,
    #[serde(default)]
    shared_store_bytes: u32,
    #[serde(default)]
    shared_load_bytes: u32,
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
}

impl Earlier {
    pub fn identity(&self) -> Identity<'_> {
        Identity {
            name: &self.name,
            demangled: self.demangled.as_deref().unwrap_or(&self.name),
            sm: self.arch.as_deref().and_then(|arch| arch.parse::<Arch>().ok()).map(|arch| arch.sm),
            origin: (
                self.path.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or_default(),
                self.variant.clone(),
            ),
        }
    }

    pub fn spills(&self) -> Spills {
        let SavedSpills { store_bytes, load_bytes, shared_store_bytes, shared_load_bytes } = self.spills;
        Spills {
            local: Traffic { store_bytes, load_bytes },
            shared: Traffic { store_bytes: shared_store_bytes, load_bytes: shared_load_bytes },
        }
    }
}
