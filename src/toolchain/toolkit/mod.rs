//! Finds NVIDIA's programs, wherever a toolkit, pip, conda or Triton put them.

use super::Cancel;
use super::process::{self, Failure};
use crate::sass::Version;
use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const USUAL_FOLDERS: [&str; 5] = [
    "/usr/local/cuda/bin",
    "/opt/cuda/bin",
    "/usr/local/cuda-*/bin",
    "/usr/lib/nvidia-cuda-toolkit/bin",
    "/opt/nvidia/hpc_sdk/*/*/cuda/*/bin",
];
/// Inside a folder of Python packages.
const PACKAGE_FOLDERS: [&str; 3] = ["nvidia/*/bin", "triton/backends/nvidia/bin", "triton/third_party/cuda/bin"];

/// The environment variable that names a program outright.
pub fn variable(program: &str) -> String {
    format!("SASSCOPE_{}", program.to_uppercase())
}

pub fn named(program: &str) -> Option<PathBuf> {
    env::var_os(variable(program)).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The one that is named, or else the first one found.
pub fn chosen(program: &str) -> Option<PathBuf> {
    named(program).or_else(|| find(program).into_iter().next())
}

/// The one that is named, or else every one found.
pub fn candidates(program: &str) -> Vec<PathBuf> {
    named(program).map_or_else(|| find(program), |named| vec![named])
}

/// Every copy of a program, the most deliberately chosen first.
pub fn find(program: &str) -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let list = |name| env::var_os(name).map_or(Vec::new(), |value| env::split_paths(&value).collect());

    let mut folders = list("PATH");
    let toolkits = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(variable);
    folders.extend(toolkits.map(|toolkit| toolkit.join("bin")));
    folders.extend(USUAL_FOLDERS.iter().flat_map(|pattern| matches(Path::new(""), pattern)));

    let mut prefixes: Vec<PathBuf> = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).collect();
    prefixes.extend(list("PATH").iter().filter_map(|bin| Some(bin.parent().filter(|up| up.has_root())?.to_owned())));
    prefixes.extend(env::home_dir().map(|home| home.join(".local")));
    let mut packages = list("PYTHONPATH");
    packages.extend(prefixes.iter().flat_map(|prefix| matches(prefix, "lib/python3*/*-packages")));
    for packages in packages.iter().filter(|packages| !packages.as_os_str().is_empty()) {
        folders.extend(PACKAGE_FOLDERS.iter().flat_map(|pattern| matches(packages, pattern)));
    }

    let mut seen = HashSet::new();
    let folders = folders.iter().filter(|folder| !folder.as_os_str().is_empty());
    let programs = folders.filter_map(|folder| which::which(folder.join(program)).ok());
    programs.filter(|program| seen.insert(program.canonicalize().ok())).collect()
}

/// Later releases first.
fn matches(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let mut found: Vec<PathBuf> = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().collect();
    found.sort_by_cached_key(|path| numbers_in(&path.to_string_lossy()));
    found.reverse();
    found
}

fn numbers_in(text: &str) -> Vec<u64> {
    text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

pub fn banner(program: &Path, cancel: &Cancel) -> Result<String, Failure> {
    let mut command = Command::new(program);
    command.arg("--version");
    let output = process::run(command, None, Duration::from_secs(5), cancel)?;
    Ok(process::read_text(output)?)
}

/// The CUDA release that a program says it belongs to.
pub fn version(program: &Path, cancel: &Cancel) -> Option<Version> {
    Version::in_banner(&banner(program, cancel).ok()?)
}

#[cfg(test)]
mod tests;
