//! The command line.

/// Runs sasscope with this process's arguments.
pub fn run() -> std::process::ExitCode {
    todo!()
}
