use super::*;

fn scheduled() -> (Explorer, tempfile::TempPath) {
    let instructions = [
        "LDS R4, [RZ] &wr=0x0 ?trans1",
        "LDS R5, [RZ+0x4] &wr=0x0 ?trans2",
        "LDS R6, [RZ+0x8] &wr=0x1 ?trans2",
        "FADD R4, R4, R5 &req={0} ?WAIT5_END_GROUP",
        "STS [R6], R4 &req={1} &rd=0x2 ?trans1",
        "EXIT ?trans5",
    ];
    explore(&cuobjdump("k", &instructions), false)
}

#[test]
fn the_control_column_comes_and_goes() {
    let (mut explorer, _file) = scheduled();
    explorer.lacks("stall").press("6").shows("wait   rd wr stall");
    explorer.shows("0·····  ·  ·   5 Y").shows("·1····  2  ·   1  ").press("6").lacks("stall");
}

#[test]
fn a_wait_leads_to_its_setter_or_to_a_choice_of_them() {
    let (mut explorer, _file) = scheduled();
    explorer.press("g W").shows("waits for no scoreboard");
    explorer.press("j j j j W").is_at(0x20).shows("This sets SB1").press("backspace").is_at(0x40);
    explorer.press("k W").shows("What sets SB0").press("enter").is_at(0x10);
}

#[test]
fn an_input_without_encodings_says_how_to_get_them() {
    Explorer::sample("scale").press("6").shows("nvdisasm -hex").lacks("stall").press("W").shows("nvdisasm -hex");
}

#[test]
fn the_description_follows_the_cursor_and_goes_away_again() {
    let mut explorer = Explorer::sample("scale");
    explorer.press("g i").shows("Loads from a constant bank.").shows("the initial stack pointer");
    explorer.press("j j").is_at(0x20).shows("parameter 1 of 2, bytes 0-7").shows("writes  R2-R3");
    explorer.press("i").lacks("constant bank").lacks("[Findings]");
    explorer.sized(200, 50).shows("[Findings]").press("i").shows("constant bank").press("i").shows("[Findings]");
}

#[test]
fn a_described_wait_leads_to_its_setter() {
    let (mut explorer, _file) = scheduled();
    explorer.press("g j j j i").shows("waits   for SB0, set by LDS at 0x10 and LDS at 0x0");
    explorer.shows("at least 5 cycles to the warp's next instruction; yields").press("tab enter").is_at(0x10);
}
