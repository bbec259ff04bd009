//! Names and origins cut down to what tells a few kernels apart.

#[cfg(test)]
mod tests;

use crate::listing::glyphs::ELLIPSIS;
use crate::load::Entry;
use crate::sass::shorten;

/// A name keeps this much of its stem, however many of its arguments differ.
const MIN_STEM: usize = 12;

/// Each one's file and variant, without the words that all of them have.
pub fn distinct_places(entries: &[&Entry]) -> Vec<String> {
    let words = |entry: &Entry| {
        let mut words = Vec::from_iter(place(entry).split(' ').map(str::to_owned));
        let file = entry.path.file_name().unwrap_or_default().to_string_lossy();
        // Triton names each file after its kernel.
        if entry.variant.is_some() && entry.path.file_stem().is_some_and(|stem| *stem == *entry.info.name) {
            words.retain(|word| *word != file);
        }
        let is_twin = |other: &&Entry| other.path != entry.path && other.path.file_name() == entry.path.file_name();
        if entry.variant.is_none() && entries.iter().any(is_twin) {
            let folder = entry.path.parent().and_then(|folder| folder.file_name()).unwrap_or_default();
            words = vec![format!("{}/{file}", folder.display())];
        }
        words
    };
    let all: Vec<Vec<String>> = entries.iter().map(|entry| words(entry)).collect();
    let is_telling = |word: &&String| !all.iter().all(|other| other.contains(word));
    all.iter().map(|words| Vec::from_iter(words.iter().filter(is_telling).map(String::as_str)).join(" ")).collect()
}

/// Each name in `width` characters. Those that would look alike keep only the arguments in which they differ.
pub fn distinct_names(names: &[&str], width: usize) -> Vec<String> {
    let short: Vec<String> = names.iter().map(|name| shorten(name, width)).collect();
    let parts: Vec<Vec<&str>> = names.iter().map(|name| split(name)).collect();
    let distinct = |at: usize, is_alike: &dyn Fn(usize) -> bool| {
        let alike = Vec::from_iter((0..names.len()).filter(|&other| is_alike(other)));
        let differs = |index: usize| alike.iter().any(|&other| parts[other].get(index) != parts[at].get(index));
        let telling = (1..parts[at].len()).filter(|&index| differs(index));
        let telling = Vec::from_iter(telling.map(|index| parts[at][index].rsplit("::").next().unwrap_or_default()));
        let telling = telling.join(",");
        if telling.is_empty() || width < MIN_STEM + 6 {
            return short[at].clone();
        }
        let stem = shorten(parts[at][0], width.saturating_sub(telling.chars().count() + 3).max(MIN_STEM));
        let room = width - stem.chars().count() - 3;
        match telling.chars().count() <= room {
            true => format!("{stem}<{ELLIPSIS}{telling}>"),
            false => format!("{stem}<{ELLIPSIS}{telling:.room$}{ELLIPSIS}"),
        }
    };
    let first = Vec::from_iter((0..names.len()).map(|at| distinct(at, &|other| short[other] == short[at])));
    // Leaving out what each group shares can make two groups look alike.
    let widen = |at: usize| distinct(at, &|other| short[other] == short[at] || first[other] == first[at]);
    (0..names.len()).map(widen).collect()
}

/// The stem, then each template argument and parameter at any depth.
fn split(name: &str) -> Vec<&str> {
    let name = name
        .rsplit_once("(anonymous namespace)::")
        .filter(|(before, _)| !before.contains('<'))
        .map_or(name, |(_, rest)| rest);
    name.split(['<', '>', ',', '(', ')']).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// The file's name, and what tells this kernel from its namesakes.
pub fn place(entry: &Entry) -> String {
    let [file, stem] =
        [entry.path.file_name(), entry.path.file_stem()].map(|name| name.unwrap_or_default().to_string_lossy());
    match &entry.variant_label() {
        Some(variant) if variant.contains(&*stem) => variant.clone(),
        Some(variant) => format!("{file} {variant}"),
        None => file.into_owned(),
    }
}
