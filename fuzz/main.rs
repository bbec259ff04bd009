//! Runs the target that `FUZZ_TARGET` names under libFuzzer. `fuzz/run` builds and starts it.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8]) -> usize> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    sasscope::fuzz::TARGETS.iter().find(|(own, _)| *own == name).expect("a target in src/fuzz").1
});

fn write_containers() {
    let Some(corpus) = std::env::var_os("FUZZ_CORPUS").map(PathBuf::from) else { return };
    for (number, bytes) in sasscope::fuzz::containers().iter().enumerate() {
        std::fs::write(corpus.join(format!("container/fixture-{number}")), bytes).expect("a writable corpus");
    }
}

libfuzzer_sys::fuzz_target!(init: write_containers(), |bytes: &[u8]| {
    TARGET(bytes);
});
