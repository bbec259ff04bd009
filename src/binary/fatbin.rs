//! Fatbins: runs of cubins, PTX and LTO IR, each perhaps compressed.

use super::container::{Contents, Unread};
use super::{Damage, u16_at, u32_at, u64_at};
use crate::sass::Arch;
use object::ReadRef;
use std::ops::Range;
use std::sync::Arc;

pub const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
/// The largest cubin in NVIDIA's libraries is about 30 MB.
pub const MAX_CUBIN_BYTES: u64 = 1 << 30;

const HEADER_BYTES: u64 = 16;
/// How a cubin's entry starts: its kind, and the format's version.
const CUBIN_ENTRY: [u8; 4] = [2, 0, 1, 1];
/// How far the next fatbin or cubin is looked for, past padding or damage.
const MAX_GAP_BYTES: u64 = 64 << 20;
const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO: u16 = 8;
/// Entries that are compressed as one, by `nvcc --concat`.
const KIND_GROUP: u16 = 0x100;
const ENTRY_BYTES: usize = 64;
/// A group has an entry for each target, and is unpacked once for each.
const MAX_GROUP_ENTRIES: u32 = 256;
const MAX_GROUP_HEADER_BYTES: u64 = 4 << 20;
const MAX_OPTION_BYTES: u32 = 4096;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SPECIFIC: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;

/// Where a cubin, or a PTX text, lies in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub range: Range<u64>,
    pub packing: Packing,
    /// Its place in the unpacked bytes, where several cubins are compressed as one.
    pub share: Option<Range<usize>>,
    /// As its fatbin says, which spares unpacking it to find out.
    pub arch: Option<Arch>,
    /// The archive member that holds it.
    pub member: Option<Arc<str>>,
    /// It is input to the device linker (`-rdc`).
    pub unlinked: bool,
    /// Its fatbin holds PTX that it can be assembled from again.
    pub has_ptx: bool,
}

impl Image {
    pub fn raw(range: Range<u64>) -> Self {
        Self { range, packing: Packing::Raw, share: None, arch: None, member: None, unlinked: false, has_ptx: false }
    }
}

/// A compressed cubin carries its full size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Raw,
    Lz4(u64),
    Zstd(u64),
}

impl Packing {
    /// What unpacking takes. One that is over the limit is refused, and so takes nothing.
    pub fn cost(self) -> u64 {
        match self {
            Self::Lz4(size) | Self::Zstd(size) if size <= MAX_CUBIN_BYTES => size,
            _ => 0,
        }
    }
}

/// Reads the headers of the fatbins that follow one another in `range`. Linkers pad between them
/// with zeros; anything else there is damage, and the cubins after it are still found.
pub fn read<'a>(data: impl ReadRef<'a>, range: Range<u64>, contents: &mut Contents) {
    // The start of the fatbin that `at` is in, and its end if that can be trusted.
    let (mut at, mut start, mut end) = (range.start, range.start, Some(range.start));
    let mut reported = None;
    let mut report = |start: u64, contents: &mut Contents| {
        if reported.replace(start) != Some(start) {
            contents.damage.push(Damage(format!("the fatbin at byte {start:#x} is cut short or damaged")));
        }
    };
    let mut first_image = contents.images.len();
    while at < range.end {
        if end != Some(at) {
            if let Some(next) = read_entry(data, at..end.unwrap_or(range.end), contents) {
                at = next;
                continue;
            }
            report(start, contents);
        }
        // An entry that has just failed would be found again.
        let is_failed_entry = end != Some(at) && data.read_bytes_at(at, 4) != Ok(&MAGIC);
        let (found, is_padding) = search(data, at + u64::from(is_failed_entry)..range.end);
        if end == Some(at) && !is_padding {
            start = at;
            report(start, contents);
        }
        let Some(found) = found else { break };
        (at, end) = (found, None);
        if data.read_bytes_at(found, 4) == Ok(&MAGIC) {
            contents.end_unit(first_image);
            first_image = contents.images.len();
            let header = data.read_bytes_at(found, HEADER_BYTES.min(range.end - found)).unwrap_or_default();
            (start, at) = (found, found + u64::from(u16_at(header, 6).unwrap_or(0)).max(HEADER_BYTES));
            end = u64_at(header, 8).and_then(|size| at.checked_add(size)).filter(|&end| end <= range.end);
            if end.is_none() {
                report(start, contents);
            }
        }
    }
    contents.end_unit(first_image);
}

