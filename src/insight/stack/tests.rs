use super::*;
use crate::analysis::Launch;
use crate::analysis::testing::{analyse, assemble};
use crate::insight::diagnoses::{CalleeRegisters, GenericAccess, Pointer, Recursion, RecursiveFunction, Route};
use crate::sass::Parameter;
use std::num::NonZeroU32;

/// Each instruction comes with the PTX that it was made from, which may be several lines parted by `;`.
fn with_ptx(rows: &[(&str, &str)]) -> Analysis {
    let mut kernel = assemble(&Vec::from_iter(rows.iter().map(|row| row.0)).join(";"));
    let mut ptx: Vec<Box<str>> = vec![".visible .entry k(".into(), ".local .align 16 .b8 __local_depot0[160];".into()];
    for (instruction, (_, text)) in kernel.code.instructions.iter_mut().zip(rows) {
        ptx.extend(text.split(';').map(|line| format!("{};", line.trim()).into()));
        instruction.ptx_line = NonZeroU32::new(ptx.len() as u32);
    }
    kernel.code.ptx = Some(ptx.into());
    Analysis::of(kernel)
}

fn objects(analysis: &Analysis) -> Vec<(Option<u32>, Cause, usize)> {
    Stack::of(analysis).objects.into_iter().map(|object| (object.bytes, object.cause, object.row)).collect()
}

#[test]
fn each_object_has_its_own_size_and_cause() {
    let analysis = with_ptx(&[
        ("STL [R1], RZ", "add.u64 %rd1, %SP, 0; add.u64 %rd2, %SPL, 0; add.u64 %rd3, %SPL, 32; st.local.u32 [%rd2], 0"),
        ("LD.E R4, [R6.64]", "selp.b64 %rd4, %rd1, %rd9, %p1; ld.u32 %r1, [%rd4+4]"),
        ("LDL R5, [R8+0x20]", "add.s64 %rd5, %rd3, %rd8; ld.local.u32 %r2, [%rd5]"),
        ("EXIT", "ret"),
    ]);
    assert_eq!(objects(&analysis), [(Some(32), Cause::Selected, 1), (Some(128), Cause::Indexed, 2)]);
    assert_eq!(Stack::of(&analysis).objects[1].indexing_row, Some(2));
}

#[test]
fn an_address_escapes_to_the_users_function_but_not_to_printf() {
    let passed_to = |callee: &str| {
        objects(&with_ptx(&[
            ("STL [R1], RZ", "add.u64 %rd1, %SP, 0; add.u64 %rd2, %SPL, 0; st.local.u32 [%rd2], 0"),
            ("CALL.ABS.NOINC R2", &format!("st.param.b64 [param0+0], %rd1; call.uni (retval0), {callee}, (param0)")),
            ("EXIT", "ret"),
        ]))
    };
    assert_eq!(passed_to("_Z4fillPf"), [(Some(160), Cause::Passed(Some("fill".to_owned())), 1)]);
    assert_eq!(passed_to("vprintf"), []);
}

#[test]
fn with_no_ptx_only_the_indexing_shows() {
    let analysis = analyse("STL [R1], RZ; IADD3 R2, R1, R3, RZ; LDL R4, [R2]; STS [RZ], R4; EXIT");
    assert_eq!(objects(&analysis), [(None, Cause::Indexed, 2)]);
    let fixed = analyse("VIADD R2, R1, 0x4; STL [R2], RZ; LDL R4, [R2]; STS [RZ], R4; EXIT");
    assert_eq!(objects(&fixed), [(None, Cause::AddressTaken, 1)]);
    assert_eq!(objects(&analyse("STL [R1], R4!; LDL R4, [R1]!; EXIT")), []);
}

