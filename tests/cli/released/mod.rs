//! What version 0.1.0 promised. Additions pass, and anything that disappears fails.
//!
//! The files in `tests/released/` are as that version wrote or read them. Add to them, and never take anything away.

mod fields;
mod invocation;
mod stored;

use crate::common::Scratch;
use std::process::Command;

/// A folder with the inputs and stand-in programs of `project.sh`.
struct Project(Scratch);

impl Project {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.shell(&format!("sh -eu '{0}/tests/released/project.sh' '{0}'", env!("CARGO_MANIFEST_DIR")));
        Self(scratch)
    }

    fn sasscope(&self, arguments: &str) -> Command {
        let mut command = self.0.sasscope(arguments);
        for program in ["nvdisasm", "nvcc", "ptxas", "ncu"] {
            command.env(format!("SASSCOPE_{}", program.to_uppercase()), self.0.path("tools").join(program));
        }
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.sasscope(arguments))
    }
}

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
