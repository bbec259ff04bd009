//! Finds the cubins in objects, executables, libraries and archives, reading only their headers.

use super::fatbin::{self, Image};
use super::{Damage, Ptx, elf, offload};
use crate::sass::limits::MAX_PATH_BYTES;
use crate::sass::printable;
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, Object, ObjectSection, ReadRef};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

const MAX_ARCHIVE_DEPTH: usize = 8;
/// Of one fatbin, that are paired as PTX and cubin.
const MAX_TARGETS: usize = 32;
/// CuPy puts a checksum in front of each cubin in its cache: SHA-1, or once MD5.
const CHECKSUM_DIGITS: [usize; 2] = [40, 32];

#[derive(Debug, Default)]
pub struct Contents {
    /// Linked code first, and otherwise in the file's order.
    pub images: Vec<Image>,
    pub ptx: Vec<Ptx>,
    pub unread: BTreeSet<Unread>,
    /// The PTX or IR of the fatbin being read, which matters only if it has no cubin.
    portable: Option<Unread>,
    unit_ptx: Vec<Ptx>,
    /// An archive that only names its members.
    pub is_thin: bool,
    /// Device code that could not be read.
    pub damage: Vec<Damage>,
    /// Host code that could not be read, and that may or may not hold device code.
    pub host_damage: Vec<Damage>,
}

/// Device code that is whole, and gives no SASS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unread {
    Ptx,
    Lto,
    Bitcode,
    /// Of this unknown kind.
    FatbinEntry(u16),
    OffloadImage,
    /// Outside the sections that hold device code.
    Embedded,
    Compressed,
}

impl Contents {
    /// Whether there is no sign of device code, or of damage.
    pub fn is_empty(&self) -> bool {
        self.images.is_empty() && self.unread.is_empty() && self.damage.is_empty() && self.host_damage.is_empty()
    }

    /// Of PTX and IR side by side, the IR is what gets linked.
    pub(super) fn add_portable(&mut self, form: Unread) {
        self.portable = self.portable.max(Some(form));
    }

    pub(super) fn add_ptx(&mut self, image: Image, options: String) {
        self.add_portable(Unread::Ptx);
        if self.unit_ptx.len() < MAX_TARGETS {
            self.unit_ptx.push(Ptx { image, options, cubins: Vec::new() });
        }
    }

    /// Ends the forms of one source's code, whose cubins are the images from `first` on.
    pub(super) fn end_unit(&mut self, first: usize) {
        let portable = self.portable.take();
        self.unread.extend(portable.filter(|_| self.images.len() == first));
        for mut ptx in self.unit_ptx.drain(..) {
            for cubin in self.images[first..].iter_mut().take(MAX_TARGETS) {
                cubin.has_ptx |= cubin.arch.is_some_and(|arch| ptx.can_make(arch));
                ptx.cubins.push(cubin.clone());
            }
            self.ptx.push(ptx);
        }
    }
}

#[derive(PartialEq, Eq)]
enum Format {
    Cubin,
    Fatbin,
    Offload,
    /// A cubin or a fatbin, after this many digits.
    Checksummed(u64),
    Archive,
    Elf64,
    OtherHost,
}

/// Whether a file that starts with `head` is of a kind that can hold cubins.
pub fn is_container(head: &[u8]) -> bool {
    format(head).is_some()
}

/// Whether a cubin or a fatbin starts anywhere in `bytes`.
pub fn mentions_device_code(bytes: &[u8]) -> bool {
    let fatbin = [&fatbin::MAGIC[..], &[1, 0, 16, 0]].concat();
    memchr::memmem::find(bytes, &fatbin).is_some()
        || memchr::memmem::find_iter(bytes, b"\x7fELF").any(|at| elf::is_cubin(&bytes[at..]))
}

fn checksum_digits(head: &[u8]) -> Option<usize> {
    let digits = head.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    let precedes_code = || elf::is_cubin(&head[digits..]) || head[digits..].starts_with(&fatbin::MAGIC);
    (CHECKSUM_DIGITS.contains(&digits) && precedes_code()).then_some(digits)
}

fn format<'a>(data: impl ReadRef<'a>) -> Option<Format> {
    let head = data.read_bytes_at(0, data.len().ok()?.min(64)).ok()?;
    if let Some(digits) = checksum_digits(head) {
        return Some(Format::Checksummed(digits as u64));
    }
    match FileKind::parse(data) {
        _ if elf::is_cubin(head) => Some(Format::Cubin),
        _ if head.starts_with(&fatbin::MAGIC) => Some(Format::Fatbin),
        _ if head.starts_with(&offload::MAGIC) => Some(Format::Offload),
        Ok(FileKind::Archive) => Some(Format::Archive),
        Ok(FileKind::Elf32 | FileKind::Coff | FileKind::CoffBig | FileKind::Pe32 | FileKind::Pe64) => {
            Some(Format::OtherHost)
        }
        _ => head.starts_with(b"\x7fELF").then_some(Format::Elf64),
    }
}

pub fn contents<'a>(data: impl ReadRef<'a>) -> Contents {
    let mut contents = Contents::default();
    let read = read_part(Part { data, start: 0, size: data.len().unwrap_or(0) }, 0, &mut contents);
    contents.host_damage.extend(read.err());
    contents.images.sort_by_key(|image| image.unlinked);
    contents
}

