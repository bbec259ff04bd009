//! Shares out the kernels to fetch as jobs of even size.

use crate::load::entry::{CubinId, Entry, Place, Source};
use crate::load::{Cache, workers};
use crate::sass::Code;
use std::collections::HashMap;
use std::sync::Arc;

/// Below this many instructions, a second nvdisasm costs more in start-up than it saves.
const MIN_BATCH: u64 = 4_000;
/// Bounds nvdisasm's memory, and the wait for a batch's first kernel.
const MAX_BATCH: u64 = 200_000;
/// Keeps the `-fun` argument short.
const MAX_BATCH_KERNELS: usize = 2_000;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// Among the entries that were asked for.
    pub position: usize,
    pub entry: &'a Entry,
    pub place: &'a Place,
}

impl Wanted<'_> {
    pub fn instructions(&self) -> u32 {
        self.entry.info.instruction_count.unwrap_or(0)
    }
}

pub enum Job<'a> {
    Listing {
        position: usize,
        code: &'a Code,
    },
    /// All in one cubin, and never empty.
    Cached(Vec<Wanted<'a>>),
}

type ByCubin<'a> = HashMap<CubinId, Vec<Wanted<'a>>>;

/// Both in the order of their first entries.
pub struct Plan<'a> {
    pub jobs: Vec<Job<'a>>,
    /// Each is of one cubin, and never empty.
    pub uncached: Vec<Vec<Wanted<'a>>>,
}

pub fn plan<'a>(entries: &'a [Arc<Entry>], cache: Option<&Cache>) -> Plan<'a> {
    let mut jobs = Vec::new();
    // Cached kernels are shared out apart, as they cost far less.
    let mut cached = ByCubin::new();
    let mut uncached = ByCubin::new();
    for (position, entry) in entries.iter().enumerate() {
        match &entry.source {
            Source::Listing(code) => jobs.push(Job::Listing { position, code }),
            Source::Cubin(place) => {
                let is_cached = cache.is_some_and(|cache| cache.contains(place.code_key));
                let groups = if is_cached { &mut cached } else { &mut uncached };
                groups.entry(place.cubin.id).or_default().push(Wanted { position, entry, place });
            }
        }
    }
    jobs.extend(share_out(cached).into_iter().map(Job::Cached));
    jobs.sort_by_key(|job| match job {
        Job::Listing { position, .. } => *position,
        Job::Cached(wanted) => wanted[0].position,
    });
    Plan { jobs, uncached: share_out(uncached) }
}

/// Each nvdisasm takes half a second to start, so a cubin is split only as far as keeps every worker busy.
fn share_out(groups: ByCubin) -> Vec<Vec<Wanted>> {
    let total: u64 = groups.values().map(|group| size(group)).sum();
    let share = total.div_ceil(workers::count() as u64).clamp(MIN_BATCH, MAX_BATCH);
    let mut batches = Vec::from_iter(groups.into_values().flat_map(|group| split(group, share)));
    batches.sort_by_key(|batch| batch[0].position);
    batches
}

fn size(group: &[Wanted]) -> u64 {
    group.iter().map(|wanted| u64::from(wanted.instructions())).sum()
}

/// Cuts a cubin's kernels into even runs of about `share` instructions at most.
fn split(group: Vec<Wanted>, share: u64) -> Vec<Vec<Wanted>> {
    let total = size(&group).max(1);
    let count = total.div_ceil(share);
    let mut batches = vec![Vec::new(); count as usize];
    let mut before = 0;
    for wanted in group {
        let instructions = u64::from(wanted.instructions());
        let middle = before + instructions / 2;
        let batch = (middle * count / total).min(count - 1);
        batches[batch as usize].push(wanted);
        before += instructions;
    }
    batches.iter().flat_map(|batch| batch.chunks(MAX_BATCH_KERNELS)).map(<[_]>::to_vec).collect()
}
