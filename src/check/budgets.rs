//! Budgets from flags, and from a TOML file of kernel patterns.

use crate::analysis::Launch;
use crate::load::{Entry, line_at, read_text_up_to};
use crate::problem::Problem;
use crate::sass::Arch;
use regex::Regex;
use serde::Deserialize;
use std::path::Path;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::Args)]
pub struct Budget {
    /// Fail a kernel that uses more registers
    #[arg(long, value_name = "N")]
    pub max_registers: Option<u32>,
    /// Fail a kernel with more bytes of spill stores plus loads, as ptxas counts them
    #[arg(long, value_name = "N")]
    pub max_spill_bytes: Option<u32>,
    /// Fail a kernel with more bytes of stack per thread: its variables, spills and callees' frames
    #[arg(long, value_name = "N")]
    pub max_stack_bytes: Option<u32>,
    /// Fail a kernel whose occupancy is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub min_occupancy: Option<f64>,
    #[arg(skip)]
    pub block_size: Option<u32>,
    #[arg(skip)]
    pub dynamic_shared: Option<u32>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|value| (0.0..=100.0).contains(value))
        .ok_or("give a number from 0 to 100")
}

impl Budget {
    pub fn launch(self, flags: Launch) -> Launch {
        Launch {
            block_size: self.block_size.or(flags.block_size),
            dynamic_shared_bytes: self.dynamic_shared.or(flags.dynamic_shared_bytes),
        }
    }

    pub fn sets_a_limit(self) -> bool {
        self.max_registers.is_some()
            || self.max_spill_bytes.is_some()
            || self.max_stack_bytes.is_some()
            || self.min_occupancy.is_some()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u32>,
    kernel: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(rename = "match")]
    pattern: String,
    arch: Option<String>,
    max_registers: Option<u32>,
    max_spill_bytes: Option<u32>,
    max_stack_bytes: Option<u32>,
    min_occupancy: Option<f64>,
    block_size: Option<u32>,
    dynamic_shared: Option<u32>,
}

struct Rule {
    pattern: Regex,
    arch: Option<Arch>,
    table: Table,
}

impl Rule {
    fn of(table: Table) -> Result<Self, String> {
        let wrong =
            |what: &dyn std::fmt::Display| format!("in the [[kernel]] that matches \"{}\", {what}", table.pattern);
        if table.min_occupancy.is_some_and(|value| !(0.0..=100.0).contains(&value)) {
            return Err(wrong(&"min_occupancy is not a percentage"));
        }
        if table.block_size.is_some_and(|size| !(1..=1024).contains(&size)) {
            return Err(wrong(&"block_size is not from 1 to 1024"));
        }
        let pattern = Regex::new(&table.pattern).map_err(|error| wrong(&error))?;
        let arch = table.arch.as_deref().map(str::parse::<Arch>).transpose().map_err(|error| wrong(&error))?;
        Ok(Self { pattern, arch, table })
    }

    fn applies_to(&self, entry: &Entry) -> bool {
        self.arch.is_none_or(|arch| entry.info.arch.is_some_and(|built_for| arch.selects(built_for)))
            && entry.matches(&self.pattern)
    }
}

#[derive(Default)]
pub struct Budgets(Vec<Rule>);

impl Budgets {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let wrong = |cause: String| {
            let remedy = "Each [[kernel]] takes match, arch, max_registers, max_spill_bytes, max_stack_bytes, min_occupancy, block_size and dynamic_shared.";
            Problem::new(path, cause, remedy)
        };
        let text = read_text_up_to(path, MAX_BYTES)?;
        let file: File = toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| line_at(&text, span.start));
            wrong(format!("line {line}: {}", error.message()))
        })?;
        if let Some(version) = file.version.filter(|&version| version != VERSION) {
            return Err(Problem::new(
                path,
                format!("it is version {version}, and this sasscope reads version {VERSION}"),
                "Upgrade sasscope.",
            ));
        }
        file.kernel.into_iter().map(Rule::of).collect::<Result<_, _>>().map(Self).map_err(wrong)
    }

    /// Each table that matches overrides the flags and the tables before it, field by field.
    pub fn of(&self, entry: &Entry, flags: Budget) -> Budget {
        self.0.iter().filter(|rule| rule.applies_to(entry)).fold(flags, |budget, Rule { table, .. }| Budget {
            max_registers: table.max_registers.or(budget.max_registers),
            max_spill_bytes: table.max_spill_bytes.or(budget.max_spill_bytes),
            max_stack_bytes: table.max_stack_bytes.or(budget.max_stack_bytes),
            min_occupancy: table.min_occupancy.or(budget.min_occupancy),
            block_size: table.block_size.or(budget.block_size),
            dynamic_shared: table.dynamic_shared.or(budget.dynamic_shared),
        })
    }

    /// The patterns that guard nothing, as after a kernel is renamed. Those for another architecture than `only` are excused.
    pub fn unmatched(&self, entries: &[std::sync::Arc<Entry>], only: Option<Arch>) -> impl Iterator<Item = &str> {
        let is_excused = move |rule: &&Rule| rule.arch.zip(only).is_some_and(|(arch, only)| arch.sm != only.sm);
        let idle = self.0.iter().filter(move |rule| !is_excused(rule));
        idle.filter(|rule| !entries.iter().any(|entry| rule.applies_to(entry))).map(|rule| rule.pattern.as_str())
    }
}
