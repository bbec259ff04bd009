use super::*;
use crate::load::{MAX_SOURCE_BYTES, Sources};
use std::fs::File;
use std::time::{Duration, SystemTime};

fn first_entry(request: Request) -> Arc<Entry> {
    let mut entries = Vec::new();
    Workbench::new(Request { no_cache: true, ..request }).index(&Cancel::default(), &mut |found| {
        if let Found::Kernels(batch) = found {
            entries.extend(batch);
        }
    });
    entries.remove(0)
}

fn write(path: &Path, text: &str) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    path.to_owned()
}

fn build_in(folder: &Path) -> Arc<Entry> {
    let input = write(&folder.join("build/scale.sass"), include_str!("../../../samples/scale.sass"));
    first_entry(Request { paths: vec![input], ..Request::default() })
}

#[test]
fn the_longest_tail_wins_and_roots_come_first() {
    let folder = tempfile::tempdir().unwrap();
    let (root, entry) = (folder.path(), build_in(folder.path()));
    let found = |roots, file| Sources::new(roots).get(file, &entry).unwrap().line(1).unwrap().to_owned();
    write(&root.join("build/k.cu"), "beside");
    assert_eq!(found(vec![], "/gone/src/k.cu"), "beside");
    write(&root.join("src/k.cu"), "above");
    assert_eq!(found(vec![], r"C:\gone\src\k.cu"), "above");
    write(&root.join("elsewhere/k.cu"), "root");
    assert_eq!(found(vec![root.join("elsewhere")], "/gone/src/k.cu"), "root");
}

#[test]
fn a_changed_file_is_read_again_and_is_newer() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder.path().join("k.cu"), "\tone\x1b[2J\r\n");
    let (sources, entry) = (Sources::default(), build_in(folder.path()));
    let before = sources.get("k.cu", &entry).unwrap();
    assert_eq!((before.line(0), before.line(1), before.is_newer), (None, Some("    one\u{fffd}[2J"), false));
    write(&path, "two");
    File::open(&path).unwrap().set_modified(SystemTime::now() + Duration::from_secs(9)).unwrap();
    let after = sources.get("k.cu", &entry).unwrap();
    assert_eq!((after.line(1), after.is_newer), (Some("two"), true));
}

#[test]
fn only_regular_files_of_a_sane_size_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let (sources, entry) = (Sources::default(), build_in(folder.path()));
    assert!(sources.get("build", &entry).unwrap_err().remedy.contains("--source-root"));
    assert!(std::process::Command::new("mkfifo").arg(folder.path().join("pipe.cu")).status().unwrap().success());
    for file in ["pipe.cu", "/dev/zero"] {
        assert!(sources.get(file, &entry).unwrap_err().cause.contains("not found"), "{file}");
    }
    assert!(sources.get("/proc/self/status", &entry).unwrap().lines.is_empty());
    File::create(folder.path().join("huge.cu")).unwrap().set_len(MAX_SOURCE_BYTES + 1).unwrap();
    assert!(sources.get("huge.cu", &entry).unwrap_err().cause.contains("16 MiB"));
}

#[test]
fn a_source_in_utf16_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let wide = Vec::from_iter("\u{feff}one\r\nπ\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(folder.path().join("k.cu"), wide).unwrap();
    assert_eq!(*Sources::default().get("k.cu", &build_in(folder.path())).unwrap().lines, ["one".into(), "π".into()]);
}

#[test]
fn the_demo_brings_its_sources() {
    let entry = first_entry(Request { demo: true, ..Request::default() });
    let source = Sources::default().get("samples/sgemm.cu", &entry).unwrap();
    assert!(source.is_embedded && source.lines.iter().any(|line| line.contains("__global__")));
}
