use super::*;
use std::fmt::Write;
use std::process::Command;

fn occupancy(sm: u16, registers: u32, block_size: u32, shared_bytes: u32, barriers: u32) -> Occupancy {
    launched(kernel(sm, registers, shared_bytes, barriers), block_size)
}

fn kernel(sm: u16, registers: u32, shared_bytes: u32, barriers: u32) -> KernelInfo {
    KernelInfo {
        arch: Some(Arch::new(sm)),
        registers: Some(registers),
        shared_bytes: Some(shared_bytes),
        barriers: Some(barriers),
        ..KernelInfo::default()
    }
}

fn launched(info: KernelInfo, block_size: u32) -> Occupancy {
    Occupancy::of(&info, Launch { block_size: Some(block_size), ..Launch::default() }).unwrap()
}

#[test]
fn sgemm_on_hopper() {
    assert_eq!([146, 126, 80, 64].map(|registers| occupancy(90, registers, 256, 8192, 1).blocks_per_sm), [1, 2, 3, 4]);
    let fits_one = occupancy(90, 146, 256, 8192, 1);
    assert_eq!(fits_one.limited_by(), [Limit::Registers]);
    assert_eq!(fits_one.next_step().map(|step| (step.registers, step.blocks_per_sm)), Some((128, 2)));
    assert_eq!(fits_one.steps().iter().map(|step| step.registers).collect::<Vec<_>>(), [32, 40, 48, 64, 80, 128, 255]);
}

#[test]
fn fewer_registers_do_not_help_when_shared_memory_limits() {
    let staged = occupancy(90, 128, 128, 200_000, 1);
    assert_eq!((staged.blocks_per_sm, staged.limited_by(), staged.next_step()), (1, vec![Limit::SharedMemory], None));
}

#[test]
fn it_is_unknown_without_a_block_size() {
    let info = KernelInfo { arch: Some(Arch::new(90)), registers: Some(32), ..KernelInfo::default() };
    assert_eq!(Occupancy::of(&info, Launch::default()), None);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn it_equals_nvidias_calculator_on_every_architecture() {
    let mut cases = String::new();
    let mut expected = Vec::new();
    for (sm, multiprocessor) in (30..130).filter_map(|sm| Some((sm, Multiprocessor::of(Arch::new(sm))?))) {
        let (warps, shared_per_sm) = (multiprocessor.warps, multiprocessor.shared_bytes);
        let (file, per_block) = multiprocessor.register_files();
        for registers in (8..=255).step_by(13).chain([32, 33, 128, 129, 168]) {
            for block_size in [1, 32, 96, 100, 160, 256, 384, 640, 1024] {
                for shared in [0, 1, 3000, 8192, 33_000, 49_152, 49_153, 101_376, 101_377, 166_912, 232_448, 232_449] {
                    let barriers = [0, 1, 3, 16][expected.len() % 7 % 4];
                    let resources = if sm >= 100 && expected.len() % 5 == 0 { 128 } else { 0 };
                    let is_oversized = sm == 107 && shared + 1024 > shared_per_sm;
                    let shared_per_sm = if is_oversized { OVERSIZED_SHARED_BYTES } else { shared_per_sm };
                    writeln!(
                        cases,
                        "{sm} {warps} {shared_per_sm} {file} {per_block} {registers} {block_size} {shared} {barriers} {resources}"
                    )
                    .unwrap();
                    let info =
                        KernelInfo { virtual_resources: Some(resources), ..kernel(sm, registers, shared, barriers) };
                    expected.push(launched(info, block_size).blocks_per_sm);
                }
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (program, input) = (folder.path().join("oracle"), folder.path().join("cases"));
    std::fs::write(&input, &cases).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/occupancy_oracle.cpp");
    assert!(
        Command::new("nvcc")
            .args(["--cudart=none", "-cudadevrt=none", source, "-o"])
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let answers = Command::new(program).stdin(std::fs::File::open(input).unwrap()).output().unwrap().stdout;
    let answers = String::from_utf8(answers).unwrap();
    assert_eq!(answers.lines().count(), expected.len());
    for ((case, answer), blocks) in cases.lines().zip(answers.lines()).zip(expected) {
        assert_eq!(blocks.to_string(), answer, "{case}");
    }
}

#[test]
fn sm_107_carves_out_more_for_a_block_that_needs_it() {
    assert_eq!([100_000, 262_144, 340_000].map(|shared| occupancy(107, 32, 128, shared, 1).blocks_per_sm), [2, 1, 0]);
}
