//! Parallel work that starts earlier jobs first.

use crate::toolchain::Cancel;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::sync::mpsc;

/// Each worker may hold a whole cubin and an nvdisasm, so many cores are not all used.
pub fn count() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8))
}

/// Workers wait on nvdisasm for seconds. With a pool for each call, that holds up neither
/// rayon's global pool nor a later call, such as the one for the kernel in view.
fn pool(jobs: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(jobs.clamp(1, count())).build().expect("threads can be started")
}

/// No job starts once `cancel` is set.
pub fn for_each<J: Send>(jobs: Vec<J>, cancel: &Cancel, work: impl Fn(J) + Sync) {
    let pool = pool(jobs.len());
    let jobs = jobs.into_iter().take_while(|_| !cancel.is_cancelled());
    pool.install(|| jobs.par_bridge().for_each(&work));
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
