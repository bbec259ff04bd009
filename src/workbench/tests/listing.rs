use super::*;
use crate::binary::fixtures::{Item, SCALE, SGEMM, archive, fatbin, object, scale_rebuilt};

fn host(items: &[Item]) -> Vec<u8> {
    object(".nv_fatbin", &fatbin(items))
}

#[test]
fn the_demo_opens_on_the_kernel_that_spills() {
    let workbench = Workbench::new(Request { demo: true, no_cache: true, ..Request::default() });
    let listed = Listed::by(&workbench);
    assert_eq!(listed.names()[..2], ["sgemm sgemm_spills", "sgemm sgemm_fits"]);
    assert!(listed.errors.is_empty() && listed.warnings.is_empty());
    let kernels = fetch(&workbench, &listed.entries, &Cancel::default());
    assert_eq!((kernels.len(), kernels[0].as_ref().unwrap().code.instructions.len()), (listed.entries.len(), 1328));
}

#[test]
fn utf16_reads_like_utf8() {
    let folder = Folder::new();
    let wide: Vec<u8> = format!("\u{feff}{SCALE_LISTING}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let fingerprint = |path: PathBuf| Listed::at(&path).entries[0].fingerprint;
    assert_eq!(fingerprint(folder.write("wide.txt", wide)), fingerprint(folder.write("plain.txt", SCALE_LISTING)));
}

#[test]
fn an_unreadable_line_is_a_warning_with_its_number() {
    let listed =
        Listed::at(&Folder::new().write("k.sass", "/*0000*/ MOV R0, R2 ;\n/*0010*/ LDG R2, [R4 ;\n/*0020*/ EXIT ;\n"));
    assert_eq!((listed.entries.len(), listed.warnings.len()), (1, 1));
    assert!(listed.warnings[0].contains("k.sass: line 2: "));
}

#[test]
fn a_pipe_is_read_once_and_kept_for_reloads() {
    let folder = Folder::new();
    let pipe = folder.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let workbench = Workbench::new(request(&pipe));
    std::thread::spawn(move || fs::write(pipe, fatbin(&[Item::Zstd(SGEMM)])));
    assert_eq!([Listed::by(&workbench).names(), Listed::by(&workbench).names()], [["sgemm -"], ["sgemm -"]]);
}

#[test]
fn an_input_with_no_kernels_says_why() {
    let folder = Folder::new();
    Listed::at(folder.0.path()).assert_one_error("no kernels were found in this directory. Build");
    Listed::at(&folder.path("gone.o")).assert_one_error("gone.o: no such file");
    Listed::at(Path::new("/dev/zero")).assert_one_error("it is a device");
    Listed::at(&folder.write("ptx.o", host(&[Item::Ptx]))).assert_one_error("code=sm_90");
    assert!(Listed::at(folder.0.path()).warnings[0].contains("ptx.o: it holds only PTX"));
    Listed::at(&folder.write("lto.o", host(&[Item::Lto]))).assert_one_error("only LTO IR");
    Listed::at(&folder.write("notes.txt", "hello")).assert_one_error("no SASS was found");
    Listed::at(&folder.write("run.csv", "Source,# Samples\nEXIT,1")).assert_one_error("columns Address and Source");
    Listed::at(&folder.write("host.o", object(".text", b"ret"))).assert_one_error("no SASS was found");
    Listed::at(&folder.write("half.cubin", &SCALE[..2000])).assert_one_error("cut short");
    Listed::at(&folder.write("half.o", &host(&[Item::Raw(SCALE)])[..2000])).assert_one_error("cut short");
    Listed::at(&folder.write("new.cubin", "")).assert_one_error("it is empty");
    Listed::at(&folder.path("\x1b[2J")).assert_one_error("\u{fffd}[2J");
}

#[test]
fn filters_select_and_say_what_there_was() {
    let folder = Folder::new();
    let path = folder.write("app", host(&[Item::Raw(SCALE), Item::Lz4(SGEMM)]));
    let list = |kernel: &str, arch: &str| {
        Listed::by(&Workbench::new(Request { kernel: kernel.parse().ok(), arch: arch.parse().ok(), ..request(&path) }))
    };
    assert_eq!(list("gem", "sm_90").names(), ["sgemm -"]);
    list("conv", "sm_90")
        .assert_one_error("no kernel matches --kernel 'conv'. `sasscope list` shows those that it has, such as scale");
    list("gem", "sm_80").assert_one_error("no kernel is built for sm_80. Pass --arch with one that it has (sm_90)");
}

#[test]
fn a_damaged_cubin_does_not_hide_the_others() {
    let library = host(&[Item::Zstd(SCALE), Item::Raw(&SGEMM[..4000]), Item::Lz4(SGEMM), Item::Raw(SCALE)]);
    let listed = Listed::at(&Folder::new().write("lib.so", library));
    assert_eq!(listed.names(), ["scale -", "sgemm -", "scale #2"]);
    listed.assert_one_error("cannot read the sm_90 cubin at byte 0x");
}

#[test]
fn a_build_tree_shows_each_kernel_once_and_skips_decoys() {
    let folder = Folder::new();
    let scale = host(&[Item::Raw(SCALE)]);
    folder.write("CMakeFiles/3.28.1/CompilerIdCUDA/tmp/a.cubin", SGEMM);
    folder.write("CMakeFiles/3.28.1/CMakeDetermineCompilerABI_CUDA.bin", host(&[Item::Raw(SGEMM)]));
    folder.write("CMakeFiles/3d.dir/scale.cu.o", &scale);
    folder.write("CMakeFiles/3d.dir/main.cpp.o", object(".text", b"ret"));
    folder.write("CMakeFiles/3d.dir/half.cpp.o", &object(".text", b"ret")[..70]);
    folder.write(".git/objects/ab", SGEMM);
    folder.write("NOTES.md", SCALE_LISTING);
    folder.write("app", host(&[Item::Zstd(SCALE), Item::Zstd(&scale_rebuilt())]));
    folder.write("libk.a", archive(&[("scale.o", &scale), ("sgemm.o", &host(&[Item::Raw(SGEMM)]))]));
    std::os::unix::fs::symlink(folder.0.path(), folder.path("loop")).unwrap();
    let listed = Listed::at(folder.0.path());
    assert_eq!(listed.names(), ["scale -", "scale #2", "sgemm sgemm.o"]);
    assert_eq!(listed.files(), ["scale.cu.o", "app", "libk.a"]);
    assert!(listed.errors.is_empty() && listed.warnings.is_empty());

    folder.write("half.cu.o", &scale[..2000]);
    let listed = Listed::at(folder.0.path());
    assert_eq!(listed.entries.len(), 3);
    listed.assert_one_error("half.cu.o");
}

#[test]
fn a_linked_kernel_stands_for_its_unlinked_form() {
    let (folder, mut unlinked) = (Folder::new(), scale_rebuilt());
    unlinked[16] = 1;
    folder.write("a.o", object("__nv_relfatbin", &fatbin(&[Item::Zstd(&unlinked)])));
    assert_eq!(Listed::at(folder.0.path()).files(), ["a.o"]);
    folder.write("app", host(&[Item::Raw(SCALE)]));
    assert_eq!(Listed::at(folder.0.path()).files(), ["app"]);
}

#[test]
fn triton_variants_carry_their_launch_settings() {
    let folder = Folder::new();
    for (hash, warps) in [("aaaaaaaaaa", 4), ("bbbbbbbbbb", 8)] {
        let metadata =
            format!(r#"{{"hash": "{hash}", "num_warps": {warps}, "num_stages": 3, "shared": 512, "maxnreg": null}}"#);
        folder.write(&format!("{hash}/scale.cubin"), SCALE);
        folder.write(&format!("{hash}/scale.json"), metadata);
        folder.write(&format!("{hash}/scale.sass"), SCALE_LISTING);
        folder.write(&format!("{hash}/tmp.pid_7_x/scale.cubin"), &SCALE[..100]);
    }
    let listed = Listed::at(folder.0.path());
    assert_eq!(
        listed.names(),
        ["scale warps=4 stages=3 shared=512 aaaaaaaa", "scale warps=8 stages=3 shared=512 bbbbbbbb"]
    );
    let info = &listed.entries[1].info;
    assert_eq!((info.block_size, info.dynamic_shared_bytes, listed.errors.len()), (Some(256), Some(512), 0));
    let is_picked = |pattern| listed.entries[1].matches(&regex::Regex::new(pattern).unwrap());
    assert_eq!(["bbbbbbbb", "bbb", "warps"].map(is_picked), [true, false, false]);
}

#[test]
fn a_reload_sees_a_rewrite_of_the_same_size() {
    let folder = Folder::new();
    let workbench = Workbench::new(request(&folder.write("k.cubin", SCALE)));
    let before = Listed::by(&workbench).entries[0].fingerprint;
    folder.write("k.cubin", scale_rebuilt());
    assert_ne!(Listed::by(&workbench).entries[0].fingerprint, before);
}
