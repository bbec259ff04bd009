//! Reads one input of any kind.

use super::entry::Source;
use super::images::{self, Store};
use super::origin::{Origin, Outcome, Selection};
use super::{Found, scan, text, unread};
use crate::binary::{self, Contents, MAX_CUBIN_BYTES, Unread};
use crate::problem::Problem;
use crate::sass::{Arch, Variant};
use crate::toolchain::{Cancel, ncu};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

/// One input being read.
pub struct Reading<'a> {
    pub origin: &'a Origin<'a>,
    pub cancel: &'a Cancel,
    pub outcome: Outcome,
    emit: &'a mut dyn FnMut(Found),
    /// How often each name, architecture and variant has come up.
    repeats: HashMap<(u64, Option<Arch>, Option<Variant>), u32>,
    linked_outlines: HashSet<u64>,
}

impl<'a> Reading<'a> {
    pub fn new(origin: &'a Origin<'a>, cancel: &'a Cancel, emit: &'a mut dyn FnMut(Found)) -> Self {
        Self {
            origin,
            cancel,
            outcome: Outcome::default(),
            emit,
            repeats: HashMap::new(),
            linked_outlines: HashSet::new(),
        }
    }

    pub fn report(&mut self, found: Found) {
        self.outcome.found.push(found.clone());
        (self.emit)(found);
    }

    pub fn progress(&mut self, done: u64) {
        (self.emit)(Found::Progress { done: done.min(self.origin.size), total: self.origin.size });
    }

    pub fn add(&mut self, selection: Selection) {
        self.outcome.passed_over.merge(selection.passed_over);
        let mut entries = Vec::with_capacity(selection.entries.len());
        for mut entry in selection.entries {
            // An executable built with `-rdc` carries its kernels both linked and unlinked.
            if let Source::Cubin(place) = &entry.source {
                if !place.cubin.relocatable {
                    self.linked_outlines.insert(place.outline);
                } else if self.linked_outlines.contains(&place.outline) {
                    continue;
                }
            }
            let identity = (xxh3_64(entry.info.name.as_bytes()), entry.info.arch, entry.variant.clone());
            let count = *self.repeats.entry(identity).and_modify(|count| *count += 1).or_insert(1);
            if count > 1 {
                entry.variant = Some(Variant::Repeat { of: entry.variant.take().map(Box::new), number: count });
            }
            entries.push(Arc::new(entry));
        }
        if !entries.is_empty() {
            self.report(Found::Kernels(entries));
        }
    }

    /// With `keep`, its cubins stay in memory.
    pub fn read_file(mut self, keep: bool) -> Outcome {
        let read = File::open(self.origin.path).and_then(|file| {
            // Files under /proc look regular and empty, and reading some never ends.
            let head =
                if self.origin.is_scanned && self.origin.size == 0 { Vec::new() } else { scan::read_head(&file)? };
            if !self.origin.is_scanned && ncu::is_report(self.origin.path, &head) {
                return match ncu::import(self.origin.path, self.cancel) {
                    Ok(export) => text::read(export, &mut self).map(drop),
                    Err(problem) => {
                        self.report(Found::Error(problem));
                        Ok(())
                    }
                };
            }
            if !binary::is_container(&head) {
                return self.read_text(&head, &file);
            }
            let mut contents = binary::contents(&object::ReadCache::new(&file));
            let is_wanted = !self.origin.is_scanned || self.origin.request.is_strict;
            let is_suspect = !contents.host_damage.is_empty() && (is_wanted || unread::mentions_device_code(&file)?);
            // Reading every host file to its end would be slow across a build tree.
            if contents.is_empty()
                && (binary::mentions_device_code(&head) || is_wanted && unread::mentions_device_code(&file)?)
            {
                contents.unread.insert(Unread::Embedded);
            }
            self.read_binary(contents, is_suspect, Store::File { file: &file, keep });
            Ok(())
        });
        self.finish(read)
    }

    /// Standard input or a named pipe.
    pub fn read_pipe(mut self) -> Outcome {
        let path = self.origin.path;
        let read = if path != Path::new(STANDARD_INPUT) {
            File::open(path).and_then(|pipe| self.read_stream(pipe))
        } else if io::stdin().is_terminal() {
            let remedy = "Pipe a listing in, as in `cuobjdump -sass app | sasscope -`, or name a file.";
            self.report(Found::Error(Problem::new(path, "nothing is piped in", remedy)));
            Ok(())
        } else {
            self.read_stream(io::stdin().lock())
        };
        self.finish(read)
    }

