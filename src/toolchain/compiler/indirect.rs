//! Arguments that reach a compiler through files and the environment. Those that name a target are
//! brought onto the command line, where `--arch` can replace it. The rest are left to the compiler.

use super::targets::names_a_target;
use crate::toolchain::process;
use std::fs::File;
use std::path::{Path, PathBuf};

const FILE_OPTIONS: [&str; 2] = ["--options-file", "-optf"];
/// Files may name one another, or themselves.
const MAX_FILES: usize = 64;

/// What a variable such as `NVCC_PREPEND_FLAGS` holds, if that names a target.
pub fn of_variable(name: &str) -> Option<Vec<String>> {
    let arguments = with_files(&shlex::split(&std::env::var(name).ok()?)?);
    names_a_target(&arguments).then_some(arguments)
}

/// Puts each options file that names a target in its place.
pub fn with_files(arguments: &[String]) -> Vec<String> {
    Expansion { directory: Path::new(""), is_wanted: names_a_target, files: Vec::new() }.expand(arguments)
}

pub fn with_all_files(arguments: &[String]) -> Vec<String> {
    with_all_files_in(Path::new(""), arguments).0
}

/// For a command that runs in `directory`. Also returns the files.
pub fn with_all_files_in(directory: &Path, arguments: &[String]) -> (Vec<String>, Vec<PathBuf>) {
    let mut expansion = Expansion { directory, is_wanted: |_| true, files: Vec::new() };
    (expansion.expand(arguments), expansion.files)
}

struct Expansion<'a> {
    directory: &'a Path,
    is_wanted: fn(&[String]) -> bool,
    files: Vec<PathBuf>,
}

impl Expansion<'_> {
    fn expand(&mut self, arguments: &[String]) -> Vec<String> {
        let mut expanded: Vec<String> = Vec::new();
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            let is_forwarded = expanded.last().is_some_and(|last| last.starts_with("-X") && !last.contains('='));
            let files = match argument.split_once('=') {
                _ if is_forwarded => None,
                Some((option, files)) if FILE_OPTIONS.contains(&option) => Some(files),
                None if FILE_OPTIONS.contains(&argument.as_str()) => rest.next().map(String::as_str),
                _ => argument.strip_prefix('@'),
            };
            let Some(files) = files else {
                expanded.push(argument.clone());
                continue;
            };
            for file in files.split(',').map(|file| self.directory.join(file)) {
                let inside = self.read(&file).filter(|inside| (self.is_wanted)(inside));
                expanded.extend(inside.unwrap_or_else(|| vec![FILE_OPTIONS[0].to_owned(), file.display().to_string()]));
            }
        }
        expanded
    }

    /// The compiler reports a file that cannot be read.
    fn read(&mut self, path: &Path) -> Option<Vec<String>> {
        self.files.push(path.to_owned());
        if self.files.len() > MAX_FILES || !path.is_file() {
            return None;
        }
        let text = File::open(path).and_then(process::read_text).ok()?;
        Some(self.expand(&shlex::split(&text.replace('\r', ""))?))
    }
}
