use crate::binary::Cubin;
use crate::binary::elf::Elf;
use crate::binary::fixtures::patched;
use crate::sass::{Code, Kernel, Reg, RegFile, effects};
use proptest::prelude::*;
use std::sync::LazyLock;

const DEBUG: &[u8] = include_bytes!("../../../tests/debug/debug.cubin");
const OPTIMISED: &[u8] = include_bytes!("../../../tests/debug/optimised.cubin");
static DEBUG_LISTING: LazyLock<Vec<Kernel>> =
    LazyLock::new(|| parse(include_bytes!("../../../tests/debug/debug.sass")));

fn parse(listing: &[u8]) -> Vec<Kernel> {
    crate::parse::parse(listing).unwrap().kernels
}

fn load(bytes: &[u8], listing: &[Kernel]) -> Vec<Kernel> {
    let cubin = Cubin::parse(bytes).unwrap();
    let kernels = cubin.functions().unwrap().into_iter().zip(listing).map(|(function, printed)| {
        let mut code = printed.code.clone();
        cubin.annotate(function.section, &mut code);
        Kernel { info: function.info, code }
    });
    kernels.collect()
}

fn find<'a>(kernels: &'a [Kernel], name: &str) -> &'a Kernel {
    kernels.iter().find(|kernel| kernel.info.name.contains(name)).unwrap()
}

/// The innermost name, or `-`, of each register that the first instruction with `text` writes, then of those it only reads.
fn operands(kernel: &Kernel, text: &str) -> String {
    let instruction = kernel.code.instructions.iter().find(|item| item.text.contains(text)).unwrap();
    let effects = effects(instruction, kernel.info.arch);
    let names = [effects.writes, effects.reads - effects.writes].map(|set| {
        let name = |reg| kernel.code.variables.names(instruction.address, reg).first().copied().unwrap_or("-");
        set.only(RegFile::R).iter().map(name).collect::<Vec<_>>().join(" ")
    });
    names.join(" <- ")
}

/// `named.cu` makes each variable with a constant of its own.
#[track_caller]
fn assert_named(kernels: &[Kernel]) {
    assert_eq!(["named", "called"].map(|name| find(kernels, name).info.is_debug_build), [Some(true); 2]);
    let named = find(kernels, "named");
    let made = [("0x2222", "total"), ("0x3333", "big"), ("0x4444", "big"), ("0x7777", "step"), ("0x1111", "inside")];
    for (constant, name) in made.into_iter().chain([("0x66", "index"), ("0x8888", "late"), ("0x9999", "-")]) {
        assert_eq!(operands(named, &format!(", {constant}")).split(' ').next(), Some(name), "{constant}");
    }
    assert_eq!(operands(named, "0x1111"), "inside <- argument");
    assert_eq!(operands(named, "0x8888"), "late <- alias");
    // After the loop DWARF names a dead copy of `total`, and it never names a parameter's register.
    assert_eq!(operands(named, "0x9999"), "- <- total");
    assert_eq!(operands(named, "0x5555"), " <- count");
    assert!(operands(find(kernels, "called"), "2.5").starts_with("product product <- "));
}

