//! Pairs the kernels of two builds, though a template argument or a hash in a name has changed.

use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::LazyLock;

/// Names that only resemble each other are compared all against all, so their number is bounded.
const MAX_COMPARISONS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Identity<'a> {
    pub name: &'a str,
    pub demangled: &'a str,
    /// The number in `sm_90`.
    pub sm: Option<u16>,
    /// What tells it from others of its name: its file's name and its variant.
    pub origin: (&'a str, Option<String>),
}

/// nvcc puts hashes of the file into the names of static and anonymous things.
static HASH: LazyLock<Regex> = LazyLock::new(|| Regex::new("_[0-9a-f]{8}(_[0-9]+)?").expect("a valid pattern"));

impl Identity<'_> {
    fn stable_name(&self) -> String {
        HASH.replace_all(self.demangled, "").into_owned()
    }

    /// Without return type, template arguments and parameters.
    pub fn stem(&self) -> String {
        let name = self.stable_name().replace("(anonymous namespace)::", "");
        name.trim_start_matches("void ").split(['<', '(']).next().unwrap_or_default().to_owned()
    }
}

/// Every new kernel in order, each with its old one if it has one, then the old ones that are gone.
pub fn pair_kernels(old: &[Identity<'_>], new: &[Identity<'_>]) -> Vec<(Option<usize>, Option<usize>)> {
    let mut pairing = Pairing { old, new, partners: vec![None; new.len()], taken: vec![false; old.len()] };
    pairing.in_order(|kernel| (kernel.name, kernel.sm, &kernel.origin));
    pairing.in_order(|kernel| (kernel.name, kernel.sm, &kernel.origin.1));
    pairing.in_order(|kernel| (kernel.name, kernel.sm));
    pairing.in_order(|kernel| (kernel.stable_name(), kernel.sm));
    pairing.by_likeness(|kernel| (kernel.stem(), kernel.sm));
    // Across architectures only if the builds share none; otherwise one was added and another dropped.
    let shared: HashSet<_> = old.iter().filter_map(|kernel| kernel.sm).collect();
    if !new.iter().filter_map(|kernel| kernel.sm).any(|sm| shared.contains(&sm)) {
        pairing.in_order(Identity::stable_name);
        pairing.by_likeness(Identity::stem);
    }
    let gone = (0..old.len()).filter(|&at| !pairing.taken[at]).map(|at| (Some(at), None));
    pairing.partners.iter().enumerate().map(|(at, &partner)| (partner, Some(at))).chain(gone).collect()
}

/// Two inputs of one kernel each are meant to be compared, whatever the kernels are called.
pub fn pair_lone_kernels(pairs: Vec<(Option<usize>, Option<usize>)>) -> Vec<(Option<usize>, Option<usize>)> {
    if let [(None, new), (old, None)] = pairs[..] { vec![(old, new)] } else { pairs }
}

struct Pairing<'a> {
    old: &'a [Identity<'a>],
    new: &'a [Identity<'a>],
    partners: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn join(&mut self, old: usize, new: usize) {
        if !self.taken[old] && self.partners[new].is_none() {
            self.taken[old] = true;
            self.partners[new] = Some(old);
        }
    }

    /// The unpaired kernels of each build that share a key.
    fn buckets<K: Hash + Eq>(&self, key: fn(&'a Identity<'a>) -> K) -> Vec<(Vec<usize>, Vec<usize>)> {
        let mut buckets: HashMap<K, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for at in (0..self.old.len()).filter(|&at| !self.taken[at]) {
            let (old, _) = buckets.entry(key(&self.old[at])).or_default();
            old.push(at);
        }
        for at in (0..self.new.len()).filter(|&at| self.partners[at].is_none()) {
            let (_, new) = buckets.entry(key(&self.new[at])).or_default();
            new.push(at);
        }
        buckets.into_values().collect()
    }

    fn in_order<K: Hash + Eq>(&mut self, key: fn(&'a Identity<'a>) -> K) {
        for (old, new) in self.buckets(key) {
            for (old, new) in old.into_iter().zip(new) {
                self.join(old, new);
            }
        }
    }

    fn by_likeness<K: Hash + Eq>(&mut self, key: fn(&'a Identity<'a>) -> K) {
        for (old, new) in self.buckets(key).into_iter().filter(|(old, new)| old.len() * new.len() <= MAX_COMPARISONS) {
            let words = |kernel: &Identity<'_>| {
                Vec::from_iter(kernel.demangled.split(['<', '>', ',', '(', ')']).map(str::to_owned))
            };
            let (old, new): (Vec<_>, Vec<_>) = (
                old.iter().map(|&at| (at, words(&self.old[at]))).collect(),
                new.iter().map(|&at| (at, words(&self.new[at]))).collect(),
            );
            let differences = |a: &[String], b: &[String]| {
                a.iter().zip(b).filter(|(a, b)| a != b).count() + a.len().abs_diff(b.len())
            };
            let mut candidates: Vec<(usize, usize, usize)> = old
                .iter()
                .flat_map(|(a, one)| new.iter().map(move |(b, other)| (differences(one, other), *a, *b)))
                .collect();
            candidates.sort_unstable();
            for (_, old, new) in candidates {
                self.join(old, new);
            }
        }
    }
}
