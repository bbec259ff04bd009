//! Ends a shell command's child processes, and removes its temporary files, when it is told to stop.

use crate::toolchain::{Cancel, lock};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use std::sync::Mutex;

static JOBS: Mutex<Vec<Cancel>> = Mutex::new(Vec::new());

/// A job that a signal cancels before it ends the program.
pub fn job() -> Cancel {
    let mut jobs = lock(&JOBS);
    let heeded = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    if jobs.is_empty()
        && let Ok(mut signals) = Signals::new(heeded)
    {
        std::thread::spawn(move || {
            for signal in signals.forever() {
                let jobs = lock(&JOBS);
                jobs.iter().for_each(Cancel::cancel);
                _ = emulate_default_handler(signal);
            }
        });
    }
    let cancel = Cancel::default();
    jobs.push(cancel.clone());
    cancel
}

/// Never returns once a signal is being handled, so that a cancelled job's results go unused.
pub fn yield_to_signal() {
    drop(lock(&JOBS));
}

/// As under `nohup`.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}
