//! The launch settings that Triton saves beside each cubin.

use crate::binary::printable;
use crate::sass::KernelInfo;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
pub struct Launch {
    num_warps: u16,
    shared: u32,
    num_stages: Option<u32>,
    num_ctas: Option<u32>,
    maxnreg: Option<u32>,
    hash: Option<String>,
}

impl Launch {
    pub fn beside(cubin: &Path) -> Option<Self> {
        cubin.extension().filter(|&extension| extension == "cubin")?;
        let path = Some(cubin.with_extension("json")).filter(|path| path.is_file())?;
        serde_json::from_reader(BufReader::new(File::open(path).ok()?.take(1 << 20))).ok()
    }

    pub fn apply(&self, info: &mut KernelInfo) {
        if info.is_entry != Some(false) {
            // The cubin's own figure counts the extra warps of warp specialisation.
            info.block_size = info.block_size.or(Some(u32::from(self.num_warps) * 32).filter(|&threads| threads > 0));
            info.dynamic_shared_bytes = Some(self.shared);
        }
    }

    /// Tile sizes are not in the metadata, so the start of the hash stands in for them.
    pub fn variant(&self) -> String {
        let parts = [
            Some(format!("warps={}", self.num_warps)),
            self.num_stages.map(|stages| format!("stages={stages}")),
            self.num_ctas.filter(|&ctas| ctas > 1).map(|ctas| format!("ctas={ctas}")),
            self.maxnreg.map(|cap| format!("maxnreg={cap}")),
            Some(format!("shared={}", self.shared)),
            self.hash.as_ref().map(|hash| format!("{:.8}", printable(hash.as_bytes()))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
