//! Which source files are other people's.

use crate::sass::{Author, LineTable};
use glob::Pattern;
use regex::Regex;
use std::sync::LazyLock;

/// The algorithms of CUB, Thrust and CUTLASS.
static ALGORITHMS: LazyLock<Regex> = LazyLock::new(|| {
    let folders = [
        r"cub/(agent|block|warp|device|grid|detail)/",
        r"thrust/(system|detail)/",
        r"cutlass/(gemm|conv|epilogue|reduction|transform|experimental)/",
    ];
    Regex::new(&format!("(^|/)({})", folders.join("|"))).expect("a fixed pattern")
});

/// Wrappers of a few instructions each: the rest of those libraries, CuTe, and CUDA's and Triton's own.
static PRIMITIVES: LazyLock<Regex> = LazyLock::new(|| {
    let paths = [
        r"(^|/)(cub/thread/|cub/util_|thrust/iterator/|cute/(algorithm|arch|atom|container|numeric|util)/)",
        r"/include/(cub|thrust|cute|cutlass|cccl|cuda|crt|cooperative_groups)/",
        r"(^|/)cutlass/(arch|layout|pipeline|detail|platform)/",
        r"(/cuda(-\d[\d.]*)?|/nvidia/cu\w+|/targets/(x86_64|sbsa|aarch64)-linux|NVIDIA GPU Computing Toolkit/CUDA/[^/]+)(/bin/\.\.)?/+include/",
        r"(^|/)(sm_\d+_\w+|device_\w*functions)\.hpp$",
        r"/usr/include/",
        r"/triton/(language|experimental|tools)/.*\.py$|/torch/_inductor/runtime/",
    ];
    Regex::new(&paths.join("|")).expect("a fixed pattern")
});

/// The well-known libraries, and those that the user names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Libraries {
    pub patterns: Vec<Pattern>,
}

impl Libraries {
    pub fn author(&self, file: &str) -> Author {
        let path = file.replace('\\', "/");
        if ALGORITHMS.is_match(&path) {
            Author::Library
        } else if PRIMITIVES.is_match(&path) {
            Author::Primitive
        } else if self.patterns.iter().any(|pattern| matches_some_parts(pattern, &path)) {
            Author::Library
        } else {
            Author::User
        }
    }

    pub fn mark(&self, lines: &mut LineTable) {
        lines.set_authors(|file| self.author(file));
    }
}

/// Line info has absolute paths, and people write `third_party` or `vendor/*.cuh`.
fn matches_some_parts(pattern: &Pattern, path: &str) -> bool {
    let slashes = || path.match_indices('/').map(|(at, _)| at);
    let mut starts = std::iter::once(0).chain(slashes().map(|at| at + 1));
    starts.any(|start| {
        let mut ends = slashes().flat_map(|at| [at, at + 1]).filter(|&end| end > start).chain([path.len()]);
        ends.any(|end| pattern.matches(&path[start..end]))
    })
}