/// The first fatbin or cubin's entry in `range`, and whether only padding lies before a fatbin or the end.
fn search<'a>(data: impl ReadRef<'a>, range: Range<u64>) -> (Option<u64>, bool) {
    let (mut at, mut window, mut is_padding) = (range.start, HEADER_BYTES, true);
    while range.end - at >= MAGIC.len() as u64 {
        let bytes = data.read_bytes_at(at, window.min(range.end - at)).ok();
        let Some(bytes) = bytes.filter(|_| at - range.start < MAX_GAP_BYTES) else { return (None, false) };
        let [fatbin, entry] = [MAGIC, CUBIN_ENTRY].map(|mark| memchr::memmem::find(bytes, &mark));
        let found = fatbin.into_iter().chain(entry).min();
        // The window's last bytes may begin a mark, so the next window reads them again.
        let skipped = &bytes[..found.unwrap_or(bytes.len() + 1 - MAGIC.len())];
        is_padding &= found == fatbin && skipped.iter().all(|&byte| byte == 0);
        at += skipped.len() as u64;
        if found.is_some() {
            return (Some(at), is_padding);
        }
        window = (window * 2).min(1 << 20);
    }
    (None, is_padding)
}

/// Returns where the next entry starts.
fn read_entry<'a>(data: impl ReadRef<'a>, room: Range<u64>, contents: &mut Contents) -> Option<u64> {
    let header = data
        .read_bytes_at(room.start, (room.end - room.start).min(ENTRY_BYTES as u64))
        .ok()
        .filter(|header| !header.starts_with(&MAGIC))?;
    let start = room.start + u64::from(u32_at(header, 4).filter(|&bytes| bytes >= 48)?);
    let end = start.checked_add(u64_at(header, 8)?).filter(|&end| end <= room.end)?;
    let packing = match u64_at(header, 40)? & (FLAG_LZ4 | FLAG_ZSTD) {
        0 => Packing::Raw,
        FLAG_LZ4 => Packing::Lz4(u64_at(header, 56)?),
        _ => Packing::Zstd(u64_at(header, 56)?),
    };
    let unpadded = if packing == Packing::Raw { end } else { end.min(start + u64::from(u32_at(header, 16)?)) };
    let payload = Image { packing, ..Image::raw(start..unpadded) };
    if u16_at(header, 0)? == KIND_GROUP {
        let size = Some(start - room.start).filter(|&size| size <= MAX_GROUP_HEADER_BYTES)?;
        add_group(data.read_bytes_at(room.start, size).ok()?, &payload, contents)?;
    } else {
        add_entry(header, payload, || read_options(data, room.start..start, header), contents)?;
    }
    Some(end)
}

/// An entry's header may give the place of a pair: the offset and the length of ptxas's options.
fn read_options<'a>(data: impl ReadRef<'a>, whole: Range<u64>, header: &[u8]) -> Option<String> {
    let read = |offset: u32, length: u32| {
        let start = whole.start + u64::from(offset);
        let is_inside = offset > 0 && start + u64::from(length) <= whole.end;
        is_inside.then(|| data.read_bytes_at(start, length.into()).ok())?
    };
    let pair = read(u32_at(header, 20)?, 8)?;
    let options = read(u32_at(pair, 0)?, u32_at(pair, 4)?.min(MAX_OPTION_BYTES))?;
    Some(String::from_utf8_lossy(options).into_owned())
}

