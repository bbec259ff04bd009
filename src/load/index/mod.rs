//! Goes through everything that was asked for, and lists each kernel once.

mod copies;
mod input;
mod output;

use super::file::{Reading, STANDARD_INPUT};
use super::memory::{Memory, State};
use super::origin::{Origin, Outcome, PassedOver};
use super::scan::Stamp;
use super::triton::Launch;
use super::{Compiler, Found, Request, Stage, demo};
use crate::problem::Problem;
use crate::sass::Variant;
use crate::toolchain::Cancel;
use crate::toolchain::compiler::project;
use copies::Copies;
use input::Input;
use output::Output;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// The cubins of files up to this size stay in memory, up to a total.
const MAX_KEPT_FILE_BYTES: u64 = 16 << 20;
const MAX_KEPT_BYTES: u64 = 64 << 20;

/// Compiles the sources among the inputs, then lists the kernels of all of them.
pub fn list(request: &Request, memory: &Memory, compiler: &Compiler, cancel: &Cancel, found: &mut dyn FnMut(Found)) {
    let paths = request.paths.iter().map(|path| if path == Path::new("-") { Path::new(STANDARD_INPUT) } else { path });
    let mut inputs: Vec<(&Path, Input)> = paths.map(|path| (path, Input::at(path, request, cancel))).collect();
    let files = inputs.iter_mut().filter(|(_, input)| matches!(input, Input::File(_)));
    let sources: Vec<_> = files.filter_map(|(path, input)| Some((*path, request.language_of(path)?, input))).collect();
    if !sources.is_empty() {
        if !sources.iter().all(|(path, ..)| compiler.has_current_result(path)) {
            found(Found::Stage(Stage::Compiling));
        }
        sources.into_par_iter().for_each(|(path, language, input)| {
            *input = Input::Compiled(compiler.compile(request, path, language, cancel));
        });
        found(Found::Stage(Stage::Reading));
    }

    let files: Vec<_> = inputs.iter().flat_map(|(path, input)| input.files(path)).collect();
    let total = files.iter().map(|(_, stamp)| stamp.size).fold(0, u64::saturating_add);
    let output = Output::new(found, cancel, total);
    let mut lister = Lister { request, memory, cancel, output, passed_over: PassedOver::default(), kept_bytes: 0 };
    if request.demo {
        lister.read_demo();
    }
    for (path, input) in &inputs {
        lister.read_input(path, input);
    }
    let first = inputs.first().map_or(Path::new("--demo"), |(path, _)| path);
    if lister.output.tally.kernels == 0
        && let Some(problem) = lister.passed_over.no_match(request, first)
    {
        lister.output.send(Found::Error(problem));
    }
    lister.output.flush(0);
    if !cancel.is_cancelled() {
        memory.forget_all_but(&files.iter().map(|(path, _)| *path).collect());
    }
}

struct Lister<'a> {
    request: &'a Request,
    memory: &'a Memory,
    cancel: &'a Cancel,
    output: Output<'a>,
    passed_over: PassedOver,
    kept_bytes: u64,
}

