//! The `doctor` command: what sasscope finds on this machine, and what to do about the rest.

use super::args::Appearance;
use super::config::{self, Config};
use super::{Outcome, output, signals};
use crate::listing::text::{Spans, count, span};
use crate::listing::{Look, Role, bar, glyphs};
use crate::load::CacheState;
use crate::toolchain::{Cancel, inventory, toolkit};
use indicatif::HumanBytes;

struct Program {
    name: &'static str,
    need: &'static str,
    install: &'static str,
    /// Any copy may be called on, and not only the first.
    tries_all: bool,
}

const PROGRAMS: [Program; 4] = [
    Program {
        name: "nvdisasm",
        need: "Binaries need it; listings do not",
        install: "pip install nvidia-cuda-nvdisasm",
        tries_all: true,
    },
    Program { name: "nvcc", need: "Only .cu files need it", install: "pip install nvidia-cuda-nvcc", tries_all: false },
    Program {
        name: "ptxas",
        need: "Only .ptx files and sweeps need it",
        install: "pip install nvidia-cuda-nvcc",
        tries_all: true,
    },
    Program {
        name: "ncu",
        need: "Only .ncu-rep files need it",
        install: "conda install -c conda-forge nsight-compute",
        tries_all: false,
    },
];

type Lines = Vec<Spans<'static>>;

struct Section {
    title: &'static str,
    lines: Lines,
    /// Something is set up wrongly, and not merely missing.
    is_broken: bool,
}

impl Section {
    fn sound(title: &'static str, lines: Lines) -> Self {
        Self { title, lines, is_broken: false }
    }

    fn broken(title: &'static str, error: &anyhow::Error) -> Self {
        Self { title, lines: errors(error), is_broken: true }
    }
}

pub fn doctor(flags: &Appearance) -> anyhow::Result<Outcome> {
    let (config, config_section) = match Config::of_user() {
        Ok(config) => (config, Section::sound("config", configuration())),
        Err(mistakes) => (Config::default(), Section::broken("config", &mistakes)),
    };
    output::set_look(config.look(flags));
    let page = output::page();
    let cancel = signals::job();
    let mut sections = vec![Section::sound("sasscope", vec![vec![span(env!("CARGO_PKG_VERSION"), Role::Plain)]])];
    sections.extend(PROGRAMS.iter().map(|program| program.section(&cancel)));
    signals::yield_to_signal();
    sections.extend([
        config_section,
        keymap(&config),
        Section::sound("cache", cache()),
        Section::sound("terminal", terminal(page.look)),
    ]);

    let mut text = String::new();
    for section in &sections {
        for (at, line) in section.lines.iter().enumerate() {
            let title = span(format!("{:10}", if at == 0 { section.title } else { "" }), Role::Strong);
            page.line(&mut text, &[&[title], &line[..]].concat());
        }
    }
    super::print(text.as_bytes())?;
    let is_broken = sections.iter().any(|section| section.is_broken);
    Ok(if is_broken { Outcome::Incomplete } else { Outcome::Success })
}

fn remark(text: impl AsRef<str>) -> Spans<'static> {
    vec![span(text, Role::Faint)]
}

fn errors(error: &anyhow::Error) -> Lines {
    format!("{error:#}").lines().map(|line| vec![span("error: ", Role::Error), span(line, Role::Plain)]).collect()
}

