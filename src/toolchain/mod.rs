//! Finding and running NVIDIA's programs. The first module that does I/O.

mod cancel;
pub mod compiler;
pub mod disassembler;
pub mod inventory;
mod kill;
pub mod ncu;
pub mod nvdisasm;
pub mod process;
pub mod toolkit;

pub use cancel::Cancel;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic elsewhere is reported there, and leaves nothing here half-changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