    pub fn read_sample(mut self, listing: &str) -> Outcome {
        let read = text::read(listing.as_bytes(), &mut self).map(drop);
        self.finish(read)
    }

    pub fn read_compiled(mut self, bytes: &[u8]) -> Outcome {
        self.read_binary(binary::contents(bytes), true, Store::Memory(bytes));
        self.outcome
    }

    fn read_stream(&mut self, mut stream: impl Read) -> io::Result<()> {
        let mut bytes = scan::read_head(&mut stream)?;
        if !binary::is_container(&bytes) {
            return self.read_text(&bytes, stream);
        }
        if stream.take(MAX_CUBIN_BYTES).read_to_end(&mut bytes)? as u64 == MAX_CUBIN_BYTES {
            return Err(io::Error::other("a piped binary is limited to 1 GiB, so name the file"));
        }
        self.read_binary(binary::contents(&bytes[..]), true, Store::Memory(&bytes));
        Ok(())
    }

    fn read_text(&mut self, head: &[u8], rest: impl Read) -> io::Result<()> {
        let path = self.origin.path;
        let is_sass = crate::parse::looks_like_sass(head);
        let is_named_as_listing = path.extension().is_some_and(|extension| extension == "sass") && !head.is_empty();
        let is_named_as_binary = !is_sass && scan::is_named_as_device_code(path);
        let is_read = !is_named_as_binary && (is_sass || is_named_as_listing || !self.origin.is_scanned);
        let kernels = if is_read { text::read(head.chain(rest), self)? } else { 0 };
        let is_ptx = (is_read || is_named_as_binary) && text::mentions_ptx(head);
        if kernels == 0
            && let Some(form) = unread::suspected(path, head).or(is_ptx.then_some(Unread::Ptx))
        {
            self.report_unread(form, true);
            return Ok(());
        }
        if is_named_as_binary {
            let cause = if head.is_empty() { "it is empty" } else { "it is not a cubin or a fatbin" };
            self.report(Found::Error(Problem::damaged(path, cause)));
            return Ok(());
        }
        let is_expected = self.origin.is_scanned && scan::is_meant_to_be_read(path, self.origin.request.is_strict);
        if is_expected && kernels == 0 && !is_sass && !scan::is_linker_input(head) {
            let cause = if head.is_empty() { "it is empty" } else { "it is neither a listing nor a binary" };
            self.report(Found::Error(Problem::new(path, cause, "Build it again, or name only the files to check.")));
        }
        Ok(())
    }

    /// `is_suspect`: any damage to the host's part may be hiding kernels.
    fn read_binary(&mut self, contents: Contents, is_suspect: bool, store: Store) {
        let path = self.origin.path;
        for damage in contents.damage.iter().chain(contents.host_damage.iter().filter(|_| is_suspect)) {
            self.report(Found::Error(Problem::damaged(path, damage.to_string())));
        }
        self.outcome.lack = if contents.is_thin && !self.origin.is_scanned {
            Some(Problem::new(path, "it is a thin archive, which holds no code", "Open its objects, or their folder."))
        } else if !contents.images.is_empty() {
            let remedy = "Check that it defines a __global__ function, and that templates are instantiated.";
            Some(Problem::new(path, "its device code holds no kernels", remedy))
        } else {
            None
        };
        for &form in &contents.unread {
            self.report_unread(form, contents.images.is_empty());
        }
        images::read(store, contents.images, self);
    }

    /// `is_all`: the file holds no SASS besides, so naming it is an error.
    fn report_unread(&mut self, form: Unread, is_all: bool) {
        let problem = unread::problem(self.origin.path, form, is_all);
        let is_useless = is_all && !self.origin.is_scanned;
        self.report(if is_useless { Found::Error(problem) } else { self.origin.request.shortfall(problem) });
    }

    fn finish(mut self, read: io::Result<()>) -> Outcome {
        match read {
            // A build deletes files as it goes.
            Err(error) if self.origin.is_scanned && error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => self.report(Found::Error(Problem::unreadable(self.origin.path, &error))),
            Ok(()) => {}
        }
        self.outcome
    }
}

/// Stands for `-` in messages and in [`super::Entry::path`].
pub const STANDARD_INPUT: &str = "<stdin>";
