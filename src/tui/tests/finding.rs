use super::*;

#[test]
fn go_to_takes_a_source_line() {
    let mut explorer = Explorer::sample("sgemm_spills");
    explorer.press("@ 'sgemm.cu:12' enter").shows("  sgemm.cu:12").press("@ ':30' enter").shows("  sgemm.cu:30");
    explorer.press("@ ':1' enter").shows("Line 1 has no code");
    explorer.press("@ ':999' enter").shows("its code ends at line");
    explorer.press("esc @ 'gemm.cu:12' enter").shows("no code from that file");
}

#[test]
fn search_finds_marks_and_source_lines() {
    let mut explorer = Explorer::sample("sgemm_spills");
    assert!(explorer.press("/ 'refill' enter").cursor_line().contains("LDL"));
    explorer.press("/ 'cu:30' enter").shows("  sgemm.cu:30").press("/ 'gemm' enter").shows("No match");
}

#[test]
fn a_narrow_picker_keeps_what_tells_kernels_apart() {
    let name = |tile: u32| format!("_Z36transpose_readWrite_alignment_kernelIffLi1ELb0ELi6ELi{tile}ELi3EEvPKT_Pi");
    let (mut explorer, _path) = explore(&[4, 5].map(|tile| cuobjdump(&name(tile), &["EXIT"])).concat(), false);
    explorer.shows("kernel<…4…>").shows("kernel<…5…>").shows("<float, float, 1, false, 6, 4, 3>");
    assert_eq!(explorer.screen().matches("sm_90").count(), 1);
}

#[test]
fn the_picker_gives_spills_as_the_title_does() {
    let listing = std::fs::read_to_string("samples/sgemm_spills.sass").unwrap();
    // One spill of a word goes to shared memory instead.
    let spill = listing.lines().find(|line| line.contains(" STL [") && line.contains("SpillRefill")).unwrap();
    let (mut explorer, _path) = explore(&listing.replacen(spill, &spill.replace("STL", "STS"), 1), false);
    explorer = explorer.sized(160, 24);
    explorer.shows("436/380 B +4/0 shared").press("o").shows("spills st/ld").shows("440/380");
}

#[test]
fn watching_shows_however_crowded_the_title_is() {
    for width in [80, 60, 40] {
        Explorer::open(Path::new("samples/sgemm_spills.sass"), true).sized(width, 24).shows("watching");
    }
}

#[test]
fn the_picker_marks_registers_as_the_title_does() {
    let unlinked = std::fs::read_to_string("samples/sgemm_spills.sass").unwrap().replace("ET_EXEC", "ET_REL");
    // Linking can add registers only to a kernel that calls out.
    let calling = unlinked.replacen("LDC R1, c[0x0][0x28]", "CALL.ABS.NOINC `(elsewhere)", 1);
    let (mut explorer, _path) = explore(&calling, false);
    explorer.shows(" >=80 regs").press("o").shows("spills st/ld").shows(" >=80 ");
    let (mut explorer, _path) = explore(&unlinked, false);
    explorer.shows(" 80 regs").press("o").shows(" 80 ").lacks(">=80");
}
