use super::fatbin::Packing;
use super::fixtures::{
    Item, SCALE, SGEMM, archive, concatenated, fatbin, object, offload, patched, scale_rebuilt, windows,
};
use super::*;
use crate::sass::{Arch, Code, Instruction, KernelInfo, Parameter, Version};
use proptest::prelude::*;

fn only_function(cubin: &[u8]) -> Function {
    let [function] = Cubin::parse(cubin).unwrap().functions().unwrap().try_into().unwrap();
    function
}

fn unpack(file: &[u8], image: &Image) -> Result<Vec<u8>, Damage> {
    let stored = &file[image.range.start as usize..image.range.end as usize];
    Unpacker::default().unpack(stored, image).map(<[u8]>::to_vec)
}

fn cubins(file: &[u8]) -> Vec<Vec<u8>> {
    contents(file).images.iter().map(|image| unpack(file, image).unwrap()).collect()
}

#[test]
fn reads_what_ptxas_reported() {
    let parameters =
        [(0x210, 8), (0x218, 8), (0x220, 8), (0x228, 4)].map(|(offset, bytes)| Parameter { offset, bytes });
    let expected = KernelInfo {
        undefined_callees: Vec::new(),
        awaits_link: false,
        name: "sgemm".to_owned(),
        arch: Some(Arch::new(90)),
        is_entry: Some(true),
        registers: Some(80),
        instruction_count: Some(1328),
        frame_bytes: Some(104),
        stack_bytes: Some(104),
        shared_bytes: Some(8192),
        dynamic_shared_bytes: None,
        block_size: Some(256),
        barriers: Some(1),
        register_cap: Some(80),
        parameters: parameters.to_vec(),
        ptxas: Some(Version { major: 13, minor: 4 }),
        has_spill_tags: true,
        is_debug_build: Some(false),
        dynamic_shared: crate::sass::DynamicShared::Unused,
        virtual_resources: None,
        tagged_spills: Some(crate::sass::Spills {
            local: crate::sass::Traffic { store_bytes: 440, load_bytes: 380 },
            ..Default::default()
        }),
        callees: Some(Vec::new()),
    };
    assert_eq!(only_function(SGEMM).info, expected);
}

#[test]
fn reads_the_older_header_and_knows_that_it_has_no_tags() {
    let mut old = patched(SCALE, &[4, 0x37, 4, 0, 134], &[4, 0x37, 4, 0, 124]);
    old[8] = 7;
    old[48..52].copy_from_slice(&0x005a_0d5a_u32.to_le_bytes());
    let info = only_function(&old).info;
    assert_eq!((info.arch, info.ptxas.unwrap().to_string()), ("sm_90a".parse().ok(), "12.4".to_owned()));
    assert!(!info.has_spill_tags);
}

/// What the cubin alone says of the instructions that nvdisasm printed.
fn annotated(cubin: &Cubin, section: usize, printed: &Code) -> Code {
    let bare = printed
        .instructions
        .iter()
        .map(|instruction| Instruction { address: instruction.address, ..Instruction::default() });
    let mut code = Code { instructions: bare.collect(), ..Code::default() };
    cubin.annotate(section, &mut code);
    code
}

