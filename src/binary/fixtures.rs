//! Small containers around the sample cubins, for tests.

pub const SCALE: &[u8] = include_bytes!("../../samples/scale.cubin");
pub const SGEMM: &[u8] = include_bytes!("../../samples/sgemm_spills.cubin");

pub enum Item<'a> {
    Raw(&'a [u8]),
    Zstd(&'a [u8]),
    Lz4(&'a [u8]),
    Ptx,
    Lto,
}

fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes[at..at + value.len()].copy_from_slice(value);
}

/// Its entries are for sm_90.
pub fn fatbin(items: &[Item]) -> Vec<u8> {
    let mut bytes = [&super::fatbin::MAGIC[..], &[1, 0, 16, 0], &[0; 8]].concat();
    for item in items {
        let (kind, flags, size, mut payload) = match *item {
            Item::Raw(cubin) => (2_u16, 0x11_u64, 0, cubin.to_vec()),
            Item::Zstd(cubin) => (2, 0x8011, cubin.len(), zstd::bulk::compress(cubin, 1).unwrap()),
            Item::Lz4(cubin) => (2, 0x2011, cubin.len(), lz4_flex::block::compress(cubin)),
            Item::Ptx => (1, 0x11, 0, b".version 8.4".to_vec()),
            Item::Lto => (8, 0x11, 0, b"IR".to_vec()),
        };
        let mut header = [0; 64];
        put(&mut header, 0, &kind.to_le_bytes());
        put(&mut header, 2, &[1, 1, 64]);
        put(&mut header, 16, &(payload.len() as u32).to_le_bytes());
        payload.resize(payload.len().next_multiple_of(8), 0);
        put(&mut header, 8, &payload.len().to_le_bytes());
        put(&mut header, 28, &[90]);
        put(&mut header, 40, &flags.to_le_bytes());
        put(&mut header, 56, &size.to_le_bytes());
        bytes.extend([&header[..], &payload].concat());
    }
    let size = bytes.len() - 16;
    put(&mut bytes, 8, &size.to_le_bytes());
    bytes
}

/// A fatbin whose cubins are compressed as one, each with a name after its header.
pub fn concatenated(cubins: &[&[u8]]) -> Vec<u8> {
    let mut table = (cubins.len() as u64).to_le_bytes().to_vec();
    let mut offset = 0;
    for cubin in cubins {
        let mut header = fatbin(&[Item::Raw(cubin)])[16..80].to_vec();
        put(&mut header, 4, &(offset as u32).to_le_bytes());
        put(&mut header, 8, &cubin.len().to_le_bytes());
        table.extend([&header[..], b"k.cu\0\0\0\0"].concat());
        offset += cubin.len();
    }
    let mut bytes = fatbin(&[Item::Zstd(&cubins.concat())]);
    put(&mut bytes, 16, &[0, 1]);
    put(&mut bytes, 20, &(64 + table.len() as u32).to_le_bytes());
    put(&mut bytes, 36, &[64]);
    bytes.splice(80..80, table);
    let size = bytes.len() - 16;
    put(&mut bytes, 8, &size.to_le_bytes());
    bytes
}

/// One of LLVM's offload binaries, from each image's kind and bytes.
pub fn offload(images: &[(u64, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; 32 + 40 * images.len()];
    for (index, &(kind, image)) in images.iter().enumerate() {
        let entry = [kind, 0, 0, bytes.len() as u64, image.len() as u64];
        put(&mut bytes, 32 + 40 * index, &entry.map(u64::to_le_bytes).concat());
        bytes.extend(image);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
    }
    let sizes = [bytes.len(), 32, images.len()].map(usize::to_le_bytes).concat();
    put(&mut bytes, 0, &[&super::offload::MAGIC[..], &[2, 0, 0, 0], &sizes].concat());
    bytes
}

/// An x86-64 ELF object with one section.
pub fn object(section: &str, data: &[u8]) -> Vec<u8> {
    let names = format!("\0{section}\0");
    let mut bytes = [&[0; 64], data, names.as_bytes()].concat();
    let table = bytes.len();
    put(&mut bytes, 0, b"\x7fELF\x02\x01\x01");
    put(&mut bytes, 16, &[1, 0, 62, 0, 1]);
    put(&mut bytes, 40, &table.to_le_bytes());
    put(&mut bytes, 52, &[64, 0, 0, 0, 0, 0, 64, 0, 3, 0, 2, 0]);
    for (name, kind, offset, size) in [(0, 0, 0, 0), (1, 1, 64, data.len()), (0, 3, 64 + data.len(), names.len())] {
        let mut header = [0; 64];
        put(&mut header, 0, &[name, 0, 0, 0, kind]);
        put(&mut header, 24, &[offset.to_le_bytes(), size.to_le_bytes()].concat());
        bytes.extend(header);
    }
    bytes
}

/// A Windows object, or an executable, with one section of fatbins.
pub fn windows(is_executable: bool, data: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0; 512];
    let (coff, optional_bytes) = if is_executable { (68, 112) } else { (0, 0) };
    if is_executable {
        put(&mut bytes, 0, b"MZ");
        put(&mut bytes, 60, b"\x40\0\0\0PE\0\0");
        put(&mut bytes, coff + 20, &[0x0b, 2]);
    }
    put(&mut bytes, coff, &[0x64, 0x86, 1]);
    put(&mut bytes, coff + 16, &[optional_bytes]);
    let size = data.len() as u32;
    let section = [&b".nv_fatb"[..], &[size, 0x1000, size, 512].map(u32::to_le_bytes).concat()].concat();
    put(&mut bytes, coff + 20 + usize::from(optional_bytes), &section);
    [&bytes, data].concat()
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, data) in members {
        bytes.extend(format!("{:16}{:<32}{:<10}`\n", format!("{name}/"), 0, data.len()).bytes());
        bytes.extend(*data);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

/// A copy with the first `old` replaced by `new`, which is as long.
pub fn patched(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = memchr::memmem::find(&bytes, old).unwrap();
    put(&mut bytes, at, new);
    bytes
}

/// The `scale` sample with a different bit in its first instruction.
pub fn scale_rebuilt() -> Vec<u8> {
    let first = super::elf::Elf::parse(SCALE).unwrap().section(b".text.scale").unwrap().data[..16].to_vec();
    patched(SCALE, &first, &[&first[..5], &[first[5] ^ 1]].concat())
}
