//! Inputs that are damaged or past a limit.

use super::*;
use crate::binary::fixtures::{Item, SCALE, SGEMM, archive, fatbin, object};
use crate::load::read_text;

fn strictly(path: &Path) -> Listed {
    Listed::by(&Workbench::new(Request { is_strict: true, ..request(path) }))
}

#[test]
fn a_damaged_header_hides_no_later_cubin() {
    let first = fatbin(&[Item::Raw(SCALE), Item::Zstd(SGEMM)]);
    // The first fatbin's magic number and size, and then its first entry's two sizes.
    for (at, survivors) in [(0, 3), (15, 3), (20, 2), (31, 2)] {
        let mut section = [first.clone(), fatbin(&[Item::Lz4(SCALE)])].concat();
        section[at] = 9;
        let listed = Listed::at(&Folder::new().write("lib.so", object(".nv_fatbin", &section)));
        assert_eq!(listed.entries.len(), survivors, "byte {at}");
        listed.assert_one_error("the fatbin at byte 0x40 is cut short or damaged");
    }
}

#[test]
fn archives_nest_up_to_a_limit() {
    let nested = |depth| (0..depth).fold(SCALE.to_vec(), |inner, level| archive(&[(&format!("m{level}"), &inner)]));
    assert_eq!(Listed::at(&Folder::new().write("k.a", nested(8))).names(), ["scale m0"]);
    Listed::at(&Folder::new().write("k.a", nested(9))).assert_one_error("nest deeper than the limit of 8");
}

#[test]
fn folders_nest_up_to_a_limit() {
    let folder = Folder::new();
    folder.write(&format!("{}k.cubin", "d/".repeat(128)), SCALE);
    folder.write(&format!("{}k.cubin", "d/".repeat(129)), SGEMM);
    let listed = Listed::at(folder.0.path());
    assert_eq!(listed.names(), ["scale -"]);
    listed.assert_one_error("nest deeper than the limit of 128");
}

#[test]
fn a_file_unpacks_only_so_far() {
    let mut bomb = fatbin(&[Item::Lz4(&[0; 64])]);
    bomb[72..80].copy_from_slice(&(1_u64 << 30).to_le_bytes());
    let listed = Listed::at(&Folder::new().write("k.fatbin", [fatbin(&[Item::Raw(SCALE)]), bomb.repeat(9)].concat()));
    assert_eq!((listed.entries.len(), listed.errors.len()), (1, 3));
    assert!(listed.errors[0].contains("its last 7 cubins are not read"), "{:?}", listed.errors);
}

#[test]
fn a_cubins_name_has_a_limit() {
    let mut cubin = object(&"k".repeat(65537), b"");
    cubin[18] = 190;
    Listed::at(&Folder::new().write("k.cubin", cubin)).assert_one_error("longer than the limit of 64 KiB");
}

#[test]
fn a_strict_scan_reports_each_file_that_might_hold_kernels() {
    let host = object(".nv_fatbin", &fatbin(&[Item::Raw(SGEMM)]));
    let cut = &SCALE_LISTING.as_bytes()[..SCALE_LISTING.find(".section .text").unwrap()];
    for (name, bytes) in [("k.o", &host[..64]), ("k.o", b""), ("k.so", b"\0\0"), ("k.sass", b"?"), ("k.txt", cut)] {
        let folder = Folder::new();
        folder.write("good.cubin", SCALE);
        folder.write("script.so", "INPUT(libk.so.1)");
        folder.write("bitcode.o", b"BC\xc0\xde");
        folder.write(name, bytes);
        let (usual, strict) = (Listed::at(folder.0.path()), strictly(folder.0.path()));
        assert_eq!((usual.entries.len(), usual.errors.len(), strict.entries.len()), (1, 0, 1), "{name}");
        strict.assert_one_error(name);
    }
}