#[test]
fn a_copy_keeps_the_order_of_one_parameters_words() {
    let copied = |second_slot: &str, parameters: &[(u32, u32)]| {
        let mut kernel = assemble(&format!(
            "LDC.64 R2, c[0x0][0x218]; ULDC UR4, c[0x0][0x220]; IMAD.U32 R4, RZ, RZ, UR4; STL.64 [R1+0x10], R2;
             STL [R1+{second_slot}], R4; LDL R5, [R6]; EXIT"
        ));
        kernel.info.has_spill_tags = true;
        kernel.info.parameters = parameters.iter().map(|&(offset, bytes)| Parameter { offset, bytes }).collect();
        Vec::from_iter(Stack::of(&Analysis::of(kernel)).objects.iter().map(|object| object.copy_of))
    };
    let copy = CopiedParameter { position: 1, bytes: 16, is_changed: false };
    assert_eq!(copied("0x18", &[(0x210, 8), (0x218, 16)]), [Some(copy)]);
    assert_eq!(copied("0x0", &[(0x210, 8), (0x218, 16)]), [None]);
    assert_eq!(copied("0x18", &[(0x210, 8), (0x218, 8), (0x220, 4)]), [None]);
}

#[test]
fn generic_loads_count_in_a_loop_and_outside_a_cluster() {
    let pointer = |source: &str| {
        let analysis = analyse(source);
        GenericAccess::find(&analysis, &Stack::of(&analysis)).map(|found| found.pointer)
    };
    let summing = "top: IMAD.WIDE R4, R0, 0x4, R2; LD.E R6, [R4.64]; FADD R7, R7, R6; IADD3 R0, R0, 0x1, RZ;
                   ISETP.LT.AND P0, PT, R0, R9, PT; @P0 BRA `(top); STS [RZ], R7; EXIT";
    assert!(matches!(pointer(&format!("LDG.E.64 R2, [R10.64]; {summing}")), Some(Pointer::Loaded)));
    assert!(matches!(pointer(&format!("LDG.E.64 R8, [R10.64]; {summing}")), Some(Pointer::Unknown)));
    assert!(matches!(pointer(&format!("IADD3 R2, R1, UR4, RZ; {summing}")), Some(Pointer::Stack(None))));
    assert!(pointer(&format!("UCGABAR_WAIT; {summing}")).is_none());
    assert!(pointer("LDG.E.64 R2, [R10.64]; ST.E [R2.64], RZ; EXIT").is_none());
}

#[test]
fn recursion_has_a_frame_for_each_level_and_no_known_stack() {
    let calling = |callee: &str| {
        let mut kernel = assemble(&format!(
            "MOV R20, 0x20; CALL.REL.NOINC `(walk); EXIT;
             walk: IADD3 R1, R1, -0x110, RZ; LOP3.LUT R1, R1, 0xfffffff0, RZ, 0xc0, !PT; @P0 RET.REL.NODEC R20 0x0;
             MOV R20, 0x80; CALL.REL.NOINC `({callee}); RET.REL.NODEC R20 0x0; leaf: RET.REL.NODEC R20 0x0"
        ));
        kernel.info.stack_bytes = Some(0);
        let analysis = Analysis::of(kernel);
        (Recursion::find(&analysis).map(|found| found.functions), analysis.kernel.info.stack_bytes)
    };
    let walk = RecursiveFunction { name: Some("walk".to_owned()), frame_bytes: Some(280) };
    assert_eq!(calling("walk"), (Some(vec![walk]), None));
    assert_eq!(calling("leaf"), (None, Some(0)));
}

#[test]
fn a_callee_sets_the_count_unless_it_is_the_kernels_own_work() {
    let calling = |operands: &str| {
        let mut kernel = assemble(&format!(
            "MOV R20, 0x20; CALL.REL.NOINC {operands}; EXIT; heavy: MOV R105, RZ; RET.REL.NODEC R20 0x0"
        ));
        kernel.info.registers = Some(108);
        kernel.code.instructions[1].targets = if operands.starts_with('R') { [].into() } else { [0x30].into() };
        CalleeRegisters::find(&Analysis::of(kernel), Launch::default()).map(|it| (it.name, it.route, it.without))
    };
    assert_eq!(calling("R2 0x0"), Some((Some("heavy".to_owned()), Route::Pointer, 23)));
    assert_eq!(calling("`(heavy)"), None);
}
