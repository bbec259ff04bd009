//! Goes through everything that was asked for, and lists each kernel once.

use super::compile::{Compiler, Language};
use super::entry::{Entry, Source};
use super::file::{Memory, Origin, Outcome, PassedOver, Reading, STANDARD_INPUT, State};
use super::scan::{self, Stamp};
use super::triton::Launch;
use super::{Cancel, Found, Problem, Request, Stage, demo};
use crate::sass::{Variant, demangle, shorten};
use rayon::prelude::*;
use std::collections::HashSet;
use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The cubins of files up to this size stay in memory, up to a total.
const MAX_KEPT_FILE_BYTES: u64 = 16 << 20;
const MAX_KEPT_BYTES: u64 = 64 << 20;
const BATCH_INTERVAL: Duration = Duration::from_millis(30);

enum Input {
    File(Stamp),
    Compiled(Outcome),
    Directory { files: Vec<(PathBuf, Stamp)>, unlisted: Vec<Problem> },
    Pipe,
    Unusable(Problem),
}

impl Input {
    fn at(path: &Path, request: &Request, cancel: &Cancel) -> Self {
        match path.metadata() {
            _ if path == Path::new(STANDARD_INPUT) => Self::Pipe,
            Ok(metadata) if metadata.is_file() => Self::File(Stamp::of(&metadata)),
            Ok(metadata) if metadata.file_type().is_fifo() => Self::Pipe,
            Ok(metadata) if metadata.is_dir() => {
                let (mut files, mut unlisted, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
                for file in scan::files(path).take_while(|_| !cancel.is_cancelled()) {
                    match file {
                        // Links give one library several names, and one stamp.
                        Ok((file, stamp)) if scan::describes_cubin(&file) || !seen.insert(stamp) => {}
                        Ok(file) => files.push(file),
                        // A build deletes files as it goes.
                        Err((file, error)) if error.kind() == ErrorKind::NotFound && !file.is_symlink() => {}
                        // Broken links, pipes and sockets are common in a tree, and few stand for device code.
                        Err((file, error))
                            if (file.is_symlink() || error.kind() == ErrorKind::Unsupported)
                                && !scan::is_meant_to_be_read(&file, request.is_strict) => {}
                        Err((folder, error)) => unlisted.push(Problem::unreadable(&folder, &error)),
                    }
                }
                Self::Directory { files, unlisted }
            }
            Ok(_) => Self::Unusable(Problem::new(path, "it is a device or a socket", "Name a file or a directory.")),
            Err(error) => Self::Unusable(Problem::unreadable(path, &error)),
        }
    }

    fn files<'a>(&'a self, path: &'a Path) -> Vec<(&'a Path, Stamp)> {
        match self {
            Self::File(stamp) => vec![(path, *stamp)],
            Self::Directory { files, .. } => files.iter().map(|(file, stamp)| (file.as_path(), *stamp)).collect(),
            Self::Compiled(_) | Self::Pipe | Self::Unusable(_) => Vec::new(),
        }
    }
}

pub fn run(request: &Request, memory: &Memory, compiler: &Compiler, cancel: &Cancel, found: &mut dyn FnMut(Found)) {
    let paths = request.paths.iter().map(|path| if path == Path::new("-") { Path::new(STANDARD_INPUT) } else { path });
    let mut inputs: Vec<(&Path, Input)> = paths.map(|path| (path, Input::at(path, request, cancel))).collect();
    let files = inputs.iter_mut().filter(|(_, input)| matches!(input, Input::File(_)));
    let sources: Vec<_> = files.filter_map(|(path, input)| Some((*path, Language::of(path)?, input))).collect();
    if !sources.is_empty() {
        found(Found::Stage(Stage::Compiling));
        sources.into_par_iter().for_each(|(path, language, input)| {
            *input = Input::Compiled(compiler.compile(request, path, language, cancel));
        });
        found(Found::Stage(Stage::Reading));
    }
    let files: Vec<_> = inputs.iter().flat_map(|(path, input)| input.files(path)).collect();
    let total = files.iter().map(|(_, stamp)| stamp.size).fold(0, u64::saturating_add);
    let output = Output { found, cancel, batch: Vec::new(), sent_at: None, done: 0, total, kernels: 0, errors: 0 };
    let mut run = Run { request, memory, output, passed_over: PassedOver::default(), kept_bytes: 0 };
    if request.demo {
        run.read_demo();
    }
    for (path, input) in &inputs {
        run.read_input(path, input);
    }
    if run.output.kernels == 0 {
        let first = inputs.first().map_or(Path::new("--demo"), |(path, _)| path);
        no_match(request, first, &run.passed_over)
            .into_iter()
            .for_each(|problem| run.output.send(Found::Error(problem)));
    }
    run.output.flush(0);
    if !cancel.is_cancelled() {
        memory.forget_all_but(&files.iter().map(|(path, _)| *path).collect());
    }
}