#[test]
fn device_code_that_is_not_read_is_a_warning_and_fails_a_strict_load() {
    let mut unknown = fatbin(&[Item::Ptx]);
    unknown[16] = 0x77;
    let ptx = object(".nv_fatbin", &fatbin(&[Item::Ptx]));
    for (name, bytes, words) in [
        ("k.o", ptx.clone(), "it holds only PTX"),
        ("k.o", object("__nv_relfatbin", &fatbin(&[Item::Lto])), "it holds only LTO IR"),
        ("k.a", archive(&[("a.o", &ptx), ("b.cubin", SGEMM)]), "part of it holds only PTX"),
        ("k.fatbin", unknown, "it holds a fatbin entry of kind 0x77"),
        ("k.o", object(".rodata", SGEMM), "it holds a cubin or a fatbin as plain data"),
        ("k.pickle", [b"\x80\x04", SGEMM].concat(), "it holds a cubin or a fatbin as plain data"),
        ("k.cubin.gz", b"\x1f\x8b".to_vec(), "it holds compressed device code"),
        ("k.txt", b"Fatbin ptx code:\narch = sm_90\n".to_vec(), "it holds only PTX"),
    ] {
        let folder = Folder::new();
        folder.write("good.cubin", SCALE);
        let path = folder.write(name, bytes);
        let message = format!("{name}: {words}");
        let Listed { errors, warnings, .. } = Listed::at(folder.0.path());
        assert!(errors.is_empty() && warnings.len() == 1 && warnings[0].contains(&message), "{message}: {warnings:?}");
        strictly(folder.0.path()).assert_one_error(&message);
        strictly(&path).assert_one_error(&message);
    }
}

#[test]
fn pipes_devices_and_broken_links_in_a_directory_are_never_opened() {
    let folder = Folder::new();
    folder.write("good.cubin", SCALE);
    for name in ["pipe", "pipe.cubin", "good.json"] {
        assert!(std::process::Command::new("mkfifo").arg(folder.path(name)).status().unwrap().success());
    }
    for (name, target) in [("zero", "/dev/zero"), ("zero.cubin", "/dev/zero"), ("gone", "x"), ("gone.cubin", "x")] {
        std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    }
    let listed = Listed::at(folder.0.path());
    assert_eq!((listed.names(), listed.errors.len()), (vec!["scale -".to_owned()], 3), "{:?}", listed.errors);
    assert!(listed.errors.iter().all(|error| error.contains(".cubin: ")));
}

#[test]
fn tritons_settings_are_read_or_said_to_be_lost() {
    let folder = Folder::new();
    let (cubin, settings) = (folder.write("k.cubin", SCALE), r#"{"num_warps": 4, "shared": 512}"#);
    folder.write("k.json", format!("\u{feff}{settings}"));
    assert_eq!(Listed::at(&cubin).entries[0].info.dynamic_shared_bytes, Some(512));
    folder.write("k.json", r#"{"schema": 1"#);
    assert!(strictly(&cubin).errors.is_empty());
    folder.write("k.json", &settings[..20]);
    assert!(Listed::at(&cubin).warnings[0].contains("k.json: Triton's settings cannot be read"));
    strictly(&cubin).assert_one_error("dynamic shared memory is left out");
    folder.write("k.ttgir", "");
    fs::File::create(folder.path("k.json")).unwrap().set_len(1 << 30).unwrap();
    strictly(&cubin).assert_one_error("over the limit of 1 MiB");
}

#[test]
fn a_settings_file_is_read_whole_or_not_at_all() {
    let folder = Folder::new();
    assert_eq!(read_text(&folder.write("full", vec![b' '; 1 << 20])).unwrap().len(), 1 << 20);
    for path in [folder.write("over", vec![b' '; (1 << 20) + 1]), "/dev/zero".into()] {
        assert_eq!(read_text(&path).unwrap_err().cause, "it is over the limit of 1 MiB");
    }
    assert_eq!(read_text(&folder.write("latin", b"# caf\xe9\na = 1")).unwrap(), "# caf\u{fffd}\na = 1");
}