fn read_archive<'a, R: ReadRef<'a>>(part: Part<R>, depth: usize, contents: &mut Contents) -> Result<(), Damage> {
    if depth == MAX_ARCHIVE_DEPTH {
        contents.damage.push(Damage(format!("its archives nest deeper than the limit of {MAX_ARCHIVE_DEPTH}")));
        return Ok(());
    }
    let archive = ArchiveFile::parse(part)?;
    contents.is_thin |= archive.is_thin();
    for member in archive.members().filter(|_| !archive.is_thin()) {
        let member = member?;
        let name: Arc<str> = printable(&member.name()[..member.name().len().min(MAX_PATH_BYTES)]).into();
        let ((start, size), first) = (member.file_range(), contents.images.len());
        let read = if start.saturating_add(size) > part.size {
            Err(Damage::new("it is cut short"))
        } else {
            read_part(Part { data: part.data, start: part.start + start, size }, depth + 1, contents)
        };
        contents.host_damage.extend(read.err().map(|damage| Damage(format!("in member {name}, {damage}"))));
        for image in &mut contents.images[first..] {
            image.member.get_or_insert_with(|| name.clone());
        }
    }
    Ok(())
}

/// `depth` counts the archives around it.
fn read_part<'a, R: ReadRef<'a>>(part: Part<R>, depth: usize, contents: &mut Contents) -> Result<(), Damage> {
    let whole = part.start..part.start + part.size;
    match format(part) {
        Some(Format::Cubin) => contents.images.push(Image::raw(whole)),
        Some(Format::Fatbin) => fatbin::read(part.data, whole, contents),
        Some(Format::Offload) => offload::read(part.data, whole, contents),
        Some(Format::Checksummed(digits)) => {
            read_part(Part { start: part.start + digits, size: part.size - digits, ..part }, depth, contents)?
        }
        // `object::File` would read the symbol tables too, which is slow across a build tree.
        Some(Format::Elf64) => {
            let header = object::elf::FileHeader64::<Endianness>::parse(part)?;
            let endian = header.endian()?;
            let table = header.sections(endian, part)?;
            let sections = table
                .iter()
                .map(|section| Ok(Section::of(table.section_name(endian, section)?, section.file_range(endian))));
            read_sections(part, sections, contents)?;
        }
        Some(Format::OtherHost) => {
            let file = object::File::parse(part)?;
            let sections = file.sections().map(|section| Ok(Section::of(section.name_bytes()?, section.file_range())));
            read_sections(part, sections, contents)?;
        }
        Some(Format::Archive) => read_archive(part, depth, contents)?,
        None => {}
    }
    Ok(())
}

/// A section of a host file that holds device code.
struct Section {
    holds: Holds,
    offset: u64,
    size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    LinkedFatbins,
    UnlinkedFatbins,
    OffloadBinaries,
}

impl Section {
    fn of(name: &[u8], place: Option<(u64, u64)>) -> Option<Self> {
        // Windows executables cut section names to eight bytes.
        let holds = match name.get(..8)? {
            b".nv_fatb" => Holds::LinkedFatbins,
            b"__nv_rel" => Holds::UnlinkedFatbins,
            b".llvm.of" => Holds::OffloadBinaries,
            _ => return None,
        };
        place.map(|(offset, size)| Self { holds, offset, size })
    }
}

fn read_sections<'a, R: ReadRef<'a>>(
    part: Part<R>,
    sections: impl Iterator<Item = Result<Option<Section>, Damage>>,
    contents: &mut Contents,
) -> Result<(), Damage> {
    let mut unclaimed = part.size;
    let mut has_linked_code = false;
    let mut unread_before_link = BTreeSet::new();
    for section in sections {
        let Some(Section { holds, offset, size }) = section? else { continue };
        let range = part.start + offset.min(part.size)..part.start + offset.saturating_add(size).min(part.size);
        if range.end - range.start < size {
            contents.damage.push(Damage::new("its device code is cut short"));
        }
        // Sections that overlap could make a small file cost any amount of work.
        let left = unclaimed.checked_sub(range.end - range.start);
        unclaimed = left.ok_or_else(|| Damage::new("it is damaged (its sections overlap)"))?;
        let mut found = Contents::default();
        match holds {
            Holds::OffloadBinaries => offload::read(part.data, range, &mut found),
            _ => fatbin::read(part.data, range, &mut found),
        }
        let unlinked = holds != Holds::LinkedFatbins;
        has_linked_code |= !unlinked && !found.images.is_empty();
        let unread = if unlinked { &mut unread_before_link } else { &mut contents.unread };
        unread.extend(found.unread);
        contents.images.extend(found.images.into_iter().map(|image| Image { unlinked, ..image }));
        contents.ptx.extend(found.ptx.into_iter().map(|ptx| Ptx { image: Image { unlinked, ..ptx.image }, ..ptx }));
        contents.damage.extend(found.damage);
    }
    // A program keeps the PTX and IR that the device linker made its SASS from.
    if !has_linked_code {
        contents.unread.extend(unread_before_link);
    }
    Ok(())
}

/// A file or an archive member, addressed from its own start.
#[derive(Clone, Copy)]
struct Part<R> {
    data: R,
    start: u64,
    size: u64,
}

impl<'a, R: ReadRef<'a>> ReadRef<'a> for Part<R> {
    fn len(self) -> Result<u64, ()> {
        Ok(self.size)
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        offset.checked_add(size).filter(|&end| end <= self.size).ok_or(())?;
        self.data.read_bytes_at(self.start + offset, size)
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        if range.start > range.end || range.end > self.size {
            return Err(());
        }
        self.data.read_bytes_at_until(self.start + range.start..self.start + range.end, delimiter)
    }
}