struct Run<'a> {
    request: &'a Request,
    memory: &'a Memory,
    output: Output<'a>,
    passed_over: PassedOver,
    kept_bytes: u64,
}

impl<'a> Run<'a> {
    fn origin<'p>(&self, path: &'p Path) -> Origin<'p>
    where
        'a: 'p,
    {
        Origin { request: self.request, path, size: 0, modified: None, variant: None, launch: None, is_scanned: false }
    }

    fn read_demo(&mut self) {
        for (name, listing) in demo::SAMPLES {
            let path = PathBuf::from(format!("samples/{name}.sass"));
            let origin = Origin { variant: Some(Variant::Sample(name)), ..self.origin(&path) };
            let cancel = self.output.cancel;
            let outcome = Reading::new(&origin, cancel, &mut |found| self.output.send(found)).read_sample(listing);
            self.passed_over.merge(outcome.passed_over);
        }
    }

    fn read_input(&mut self, path: &Path, input: &Input) {
        let before = (self.output.kernels, self.output.errors);
        let outcome = match input {
            Input::File(stamp) => self.read_file(path, *stamp, false, &mut |_| true),
            Input::Directory { files, unlisted } => {
                unlisted.iter().for_each(|problem| self.output.send(Found::Error(problem.clone())));
                self.read_directory(files)
            }
            Input::Compiled(outcome) => {
                outcome.found.iter().for_each(|found| self.output.send(found.clone()));
                outcome.clone()
            }
            Input::Pipe => {
                self.output.flush(0);
                // What a pipe has given cannot be read again, so this is never cancelled.
                let read = || Reading::new(&self.origin(path), &Cancel::default(), &mut |_| {}).read_pipe();
                let outcome = self.memory.pipe(path, read);
                outcome.found.iter().for_each(|found| self.output.send(found.clone()));
                outcome
            }
            Input::Unusable(problem) => return self.output.send(Found::Error(problem.clone())),
        };
        let is_filtered = !outcome.passed_over.archs.is_empty() || outcome.passed_over.example_name.is_some();
        if before == (self.output.kernels, self.output.errors) && !is_filtered {
            let problem = outcome.lack.unwrap_or_else(|| no_sass(path, matches!(input, Input::Directory { .. })));
            self.output.send(Found::Error(problem));
        }
        self.passed_over.merge(outcome.passed_over);
    }

    /// A build tree holds one kernel many times: in an object, an archive and an executable.
    fn read_directory(&mut self, files: &[(PathBuf, Stamp)]) -> Outcome {
        let mut summary = Outcome::default();
        let (mut earlier, mut linked, mut unlinked) = (HashSet::new(), HashSet::new(), Vec::new());
        for (path, stamp) in files {
            // Triton's listing says less than the cubin beside it.
            let is_listing = path.extension().is_some_and(|extension| extension == "sass");
            if self.output.cancel.is_cancelled()
                || (is_listing && matches!(Launch::beside(&path.with_extension("cubin")), Ok(Some(_))))
            {
                continue;
            }
            let mut own = Vec::new();
            let outcome = self.read_file(path, *stamp, true, &mut |entry| {
                own.push(entry.fingerprint);
                let is_new = !earlier.contains(&entry.fingerprint);
                match &entry.source {
                    // Linking changes the code a little, and the linked form is the one that runs.
                    Source::Cubin(place) if place.cubin.relocatable => {
                        unlinked.extend(is_new.then(|| (place.outline, entry.clone())));
                        return false;
                    }
                    Source::Cubin(place) => linked.extend([place.outline]),
                    Source::Listing(_) => {}
                }
                is_new
            });
            earlier.extend(own);
            summary.passed_over.merge(outcome.passed_over);
            summary.lack = summary.lack.or(outcome.lack);
        }
        let unlinked = unlinked.into_iter().filter(|(outline, _)| !linked.contains(outline));
        self.output.send(Found::Kernels(unlinked.map(|(_, entry)| entry).collect()));
        summary
    }

    fn read_file(
        &mut self,
        path: &Path,
        stamp: Stamp,
        is_scanned: bool,
        shows: &mut dyn FnMut(&Arc<Entry>) -> bool,
    ) -> Outcome {
        let launch = Launch::beside(path).unwrap_or_else(|problem| {
            self.output.send(self.request.shortfall(problem));
            None
        });
        let state = State { stamp, launch: launch.clone(), is_scanned };
        let (size, modified, variant) = (stamp.size, stamp.modified, launch.as_ref().map(Launch::variant));
        let origin = Origin { size, modified, variant, launch, is_scanned, ..self.origin(path) };
        let keep = size <= MAX_KEPT_FILE_BYTES && self.kept_bytes + size <= MAX_KEPT_BYTES;
        let (cancel, is_settled) = (self.output.cancel, stamp.is_settled());
        let mut emit = |mut found: Found| {
            if let Found::Kernels(entries) = &mut found {
                entries.retain(&mut *shows);
            }
            self.output.send(found);
        };
        let outcome = match self.memory.recall(path, &state) {
            Some(outcome) => {
                outcome.found.iter().cloned().for_each(emit);
                outcome
            }
            None => {
                let outcome = Reading::new(&origin, cancel, &mut emit).read_file(keep);
                if is_settled && !cancel.is_cancelled() {
                    self.memory.remember(path, state, &outcome);
                }
                outcome
            }
        };
        self.kept_bytes += if keep && !outcome.found.is_empty() { size } else { 0 };
        self.output.done = self.output.done.saturating_add(size);
        self.output.send(Found::Progress { done: 0, total: 0 });
        outcome
    }
}

