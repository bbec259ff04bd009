//! Parallel work that starts earlier jobs first.

use crate::toolchain::Cancel;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::sync::{LazyLock, mpsc};

/// A worker may hold a whole cubin and an nvdisasm.
const BYTES_PER_WORKER: u64 = 512 << 20;

/// One for each core, as far as half the machine's or the container's memory goes.
pub fn count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let Ok(mut system) = sysinfo::System::new() else { return cores };
        system.refresh_memory();
        let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        cores.min((memory / 2 / BYTES_PER_WORKER).max(2) as usize)
    });
    *COUNT
}

/// Workers wait on nvdisasm for seconds. With a pool for each call, that holds up neither
/// rayon's global pool nor a later call, such as the one for the kernel in view.
fn pool(jobs: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(jobs.clamp(1, count())).build().expect("threads can be started")
}

/// Runs `work` on this many threads at once.
pub fn run(workers: usize, work: impl Fn() + Sync) {
    pool(workers).broadcast(|_| work());
}

/// `receive` gets the results on this thread, in the order of `jobs`. Each worker keeps one `S` for all its jobs.
pub fn map_in_order<J: Sync, S: Default, R: Send>(
    jobs: &[J],
    cancel: &Cancel,
    work: impl Fn(&mut S, &J) -> R + Sync,
    mut receive: impl FnMut(&J, R),
) {
    let (sender, results) = mpsc::channel();
    let work = &work;
    pool(jobs.len()).in_place_scope(|scope| {
        scope.spawn(move |_| {
            let jobs = jobs.iter().enumerate().take_while(|_| !cancel.is_cancelled());
            jobs.par_bridge()
                .for_each_init(S::default, |state, (position, job)| _ = sender.send((position, work(state, job))));
        });
        let mut in_order = InOrder::default();
        for (position, result) in results {
            in_order.put(position, result);
            while let Some((position, result)) = in_order.take_next() {
                receive(&jobs[position], result);
            }
        }
    });
}

/// Holds results that come early until those before them have come.
pub struct InOrder<T> {
    early: BTreeMap<usize, T>,
    next: usize,
}

impl<T> Default for InOrder<T> {
    fn default() -> Self {
        Self { early: BTreeMap::new(), next: 0 }
    }
}

impl<T> InOrder<T> {
    pub fn put(&mut self, position: usize, item: T) {
        self.early.insert(position, item);
    }

    pub fn take_next(&mut self) -> Option<(usize, T)> {
        let next = self.early.remove_entry(&self.next)?;
        self.next += 1;
        Some(next)
    }
}