fn add_entry(
    header: &[u8],
    payload: Image,
    options: impl FnOnce() -> Option<String>,
    contents: &mut Contents,
) -> Option<()> {
    let flags = u64_at(header, 40)?;
    let suffix = [(FLAG_SPECIFIC, 'a'), (FLAG_FAMILY, 'f')].iter().find(|(flag, _)| flags & flag != 0);
    let arch = u32_at(header, 28)?.try_into().ok().map(|sm| Arch { sm, suffix: suffix.map(|pair| pair.1) });
    match u16_at(header, 0)? {
        KIND_PTX => contents.add_ptx(Image { arch, ..payload }, options().unwrap_or_default()),
        KIND_LTO => contents.add_portable(Unread::Lto),
        KIND_CUBIN => contents.images.push(Image { arch, ..payload }),
        kind => _ = contents.unread.insert(Unread::FatbinEntry(kind)),
    }
    Some(())
}

/// A group's header holds a count, and then its entries' headers. In place of its own size, each gives the
/// offset of its bytes. Names and options of any length lie between them, so the next is known by that offset.
fn add_group(header: &[u8], payload: &Image, contents: &mut Contents) -> Option<()> {
    let table = header.get(u32_at(header, 20)? as usize..)?;
    let count = u32_at(table, 0).filter(|&count| count <= MAX_GROUP_ENTRIES)?;
    let mut at = 8;
    let mut used = 0_usize;
    for _ in 0..count {
        let follows = |&at: &usize| {
            let gap = u32_at(table, at + 4).and_then(|offset| (offset as usize).checked_sub(used));
            table.get(at + 2..at + 4) == Some(&CUBIN_ENTRY[2..]) && gap.is_some_and(|gap| gap < ENTRY_BYTES)
        };
        at = (at..table.len()).find(follows)?;
        let entry = table.get(at..at + ENTRY_BYTES)?;
        let offset = u32_at(entry, 4)? as usize;
        used = offset.checked_add(u64_at(entry, 8)?.try_into().ok()?)?;
        add_entry(entry, Image { share: Some(offset..used), ..payload.clone() }, || None, contents)?;
        at += ENTRY_BYTES;
    }
    Some(())
}

/// Decompresses one cubin after another into the same memory.
#[derive(Default)]
pub struct Unpacker {
    buffer: Vec<u8>,
    zstd: zstd::bulk::Decompressor<'static>,
}

impl Unpacker {
    /// `stored` is what the file holds in the image's range.
    pub fn unpack<'a>(&'a mut self, stored: &'a [u8], image: &Image) -> Result<&'a [u8], Damage> {
        let bytes = self.decompress(stored, image.packing)?;
        let Some(share) = image.share.clone() else { return Ok(bytes) };
        bytes.get(share).ok_or_else(|| Damage::new("it lies outside its fatbin entry"))
    }

    fn decompress<'a>(&'a mut self, stored: &'a [u8], packing: Packing) -> Result<&'a [u8], Damage> {
        let (Packing::Lz4(size) | Packing::Zstd(size)) = packing else { return Ok(stored) };
        if size > MAX_CUBIN_BYTES {
            return Err(Damage(format!("it would unpack to {size} bytes, over the limit of 1 GiB for a cubin")));
        }
        let size = size as usize;
        self.buffer.clear();
        self.buffer.try_reserve_exact(size).map_err(|_| Damage::new("there is not enough memory to unpack it"))?;
        let unpacked = match packing {
            Packing::Zstd(_) => self.zstd.decompress_to_buffer(stored, &mut self.buffer).ok(),
            _ => {
                // LZ4 cannot expand further than this, whatever the header claims.
                self.buffer.resize(size.min(stored.len() * 256), 0);
                lz4_flex::block::decompress_into(stored, &mut self.buffer).ok()
            }
        };
        if unpacked != Some(size) {
            return Err(Damage::new("its compressed data is damaged"));
        }
        Ok(&self.buffer)
    }
}
