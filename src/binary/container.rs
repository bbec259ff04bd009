//! Finds the cubins in objects, executables, libraries and archives, reading only their headers.

use super::fatbin::{self, Image, Packing};
use super::{Damage, elf};
use crate::sass::limits::MAX_PATH_BYTES;
use crate::sass::printable;
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, Object, ObjectSection, ReadRef};
use std::ops::Range;
use std::sync::Arc;

const MAX_ARCHIVE_DEPTH: usize = 8;

#[derive(Debug, Default)]
pub struct Contents {
    /// Linked code first, and otherwise in the file's order.
    pub images: Vec<Image>,
    pub has_ptx: bool,
    pub has_lto: bool,
    /// An archive that only names its members.
    pub is_thin: bool,
    /// Device code that could not be read.
    pub damage: Vec<Damage>,
    /// Host code that could not be read, and that may or may not hold device code.
    pub host_damage: Vec<Damage>,
}

#[derive(PartialEq, Eq)]
enum Format {
    Cubin,
    Fatbin,
    Archive,
    Elf64,
    OtherHost,
}

/// Whether a file that starts with `head` is of a kind that can hold cubins.
pub fn is_container(head: &[u8]) -> bool {
    format(head).is_some()
}

fn format<'a>(data: impl ReadRef<'a>) -> Option<Format> {
    let head = data.read_bytes_at(0, data.len().ok()?.min(64)).ok()?;
    match FileKind::parse(data) {
        _ if elf::is_cubin(head) => Some(Format::Cubin),
        _ if head.starts_with(&fatbin::MAGIC) => Some(Format::Fatbin),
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
    let (whole, mut unclaimed) = (part.start..part.start + part.size, part.size);
    let mut read_section = |name: &[u8], place: Option<(u64, u64)>, contents: &mut Contents| {
        // Windows executables cut section names to eight bytes.
        let unlinked = name.starts_with(b"__nv_rel");
        let Some((offset, size)) = place.filter(|_| unlinked || name.starts_with(b".nv_fatb")) else { return Ok(()) };
        let range = offset.min(part.size)..offset.saturating_add(size).min(part.size);
        if range.end - range.start < size {
            contents.damage.push(Damage::new("its device code is cut short"));
        }
        // Sections that overlap could make a small file cost any amount of work.
        let left = unclaimed.checked_sub(range.end - range.start);
        unclaimed = left.ok_or_else(|| Damage::new("it is damaged (its sections overlap)"))?;
        let first = contents.images.len();
        fatbin::read(part.data, part.start + range.start..part.start + range.end, contents);
        contents.images[first..].iter_mut().for_each(|image| image.unlinked = unlinked);
        Ok::<_, Damage>(())
    };
    match format(part) {
        Some(Format::Cubin) => {
            contents.images.push(Image {
                range: whole,
                packing: Packing::Raw,
                arch: None,
                member: None,
                unlinked: false,
            });
        }
        Some(Format::Fatbin) => fatbin::read(part.data, whole, contents),
        // `object::File` would read the symbol tables too, which is slow across a build tree.
        Some(Format::Elf64) => {
            let header = object::elf::FileHeader64::<Endianness>::parse(part)?;
            let endian = header.endian()?;
            let sections = header.sections(endian, part)?;
            for section in sections.iter() {
                read_section(sections.section_name(endian, section)?, section.file_range(endian), contents)?;
            }
        }
        Some(Format::OtherHost) => {
            for section in object::File::parse(part)?.sections() {
                read_section(section.name_bytes()?, section.file_range(), contents)?;
            }
        }
        Some(Format::Archive) => read_archive(part, depth, contents)?,
        None => {}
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
