use super::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const CUDA: &[u8] = include_bytes!("../../samples/early_load.cu");
const PTX: &[u8] = include_bytes!("../../fuzz/seeds/stack.ptx");
const COMMANDS: &[u8] = include_bytes!("../../fuzz/seeds/compile_commands.json");

#[test]
fn the_seeds_reach_the_code_behind_each_parser() {
    assert_eq!(Vec::from_iter(containers().iter().map(|seed| container(seed))), [1, 2, 2, 4, 4]);
    assert_eq!(cubin(SCALE), 1);
    assert!(source(include_bytes!("../../samples/sgemm.cu")) > 0);
    assert_eq!(listing(include_str!("../../samples/scale.sass").repeat(2).as_bytes()), 2);
    assert!(edits(CUDA) > 0);
    assert_eq!(ptx(PTX), 2);
    assert_eq!(commands(COMMANDS), 2);
}

#[test]
fn damaged_seeds_cause_no_panic() {
    let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let pieces =
        ["", "é", "\n", "\r\n", "\"", "'", "(", ")", "{", "}", "[", "]", ",", ";", "#", "/*", "\\", "4294967295"];
    for (target, seed, rounds) in [(edits as Target, CUDA, 10), (ptx, PTX, 500), (commands, COMMANDS, 500)] {
        let mut reached = 0;
        for _ in 0..rounds {
            let mut bytes = seed.to_vec();
            for _ in 0..random.random_range(1..5) {
                let start = random.random_range(0..bytes.len());
                let end = bytes.len().min(start + random.random_range(0..8));
                bytes.splice(start..end, pieces[random.random_range(0..pieces.len())].bytes());
            }
            reached += target(&bytes);
        }
        assert!(reached > 0, "every damaged seed was refused at once");
    }
}
