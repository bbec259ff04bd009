//! Arguments that reach a compiler through files and the environment. Those that name a target are
//! brought onto the command line, where `--arch` can replace it. The rest are left to the compiler.

use super::targets::names_a_target;
use crate::toolchain::process;
use std::fs::File;
use std::path::Path;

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
    let mut files_left = MAX_FILES;
    expand(arguments, names_a_target, &mut files_left)
}

pub fn with_all_files(arguments: &[String]) -> Vec<String> {
    let mut files_left = MAX_FILES;
    expand(arguments, |_| true, &mut files_left)
}

fn expand(arguments: &[String], is_wanted: fn(&[String]) -> bool, files_left: &mut usize) -> Vec<String> {
    let mut expanded = Vec::new();
    let mut rest = arguments.iter();
    while let Some(argument) = rest.next() {
        let files = match argument.split_once('=') {
            Some((option, files)) if FILE_OPTIONS.contains(&option) => Some(files),
            None if FILE_OPTIONS.contains(&argument.as_str()) => rest.next().map(String::as_str),
            _ => None,
        };
        let Some(files) = files else {
            expanded.push(argument.clone());
            continue;
        };
        for file in files.split(',') {
            let inside = read(Path::new(file), is_wanted, files_left).filter(|inside| is_wanted(inside));
            expanded.extend(inside.unwrap_or_else(|| vec![FILE_OPTIONS[0].to_owned(), file.to_owned()]));
        }
    }
    expanded
}

/// The compiler reports a file that cannot be read.
fn read(path: &Path, is_wanted: fn(&[String]) -> bool, files_left: &mut usize) -> Option<Vec<String>> {
    *files_left = files_left.checked_sub(1).filter(|_| path.is_file())?;
    let text = File::open(path).and_then(process::read_text).ok()?;
    Some(expand(&shlex::split(&text.replace('\r', ""))?, is_wanted, files_left))
}
