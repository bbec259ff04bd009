//! Gets kernels' code: from memory, from the cache, or from a disassembler.
//!
//! Most of a library's instruction words occur many times. So each is decoded once, on a page with those of other
//! cubins, and kernels are rebuilt from the texts.

mod gather;
mod lexicon;
mod plan;
mod rebuild;
mod schedule;

use super::{Cache, Entry, workers};
use crate::binary::{Cubin, Damage, Unpacker};
use crate::problem::Problem;
use crate::sass::{Code, Kernel};
use crate::toolchain::Cancel;
use crate::toolchain::disassembler::{Batch, Disassembler, Function};
use gather::{Gathered, Gatherer, Harvest};
use plan::{Job, Plan, Wanted};
use schedule::{Schedule, Task};
use std::sync::Arc;

pub struct Fetch<'a> {
    pub entries: &'a [Arc<Entry>],
    pub cache: Option<&'a Cache>,
    pub disassembler: &'a dyn Disassembler,
    pub cancel: &'a Cancel,
    /// Gets each position in `entries`, on a worker thread, exactly once unless cancelled.
    pub done: &'a (dyn Fn(usize, Result<Kernel, Problem>) + Sync),
}

impl<'a> Fetch<'a> {
    pub fn run(&self) {
        let Plan { jobs, uncached } = plan::plan(self.entries, self.cache);
        let instructions: usize = uncached.iter().flatten().map(|wanted| wanted.instructions() as usize).sum();
        // One large kernel still has pages for several.
        let workers = workers::count().min(jobs.len() + uncached.len() + instructions / gather::MIN_PAGE).max(1);
        let schedule = Schedule::new(jobs, Gatherer::new(uncached, workers));
        workers::run(workers, || {
            while let Some((task, _turn)) = schedule.next().filter(|_| !self.cancel.is_cancelled()) {
                match task {
                    Task::Direct(Job::Listing { position, code }) => self.deliver(position, Ok(code.clone())),
                    Task::Direct(Job::Cached(group)) => self.fetch_group(&group, |_, index| self.cached(&group[index])),
                    Task::Gather(gatherer) => self.gather(gatherer, &schedule),
                    Task::Decode(page) => {
                        _ = page.texts.set(self.disassembler.decode(page.target, &page.words, self.cancel))
                    }
                    Task::Rebuild(gathered) => self.rebuild(&gathered),
                }
            }
        });
    }

    fn cached(&self, wanted: &Wanted) -> Option<Code> {
        self.cache?.get(wanted.place.code_key)
    }

    /// Goes on until there is something for the other workers.
    fn gather(&self, mut gatherer: Gatherer<'a>, schedule: &Schedule<'a>) {
        let mut harvest = Harvest::default();
        while harvest.groups.is_empty() && !self.cancel.is_cancelled() {
            let Some(group) = gatherer.groups.pop_front() else { break };
            self.with_cubin(&group, |_, cubin| gatherer.add(group.clone(), cubin, &mut harvest));
        }
        if gatherer.groups.is_empty() {
            gatherer.finish(&mut harvest);
        }
        schedule.add(harvest, gatherer);
    }

    fn rebuild(&self, Gathered { group, numbers, book }: &Gathered) {
        self.fetch_group(group, |cubin, index| {
            let place = group[index].place;
            let code =
                rebuild::code(&cubin.layout(place.section)?, book.look_up(numbers[index].as_ref()?)?.into_iter())?;
            if let Some(cache) = self.cache {
                cache.put(place.code_key, &code);
            }
            Some(code)
        });
    }

    /// What `quickly` cannot give for a position in the group is disassembled with its whole cubin.
    fn fetch_group(&self, group: &[Wanted], quickly: impl Fn(&Cubin, usize) -> Option<Code>) {
        self.with_cubin(group, |bytes, cubin| {
            let mut rest = Vec::new();
            for (index, wanted) in group.iter().enumerate().take_while(|_| !self.cancel.is_cancelled()) {
                match quickly(cubin, index) {
                    Some(code) => self.finish(cubin, wanted, code),
                    None => rest.push(*wanted),
                }
            }
            if !rest.is_empty() {
                self.disassemble(bytes, cubin, rest);
            }
        });
    }

    /// If it cannot be opened, the whole group fails.
    fn with_cubin(&self, group: &[Wanted], work: impl FnOnce(&[u8], &Cubin)) {
        let (path, stored) = (&group[0].entry.path, &group[0].place.cubin);
        let damaged = |damage: Damage| Problem::damaged(path, damage.to_string());
        let mut unpacker = Unpacker::default();
        let opened = stored.read(path).and_then(|packed| {
            let bytes = unpacker.unpack(&packed, &stored.image).map_err(damaged)?;
            work(bytes, &Cubin::parse(bytes).map_err(damaged)?);
            Ok(())
        });
        if let Err(problem) = opened {
            self.fail(group, &problem);
        }
    }

    fn disassemble(&self, bytes: &[u8], cubin: &Cubin, mut group: Vec<Wanted>) {
        group.sort_by_key(|wanted| wanted.place.section);
        // The same kernel may be asked for twice.
        let sections: Vec<&[Wanted]> = group.chunk_by(|one, other| one.place.section == other.place.section).collect();
        let functions = sections.iter().map(|same| Function {
            name: &same[0].entry.info.name,
            symbol: same[0].place.symbol,
            instructions: same[0].instructions(),
        });
        let batch =
            Batch { path: &group[0].entry.path, cubin: bytes, target: cubin.target, functions: functions.collect() };
        for (same, result) in sections.iter().zip(self.disassembler.disassemble(&batch, self.cancel)) {
            let code = match result {
                Ok(code) => code,
                Err(problem) => {
                    self.fail(same, &problem);
                    continue;
                }
            };
            if let Some(cache) = self.cache
                && code.caveats.is_empty()
            {
                cache.put(same[0].place.code_key, &code);
            }
            for (wanted, code) in same.iter().zip(std::iter::repeat_n(code, same.len())) {
                self.finish(cubin, wanted, code);
            }
        }
    }

    /// Adds what the cubin itself says, such as line info, and delivers the result.
    fn finish(&self, cubin: &Cubin, wanted: &Wanted, mut code: Code) {
        cubin.annotate(wanted.place.section, &mut code);
        self.deliver(wanted.position, Ok(code));
    }

    fn fail(&self, group: &[Wanted], problem: &Problem) {
        for wanted in group {
            self.deliver(wanted.position, Err(problem.clone()));
        }
    }

    fn deliver(&self, position: usize, code: Result<Code, Problem>) {
        if !self.cancel.is_cancelled() {
            (self.done)(position, code.map(|code| Kernel { info: self.entries[position].info.clone(), code }));
        }
    }
}
