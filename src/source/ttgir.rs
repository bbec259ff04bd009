//! The names in Triton's `.ttgir`, which stay true when the Python has changed or is gone.

use regex::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

/// `#loc7 = loc("/a/k.py":12:8)`
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^#(loc\d*) = loc\("([^"]+)":(\d+):\d+"#).expect("a fixed pattern"));
/// `#loc31 = loc("acc"(#loc7))`
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^#loc\d* = loc\("(\w+)"\(#(loc\d*)\)\)"#).expect("a fixed pattern"));

/// By file and line.
#[derive(Default)]
pub struct ValueNames(HashMap<(String, u32), Vec<String>>);

impl ValueNames {
    pub fn read(text: &str) -> Self {
        let mut places = HashMap::new();
        for (_, [id, file, line]) in PLACE.captures_iter(text).map(|found| found.extract()) {
            places.extend(line.parse::<u32>().ok().map(|line| (id, (file.to_owned(), line))));
        }
        let mut names = Self::default();
        for (_, [name, id]) in NAME.captures_iter(text).map(|found| found.extract()) {
            let Some(place) = places.get(id) else { continue };
            let known = names.0.entry(place.clone()).or_default();
            if !known.iter().any(|other| other == name) {
                known.push(name.to_owned());
            }
        }
        names
    }

    pub fn at(&self, file: &str, line: u32) -> &[String] {
        self.0.get(&(file.to_owned(), line)).map_or(&[], Vec::as_slice)
    }
}