fn names_on_row<'a>(code: &'a Code, text: &str) -> Vec<&'a str> {
    let address = code.instructions.iter().find(|item| item.text.contains(text)).unwrap().address;
    let mut names: Vec<_> = RegFile::R.all().iter().flat_map(|reg| code.variables.names(address, reg)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

#[test]
fn names_parameters_locals_and_inlined_variables() {
    let kernels = load(DEBUG, &DEBUG_LISTING);
    assert_named(&kernels);
    let called = find(&kernels, "called");
    assert_eq!(operands(called, "2.5"), "product product <- wide wide");
    assert!(operands(called, "I2F").ends_with("<- narrow"));
    assert!(find(&kernels, "slowpath").code.variables.is_empty());
}

#[test]
fn a_name_ends_with_its_scope_and_the_innermost_comes_first() {
    let kernels = load(DEBUG, &DEBUG_LISTING);
    let code = &find(&kernels, "named").code;
    assert_eq!(names_on_row(code, "0x1111"), ["argument", "big", "count", "index", "inside", "out", "step", "total"]);
    assert_eq!(names_on_row(code, "0x9999"), ["big", "count", "out", "total"]);

    let made = code.instructions.iter().position(|item| item.text.contains("0x7777")).unwrap();
    let reg = Reg::parse(code.instructions[made].syntax().operands().next().unwrap()).unwrap();
    let rows: Vec<_> = code.instructions[made..].iter().map(|item| code.variables.names(item.address, reg)).collect();
    assert_eq!(rows[..3], [vec!["step"], vec!["step"], vec!["argument", "step"]]);
}

#[test]
fn a_renamed_variable_changes_the_fingerprint_and_cannot_carry_escape_codes() {
    let renamed = patched(DEBUG, b"late\0", b"\x1b[2J\0");
    assert_eq!(operands(find(&load(&renamed, &DEBUG_LISTING), "named"), "0x8888"), "\u{fffd}[2J <- alias");
    let [before, after] = [DEBUG, &renamed].map(|bytes| Cubin::parse(bytes).unwrap().functions().unwrap());
    for (before, after) in before.iter().zip(&after) {
        assert_eq!(before.code_key, after.code_key);
        assert_eq!(before.fingerprint != after.fingerprint, before.info.name == "named");
    }
}

#[test]
fn an_optimised_build_has_no_names_and_its_helper_no_lines() {
    let kernels = load(OPTIMISED, &parse(include_bytes!("../../../tests/debug/optimised.sass")));
    let Kernel { info, code } = &kernels[0];
    assert!(info.is_debug_build == Some(false) && code.variables.is_empty());

    let start = |name: &str| code.index_at(code.labels.iter().find(|item| item.name.contains(name)).unwrap().address);
    let (called, helper) = (start("called").unwrap(), start("slowpath").unwrap());
    assert!(called < helper && (called..helper).all(|index| code.location(index).is_some()));
    assert!((helper..code.instructions.len()).all(|index| code.location(index).is_none()));
}

const SECTIONS: [&str; 4] = [".nv_debug_info_reg_sass", ".debug_info", ".debug_abbrev", ".debug_loc"];

fn span_of(section: &str) -> std::ops::Range<usize> {
    let data = Elf::parse(DEBUG).unwrap().section(section.as_bytes()).unwrap().data;
    let start = data.as_ptr().addr() - DEBUG.as_ptr().addr();
    start..start + data.len()
}

#[test]
fn a_damaged_section_gives_no_names() {
    for section in SECTIONS {
        let (mut bytes, span) = (DEBUG.to_vec(), span_of(section));
        bytes[span.start + span.len() / 2..span.end].fill(0xff);
        assert!(load(&bytes, &DEBUG_LISTING).iter().all(|kernel| kernel.code.variables.is_empty()), "{section}");
    }
}

proptest! {
    #[test]
    fn damage_never_costs_the_code(changes in prop::collection::vec((0..6_usize, any::<usize>(), any::<u8>()), 1..4)) {
        let mut bytes = DEBUG.to_vec();
        for (section, at, byte) in changes {
            let span = span_of([&SECTIONS[..], &[".rela.debug_info", ".rela.debug_loc"]].concat()[section]);
            bytes[span.start + at % span.len()] = byte;
        }
        prop_assert_eq!(load(&bytes, &DEBUG_LISTING).len(), DEBUG_LISTING.len());
    }
}

/// Runs `script` beside `named.cu`, and loads the `k.cubin` that it leaves. It may set `NVDISASM`.
fn build(script: &str) -> Vec<Kernel> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("named.cu"), include_str!("../../../tests/debug/named.cu")).unwrap();
    let script = format!("NVDISASM=nvdisasm; {script}; \"$NVDISASM\" -c k.cubin");
    let output = std::process::Command::new("sh").args(["-euc", &script]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    load(&std::fs::read(folder.path().join("k.cubin")).unwrap(), &parse(&output.stdout))
}

#[test]
#[ignore = "needs the CUDA tools"]
fn every_architecture_and_both_abis_are_named() {
    for flags in ["-arch=sm_75", "-arch=sm_90 -rdc=true", "-arch=sm_100", "-arch=sm_120"] {
        assert_named(&build(&format!("nvcc -G {flags} -cubin named.cu -o k.cubin")));
    }
    for arch in ["sm_52", "sm_80"] {
        assert_named(&build(&format!(
            r#"nvcc -G -arch=compute_75 -ptx named.cu -o - | sed 's/^.version.*/.version 8.4/; s/^.target sm_75/.target sm_52/' >k.ptx
               "$SASSCOPE_TEST_CUDA12/ptxas" -g -arch={arch} k.ptx -o k.cubin; NVDISASM="$SASSCOPE_TEST_CUDA12/nvdisasm""#
        )));
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn linked_objects_keep_their_own_names() {
    let link = |first_flags: &str| {
        build(&format!(
            "echo 'template <class T> __device__ __noinline__ T both(T x) {{ T y = x ^ 0x999; return y + x; }}' >both.h
             for name in first second; do
               echo \"__global__ void $name(int* p) {{ int $name = *p ^ 0x111; for (; *p < $name; ++p) *p = both(*p); }}\" >$name.cu
             done
             compile() {{ nvcc -arch=sm_90 -rdc=true -cubin -include both.h \"$@\"; }}
             compile {first_flags} first.cu; compile -G second.cu; compile -G named.cu
             nvlink -g -arch=sm_90 first.cubin second.cubin named.cubin -o k.cubin"
        ))
    };
    let kernels = link("-G");
    assert_named(&kernels);
    assert_eq!(operands(find(&kernels, "both"), "0x999"), "y <- x");
    for name in ["first", "second"] {
        assert!(operands(find(&kernels, name), "0x111").starts_with(name));
    }

    let kernels = link("-lineinfo");
    for (name, is_debug) in [("first", false), ("both", false), ("second", true)] {
        let Kernel { info, code } = find(&kernels, name);
        assert_eq!((info.is_debug_build, !code.variables.is_empty()), (Some(is_debug), is_debug), "{name}");
    }
}
