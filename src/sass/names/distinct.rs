//! Long names cut down to what tells them apart.

use super::{collapse_templates, shorten, without_parameters};
use rayon::prelude::*;
use regex::{Captures, Regex};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

/// A name keeps this much of its stem, however many of its arguments differ.
const MIN_STEM: usize = 12;
const MIN_WIDTH: usize = MIN_STEM + 8;
/// A longer word is taken apart at its underscores.
const MAX_WORD: usize = 32;
/// Smaller shapes are those of clusters and layouts.
const MIN_TILE_SIDE: u32 = 8;

/// Each demangled name in at most `width` characters. Those that would look alike keep the arguments in which
/// they differ, and one that is cut keeps its tile shape: `GemmUniversal<…64x256x64…>`.
pub fn distinct_names(names: &[&str], width: usize) -> Vec<String> {
    let unique = Vec::from_iter(HashSet::<&str>::from_iter(names.iter().copied()));
    let short: Vec<String> = unique.par_iter().map(|name| shorten(name, width)).collect();
    let mut shown: HashMap<&str, String> = unique.iter().copied().zip(short.iter().cloned()).collect();
    // What a family shares is left out, so its members must be told apart all together.
    let mut families = HashMap::<&str, Vec<Member<'_>>>::new();
    for (&name, short) in unique.iter().zip(&short).filter(|_| width >= MIN_WIDTH) {
        families.entry(family_of(name)).or_default().push(Member { name, short });
    }
    shown.par_extend(families.par_iter().flat_map_iter(|(_, family)| rename(family, width)));
    names.iter().map(|name| shown[name].clone()).collect()
}

/// For a name that is shown by itself.
pub fn lone_name(name: &str, width: usize) -> String {
    let short = shorten(name, width);
    let renamed = (width >= MIN_WIDTH).then(|| rename(&[Member { name, short: &short }], width).pop());
    renamed.flatten().map(|(_, renamed)| renamed).unwrap_or(short)
}

/// Its template, or else its first word.
fn family_of(name: &str) -> &str {
    template(name).map_or_else(|| name.split('_').next().unwrap_or(name), unqualified)
}

struct Member<'a> {
    name: &'a str,
    short: &'a str,
}

/// Those that `shorten` does not serve, each with a better name.
fn rename<'a>(family: &[Member<'a>], width: usize) -> Vec<(&'a str, String)> {
    let mut seen = HashSet::new();
    let alike: HashSet<&str> = family.iter().map(|member| member.short).filter(|&short| !seen.insert(short)).collect();
    let needs_more = |member: &&Member<'_>| {
        alike.contains(member.short)
            || (member.short.contains('…') && (!alike.is_empty() || SHAPE.is_match(member.name)))
    };
    let members = Vec::from_iter(family.iter().filter(needs_more));
    let folded: Vec<String> = members.par_iter().map(|member| fold_shapes(without_return_type(member.name))).collect();
    let words: Vec<Vec<&str>> = folded.par_iter().map(|name| split(name)).collect();
    let renamed = members.iter().zip(&words).zip(telling_positions(&words)).filter_map(|((member, words), kept)| {
        let kept = Vec::from_iter(kept.into_iter().map(|at| words[at]));
        // An overload or instance may differ only in what it lacks.
        (!kept.is_empty()).then(|| (member.name, spell(member.name, &kept, width)))
    });
    renamed.collect()
}

/// For each name, where its tile is, and each word at which it parts from the others with that tile.
/// A word is compared once or twice, however many names there are.
fn telling_positions(words: &[Vec<&str>]) -> Vec<BTreeSet<usize>> {
    let tiles = Vec::from_iter(words.iter().map(|words| words.iter().position(|word| is_tile(word))));
    let mut kept = Vec::from_iter(tiles.iter().map(|&tile| BTreeSet::from_iter(tile)));
    let by_tile = partition(0..words.len(), |name| tiles[name].map(|at| words[name][at]));
    let mut groups = Vec::from_iter(by_tile.map(|group| (group, 0)));
    while let Some((group, from)) = groups.pop() {
        let end = group.iter().map(|&name| words[name].len()).max().unwrap_or(0);
        let differs = |&at: &usize| group[1..].iter().any(|&name| words[name].get(at) != words[group[0]].get(at));
        let Some(at) = (from..end).find(differs) else { continue };
        for &name in group.iter().filter(|&&name| at < words[name].len()) {
            kept[name].insert(at);
        }
        let parts = partition(group.into_iter(), |name| words[name].get(at).copied());
        groups.extend(parts.map(|part| (part, at + 1)));
    }
    kept
}

fn partition<'a>(
    names: impl Iterator<Item = usize>,
    word: impl Fn(usize) -> Option<&'a str>,
) -> impl Iterator<Item = Vec<usize>> {
    let mut parts = HashMap::<_, Vec<usize>>::new();
    names.for_each(|name| parts.entry(word(name)).or_default().push(name));
    parts.into_values()
}

fn spell(name: &str, kept: &[&str], width: usize) -> String {
    let template = template(name);
    let stem = template.map_or_else(|| without_parameters(name), unqualified);
    let marks = "<……>".chars().count();
    let room = width - marks - stem.chars().count().min(MIN_STEM);
    let telling = shorten(&kept.join(","), room);
    let stem = shorten(stem, width - marks - telling.chars().count());
    if template.is_some() { format!("{stem}<…{telling}…>") } else { format!("{stem}[…{telling}…]") }
}

/// The template that a name is an instance of. A wrapper around one other, as CUTLASS has, says nothing.
fn template(name: &str) -> Option<&str> {
    let (outer, arguments) = without_parameters(without_return_type(name)).split_once('<')?;
    let inner = arguments.split_once('<').map(|(inner, _)| inner).filter(|inner| !inner.contains([',', '>']));
    Some(inner.filter(|_| !collapse_templates(arguments, 0).contains(',')).unwrap_or(outer))
}

fn without_return_type(name: &str) -> &str {
    let mut depth = 0_i32;
    let space = without_parameters(name).bytes().rposition(|byte| {
        depth += i32::from(matches!(byte, b'>' | b')')) - i32::from(matches!(byte, b'<' | b'('));
        byte == b' ' && depth == 0
    });
    space.map_or(name, |at| &name[at + 1..])
}

fn unqualified(word: &str) -> &str {
    word.rsplit(':').next().unwrap_or(word).trim()
}

/// CuTe's `tuple<C<64>, C<256>>`, and the older `GemmShape<64, 256>`.
static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("tuple<cute::C<[0-9]+>(?:, cute::C<[0-9]+>)+ ?>|Shape<[0-9]+(?:, [0-9]+)+>").expect("a valid pattern")
});

fn fold_shapes(name: &str) -> String {
    let fold = |shape: &Captures<'_>| {
        let sides = shape[0].split(|letter: char| !letter.is_ascii_digit()).filter(|side| !side.is_empty());
        format!("<{}>", Vec::from_iter(sides).join("x"))
    };
    SHAPE.replace_all(name, fold).into_owned()
}

fn is_tile(word: &str) -> bool {
    word.split('x').all(|side| side.parse::<u32>().is_ok_and(|side| side >= MIN_TILE_SIDE))
        && word.split('x').count() == 3
}

/// The stem, then each template argument and parameter at any depth, without namespaces.
fn split(name: &str) -> Vec<&str> {
    let words = name.split(['<', '>', ',', '(', ')']).map(unqualified);
    let parts = words.flat_map(|word| word.split(move |letter| letter == '_' && word.len() > MAX_WORD));
    parts.filter(|part| !part.is_empty()).collect()
}
