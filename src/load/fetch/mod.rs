//! Gets kernels' code: from memory, from the cache, or from a disassembler in parallel batches.

mod plan;

use super::{Cache, Entry, workers};
use crate::binary::{Cubin, Damage, Unpacker};
use crate::problem::Problem;
use crate::sass::{Code, Kernel};
use crate::toolchain::Cancel;
use crate::toolchain::disassembler::{Batch, Disassembler, Function};
use plan::{Job, Wanted};
use std::sync::Arc;

pub struct Fetch<'a> {
    pub entries: &'a [Arc<Entry>],
    pub cache: Option<&'a Cache>,
    pub disassembler: &'a dyn Disassembler,
    pub cancel: &'a Cancel,
    /// Gets each position in `entries`, on a worker thread, exactly once unless cancelled.
    pub done: &'a (dyn Fn(usize, Result<Kernel, Problem>) + Sync),
}

impl Fetch<'_> {
    pub fn run(&self) {
        workers::for_each(plan::jobs(self.entries, self.cache), self.cancel, |job| self.perform(job));
    }

    fn perform(&self, job: Job) {
        match job {
            Job::Listing { position, code } => self.deliver(position, Ok(code.clone())),
            Job::Cubin(group) => {
                if let Err(problem) = self.fetch_from_cubin(&group) {
                    self.fail(&group, &problem);
                }
            }
        }
    }

    /// An error means that the cubin could not be opened, and nothing has been delivered.
    fn fetch_from_cubin(&self, group: &[Wanted]) -> Result<(), Problem> {
        let path = &group[0].entry.path;
        let stored = &group[0].place.cubin;
        let damaged = |damage: Damage| Problem::damaged(path, damage.to_string());
        let packed = stored.read(path)?;
        let mut unpacker = Unpacker::default();
        let bytes = unpacker.unpack(&packed, &stored.image).map_err(damaged)?;
        let cubin = Cubin::parse(bytes).map_err(damaged)?;

        let mut uncached = Vec::new();
        for wanted in group {
            if self.cancel.is_cancelled() {
                return Ok(());
            }
            match self.cache.and_then(|cache| cache.get(wanted.place.code_key)) {
                Some(code) => self.finish(&cubin, wanted, code),
                None => uncached.push(*wanted),
            }
        }
        if !uncached.is_empty() {
            self.disassemble(bytes, &cubin, uncached);
        }
        Ok(())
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
        for (same, result) in sections.iter().zip(self.disassembler.disassemble(&[batch], self.cancel)) {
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
