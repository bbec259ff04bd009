//! The test program runs itself in a pseudo-terminal, so the real one needs no way to be made to panic.

#[allow(dead_code, reason = "the tests of the whole program use the rest")]
#[path = "../../../tests/common/terminal.rs"]
mod terminal;

use super::*;
use crate::tui::{Options, Preferences};
use signal_hook::consts::SIGUSR1;

const IS_CHILD: &str = "SASSCOPE_TEST_CHILD";

#[test]
fn a_panic_restores_the_terminal_before_its_message() {
    if std::env::var_os(IS_CHILD).is_some() {
        return explore_until_a_thread_panics();
    }
    let program = std::env::current_exe().unwrap();
    let script = format!("{IS_CHILD}=1 RUST_BACKTRACE=0 exec '{}' --nocapture a_panic_restores", program.display());
    let mut terminal = terminal::Terminal::run(&script);
    assert!(!terminal.wait_for("0x0000").is_restored());
    assert!(terminal.signal("USR1").finish().success(), "{}", terminal.text());
    assert!(terminal.is_restored() && terminal.text().contains("on purpose"), "{}", terminal.text());
}

fn explore_until_a_thread_panics() {
    let mut signals = signal_hook::iterator::Signals::new([SIGUSR1]).unwrap();
    std::thread::spawn(move || panic!("on purpose, at signal {:?}", signals.forever().next()));
    let outcome = crate::tui::run(Options {
        request: Request { paths: vec!["samples/scale.sass".into()], ..Request::default() },
        launch: Launch::default(),
        watch: false,
        poll: false,
        keymap: Keymap::load(None, None).unwrap(),
        look: Look::default(),
        preferences: Preferences::default(),
    });
    assert!(outcome.unwrap_err().to_string().contains("crashed"));
}
