//! The launch settings that Triton saves beside each cubin, its PTX and its listing.

use super::{inductor, read_text};
use crate::problem::Problem;
use crate::sass::{KernelInfo, TritonSettings, Variant};
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    settings: TritonSettings,
    pub lost_autotuning: bool,
}

impl Launch {
    /// `None` if the cubin is not Triton's. Any other file may share its name, such as a saved report.
    pub fn beside(cubin: &Path) -> Result<Option<Self>, Problem> {
        if !matches!(cubin.extension().and_then(|extension| extension.to_str()), Some("cubin" | "ptx" | "sass")) {
            return Ok(None);
        }
        let path = cubin.with_extension("json");
        let text = if path.is_file() {
            read_text(&path).map_err(|problem| problem.cause)
        } else {
            Err("it is not a regular file".to_owned())
        };
        let is_tritons = cubin.with_extension("ttgir").exists() && path.exists()
            || text.as_ref().is_ok_and(|text| text.contains("\"num_warps\""));
        if !is_tritons {
            return Ok(None);
        }
        let parsed = text.and_then(|text| serde_json::from_str(&text).map_err(|error| error.to_string()));
        let settings: Option<TritonSettings> = parsed.map_err(|why| {
            let cause = format!("Triton's settings cannot be read ({why:.200}), so dynamic shared memory is left out");
            Problem::new(&path, cause, "Delete its folder, and run the kernel again.")
        })?;
        Ok(settings.map(|settings| Self { settings, lost_autotuning: inductor::lost_autotuning(cubin) }))
    }

    pub fn apply(&self, info: &mut KernelInfo) {
        if info.is_entry != Some(false) {
            // The cubin's own figure counts the extra warps of warp specialisation.
            info.block_size =
                info.block_size.or(Some(u32::from(self.settings.num_warps) * 32).filter(|&threads| threads > 0));
            info.dynamic_shared_bytes = Some(self.settings.shared);
        }
    }

    pub fn variant(&self) -> Variant {
        Variant::Triton(self.settings.clone())
    }
}
