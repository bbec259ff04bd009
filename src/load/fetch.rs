//! Gets kernels' code: from memory, from the cache, or from nvdisasm in parallel batches.

use super::cache::Cache;
use super::entry::{Entry, Place, Source};
use super::nvdisasm::{Batch, Nvdisasm};
use super::{Cancel, Problem, lock, worker_count};
use crate::binary::{Cubin, Unpacker};
use crate::sass::{Caveat, Code, Kernel};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

/// Below this many instructions, a second nvdisasm costs more in start-up than it saves.
const MIN_BATCH: u64 = 4_000;
/// Bounds nvdisasm's memory, and the wait for a batch's first kernel.
const MAX_BATCH: u64 = 200_000;
/// Keeps the `-fun` argument short.
const MAX_BATCH_KERNELS: usize = 2_000;

pub struct Fetch<'a> {
    pub entries: &'a [Arc<Entry>],
    pub cache: Option<&'a Cache>,
    pub nvdisasm: &'a Nvdisasm,
    pub cancel: &'a Cancel,
    pub done: &'a (dyn Fn(usize, Result<Kernel, Problem>) + Sync),
}

/// A position in `entries`, and that entry's place.
type Wanted<'a> = (usize, &'a Place);

enum Job<'a> {
    Listing(usize, &'a Code),
    /// All in one cubin, and never empty.
    Cubin(Vec<Wanted<'a>>),
}

impl<'a> Fetch<'a> {
    pub fn run(&self) {
        let jobs = self.plan();
        let workers = worker_count().min(jobs.len());
        let jobs = Mutex::new(jobs.into_iter());
        let next = || lock(&jobs).next().filter(|_| !self.cancel.is_cancelled());
        std::thread::scope(|scope| {
            for _ in 0..workers {
                scope.spawn(|| std::iter::from_fn(next).for_each(|job| self.perform(job)));
            }
        });
    }

    fn plan(&self) -> Vec<Job<'a>> {
        let mut jobs = Vec::new();
        let mut groups = HashMap::<_, Vec<Wanted>>::new();
        for (position, entry) in self.entries.iter().enumerate() {
            match &entry.source {
                Source::Listing(code) => jobs.push(Job::Listing(position, code)),
                Source::Cubin(place) => {
                    let is_cached = self.cache.is_some_and(|cache| cache.contains(place.code_key));
                    groups.entry((Arc::as_ptr(&place.cubin), is_cached)).or_default().push((position, place));
                }
            }
        }
        // Each nvdisasm takes half a second to start, so a cubin is split only as far as keeps
        // every worker busy. Cached kernels are shared out apart, as they cost far less.
        let mut totals = [0, 0];
        for (&(_, is_cached), group) in &groups {
            totals[usize::from(is_cached)] += self.size(group);
        }
        for ((_, is_cached), group) in groups {
            let share = totals[usize::from(is_cached)].div_ceil(worker_count() as u64).clamp(MIN_BATCH, MAX_BATCH);
            jobs.extend(self.split(group, share).into_iter().map(Job::Cubin));
        }
        jobs.sort_by_key(|job| match job {
            Job::Listing(position, _) => *position,
            Job::Cubin(wanted) => wanted[0].0,
        });
        jobs
    }

    fn size(&self, wanted: &[Wanted]) -> u64 {
        let counts = wanted.iter().filter_map(|&(position, _)| self.entries[position].info.instruction_count);
        counts.map(u64::from).sum()
    }

    /// Cuts a cubin's kernels into even runs of about `share` instructions at most.
    fn split(&self, group: Vec<Wanted<'a>>, share: u64) -> Vec<Vec<Wanted<'a>>> {
        let total = self.size(&group).max(1);
        let count = total.div_ceil(share);
        let (mut batches, mut before) = (vec![Vec::new(); count as usize], 0);
        for wanted in group {
            let size = self.size(&[wanted]);
            batches[((before + size / 2) * count / total).min(count - 1) as usize].push(wanted);
            before += size;
        }
        batches.iter().flat_map(|batch| batch.chunks(MAX_BATCH_KERNELS)).map(<[_]>::to_vec).collect()
    }

    fn perform(&self, job: Job) {
        match job {
            Job::Listing(position, code) => self.deliver(position, Ok(code.clone())),
            Job::Cubin(mut wanted) => {
                if let Err(problem) = self.read_cubin(&mut wanted) {
                    wanted.iter().for_each(|&(position, _)| self.deliver(position, Err(problem.clone())));
                }
            }
        }
    }

    fn deliver(&self, position: usize, code: Result<Code, Problem>) {
        if !self.cancel.is_cancelled() {
            (self.done)(position, code.map(|code| Kernel { info: self.entries[position].info.clone(), code }));
        }
    }

    /// On an error, `wanted` is left holding those that were not delivered.
    fn read_cubin(&self, wanted: &mut Vec<Wanted>) -> Result<(), Problem> {
        let (path, stored) = (&self.entries[wanted[0].0].path, &wanted[0].1.cubin);
        let damaged = |damage: crate::binary::Damage| Problem::damaged(path, damage.to_string());
        let (packed, mut unpacker) = (stored.read(path)?, Unpacker::default());
        let bytes = unpacker.unpack(&packed, stored.image.packing).map_err(damaged)?;
        let cubin = Cubin::parse(bytes).map_err(damaged)?;
        let finish = |(position, place): Wanted, mut code: Code| {
            cubin.annotate(place.section, &mut code);
            self.deliver(position, Ok(code));
        };

        wanted.retain(|&(position, place)| {
            let cached = self.cache.and_then(|cache| cache.get(place.code_key));
            !self.cancel.is_cancelled() && cached.map(|code| finish((position, place), code)).is_none()
        });
        if wanted.is_empty() {
            return Ok(());
        }

        // nvdisasm prints sections in order, which tells apart any that share a name.
        wanted.sort_by_key(|(_, place)| place.section);
        let mut symbols: Vec<u32> = wanted.iter().map(|(_, place)| place.symbol).collect();
        symbols.dedup();
        let batch = Batch { path, cubin: bytes, target: cubin.target, symbols, instructions: self.size(wanted) };
        let disassembly = self.nvdisasm.disassemble(&batch, self.cancel)?;
        let mut printed = HashMap::<String, VecDeque<Code>>::new();
        for kernel in disassembly.parsed.kernels {
            printed.entry(kernel.info.name).or_default().push_back(kernel.code);
        }
        for same in wanted.chunk_by(|(_, one), (_, other)| one.section == other.section) {
            let (info, place) = (&self.entries[same[0].0].info, same[0].1);
            let Some(mut code) = printed.get_mut(&info.name).and_then(VecDeque::pop_front) else {
                let cause = format!("nvdisasm printed no code for {:.200}", info.name);
                let problem = Problem::new(path, cause, "Name a working nvdisasm with SASSCOPE_NVDISASM.");
                same.iter().for_each(|&(position, _)| self.deliver(position, Err(problem.clone())));
                continue;
            };
            let (read, held) = (code.instructions.len(), info.instruction_count.unwrap_or(0) as usize);
            code.caveats.extend(disassembly.doubt.clone());
            code.caveats.extend((read != held).then_some(Caveat::Miscounted { printed: read, held }));
            if let Some(cache) = self.cache.filter(|_| code.caveats.is_empty()) {
                cache.put(place.code_key, &code);
            }
            same.iter().zip(std::iter::repeat_n(code, same.len())).for_each(|(&wanted, code)| finish(wanted, code));
        }
        Ok(())
    }
}
