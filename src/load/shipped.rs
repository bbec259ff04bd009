//! The PTX behind kernels that were built elsewhere: in their fatbin, or beside their cubin as in Triton's cache.

use super::entry::{Source, read_range};
use super::origin::Origin;
use super::{Entry, Request};
use crate::binary::{self, Cubin, Ptx, Unpacker, shaping_options};
use crate::problem::Problem;
use crate::sass::{Arch, KernelInfo};
use crate::toolchain::compiler::Outline;
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// One PTX text, to assemble for one target.
pub struct Module<'a> {
    /// The binary that holds it, or the cubin that it lies beside.
    pub path: &'a Path,
    pub arch: Option<Arch>,
    /// The kernels that are wanted of it.
    pub names: Vec<String>,
    /// Their code as it was shipped. There is none where the driver is to assemble them.
    pub shipped: Vec<&'a Entry>,
    /// `None` where it lies beside the cubin.
    embedded: Option<Ptx>,
}

#[derive(Default)]
pub struct Modules<'a> {
    pub found: Vec<Module<'a>>,
    pub without_ptx: Vec<&'a Entry>,
    /// A kernel that is only PTX, and that `--kernel` left out.
    pub passed_over: Option<String>,
}

impl<'a> Modules<'a> {
    pub fn behind(entries: &[&'a Entry]) -> Result<Self, Problem> {
        let mut modules = Self::default();
        for neighbours in entries.chunk_by(|one, other| one.path == other.path) {
            let mut holder = Holder::open(&neighbours[0].path)?;
            for &entry in neighbours.iter().filter(|entry| entry.info.is_entry != Some(false)) {
                let embedded = holder.ptx_for(entry)?;
                if embedded.is_none() && beside(&entry.path).is_none() {
                    modules.without_ptx.push(entry);
                } else {
                    modules.add(entry, embedded);
                }
            }
        }
        Ok(modules)
    }

    fn add(&mut self, entry: &'a Entry, embedded: Option<Ptx>) {
        let is_its = |module: &Module| {
            module.shipped[0].shares_cubin_with(entry)
                && module.embedded.as_ref().map(|ptx| &ptx.image) == embedded.as_ref().map(|ptx| &ptx.image)
        };
        let at = self.found.iter().rposition(is_its).unwrap_or_else(|| {
            let (path, arch) = (&*entry.path, entry.info.arch);
            self.found.push(Module { path, arch, names: Vec::new(), shipped: Vec::new(), embedded });
            self.found.len() - 1
        });
        self.found[at].names.push(entry.info.name.clone());
        self.found[at].shipped.push(entry);
    }

    /// Adds the requested kernels that a file has only as PTX, for want of a cubin for the requested target.
    pub fn add_unassembled(&mut self, request: &Request, path: &'a Path) -> Result<(), Problem> {
        let mut holder = Holder::open(path)?;
        let is_requested =
            |arch: Option<Arch>| request.arch.is_none_or(|asked| arch.is_none_or(|it| it.sm == asked.sm));
        let origin = Origin::new(request, path);
        let mut added = Vec::new();
        for at in 0..holder.ptx.len() {
            let ptx = holder.ptx[at].clone();
            let is_of_use = request.arch.is_none_or(|asked| ptx.can_make(asked));
            if !is_of_use || ptx.image.unlinked || ptx.cubins.iter().any(|cubin| is_requested(cubin.arch)) {
                continue;
            }
            // Only an entry can be matched as `--kernel` does it.
            let listed = holder.names(at)?.iter().map(|name| {
                let info = KernelInfo { name: name.clone(), ..KernelInfo::default() };
                origin.entry(info, 0, Source::Listing(Box::default()))
            });
            let selection = origin.select(listed);
            self.passed_over = self.passed_over.take().or(selection.passed_over.example_name);
            let mut names = Vec::from_iter(selection.entries.into_iter().map(|entry| entry.info.name));
            names.retain(|name| !added.contains(name));
            if !names.is_empty() {
                added.extend(names.clone());
                let arch = request.arch.or(ptx.image.arch);
                self.found.push(Module { path, arch, names, shipped: Vec::new(), embedded: Some(ptx) });
            }
        }
        Ok(())
    }
}

impl Module<'_> {
    pub fn text(&self) -> Result<Vec<u8>, Problem> {
        let Some(ptx) = &self.embedded else {
            let path = self.path.with_extension("ptx");
            return fs::read(&path).map_err(|error| Problem::unreadable(&path, &error));
        };
        unpack(self.path, ptx)
    }

