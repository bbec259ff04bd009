//! The PTX that a fatbin keeps beside its cubins, and the options that ptxas was given for it.

use super::fatbin::Image;
use crate::sass::Arch;

#[derive(Clone, Debug)]
pub struct Ptx {
    pub image: Image,
    /// What the driver would give ptxas.
    pub options: String,
    /// Those that were built from the same source.
    pub cubins: Vec<Image>,
}

impl Ptx {
    /// PTX serves every later architecture, unless it uses the features of one, or of one family.
    pub fn can_make(&self, arch: Arch) -> bool {
        self.image.arch.is_some_and(|own| match own.suffix {
            None => own.sm <= arch.sm,
            Some('f') => own.sm <= arch.sm && own.sm / 10 == arch.sm / 10,
            Some(_) => own.sm == arch.sm,
        })
    }
}

/// The options that shape the code, and whether each takes a value: long name, then short.
const SHAPING: [(&str, &str, bool); 21] = [
    ("Ofast-compile", "Ofc", true),
    ("allow-expensive-optimizations", "allow-expensive-optimizations", true),
    ("compile-only", "c", false),
    ("def-load-cache", "dlcm", true),
    ("def-store-cache", "dscm", true),
    ("device-debug", "g", false),
    ("device-function-maxrregcount", "func-maxrregcount", true),
    ("disable-optimizer-constants", "disable-optimizer-consts", false),
    ("dont-merge-basicblocks", "no-bb-merge", false),
    ("extensible-whole-program", "ewp", false),
    ("fmad", "fmad", true),
    ("force-load-cache", "flcm", true),
    ("force-store-cache", "fscm", true),
    ("maxntid", "maxntid", true),
    ("maxrregcount", "maxrregcount", true),
    ("minnctapersm", "minnctapersm", true),
    ("opt-level", "O", true),
    ("override-directive-values", "override-directive-values", false),
    ("position-independent-code", "pic", true),
    ("register-usage-level", "regUsageLevel", true),
    ("return-at-end", "ret-end", false),
];

/// Those of a recorded command line that shape the code. No others are taken from a file: some name files to write.
pub fn shaping_options(recorded: &str) -> Vec<String> {
    let is_plain = |value: &&str| value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b',');
    let mut options = Vec::new();
    let mut words = recorded.split_whitespace();
    while let Some(word) = words.next() {
        let Some(word) = word.strip_prefix("--").or(word.strip_prefix('-')) else { continue };
        let (name, attached) = match (word.split_once('='), word.strip_prefix('O')) {
            (Some((name, value)), _) => (name, Some(value)),
            (None, Some(level)) if level.parse::<u8>().is_ok() => ("O", Some(level)),
            (None, _) => (word, None),
        };
        match SHAPING.iter().find(|(long, short, _)| [long, short].contains(&&name)) {
            Some((long, _, true)) => {
                let value = attached.or_else(|| words.next()).filter(is_plain);
                options.extend(value.map(|value| format!("--{long}={value}")));
            }
            Some((long, _, false)) => options.push(format!("--{long}")),
            None => {}
        }
    }
    options
}
