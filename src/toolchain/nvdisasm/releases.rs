//! Which nvdisasm reads which code.

use super::Tool;
use crate::binary::Target;
use crate::sass::Version;
use std::fmt;

/// The CUDA releases whose nvdisasm reads a target.
pub struct Releases {
    pub first: Version,
    last: Option<Version>,
}

impl Releases {
    pub fn that_read(target: Target) -> Self {
        let release = |(major, minor)| Version { major, minor };
        let by_arch = match target.arch.sm {
            ..75 => (0, 0),
            75 => (10, 0),
            76..=86 => (11, 1),
            87 | 89 | 90 => (11, 8),
            100 | 101 | 120 => (12, 8),
            103 | 121 => (12, 9),
            88 | 110 => (13, 0),
            // sm_107, and whatever follows it.
            _ => (13, 4),
        };
        let by_abi = if target.abi >= 8 { (12, 8) } else { (0, 0) };
        let last = match target.arch.sm {
            ..35 => Some((10, 2)),
            35..50 => Some((11, 8)),
            50..75 => Some((12, 9)),
            _ => None,
        };
        Self { first: release(by_arch.max(by_abi)), last: last.map(release) }
    }

    /// A tool that gives no version gets the benefit of the doubt.
    pub fn include(&self, tool: &Tool) -> bool {
        tool.version.is_none_or(|version| version >= self.first && self.last.is_none_or(|last| version <= last))
    }

    pub fn how_to_install(&self) -> String {
        let command = match self.last {
            None => "with `pip install -U nvidia-cuda-nvdisasm`".to_owned(),
            Some(last) if last.major >= 12 => format!("with `conda install -c conda-forge cuda-nvdisasm={last}`"),
            Some(last) => format!("from the CUDA {last} toolkit"),
        };
        format!("Install it {command}, or name one with SASSCOPE_NVDISASM.")
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            Some(last) => write!(f, "nvdisasm {last} or earlier"),
            None => write!(f, "nvdisasm {} or later", self.first),
        }
    }
}
