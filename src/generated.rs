//! Keeps the generated ends of the manual's pages up to date.

const MARKER: &str = "<!-- Generated from here on: SASSCOPE_UPDATE_DOCS=1 cargo test manual -->\n";

/// Fails unless `page` ends in `reference`. With `SASSCOPE_UPDATE_DOCS` set, it writes that first.
pub fn check(page: &str, reference: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let stored = std::fs::read_to_string(&path).unwrap();
    let current = format!("{}{MARKER}{reference}", stored.split_once(MARKER).unwrap().0);
    if std::env::var_os("SASSCOPE_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == current, "run: SASSCOPE_UPDATE_DOCS=1 cargo test manual");
}
