//! How a project's own build compiles a file, from its `compile_commands.json`.

mod flags;
mod includes;
mod nearby;
#[cfg(test)]
mod tests;

pub use nearby::advice;

use super::targets;
use crate::problem::Problem;
use crate::sass::Arch;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::{fs, io};

const FILE_NAME: &str = "compile_commands.json";
const MAX_BYTES: u64 = 1 << 30;

/// One source's compile, with absolute paths and nothing that writes a file.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub source: PathBuf,
    /// The file that was asked about is one that `source` includes.
    pub is_for_header: bool,
    /// `None` if it is not on this machine.
    pub nvcc: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub response_files: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Row {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Row {
    fn source(&self) -> PathBuf {
        self.directory.join(&self.file)
    }

    fn words(&self) -> Vec<String> {
        self.arguments.clone().or_else(|| shlex::split(self.command.as_ref()?)).unwrap_or_default()
    }
}

/// The user may name the file or its folder.
pub fn database_at(place: &Path) -> PathBuf {
    let is_file = place.is_file() || place.extension().is_some_and(|extension| extension == "json");
    if is_file { place.to_owned() } else { place.join(FILE_NAME) }
}

/// The compiles of `path`, or else those of the sources that include it. There is at least one, and the likeliest is first.
pub fn invocations(place: &Path, path: &Path, arch: Option<Arch>) -> Result<Vec<Invocation>, Problem> {
    let database = database_at(place);
    let rows = read(&database)?;
    let own = Vec::from_iter(rows.iter().filter(|row| is_same_file(&row.source(), path)));
    let mut found = Vec::from_iter(own.iter().filter_map(|row| flags::invocation(row)));
    if found.is_empty() {
        let sources = rows.iter().filter_map(flags::invocation);
        found = includes::reaching(path, sources);
    }
    if found.is_empty() {
        return Err(not_listed(&database, path, own.first().copied()));
    }
    found.sort_by_key(|invocation| arch.is_some_and(|arch| !targets::is_among(arch, &invocation.arguments)));
    if !found[0].is_for_header {
        found.truncate(1);
    }
    Ok(found)
}

/// Each nvcc command in a database's text.
#[cfg(any(fuzzing, test))]
pub fn all_in(text: &[u8]) -> Vec<Invocation> {
    serde_json::from_slice::<Vec<Row>>(text).unwrap_or_default().iter().filter_map(flags::invocation).collect()
}

fn not_listed(database: &Path, path: &Path, row: Option<&Row>) -> Problem {
    let database = database.display();
    let Some(row) = row else {
        let cause = format!("{database} has no nvcc command for it, nor for a source that includes it");
        return Problem::new(path, cause, "Add it to the build and configure again, or leave out -p.");
    };
    let Some(compiler) = flags::compiler_name(&row.words()) else {
        return Problem::new(path, format!("its command in {database} cannot be read"), "Configure the build again.");
    };
    let cause = format!("{database} compiles it with {compiler}, and sasscope compiles only with nvcc");
    Problem::new(path, cause, "Open its object file, with --build to keep that up to date.")
}

fn read(database: &Path) -> Result<Vec<Row>, Problem> {
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => {
            let remedy = "Name the build folder, and have CMake write it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON.";
            Problem::new(database, "no such file", remedy)
        }
        _ => Problem::unreadable(database, &error),
    };
    let metadata = database.metadata().map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(Problem::new(database, "it is not a regular file of up to 1 GiB", "Name the build folder."));
    }
    let mut rows: Vec<Row> = serde_json::from_slice(&fs::read(database).map_err(unreadable)?).map_err(|error| {
        Problem::new(database, format!("it is not a list of compile commands: {error}"), "Configure the build again.")
    })?;
    let real = database.canonicalize().map_err(unreadable)?;
    for row in &mut rows {
        row.directory = real.with_file_name("").join(&row.directory);
    }
    Ok(rows)
}

/// Names are compared first, which spares a look at the disk for each row of a large project.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    (one.file_name() == other.file_name() || other.is_symlink())
        && one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
