//! Runs the real program, and NVIDIA's, in a scratch folder.

pub mod terminal;

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// Starts with a copy of the samples' CUDA sources.
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        for sample in Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").read_dir().unwrap() {
            let sample = sample.unwrap();
            if sample.path().extension().is_some_and(|extension| extension == "cu") {
                std::fs::copy(sample.path(), scratch.0.path().join(sample.file_name())).unwrap();
            }
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs shell commands that must succeed, and returns what they print.
    pub fn shell(&self, script: &str) -> String {
        succeed(Command::new("sh").args(["-euc", script]).current_dir(self.0.path()))
    }

    /// The program, with a cache and configuration of its own.
    pub fn sasscope(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sasscope"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env_remove("SASSCOPE_NVDISASM");
        command.env("XDG_CACHE_HOME", self.path(".cache")).env("XDG_CONFIG_HOME", self.path(".config"));
        command
    }

    /// The `kernels` that a command prints as JSON.
    pub fn kernels(&self, arguments: &str) -> Vec<Value> {
        kernels(&mut self.sasscope(arguments))
    }
}

pub fn kernels(command: &mut Command) -> Vec<Value> {
    printed_kernels(command.args(["--format", "json"]))
}

/// For a command that already asks for JSON, as one that ends with the compiler's arguments must.
pub fn printed_kernels(command: &mut Command) -> Vec<Value> {
    let document: Value = serde_json::from_str(&succeed(command)).unwrap();
    document["kernels"].as_array().unwrap().clone()
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