#[track_caller]
fn assert_same_lines_and_tags(read: &Code, printed: &Code) {
    for index in 0..printed.instructions.len() {
        // nvdisasm prints a chain only when its innermost line changes, and a recursive call only once.
        let is_fresh = index == 0 || printed.location(index - 1) != printed.location(index);
        let [read, printed] = [read, printed].map(|code| {
            let instruction = &code.instructions[index];
            let chain = instruction.location.into_iter().flat_map(|id| code.lines.chain(id));
            let mut chain: Vec<_> = chain.map(|at| (&at.file, at.line)).collect();
            chain.dedup();
            chain.truncate(if is_fresh { usize::MAX } else { 1 });
            (instruction.address, instruction.spill_tag, chain)
        });
        assert_eq!(read, printed);
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn inline_chains_encodings_and_ptx_lines_agree_with_nvdisasm() {
    let folder = tempfile::tempdir().unwrap();
    let deeply_inlined = "#include <cub/block/block_scan.cuh>
        __global__ void scan(int* p) { cub::BlockScan<int, 128>().InclusiveSum(p[threadIdx.x], p[threadIdx.x]); }";
    std::fs::write(folder.path().join("k.cu"), [include_str!("../../samples/control.cu"), deeply_inlined].concat())
        .unwrap();
    let shell = |script: &str| {
        let output = std::process::Command::new("sh").args(["-ec", script]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    for flags in ["-arch=sm_80 -lineinfo -maxrregcount=24", "-arch=sm_120 -lineinfo -rdc=true", "-arch=sm_90 -G"] {
        let bytes = shell(&format!("nvcc {flags} -cubin k.cu; cat k.cubin"));
        let [source, ptx] = ["-gi", "-gp -hex"]
            .map(|flags| crate::parse::parse(&shell(&format!("nvdisasm -c {flags} k.cubin"))[..]).unwrap().kernels);
        let cubin = Cubin::parse(&bytes).unwrap();
        let functions = cubin.functions().unwrap();
        assert!(functions.len() >= 4 && functions.len() == source.len());
        for ((function, source), ptx) in functions.iter().zip(&source).zip(&ptx) {
            let read = annotated(&cubin, function.section, &source.code);
            assert_same_lines_and_tags(&read, &source.code);
            for (instruction, printed) in read.instructions.iter().zip(&ptx.code.instructions) {
                assert_eq!(
                    (instruction.ptx_line, instruction.encoding),
                    (printed.ptx_line, printed.encoding),
                    "{flags}: {instruction:?}"
                );
            }
        }
    }
}

#[test]
fn lines_and_spill_tags_agree_with_the_sample_listing() {
    let listing = include_bytes!("../../samples/sgemm_spills.sass");
    let printed = crate::parse::parse(&listing[..]).unwrap().kernels.remove(0).code;
    let code = annotated(&Cubin::parse(SGEMM).unwrap(), only_function(SGEMM).section, &printed);
    assert_same_lines_and_tags(&code, &printed);
    assert_eq!(code.instructions.iter().filter(|instruction| instruction.spill_tag).count(), 205);
    assert_eq!(code.instructions[0].encoding.unwrap()[0], 0x0000_0a00_ff01_7b82);

    let barrier = printed.instructions.iter().position(|instruction| instruction.text.starts_with("BAR")).unwrap();
    let ptx_line = code.instructions[barrier].ptx_line.unwrap().get() as usize;
    assert!(code.ptx.unwrap()[ptx_line - 1].starts_with("bar.sync"));
}

#[test]
fn spill_tags_are_found_among_remarks() {
    let words = [1, 0x60, 2, 0x70, 5, 1, 1, 3, 4, 1, 1, 0x20].map(u32::to_le_bytes).concat();
    let section = [&[4, 0x55, words.len() as u8, 0], &words[..]].concat();
    assert_eq!(attributes::Annotations::of(&attributes::records(&section).unwrap()).spills, [0x20, 0x60]);
}

#[test]
fn the_cache_key_follows_code_and_the_fingerprint_follows_lines_too() {
    let (before, rebuilt) = (only_function(SCALE), only_function(&scale_rebuilt()));
    assert!(before.code_key != rebuilt.code_key && before.fingerprint != rebuilt.fingerprint);
    let moved = only_function(&patched(SCALE, b"scale.cu\0", b"other.cu\0"));
    assert!(before.code_key == moved.code_key && before.fingerprint != moved.fingerprint);
}

#[test]
fn every_container_gives_back_its_cubins() {
    let both = fatbin(&[Item::Ptx, Item::Zstd(SCALE), Item::Lz4(SGEMM)]);
    let padded = [fatbin(&[Item::Raw(SCALE)]), vec![0; 4104], fatbin(&[Item::Zstd(SGEMM)]), vec![0; 9]].concat();
    let library = archive(&[("a.o", &object("__nv_relfatbin", &fatbin(&[Item::Raw(SGEMM)]))), ("b.cubin", SCALE)]);
    for file in [&both, &object(".nv_fatbin", &padded), &windows(false, &both), &windows(true, &padded), &library] {
        assert!(is_container(&file[..1024]));
        assert!(cubins(file) == [SCALE, SGEMM]);
        assert_eq!((contents(&file[..]).damage, contents(&file[..]).host_damage), (vec![], vec![]));
    }
    assert_eq!(contents(&library[..]).images[1].member.as_deref(), Some("a.o"));
    assert!(cubins(&object(".rodata", &both)).is_empty());
    assert!(!is_container(b"MZ is not enough to make a program") && !is_container(b""));
}

#[test]
fn concatenated_offloaded_and_checksummed_cubins_are_read() {
    let both = fatbin(&[Item::Raw(SCALE), Item::Zstd(SGEMM)]);
    let offloaded = [offload(&[(1, SCALE), (5, b".version 8.4")]), vec![0; 8], offload(&[(3, SGEMM)])].concat();
    for file in [
        concatenated(&[SCALE, SGEMM]),
        object(".llvm.offloading", &offloaded),
        offload(&[(4, &both)]),
        [&[b'a'; 40], &both[..]].concat(),
    ] {
        assert!(is_container(&file[..1024]) && cubins(&file) == [SCALE, SGEMM]);
        let Contents { damage, unread, .. } = contents(&file[..]);
        assert_eq!((damage, unread), (vec![], [].into()));
    }
    assert!(cubins(&[&[b'0'; 40], SCALE].concat()) == [SCALE]);
    assert_eq!(contents(&offloaded[..offloaded.len() - 99]).damage.len(), 1);
}

#[test]
fn each_form_that_gives_no_sass_is_noted() {
    let sass = fatbin(&[Item::Ptx, Item::Lto, Item::Raw(SCALE)]);
    let mut unknown = fatbin(&[Item::Ptx, Item::Raw(SCALE)]);
    unknown[16] = 0x77;
    for (file, unread) in [
        (sass.clone(), None),
        ([sass.clone(), fatbin(&[Item::Ptx]), sass.clone()].concat(), Some(Unread::Ptx)),
        (archive(&[("a", &sass), ("b", &fatbin(&[Item::Lto, Item::Ptx]))]), Some(Unread::Lto)),
        (unknown, Some(Unread::FatbinEntry(0x77))),
        (object(".llvm.offloading", &offload(&[(2, b"BC")])), Some(Unread::Bitcode)),
        (offload(&[(1, SCALE), (6, b"other")]), Some(Unread::OffloadImage)),
    ] {
        assert_eq!(contents(&file[..]).unread, unread.into_iter().collect());
    }
}

#[test]
fn a_damaged_fatbin_does_not_hide_the_next() {
    for (at, survivors) in [(0, &[SCALE, SGEMM][..]), (20, &[SGEMM])] {
        let mut first = fatbin(&[Item::Raw(SCALE)]);
        first[at] = 1;
        let file = object(".nv_fatbin", &[first, fatbin(&[Item::Raw(SGEMM)])].concat());
        assert!(cubins(&file) == survivors);
        assert_eq!(contents(&file[..]).damage.len(), 1);
    }
}

#[test]
fn a_cubin_cut_short_anywhere_is_refused() {
    assert!((0..SCALE.len()).all(|length| Cubin::parse(&SCALE[..length]).is_err()));
}

#[test]
fn an_oversized_cubin_is_refused_before_it_is_unpacked() {
    let image = Image { packing: Packing::Zstd(MAX_CUBIN_BYTES + 1), ..Image::raw(0..0) };
    let error = Unpacker::default().unpack(&[], &image).unwrap_err();
    assert!(error.to_string().contains("limit of 1 GiB"));
}

#[test]
fn octal_escapes_in_a_path_become_its_letters() {
    for (recorded, path) in [
        (r"/d\303\257r/gr\303\266\303/237e.cu", "/dïr/größe.cu"),
        (r"/d\303\257/237.cu", "/dï/237.cu"),
        (r"/\346\240\270\360\237\232/200.cu", "/核🚀.cu"),
        (r"C:\2024\300\200\k.cu", r"C:\2024\300\200\k.cu"),
    ] {
        assert_eq!(unescape_path(recorded), path);
    }
}

#[test]
fn names_cannot_carry_escape_codes() {
    assert_eq!(only_function(&patched(SCALE, b".text.scale", b".text.\x1b[31m")).info.name, "\u{fffd}[31m");
}

proptest! {
    #[test]
    fn damage_never_panics(
        kind in 0..6_usize,
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), Just(255)]), 1..30),
    ) {
        let inner = fatbin(&[Item::Raw(SCALE), Item::Lz4(SCALE)]);
        let kinds = [SCALE.to_vec(), windows(true, &inner), archive(&[("a.o", &object(".nv_fatbin", &inner))]), concatenated(&[SCALE, SCALE]), offload(&[(1, SCALE), (4, &inner)]), inner];
        let mut file = kinds[kind].clone();
        for (at, byte) in changes {
            *at.get_mut(&mut file) = byte;
        }
        for bytes in contents(&file[..]).images.iter().flat_map(|image| unpack(&file, image)) {
            let Ok(cubin) = Cubin::parse(&bytes) else { continue };
            for function in cubin.functions().unwrap_or_default() {
                let mut code = Code { instructions: vec![Instruction::default()], ..Code::default() };
                cubin.annotate(function.section, &mut code);
                prop_assert!(!function.info.name.contains(char::is_control));
            }
        }
    }
}

