//! The configuration file, themes, ASCII, `doctor` and completions, as a shell sees them.

use crate::common::Scratch;
use std::process::Command;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");

/// The exit status, and both streams together.
fn run(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn configure(scratch: &Scratch, name: &str, text: &str) {
    std::fs::create_dir_all(scratch.path(".config/sasscope")).unwrap();
    std::fs::write(scratch.path(".config/sasscope").join(name), text).unwrap();
}

#[test]
fn every_text_command_can_keep_to_ascii() {
    let scratch = Scratch::new();
    let name = format!("_Z{0}{1}Pf", 200, "k".repeat(200));
    scratch.shell(&format!("cp {SAMPLES}/*.sass .; sed s/scale/{name}/g scale.sass >long.sass"));
    let commands = [
        "list long.sass",
        "report long.sass",
        "report long.sass --format markdown",
        "dump --demo",
        "dump --demo --lanes --only spills",
        "explain --demo --all",
        "diff sgemm_fits.sass sgemm_spills.sass --all",
        "diff sgemm_fits.sass sgemm_spills.sass --format markdown",
        "check long.sass --max-registers 1",
        "check long.sass --max-registers 1 --format markdown",
        "doctor",
    ];
    for arguments in commands {
        let [(_, usual), (status, plain)] =
            ["", "--ascii"].map(|flag| run(&mut scratch.sasscope(&format!("{arguments} {flag}"))));
        assert!(!usual.is_ascii(), "{arguments} draws nothing:\n{usual}");
        assert!(
            status < 2 && plain.is_ascii() && plain.lines().count() == usual.lines().count(),
            "{arguments}:\n{plain}"
        );
    }
    assert_eq!(scratch.kernels("explain --demo --ascii"), scratch.kernels("explain --demo"));
}

#[test]
fn flags_override_the_configuration() {
    let scratch = Scratch::new();
    let dump = |flags: &str| {
        let mut command = scratch.sasscope(&format!("dump {SAMPLES}/scale.sass {flags}"));
        run(command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR")).1
    };
    let [usual, dark, light] = ["", "--theme dark --ascii", "--theme light --ascii"].map(dump);
    assert!(dark != light && dark.contains("\x1b[38;5;"));
    configure(&scratch, "config.toml", "theme = 'dark'\nascii = true");
    assert_eq!(["--theme neutral --no-ascii", "", "--theme light"].map(dump), [usual, dark, light]);
    let mut command = scratch.sasscope(&format!("dump {SAMPLES}/scale.sass"));
    assert!(!run(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).1.contains('\x1b'));
}

#[test]
fn sources_are_found_under_the_configured_roots() {
    let scratch = Scratch::new();
    scratch.shell(&format!(
        "cp {SAMPLES}/scale.sass .; mkdir one two; mv scale.cu one; printf 'other\\nother' >two/scale.cu"
    ));
    configure(&scratch, "config.toml", "source-roots = ['../../one']");
    let explain = |flags: &str| run(&mut scratch.sasscope(&format!("explain scale.sass {flags}"))).1;
    assert!(!explain("").contains("--source-root") && !explain("").contains("  other"), "{}", explain(""));
    assert!(explain("--source-root two").contains("  other"));
}

#[test]
fn a_mistake_stops_commands_and_doctor_lists_it_with_the_rest() {
    let scratch = Scratch::new();
    configure(&scratch, "config.toml", "\nthem = 'dark'");
    configure(&scratch, "keymap.toml", "[listing]\nx = 'next-spil'");
    let (status, text) = run(&mut scratch.sasscope("report --demo"));
    assert!(status == 2 && text.contains(r#"config.toml:2: there is no key "them". The nearest is "theme""#), "{text}");
    let (status, text) = run(&mut scratch.sasscope("doctor"));
    assert!(
        status == 2 && ["config.toml:2: ", "keymap.toml:2: ", "writable"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    assert_eq!(run(&mut scratch.sasscope("man")).0, 0);
}

#[test]
fn doctor_gives_each_programs_version_and_the_caches_state() {
    let scratch = Scratch::new();
    scratch.shell(
        r#"mkdir old new; tool() { printf '#!/bin/sh\necho "%s"\n' "$2" >$1; chmod +x $1; }
        tool new/nvdisasm 'release 13.1, V13'; tool old/nvdisasm 'release 12.4, V12'; tool new/ncu 'ncu\nVersion 2025.1.0 (b)'
        mkdir -p .cache/sasscope/kernels/a; head -c 2048 /dev/zero >.cache/sasscope/kernels/a/entry"#,
    );
    configure(&scratch, "keymap.toml", "extends = 'vim'");
    let doctor = || {
        let mut command = scratch.sasscope("doctor");
        command.env("PATH", std::env::join_paths(["new", "old"].map(|folder| scratch.path(folder))).unwrap());
        command
    };
    let (status, text) = run(&mut doctor());
    let line = |part: &str| text.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("{part}:\n{text}"));
    assert!(line("new/nvdisasm").contains(" 13.1 ") && line("old/nvdisasm").contains(" 12.4 "), "{text}");
    assert!(line("new/ncu").contains(" 2025.1.0 ") && line("keymap.toml").contains("vim, then "), "{text}");
    assert!(status == 0 && line("1 kernel").contains("2.00 KiB") && line("1 kernel").ends_with(", writable"), "{text}");

    let (status, text) =
        run(doctor().env("SASSCOPE_NVDISASM", "absent").env("XDG_CACHE_HOME", scratch.path("scale.cu")));
    assert!(status == 2 && text.contains("Set SASSCOPE_NVDISASM") && text.contains("not writable"), "{text}");
}

#[test]
fn bash_completes_commands_options_and_values() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("script"), run(&mut scratch.sasscope("completions bash")).1).unwrap();
    let complete = |line: &str| {
        let call = r#"_sasscope sasscope "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD-1]}""#;
        let words = format!("COMP_WORDS=({line}); COMP_CWORD={}", line.split(' ').count() - 1);
        scratch.shell(&format!("bash -c 'source ./script; {words}; {call}; echo -n ${{COMPREPLY[@]}}'"))
    };
    assert_eq!(
        ["sasscope rep", "sasscope dump --la", "sasscope --theme d"].map(complete),
        ["report", "--lanes", "dark"]
    );
}

#[test]
fn a_command_after_an_option_is_not_taken_for_a_file() {
    let (status, text) = run(&mut Scratch::new().sasscope("--ascii report k.cubin"));
    assert!(status == 2 && text.contains("Start with `sasscope report`"), "{text}");
}
