use super::{Row, flags, invocations};
use std::fs;

fn cleaned(command: &str) -> String {
    let row =
        Row { directory: "/p/build".into(), file: "../k.cu".into(), arguments: None, command: Some(command.into()) };
    flags::invocation(&row).unwrap().arguments.join(" ")
}

#[test]
fn nothing_that_writes_a_file_is_kept() {
    for writing in [
        "-MD -MT k.o -MF k.o.d -c ../k.cu -o k.o",
        "-MMD -MP -MFk.d -ok.o --output-file=k.o -odir out other.o",
        "--keep --keep-dir kept -keep-dir=kept -save-temps -objtemp -time t.csv --time=t.csv --fdevice-time-trace t",
        "-Xcompiler -MD,-MF,k.d -Xcompiler=-save-temps=obj --compiler-options '-fdump-tree-all --coverage'",
        "-Xcompiler -MF -Xcompiler k.d -Wp,-MMD,k.d -Xcompiler '-Wp\\,-MD\\,k.d' -Xptxas -v,-o,k.cubin",
        "> log 2>&1 && touch done",
    ] {
        assert_eq!(cleaned(&format!("nvcc -O3 {writing}")), "-O3", "{writing}");
    }
}

#[test]
fn paths_are_those_that_the_build_would_find() {
    assert_eq!(
        cleaned("nvcc -I. -I ../a,/b -isystem=s -include pre.h -ccbin g++ -Xcompiler -fPIC,-I,h"),
        "-I/p/build/. -I/p/build/../a -I/b -isystem /p/build/s -include pre.h -ccbin=g++ -Xcompiler=-fPIC -Xcompiler=-I/p/build/h"
    );
}

#[test]
fn what_shapes_the_code_is_kept() {
    assert_eq!(
        cleaned("nvcc -x cu -dc -D F=a.c -Xlinker -o -Xptxas -O2,-dlcm=ca -opt-info inline"),
        "-x cu -rdc=true -D F=a.c -Xlinker -o -opt-info inline -Xptxas=-O2 -Xptxas=-dlcm=ca"
    );
}

#[test]
fn launchers_are_passed_over() {
    for launcher in ["ccache", "/usr/bin/sccache", "distcc", "cmake -E env CCACHE_DIR=/c ccache", "cd /p &&"] {
        assert_eq!(cleaned(&format!("{launcher} /cuda/bin/nvcc -DN=1")), "-DN=1");
    }
    assert_eq!(cleaned("env NVCC_APPEND_FLAGS='-DM --keep' nvcc -DN"), "-DN -DM");
}

#[test]
fn a_header_leads_to_its_sources_and_clang_to_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("inc")).unwrap();
    let database = r#"[
        {"directory": ".", "file": "far.cu", "command": "nvcc @flags far.cu"},
        {"directory": ".", "file": "near.cu", "arguments": ["nvcc", "--options-file", "flags", "near.cu"]},
        {"directory": ".", "file": "blind.cu", "command": "nvcc blind.cu"},
        {"directory": ".", "file": "clang.cu", "command": "ccache /bin/clang++ -Iinc clang.cu"}]"#;
    for (name, text) in [("compile_commands.json", database), ("flags", "-Iinc"), ("inc/k.h", "")] {
        fs::write(path(name), text).unwrap();
    }
    fs::write(path("far.cu"), "#include \"inc/all.h\"").unwrap();
    for name in ["near.cu", "blind.cu", "clang.cu", "inc/all.h"] {
        fs::write(path(name), " # include <k.h>\n").unwrap();
    }
    let found = invocations(folder.path(), &path("inc/k.h"), None).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.source.file_name().unwrap())), ["near.cu", "far.cu"]);
    let problem = invocations(folder.path(), &path("clang.cu"), None).unwrap_err();
    assert!(problem.cause.contains("compiles it with clang++,"), "{problem}");
}