/// Gathers kernels into batches, so that the receiver is not woken for each cubin.
struct Output<'a> {
    found: &'a mut dyn FnMut(Found),
    cancel: &'a Cancel,
    batch: Vec<Arc<Entry>>,
    sent_at: Option<Instant>,
    /// The bytes of the files before the current one.
    done: u64,
    total: u64,
    kernels: usize,
    errors: usize,
}

impl Output<'_> {
    /// Progress counts from the start of the current file.
    fn send(&mut self, found: Found) {
        match found {
            _ if self.cancel.is_cancelled() => {}
            Found::Kernels(entries) => {
                // The first kernels go out with the next report of progress.
                self.sent_at = self.sent_at.filter(|_| self.kernels > 0 || entries.is_empty());
                self.kernels += entries.len();
                self.batch.extend(entries);
            }
            Found::Progress { done, .. } if self.sent_at.is_none_or(|at| at.elapsed() >= BATCH_INTERVAL) => {
                self.flush(done)
            }
            Found::Progress { .. } => {}
            Found::Error(_) | Found::Warning(_) | Found::Stage(_) => {
                self.errors += usize::from(matches!(found, Found::Error(_)));
                (self.found)(found);
            }
        }
    }

    fn flush(&mut self, done_in_file: u64) {
        if self.cancel.is_cancelled() {
            return;
        }
        if !self.batch.is_empty() {
            (self.found)(Found::Kernels(std::mem::take(&mut self.batch)));
        }
        if self.total > 0 {
            (self.found)(Found::Progress { done: self.done.saturating_add(done_in_file), total: self.total });
        }
        self.sent_at = Some(Instant::now());
    }
}

fn no_sass(path: &Path, is_directory: bool) -> Problem {
    if is_directory {
        let remedy = "Build the project first: sasscope looks for cubins, fatbins, objects, programs and listings.";
        return Problem::new(path, "no kernels were found in this directory", remedy);
    }
    let remedy = "Open a cubin, a binary built by nvcc, a .cu file, or the output of `cuobjdump -sass` or nvdisasm.";
    Problem::new(path, "no SASS was found in it", remedy)
}

pub fn no_match(request: &Request, path: &Path, passed_over: &PassedOver) -> Option<Problem> {
    if let Some((pattern, example)) = request.kernel.as_ref().zip(passed_over.example_name.as_ref()) {
        let cause = format!("no kernel matches --kernel '{pattern}'");
        let example = shorten(&demangle(example), 60);
        let remedy = format!("`sasscope list` shows those that it has, such as {example}.");
        return Some(Problem::new(path, cause, remedy));
    }
    let asked = request.arch.filter(|_| !passed_over.archs.is_empty())?;
    let archs: Vec<String> = passed_over.archs.iter().map(ToString::to_string).collect();
    let remedy = format!("Pass --arch with one that it has ({}), or build it with -arch={asked}.", archs.join(", "));
    Some(Problem::new(path, format!("no kernel is built for {asked}"), remedy))
}
