use super::caps::caps;
use crate::analysis::Launch;
use crate::sass::{Arch, KernelInfo};

fn caps_of(registers: u32, block_size: Option<u32>, shared: u32) -> Option<Vec<u32>> {
    let (arch, registers) = (Some(Arch::new(90)), Some(registers));
    let launch = Launch { block_size, dynamic_shared_bytes: Some(shared) };
    caps("k.cu".as_ref(), &KernelInfo { arch, registers, ..KernelInfo::default() }, launch).ok()
}

#[test]
fn only_caps_that_can_matter_are_tried() {
    assert_eq!(caps_of(146, Some(256), 0), Some(vec![32, 40, 48, 64, 80, 128, 255]));
    assert_eq!(caps_of(64, Some(256), 0), Some(vec![32, 40, 48, 64]));
    assert_eq!(caps_of(146, Some(1024), 0), Some(vec![32, 64]));
    assert_eq!(caps_of(146, Some(256), 100_000), Some(vec![128, 255]));
    assert_eq!(caps_of(60, None, 0), Some(vec![32, 40, 48, 56, 64]));
    assert_eq!(caps_of(60, Some(256), 1 << 20), None);
}