#[test]
fn ptx_belongs_to_the_cubins_of_its_own_fatbin() {
    let file = [fatbin(&[Item::Raw(SGEMM)]), fatbin(&[Item::Ptx, Item::Zstd(SCALE)])].concat();
    let Contents { images, ptx, .. } = contents(&file[..]);
    assert_eq!(Vec::from_iter(images.iter().map(|image| image.has_ptx)), [false, true]);
    let [ptx] = ptx.try_into().unwrap();
    assert!(unpack(&file, &ptx.image).unwrap().starts_with(b".version 8.4"));
    assert_eq!(ptx.cubins, images[1..]);
    assert_eq!([80, 90, 100].map(|sm| ptx.can_make(Arch::new(sm))), [false, true, true]);
}

#[test]
fn only_options_that_shape_the_code_are_taken_from_a_file() {
    let expected = ["--maxrregcount=40", "--opt-level=2", "--fmad=false"];
    assert_eq!(shaping_options("-v  -maxrregcount 40 -lineinfo  -O 2 -arch sm_90 -m 64 -fmad false "), expected);
    assert_eq!(shaping_options("-maxrregcount=40 -O2 -o out --options-file more --fmad false -dlcm"), expected);
    assert!(Cubin::parse(SGEMM).unwrap().ptxas_options().unwrap().contains("-arch sm_90"));
}
