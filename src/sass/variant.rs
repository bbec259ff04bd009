//! What tells apart kernels that share a name, an architecture and a file.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Triton(TritonSettings),
    /// The archive member that holds it.
    Member(Arc<str>),
    /// A step of a sweep.
    Cap(u32),
    /// One of the demo's.
    Sample(&'static str),
    /// The second or a later kernel of a file that is the same in all else.
    Repeat {
        of: Option<Box<Variant>>,
        number: u32,
    },
}

/// As Triton saves them beside each cubin.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
pub struct TritonSettings {
    pub num_warps: u16,
    pub shared: u32,
    pub num_stages: Option<u32>,
    pub num_ctas: Option<u32>,
    pub maxnreg: Option<u32>,
    /// Tile sizes are not in the metadata, so this stands in for them.
    pub hash: Option<String>,
}

/// The settings that a user or the autotuner chooses. An edit to the kernel leaves them as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    warps: u16,
    stages: Option<u32>,
    ctas: u32,
    register_cap: Option<u32>,
}

impl Variant {
    /// From its label, which is all that a saved report has. The number of a repeat is left out.
    pub fn from_label(label: &str) -> Option<Self> {
        let repeat = label.rsplit_once('#').filter(|(_, number)| number.parse::<u32>().is_ok());
        let label = repeat.map_or(label, |(rest, _)| rest.trim_end());
        let member = || (!label.is_empty()).then(|| Self::Member(label.into()));
        TritonSettings::from_label(label).map(Self::Triton).or_else(member)
    }

    pub fn without_repeat(&self) -> Option<&Self> {
        match self {
            Self::Repeat { of, .. } => of.as_deref(),
            other => Some(other),
        }
    }

    pub fn triton(&self) -> Option<&TritonSettings> {
        if let Self::Triton(settings) = self.without_repeat()? { Some(settings) } else { None }
    }
}

impl TritonSettings {
    fn from_label(label: &str) -> Option<Self> {
        let number = |key: &str| label.split(' ').find_map(|word| word.strip_prefix(key)?.parse::<u32>().ok());
        Some(Self {
            num_warps: number("warps=")?.try_into().ok()?,
            shared: number("shared=")?,
            num_stages: number("stages="),
            num_ctas: number("ctas="),
            maxnreg: number("maxnreg="),
            hash: label.rsplit(' ').next().filter(|word| !word.contains('=')).map(str::to_owned),
        })
    }

    pub fn tuning(&self) -> Tuning {
        let ctas = self.num_ctas.unwrap_or(1).max(1);
        Tuning { warps: self.num_warps, stages: self.num_stages, ctas, register_cap: self.maxnreg }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Triton(settings) => settings.fmt(f),
            Self::Member(name) => f.write_str(name),
            Self::Cap(cap) => write!(f, "cap {cap}"),
            Self::Sample(name) => f.write_str(name),
            Self::Repeat { of: Some(variant), number } => write!(f, "{variant} #{number}"),
            Self::Repeat { of: None, number } => write!(f, "#{number}"),
        }
    }
}

/// Baselines are paired by this label, and ids are hashes of it, so its form is fixed.
impl fmt::Display for TritonSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            Some(format!("warps={}", self.num_warps)),
            self.num_stages.map(|stages| format!("stages={stages}")),
            self.num_ctas.filter(|&ctas| ctas > 1).map(|ctas| format!("ctas={ctas}")),
            self.maxnreg.map(|cap| format!("maxnreg={cap}")),
            Some(format!("shared={}", self.shared)),
            self.hash.as_ref().map(|hash| format!("{:.8}", super::printable(hash))),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(" "))
    }
}
