//! Origins cut down to what tells a few kernels apart.

use crate::load::Entry;
use crate::sass::short_path;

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
            words = vec![format!("{}/{file}", short_path(&folder.to_string_lossy()))];
        }
        words
    };
    let all: Vec<Vec<String>> = entries.iter().map(|entry| words(entry)).collect();
    let is_telling = |word: &&String| !all.iter().all(|other| other.contains(word));
    all.iter().map(|words| Vec::from_iter(words.iter().filter(is_telling).map(String::as_str)).join(" ")).collect()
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
