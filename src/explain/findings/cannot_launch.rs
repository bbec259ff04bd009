use super::{Finding, Kind, Stake};
use crate::explain::Explainer;
use crate::explain::measured::grouped;
use crate::insight::Language;
use crate::insight::diagnoses::{CannotLaunch, Obstacle};

impl Explainer<'_> {
    pub(super) fn word_cannot_launch(&self, fact: &CannotLaunch) -> Finding {
        let threads = fact.block_size;
        let smaller = fact.largest_block.map(|largest| format!("launch at most {largest} threads to a block"));
        let (evidence, remedy) = match fact.obstacle {
            Obstacle::Registers { now, allowed } => {
                let cap = self.spell_cap(allowed, Some(threads));
                let remedy = smaller.map(|smaller| format!("{smaller}, or use {cap}, which may spill"));
                (format!("Each thread has {now} registers, and a block of that size allows {allowed}."), remedy)
            }
            Obstacle::SharedMemory { bytes } => {
                let remedy = match self.language() {
                    Language::Triton | Language::Inductor => "a lower num_stages, or smaller blocks",
                    Language::Cutlass => "fewer stages, or a smaller TileShape",
                    Language::Cuda | Language::Julia => "a smaller tile in shared memory",
                };
                (format!("Its {} B of shared memory are more than an SM has.", grouped(bytes)), Some(remedy.to_owned()))
            }
            Obstacle::LaunchBounds => ("It was compiled for smaller blocks.".to_owned(), smaller),
            Obstacle::BlockSize => ("No GPU takes blocks of that size.".to_owned(), smaller),
        };
        let largest = fact.largest_block.map(|largest| format!(" The largest that can is {largest}."));
        Finding {
            kind: Kind::CannotLaunch,
            stake: Stake::Fatal,
            headline: format!("A block of {threads} threads cannot launch.{}", largest.unwrap_or_default()),
            evidence,
            remedy,
            row: None,
        }
    }
}
