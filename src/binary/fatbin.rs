//! Fatbins: runs of cubins, PTX and LTO IR, each perhaps compressed.

use super::container::Contents;
use super::{Damage, u16_at, u32_at, u64_at};
use crate::sass::Arch;
use object::ReadRef;
use std::ops::Range;
use std::sync::Arc;

pub const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
/// The largest cubin in NVIDIA's libraries is about 30 MB.
pub const MAX_CUBIN_BYTES: u64 = 1 << 30;

const HEADER_BYTES: u64 = 16;
const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO: u16 = 8;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SPECIFIC: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;

/// Where a cubin lies in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub range: Range<u64>,
    pub packing: Packing,
    /// As its fatbin says, which spares unpacking it to find out.
    pub arch: Option<Arch>,
    /// The archive member that holds it.
    pub member: Option<Arc<str>>,
    /// It is input to the device linker (`-rdc`).
    pub unlinked: bool,
}

/// A compressed cubin carries its full size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Raw,
    Lz4(u64),
    Zstd(u64),
}

pub fn mentions_fatbin(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, &[&MAGIC[..], &[1, 0, 16, 0]].concat()).is_some()
}

/// Reads the headers of the fatbins that follow one another in `range`.
pub fn read<'a>(data: impl ReadRef<'a>, range: Range<u64>, contents: &mut Contents) {
    let mut from = range.start;
    while let Some(start) = next_fatbin(data, from..range.end, contents) {
        let body = data.read_bytes_at(start, HEADER_BYTES).ok().and_then(|header| {
            let first = start + u64::from(u16_at(header, 6)?).max(HEADER_BYTES);
            Some(first..first.checked_add(u64_at(header, 8)?)?)
        });
        let whole = body.clone().filter(|body| body.end <= range.end);
        let mut entries = body.map_or(0..0, |body| body.start..body.end.min(range.end));
        while !entries.is_empty() {
            let Some(next) = read_entry(data, entries.clone(), contents) else { break };
            entries.start = next;
        }
        if whole.is_none() || !entries.is_empty() {
            contents.damage.push(Damage(format!("the fatbin at byte {start:#x} is cut short or damaged")));
        }
        from = whole.map_or(range.end, |body| body.end);
    }
}

/// Linkers pad between fatbins with zeros; anything else there is damage, and is stepped over.
fn next_fatbin<'a>(data: impl ReadRef<'a>, range: Range<u64>, contents: &mut Contents) -> Option<u64> {
    let (mut at, mut window, mut is_reported) = (range.start, HEADER_BYTES, false);
    while range.end - at >= MAGIC.len() as u64 {
        let bytes = data.read_bytes_at(at, window.min(range.end - at)).ok();
        let found = bytes.and_then(|bytes| memchr::memmem::find(bytes, &MAGIC));
        // The window's last bytes may begin a magic number, so the next window reads them again.
        let skipped = bytes.map(|bytes| &bytes[..found.unwrap_or(bytes.len() + 1 - MAGIC.len())]);
        if !is_reported && skipped.is_none_or(|skipped| skipped.iter().any(|&byte| byte != 0)) {
            contents.damage.push(Damage(format!("the fatbin at byte {at:#x} is cut short or damaged")));
            is_reported = true;
        }
        at += skipped?.len() as u64;
        if found.is_some() {
            return Some(at);
        }
        window = (window * 2).min(1 << 20);
    }
    None
}

/// Returns where the next entry starts.
fn read_entry<'a>(data: impl ReadRef<'a>, room: Range<u64>, contents: &mut Contents) -> Option<u64> {
    let header = data.read_bytes_at(room.start, (room.end - room.start).min(64)).ok()?;
    let start = room.start + u64::from(u32_at(header, 4).filter(|&bytes| bytes >= 48)?);
    let end = start.checked_add(u64_at(header, 8)?).filter(|&end| end <= room.end)?;
    match u16_at(header, 0)? {
        KIND_PTX => contents.has_ptx = true,
        KIND_LTO => contents.has_lto = true,
        KIND_CUBIN => {
            let flags = u64_at(header, 40)?;
            let packing = match flags & (FLAG_LZ4 | FLAG_ZSTD) {
                0 => Packing::Raw,
                FLAG_LZ4 => Packing::Lz4(u64_at(header, 56)?),
                _ => Packing::Zstd(u64_at(header, 56)?),
            };
            let unpadded = if packing == Packing::Raw { end } else { end.min(start + u64::from(u32_at(header, 16)?)) };
            let suffix = [(FLAG_SPECIFIC, 'a'), (FLAG_FAMILY, 'f')].iter().find(|(flag, _)| flags & flag != 0);
            let arch = u32_at(header, 28)?.try_into().ok().map(|sm| Arch { sm, suffix: suffix.map(|pair| pair.1) });
            contents.images.push(Image { range: start..unpadded, packing, arch, member: None, unlinked: false });
        }
        _ => {}
    }
    Some(end)
}

/// Decompresses one cubin after another into the same memory.
#[derive(Default)]
pub struct Unpacker {
    buffer: Vec<u8>,
    zstd: zstd::bulk::Decompressor<'static>,
}

impl Unpacker {
    pub fn unpack<'a>(&'a mut self, stored: &'a [u8], packing: Packing) -> Result<&'a [u8], Damage> {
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