impl Program {
    fn section(&self, cancel: &Cancel) -> Section {
        let &Self { name, need, install, tries_all } = self;
        let variable = toolkit::variable(name);
        let is_named = toolkit::named(name).is_some();
        let copies = inventory::copies(name, cancel);
        let works = copies.iter().take(if tries_all { usize::MAX } else { 1 }).any(|copy| copy.version.is_ok());
        let mut lines = Lines::from_iter(copies.iter().enumerate().map(|(at, copy)| {
            let path = copy.path.display();
            let note = match at {
                _ if is_named => format!("  from {variable}"),
                0 => String::new(),
                _ if tries_all => "  for code that those above cannot read".to_owned(),
                _ => "  not used".to_owned(),
            };
            let (state, text) = match &copy.version {
                Ok(version) => (span(format!("{}  ", version.as_deref().unwrap_or("?")), Role::Good), path.to_string()),
                Err(failure) if works => (span("broken  ", Role::Warning), format!("{path} {failure}")),
                Err(failure) => (span("error: ", Role::Error), format!("{path} {failure}")),
            };
            vec![state, span(text, Role::Plain), span(note, Role::Faint)]
        }));
        if copies.is_empty() {
            lines.push(vec![span("not found", Role::Warning), span(format!(". {need}"), Role::Plain)]);
        }
        if !works {
            lines.push(match is_named {
                true => remark(format!("Set {variable} to the program, or unset it")),
                false => remark(format!("Run `{install}`, or set {variable}")),
            });
        }
        Section { title: name, lines, is_broken: !works && !copies.is_empty() }
    }
}

fn configuration() -> Lines {
    let line = match config::place(Config::FILE) {
        Some(path) if path.exists() => vec![span(path.display().to_string(), Role::Plain)],
        Some(path) => vec![span("defaults", Role::Plain), span(format!("  no {}", path.display()), Role::Faint)],
        None => vec![span("defaults", Role::Plain), span("  no HOME is set", Role::Faint)],
    };
    vec![line]
}

fn keymap(config: &Config) -> Section {
    match config.keymap(None) {
        Ok(keymap) => Section::sound("keymap", vec![vec![span(keymap.origins.join(", then "), Role::Plain)]]),
        Err(error) => Section::broken("keymap", &error),
    }
}

fn cache() -> Lines {
    let remedy = remark("Kernels are disassembled every time. Point XDG_CACHE_HOME at a writable folder with room");
    let Some(cache) = CacheState::of_user() else {
        return vec![vec![span("none", Role::Warning), span(": no HOME is set", Role::Plain)], remedy];
    };
    let [used, most] = [cache.bytes, cache.max_bytes].map(HumanBytes);
    let size = span(format!("{}, {used} of at most {most}, ", count(cache.kernels, "kernel")), Role::Plain);
    let mut lines = vec![vec![span(cache.path.display().to_string(), Role::Plain)]];
    match cache.writable {
        Ok(()) => lines.push(vec![size, span("writable", Role::Good)]),
        Err(error) => {
            lines.extend([vec![size, span(format!("not writable: {}", error.kind()), Role::Warning)], remedy])
        }
    }
    lines
}

fn terminal(look: Look) -> Lines {
    let name = std::env::var("TERM").unwrap_or_default();
    let colours = if anstyle_query::no_color() {
        "no colour, as NO_COLOR asks"
    } else if !anstyle_query::term_supports_color() {
        "no colour declared. Set NO_COLOR=1 if the explorer looks wrong"
    } else if anstyle_query::truecolor() {
        "24-bit colour"
    } else if name.contains("256color") || name.contains("direct") {
        "256 colours"
    } else {
        "256 colours not declared. Set NO_COLOR=1 if the sample looks wrong"
    };
    let theme = format!("{:?}", look.theme).to_lowercase();
    let mut sample =
        vec![span(format!("{theme} theme, {}  ", if look.ascii { "ASCII" } else { "Unicode" }), Role::Plain)];
    sample.extend([40, 60, 80, 100].map(|live| {
        span(bar(live, 100, 3).trim_end().to_owned() + " ", Role::Heat(crate::listing::Heat::of(live, 100)))
    }));
    let arrow = [glyphs::TOP_LEFT, glyphs::HORIZONTAL, glyphs::ARROW_HEAD].concat();
    sample.extend([span(arrow, Role::Arrow(0)), span(" spill", Role::Spill)]);
    sample.extend((!look.ascii).then(|| span("  use --ascii if these are not bars and an arrow", Role::Faint)));
    vec![vec![span(format!("TERM={name}: {colours}"), Role::Plain)], sample]
}
