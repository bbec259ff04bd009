//! LLVM's offload binaries, in which clang keeps device code until it is linked.

use super::container::{Contents, Unread};
use super::fatbin::{self, Image};
use super::{Damage, elf, u16_at, u32_at, u64_at};
use object::ReadRef;
use std::ops::Range;

pub const MAGIC: [u8; 4] = [0x10, 0xff, 0x10, 0xad];

const HEADER_BYTES: u64 = 32;
const ENTRY_BYTES: u64 = 40;
const ALIGNMENT: u64 = 8;
const KIND_BITCODE: u16 = 2;
const KIND_PTX: u16 = 5;

/// Reads the binaries that follow one another in `range`.
pub fn read<'a>(data: impl ReadRef<'a>, range: Range<u64>, contents: &mut Contents) {
    let first = contents.images.len();
    let mut at = range.start;
    while at < range.end {
        let Some(size) = read_binary(data, at..range.end, contents) else {
            contents.damage.push(Damage(format!("the offload image at byte {at:#x} is cut short or damaged")));
            break;
        };
        at += size.next_multiple_of(ALIGNMENT);
    }
    contents.end_unit(first);
}

/// Returns its size.
fn read_binary<'a>(data: impl ReadRef<'a>, room: Range<u64>, contents: &mut Contents) -> Option<u64> {
    let header = data.read_bytes_at(room.start, HEADER_BYTES.min(room.end - room.start)).ok()?;
    if header.iter().take(ALIGNMENT as usize).all(|&byte| byte == 0) {
        return Some(ALIGNMENT);
    }
    let is_sound = |size: &u64| header.starts_with(&MAGIC) && (HEADER_BYTES..=room.end - room.start).contains(size);
    let size = u64_at(header, 8).filter(is_sound)?;
    let count = match u32_at(header, 4)? {
        1 => 1,
        2 => u64_at(header, 24)?,
        _ => {
            contents.unread.insert(Unread::OffloadImage);
            return Some(size);
        }
    };
    let inside = |offset: u64, length: u64| {
        let end = offset.checked_add(length).filter(|&end| end <= size)?;
        Some(room.start + offset..room.start + end)
    };
    let table = inside(u64_at(header, 16)?, count.checked_mul(ENTRY_BYTES)?)?;
    // Images that overlap could make a small file cost any amount of work.
    let mut unclaimed = size;
    for at in table.step_by(ENTRY_BYTES as usize) {
        let entry = data.read_bytes_at(at, ENTRY_BYTES).ok()?;
        let length = u64_at(entry, 32)?;
        unclaimed = unclaimed.checked_sub(length)?;
        let image = inside(u64_at(entry, 24)?, length)?;
        let head = data.read_bytes_at(image.start, length.min(64)).ok()?;
        match u16_at(entry, 0)? {
            _ if head.is_empty() => {}
            _ if elf::is_cubin(head) => contents.images.push(Image::raw(image)),
            _ if head.starts_with(&fatbin::MAGIC) => fatbin::read(data, image, contents),
            KIND_PTX => contents.add_portable(Unread::Ptx),
            KIND_BITCODE => contents.add_portable(Unread::Bitcode),
            _ => _ = contents.unread.insert(Unread::OffloadImage),
        }
    }
    Some(size)
}