impl Lister<'_> {
    fn read_demo(&mut self) {
        for (name, listing) in demo::SAMPLES {
            let path = PathBuf::from(format!("samples/{name}.sass"));
            let origin = Origin { variant: Some(Variant::Sample(name)), ..Origin::new(self.request, &path) };
            let outcome = Reading::new(&origin, self.cancel, &mut |found| self.output.send(found)).read_sample(listing);
            self.passed_over.merge(outcome.passed_over);
        }
    }

    fn read_input(&mut self, path: &Path, input: &Input) {
        let before = self.output.tally;
        let outcome = match input {
            Input::File(stamp) => self.read_file(path, *stamp, None),
            Input::Directory { files, unlisted } => {
                for problem in unlisted {
                    self.output.send(Found::Error(problem.clone()));
                }
                self.read_directory(files)
            }
            Input::Compiled(outcome) => {
                self.replay(outcome);
                outcome.clone()
            }
            Input::Pipe => self.read_pipe(path),
            Input::Unusable(problem) => return self.output.send(Found::Error(problem.clone())),
        };
        if self.output.tally == before && outcome.passed_over.is_empty() {
            let problem = outcome.lack.unwrap_or_else(|| no_sass(path, matches!(input, Input::Directory { .. })));
            self.output.send(Found::Error(problem));
        }
        self.passed_over.merge(outcome.passed_over);
    }

    fn replay(&mut self, outcome: &Outcome) {
        for found in &outcome.found {
            self.output.send(found.clone());
        }
    }

    fn read_pipe(&mut self, path: &Path) -> Outcome {
        self.output.flush(0);
        // What a pipe has given cannot be read again, so this is never cancelled.
        let read = || Reading::new(&Origin::new(self.request, path), &Cancel::default(), &mut |_| {}).read_pipe();
        let outcome = self.memory.pipe(path, read);
        self.replay(&outcome);
        outcome
    }

    fn read_directory(&mut self, files: &[(PathBuf, Stamp)]) -> Outcome {
        let mut summary = Outcome::default();
        let mut copies = Copies::default();
        for (path, stamp) in files {
            if self.cancel.is_cancelled() || is_tritons_listing(path) {
                continue;
            }
            let outcome = self.read_file(path, *stamp, Some(&mut copies));
            copies.end_file();
            summary.passed_over.merge(outcome.passed_over);
            summary.lack = summary.lack.or(outcome.lack);
        }
        self.output.send(Found::Copies(copies.passed_over()));
        self.output.send(Found::Kernels(copies.never_linked()));
        summary
    }

    /// `copies` is given for a file that was found in a directory.
    fn read_file(&mut self, path: &Path, stamp: Stamp, mut copies: Option<&mut Copies>) -> Outcome {
        let launch = match Launch::beside(path) {
            Ok(launch) => launch,
            Err(problem) => {
                self.output.send(self.request.shortfall(problem));
                None
            }
        };
        let is_scanned = copies.is_some();
        let state = State { stamp, launch: launch.clone(), is_scanned };
        let variant = launch.as_ref().map(Launch::variant);
        let origin = Origin {
            request: self.request,
            path,
            size: stamp.size,
            modified: stamp.modified,
            variant,
            launch,
            is_scanned,
        };
        let keep = stamp.size <= MAX_KEPT_FILE_BYTES && self.kept_bytes + stamp.size <= MAX_KEPT_BYTES;
        let was_settled = stamp.is_settled();
        let mut emit = |found: Found| match (found, &mut copies) {
            (Found::Kernels(entries), Some(copies)) => self.output.send(Found::Kernels(copies.sift(entries))),
            (found, _) => self.output.send(found),
        };
        let outcome = match self.memory.recall(path, &state) {
            Some(outcome) => {
                outcome.found.iter().cloned().for_each(emit);
                outcome
            }
            None => {
                let outcome = Reading::new(&origin, self.cancel, &mut emit).read_file(keep);
                if was_settled && !self.cancel.is_cancelled() {
                    self.memory.remember(path, state, &outcome);
                }
                outcome
            }
        };
        if keep && !outcome.found.is_empty() {
            self.kept_bytes += stamp.size;
        }
        self.output.end_file(stamp.size);
        outcome
    }
}

/// It says less than the cubin beside it.
fn is_tritons_listing(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "sass")
        && path.with_extension("cubin").is_file()
        && matches!(Launch::beside(path), Ok(Some(_)))
}

fn no_sass(path: &Path, is_directory: bool) -> Problem {
    if is_directory {
        let remedy = "Build the project first: sasscope looks for cubins, fatbins, objects, programs and listings.";
        return Problem::new(path, "no kernels were found in this directory", remedy);
    }
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
        let remedy =
            "A profile needs rows under the columns Address and Source, as `ncu --page source --csv` prints them.";
        return Problem::new(path, "no SASS was found in it", remedy);
    }
    if super::is_source(path) {
        let remedy =
            project::advice(path).unwrap_or_else(|| "To compile it, name its build folder with -p.".to_owned());
        return Problem::new(path, "no SASS was found in it", remedy);
    }
    let remedy = "Open a cubin, a binary built by nvcc, a .cu file, or the output of `cuobjdump -sass` or nvdisasm.";
    Problem::new(path, "no SASS was found in it", remedy)
}
