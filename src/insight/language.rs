//! What a kernel was written in, which decides how a remedy is spelled.

use crate::sass::Kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Cuda,
    /// Its code is a library's, and its user chooses tiles and stages.
    Cutlass,
    Triton,
    /// Triton that `torch.compile` generated.
    Inductor,
    Julia,
}

/// Inductor names a kernel after its kind: pointwise, reduction, persistent reduction, template and so on.
const INDUCTOR_PREFIXES: [&str; 6] =
    ["triton_poi_", "triton_red_", "triton_per_", "triton_tem_", "triton_spl_", "triton_for_"];

impl Language {
    pub fn of(kernel: &Kernel) -> Self {
        let (name, lines) = (&kernel.info.name, &kernel.code.lines);
        let first = kernel.code.instructions.iter().find_map(|instruction| instruction.location);
        let file = first.and_then(|id| lines.chain(id).last()).map_or("", |outermost| &outermost.file);
        if INDUCTOR_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            Self::Inductor
        } else if file.ends_with(".py") || kernel.info.dynamic_shared_bytes.is_some() {
            Self::Triton
        } else if file.ends_with(".jl") {
            Self::Julia
        } else if name.starts_with("_ZN7cutlass") {
            Self::Cutlass
        } else {
            Self::Cuda
        }
    }
}