    /// What ptxas was given, by the cubin's record or else by the fatbin's.
    pub fn options(&self) -> Vec<String> {
        let of_cubin = self.shipped.first().and_then(|entry| {
            let Source::Cubin(place) = &entry.source else { return None };
            let stored = place.cubin.read(self.path).ok()?;
            Cubin::parse(Unpacker::default().unpack(&stored, &place.cubin.image).ok()?).ok()?.ptxas_options()
        });
        let of_fatbin = self.embedded.as_ref().map(|ptx| ptx.options.clone());
        shaping_options(&of_cubin.or(of_fatbin).unwrap_or_default())
    }
}

fn beside(cubin: &Path) -> Option<PathBuf> {
    let is_assembled = cubin.extension().is_some_and(|extension| extension == "cubin" || extension == "sass");
    Some(cubin.with_extension("ptx")).filter(|ptx| is_assembled && ptx.is_file())
}

fn unpack(path: &Path, ptx: &Ptx) -> Result<Vec<u8>, Problem> {
    let mut stored = Vec::new();
    let read = File::open(path).and_then(|file| read_range(&file, &ptx.image.range, &mut stored));
    read.map_err(|error| Problem::unreadable(path, &error))?;
    let mut unpacker = Unpacker::default();
    let padded = unpacker.unpack(&stored, &ptx.image);
    let padded = padded.map_err(|damage| Problem::damaged(path, format!("cannot read its PTX: {damage}")))?;
    Ok(padded[..memchr::memchr(0, padded).unwrap_or(padded.len())].to_vec())
}

/// The PTX in one file, for the newest target first.
struct Holder<'a> {
    path: &'a Path,
    ptx: Vec<Ptx>,
    /// By position, for those that have been unpacked.
    names: HashMap<usize, Vec<String>>,
}

impl<'a> Holder<'a> {
    fn open(path: &'a Path) -> Result<Self, Problem> {
        let file = path.is_file().then(|| File::open(path)).transpose();
        let file = file.map_err(|error| Problem::unreadable(path, &error))?;
        let mut ptx = file.map(|file| binary::contents(&object::ReadCache::new(file)).ptx).unwrap_or_default();
        ptx.sort_by_key(|ptx| std::cmp::Reverse(ptx.image.arch));
        Ok(Self { path, ptx, names: HashMap::new() })
    }

    fn names(&mut self, at: usize) -> Result<&[String], Problem> {
        if !self.names.contains_key(&at) {
            let outline = Outline::of(&unpack(self.path, &self.ptx[at])?);
            self.names.insert(at, outline.kernels().map(|kernel| kernel.symbol.clone()).collect());
        }
        Ok(&self.names[&at])
    }

    /// That of its own fatbin, or else what the device linker was given.
    fn ptx_for(&mut self, entry: &Entry) -> Result<Option<Ptx>, Problem> {
        let (Source::Cubin(place), Some(arch)) = (&entry.source, entry.info.arch) else { return Ok(None) };
        let is_own = |ptx: &Ptx| ptx.cubins.iter().any(|cubin| cubin.range == place.cubin.image.range);
        let mut candidates = Vec::from_iter(0..self.ptx.len());
        candidates.retain(|&at| self.ptx[at].can_make(arch) && (is_own(&self.ptx[at]) || self.ptx[at].image.unlinked));
        candidates.sort_by_key(|&at| !is_own(&self.ptx[at]));
        for at in candidates {
            if self.names(at)?.contains(&entry.info.name) {
                return Ok(Some(self.ptx[at].clone()));
            }
        }
        Ok(None)
    }
}
