//! Each kernel's short id.

use crate::common::Scratch;

#[test]
fn an_id_outlasts_a_move_and_picks_its_kernel() {
    let scratch = Scratch::new();
    scratch.shell(concat!("cp '", env!("CARGO_MANIFEST_DIR"), "'/samples/*.sass . && cp scale.sass moved.sass"));
    let listed = scratch.kernels("list scale.sass warp_roles.sass");
    let id = listed[0]["id"].as_str().unwrap();
    assert_ne!(listed[1]["id"], id);
    let picked = scratch.kernels(&format!("report warp_roles.sass moved.sass --kernel {id}"));
    assert_eq!(Vec::from_iter(picked.iter().map(|kernel| &kernel["name"])), [&listed[0]["name"]]);
    assert_eq!(scratch.kernels("diff scale.sass moved.sass")[0]["id"], id);
}
