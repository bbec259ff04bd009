use super::assembler::with_register_cap;
use super::indirect::with_files;
use super::outline::Outline;
use super::targets::{ptx_target, with_target};

fn settled(arguments: &str, asked: Option<&str>, default: &str) -> String {
    let arguments: Vec<String> = arguments.split_whitespace().map(str::to_owned).collect();
    with_target(super::Language::Cuda, &arguments, asked.map(|arch| arch.parse().unwrap()), Some(default.to_owned()))
        .join(" ")
}

#[test]
fn the_flag_outranks_the_arguments_and_they_the_default() {
    assert_eq!(settled("-DN=1", None, "native"), "-arch=native -DN=1");
    assert_eq!(settled("-arch sm_80 -O3", None, "native"), "-arch sm_80 -O3");
    assert_eq!(settled("-arch sm_80 -O3", Some("sm_90"), "native"), "-arch=sm_90 -O3");
    assert_eq!(settled("-gencode arch=compute_90a,code=sm_90a", Some("sm_90"), "native"), "-arch=sm_90a");
    assert_eq!(settled("", Some("sm_90"), "sm_90a"), "-arch=sm_90a");
}

#[test]
fn the_features_of_a_named_target_are_kept() {
    let family = "-gencode=arch=compute_100f,code=sm_103";
    for (arguments, asked, expected) in [
        ("-gencode arch=compute_100f,code=sm_103", "sm_103", family),
        (
            "-gencode arch=compute_80,code=sm_80 --generate-code=arch=compute_100f,code=[sm_100,sm_103]",
            "sm_103",
            family,
        ),
        ("-arch compute_100f -code sm_103", "sm_103", family),
        ("-arch=sm_100f", "sm_103", family),
        ("-arch=sm_100f", "sm_120", "-arch=sm_120"),
        ("-arch=compute_90a", "sm_90", "-arch=sm_90a"),
        ("-gencode arch=compute_90a,code=sm_90", "sm_90", "-gencode=arch=compute_90a,code=sm_90"),
        ("-gencode arch=compute_90a,code=compute_90a", "sm_89", "-arch=sm_89"),
    ] {
        assert_eq!(settled(arguments, Some(asked), "native"), expected, "{arguments}");
    }
}

#[test]
fn an_options_file_is_opened_only_for_its_target() {
    let folder = tempfile::tempdir().unwrap();
    let [outer, inner, plain] = ["outer", "inner", "plain"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&outer, format!("-I\"a b\"\r\n-optf={inner}\r\n")).unwrap();
    std::fs::write(&inner, "-arch sm_86").unwrap();
    std::fs::write(&plain, format!("-O3 -optf {plain}")).unwrap();
    let expanded = with_files(&["-optf".to_owned(), format!("{outer},{plain}")]);
    assert_eq!(expanded, ["-Ia b", "-arch", "sm_86", "--options-file", &plain]);
}

#[test]
fn a_cap_replaces_each_kernels_own_directives_and_moves_no_line() {
    let ptx = ".visible .entry a(\n.param .u64 p\n)\n.maxntid 256\n.minnctapersm 3\n{}\n.func f() {}\n.entry b() .maxnreg 99 {}";
    let capped = ".visible .entry a(\n.param .u64 p\n) .maxnreg 64\n.maxntid 256\n\n{}\n.func f() {}\n.entry b() .maxnreg 64  {}";
    assert_eq!(String::from_utf8(with_register_cap(ptx.as_bytes(), 64)).unwrap(), capped);
}

#[test]
fn ptx_names_its_target() {
    assert_eq!(ptx_target("// .target sm_50\n.version 8.0\n\t.target sm_90a, debug\n"), "sm_90a".parse().ok());
}

#[test]
fn an_outline_has_each_definition_and_notices_function_pointers() {
    let ptx = "// .entry said\n.extern .func (.param .b32 r) vprintf\n(\n)\n;\n.func (.param .b32 r) f(\n)\n{\n\t.loc 2 1 0\n}\n\
               .visible .entry k(\n)\n.maxntid 64\n{\n\t.loc 1 5 0\n\t.loc 2 1 0\n\tmov.u64 %rd1, table;\n}\n\
               \t.file 1 \"/k.cu\"\n\t.file 2 \"/f.h\"\n";
    let outline = Outline::of(ptx.as_bytes());
    let found =
        outline.functions.iter().map(|it| (&*it.symbol, it.is_kernel, it.file.as_ref().unwrap().to_str().unwrap()));
    assert_eq!(Vec::from_iter(found), [("f", false, "/f.h"), ("k", true, "/k.cu")]);
    assert!(!outline.has_function_pointers);
    for taken in ["\tmov.u64 %rd1, f;", ".global .align 8 .u64 table[2] = {0, f};"] {
        assert!(Outline::of(format!("{ptx}{taken}").as_bytes()).has_function_pointers, "{taken}");
    }
}
