//! On random trees of kernels, `check --baseline` passes no regression and fails nothing else.

use crate::common::Scratch;
use crate::identity::{Code, listing, run, save, write};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::collections::BTreeMap;

const SEEDS: u8 = 100;
const NAMES: [&str; 5] = ["scan", "_Z4tileILi8EEvv", "_Z4tileILi48EEvv", "_Z4tileILi96EEvv", "gemm"];
const NEW_NAMES: [&str; 5] = ["prefix", "_Z4tileILi9EEvv", "_Z4tileILi48EEvPf", "_Z5patchILi96EEvv", "matmul"];
const FILES: [&str; 6] = ["k.sass", "Debug/k.sass", "Release/k.sass", "Debug/lib/k.sass", "Release/j.sass", "j.sass"];

/// By path, then by name.
type Tree = BTreeMap<String, BTreeMap<&'static str, Code>>;

/// Namesakes often have the same code, and other kernels never have the same length.
fn random_tree(random: &mut TestRng) -> Tree {
    let mut tree = Tree::new();
    for _ in 0..random.random_range(2..14) {
        let name = random.random_range(0..NAMES.len());
        let build = random.random_range(0..4);
        let code =
            Code { registers: [32, 64, 32, 96][build], spills: [0, 1, 5, 9][build], moves: 1 + 20 * name as u32 };
        let file = FILES[random.random_range(0..FILES.len())];
        tree.entry(file.to_owned()).or_default().insert(NAMES[name], code);
    }
    tree
}

fn build(scratch: &Scratch, tree: &Tree) {
    _ = std::fs::remove_dir_all(scratch.path("build"));
    for (path, kernels) in tree {
        let text = String::from_iter(kernels.iter().map(|(name, code)| listing(name, *code)));
        write(scratch, &format!("build/{path}"), &text);
    }
}

/// Renames, moves and duplicates anything but the kernel `name` of `file`.
fn shuffle(tree: &Tree, (file, name): (&str, &str), may_move: bool, random: &mut TestRng) -> Tree {
    let names = NAMES.into_iter().zip(NEW_NAMES);
    let renamed = BTreeMap::from_iter(names.filter(|(old, _)| *old != name && random.random_bool(0.3)));
    let mut shuffled = Tree::new();
    for (number, (path, kernels)) in tree.iter().enumerate() {
        let kernels = BTreeMap::from_iter(kernels.iter().map(|(old, code)| (*renamed.get(old).unwrap_or(old), *code)));
        let mut elsewhere =
            |folder: &str| format!("{folder}{number}/{}.sass", ["k", "j", "x"][random.random_range(0..3)]);
        let moved = elsewhere("Moved");
        let copy = elsewhere("Copy");
        if random.random_bool(0.3) {
            shuffled.insert(copy, kernels.clone());
        }
        let stays = path == file || !may_move || random.random_bool(0.6);
        shuffled.insert(if stays { path.clone() } else { moved }, kernels);
    }
    shuffled
}

/// It often becomes the same as a namesake that is allowed its spills.
fn regress(code: Code, random: &mut TestRng) -> Code {
    match (random.random_range(0..3), code.spills) {
        (0, _) => Code { registers: code.registers + 64, ..code },
        (1, 0 | 1) => Code { registers: 32, spills: 5, ..code },
        (1, 5) => Code { registers: 96, spills: 9, ..code },
        _ => Code { spills: code.spills + 1, ..code },
    }
}

#[test]
fn a_baseline_catches_every_regression_and_nothing_else() {
    let scratch = Scratch::new();
    for seed in 0..SEEDS {
        let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let before = random_tree(random);
        build(&scratch, &before);
        save(&scratch, "build");
        let (file, kernels) = before.iter().nth(random.random_range(0..before.len())).unwrap();
        let (&name, &code) = kernels.iter().nth(random.random_range(0..kernels.len())).unwrap();
        let mut after = shuffle(&before, (file, name), random.random_bool(0.7), random);
        let inputs = ["build".to_owned(), format!("build -k ^{name}$"), format!("build/{file}")];

        for status in [0, 1] {
            if status == 1 {
                after.get_mut(file).unwrap().insert(name, regress(code, random));
            }
            build(&scratch, &after);
            for input in &inputs {
                let (got, text) = run(&scratch, &format!("check {input} --baseline now.json"));
                assert_eq!(got, status, "seed {seed}, {input}: {text}\nfrom {before:?}\nto {after:?}");
            }
        }
    }
}
