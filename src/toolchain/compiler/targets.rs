//! Which GPU a source is compiled for.

use super::Language;
use super::arguments::take;
use crate::sass::Arch;
use std::collections::BTreeSet;

const ARCH_OPTIONS: [&str; 3] = ["-arch", "--gpu-architecture", "--gpu-name"];
const CODE_OPTIONS: [&str; 2] = ["-code", "--gpu-code"];
const PAIR_OPTIONS: [&str; 2] = ["-gencode", "--generate-code"];

/// nvcc makes PTX for one architecture, which sets the features, and SASS from that for another.
#[derive(Clone, Copy)]
struct Target {
    ptx: Arch,
    sass: Arch,
}

pub fn names_a_target(arguments: &[String]) -> bool {
    !split(arguments).0.is_empty()
}

pub fn is_among(asked: Arch, arguments: &[String]) -> bool {
    built(arguments).into_iter().any(|sass| asked.selects(sass))
}

/// The architectures that they ask for SASS for, lowest first. A build often asks for PTX as well.
pub fn built(arguments: &[String]) -> Vec<Arch> {
    let (groups, _) = split(arguments);
    Vec::from_iter(BTreeSet::from_iter(groups.iter().flat_map(|group| architectures(group, "sm_"))))
}

/// `asked` chooses among the arguments' own targets or replaces them, and `default` stands in if there are none.
pub fn with_target(
    language: Language,
    arguments: &[String],
    asked: Option<Arch>,
    default: Option<String>,
) -> Vec<String> {
    let (named, others) = split(arguments);
    let target = match asked {
        Some(asked) => {
            Some(choose(asked, named.iter().chain(&default).flat_map(|text| targets(text))).option(language))
        }
        None if named.is_empty() => default.map(|target| format!("-arch={target}")),
        None => return arguments.to_vec(),
    };
    target.into_iter().chain(others).collect()
}

/// The text of each group of targets, and all the other arguments.
fn split(arguments: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut groups, others) = take(arguments, &PAIR_OPTIONS);
    let (arch, others) = take(&others, &ARCH_OPTIONS);
    let (code, others) = take(&others, &CODE_OPTIONS);
    if !arch.is_empty() || !code.is_empty() {
        groups.push([arch, code].concat().join(","));
    }
    (groups, others)
}

/// Those in `arch=compute_100f,code=[sm_100,sm_103]`. With no SASS named, the PTX's own stands in.
fn targets(group: &str) -> Vec<Target> {
    let ptx = architectures(group, "compute_").next();
    let mut sass: Vec<Arch> = architectures(group, "sm_").collect();
    if sass.is_empty() {
        sass.extend(ptx);
    }
    sass.into_iter().map(|sass| Target { ptx: ptx.unwrap_or(sass), sass }).collect()
}

/// A source that is built with an `a` or `f` target needs its features.
fn choose(asked: Arch, named: impl Iterator<Item = Target>) -> Target {
    let named: Vec<Target> = named.collect();
    let selected = named.iter().filter(|target| asked.selects(target.sass));
    let selected = selected.max_by_key(|target| (target.sass, target.ptx)).copied();
    let is_of_family = |ptx: &Arch| {
        asked.suffix.is_none() && ptx.suffix == Some('f') && ptx.sm / 10 == asked.sm / 10 && ptx.sm <= asked.sm
    };
    let family = named.iter().map(|target| target.ptx).filter(is_of_family).max();
    selected.unwrap_or(Target { ptx: family.unwrap_or(asked), sass: asked })
}

impl Target {
    fn option(self, language: Language) -> String {
        let Self { ptx, sass } = self;
        if ptx == sass || language == Language::Ptx {
            return format!("-arch={sass}");
        }
        format!("-gencode=arch=compute_{}{},code={sass}", ptx.sm, String::from_iter(ptx.suffix))
    }
}

fn architectures<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = Arch> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter_map(move |word| format!("sm_{}", word.strip_prefix(prefix)?).parse().ok())
}

pub fn ptx_target(ptx: &str) -> Option<Arch> {
    ptx.lines().find_map(|line| architectures(line.trim_start().strip_prefix(".target")?, "sm_").next())
}
