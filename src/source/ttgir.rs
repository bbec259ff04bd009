//! The names in Triton's `.ttgir`, which stay true when the Python has changed or is gone.

use super::FileAndLine;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// `#loc7 = loc("/a/k.py":12:8)`
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^#(loc\d*) = loc\("([^"]+)":(\d+):\d+"#).expect("a fixed pattern"));
/// `#loc31 = loc("acc"(#loc7))`
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^#(loc\d*) = loc\("(\w+)"\(#(loc\d*)\)\)"#).expect("a fixed pattern"));

/// `%x = tt.load %p : tensor<…> loc(#loc31)`
static LOAD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)= tt\.load .* loc\(#(loc\d*)\)\s*$").expect("a fixed pattern"));

#[derive(Default)]
pub struct ValueNames {
    by_line: HashMap<FileAndLine, Vec<String>>,
    loads: HashSet<FileAndLine>,
}

impl ValueNames {
    pub fn read(text: &str) -> Self {
        let mut places = HashMap::new();
        for (_, [id, file, line]) in PLACE.captures_iter(text).map(|found| found.extract()) {
            places.extend(line.parse::<u32>().ok().map(|line| (id, (file.to_owned(), line))));
        }
        let mut names = Self::default();
        for (_, [id, name, inner]) in NAME.captures_iter(text).map(|found| found.extract()) {
            let Some(place) = places.get(inner).cloned() else { continue };
            let known = names.by_line.entry(place.clone()).or_default();
            if !known.iter().any(|other| other == name) {
                known.push(name.to_owned());
            }
            places.insert(id, place);
        }
        names.loads = LOAD.captures_iter(text).filter_map(|found| places.get(&found[1]).cloned()).collect();
        names
    }

    pub fn at(&self, file: &str, line: u32) -> &[String] {
        self.by_line.get(&(file.to_owned(), line)).map_or(&[], Vec::as_slice)
    }

    pub fn loads_at(&self, file: &str, line: u32) -> bool {
        self.loads.contains(&(file.to_owned(), line))
    }
}
