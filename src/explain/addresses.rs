//! How a warp's addresses fall, and which threads and blocks take part.

use super::{Explainer, counted, listed, series};
use crate::analysis::{Grid, LINE, Pattern, SECTOR, Spacing, Threads, Visit};
use crate::insight::{Inventory, Language, SourceLine};
use crate::source::inductor;
use std::collections::{BTreeSet, HashMap};

/// A megabyte of floats passes through a GPU in less than a microsecond.
const FEW_ELEMENTS: u64 = 1 << 18;
const MAX_DECORATOR_LINES: usize = 32;
const MAX_ARRAYS: usize = 3;

fn spacing_words(pattern: Pattern) -> Option<String> {
    Some(match pattern.spacing {
        _ if pattern.lanes == 1 => "one lane takes part".to_owned(),
        Spacing::Fixed(Some(0)) => "all lanes have one address".to_owned(),
        Spacing::Fixed(Some(stride)) => format!("lanes are {stride} B apart"),
        Spacing::Fixed(None) => return None,
        Spacing::RunTime if 2 * pattern.lines < pattern.lanes => return None,
        Spacing::RunTime => "an argument sets how far apart the lanes are".to_owned(),
        Spacing::Indexed => "each lane's address comes from an index that was loaded".to_owned(),
    })
}

fn with_spacing(pattern: Pattern, cost: &str) -> String {
    spacing_words(pattern).map_or_else(|| cost.to_owned(), |spacing| format!("{spacing}, so {cost}"))
}

/// `lanes are 128 B apart, so a warp takes 32 passes where 1 would do`
pub(super) fn bank_words(pattern: Pattern) -> String {
    let passes = if pattern.passes == 1 { "1 pass".to_owned() } else { format!("{} passes", pattern.passes) };
    let cost = match pattern.spacing {
        Spacing::RunTime | Spacing::Indexed => "its bank conflicts are unknown".to_owned(),
        _ if pattern.passes == pattern.least_passes => format!("a warp takes {passes}, with no bank conflict"),
        _ => format!("a warp takes {passes} where {} would do", pattern.least_passes),
    };
    with_spacing(pattern, &cost)
}

/// `lanes are 4096 B apart, so a warp touches 32 sectors of 32 B in 32 lines, for 128 B`
pub(super) fn line_words(pattern: Pattern) -> String {
    let most = if matches!(pattern.spacing, Spacing::Fixed(_)) { "" } else { "up to " };
    let (sectors, lines) = match pattern.spacing {
        Spacing::Indexed => (pattern.lanes, pattern.lanes),
        _ => (pattern.sectors, pattern.lines),
    };
    let cost = format!(
        "a warp touches {most}{} of {SECTOR} B in {} of {LINE} B",
        counted(sectors, "sector"),
        counted(lines, "line")
    );
    let used =
        if pattern.spacing == Spacing::Indexed { String::new() } else { format!(", to use {} B", pattern.bytes) };
    with_spacing(pattern, &format!("{cost}{used}"))
}

/// `4-way bank conflicts`, or `mostly 2-way bank conflicts`
pub(super) fn conflict_words(patterns: impl Iterator<Item = Pattern>) -> String {
    let mut ways = Vec::from_iter(patterns.map(|it| it.passes / it.least_passes));
    ways.sort_unstable();
    let commonest = ways.chunk_by(u32::eq).max_by_key(|same| same.len()).unwrap_or(&[1]);
    match (ways.first(), ways.last()) {
        (Some(least), Some(most)) if 2 * commonest.len() <= ways.len() => {
            format!("{least}- to {most}-way bank conflicts")
        }
        (least, most) => format!("{}{}-way bank conflicts", if least < most { "mostly " } else { "" }, commonest[0]),
    }
}

impl Explainer<'_> {
    /// `8 LDG and 2 STG`
    pub(super) fn by_opcode(&self, rows: &[usize]) -> String {
        let code = Inventory::of_rows(self.analysis, rows.iter().copied());
        listed(&Vec::from_iter(code.opcodes.iter().map(|tally| format!("{} {}", tally.count, tally.opcode))))
    }

    /// ``8 LDG of `x` at norm.cu:12``
    pub(super) fn accesses_words(&self, rows: &[usize]) -> String {
        format!("{} {}", self.by_opcode_and_array(rows), self.whereabouts(rows))
    }

    /// Arrays are named only if those of all the rows are known.
    pub(super) fn by_opcode_and_array(&self, rows: &[usize]) -> String {
        // Where paths join, an address may lose its origin. Its neighbours in memory then tell.
        let region = |row: usize| self.analysis.threads().visits[row].map(|visit| visit.region());
        let named = rows.iter().filter_map(|&row| Some((region(row)?, self.insight.owners.array_at(row)?)));
        let by_region = HashMap::<_, _>::from_iter(named);
        let name = |&row: &usize| self.insight.owners.array_at(row).or_else(|| by_region.get(&region(row)?).copied());
        let names = rows.iter().map(name).collect::<Option<BTreeSet<_>>>();
        let names = names.filter(|names| (1..=MAX_ARRAYS).contains(&names.len()));
        let arrays = names.map(|names| format!(" of {}", series(names.iter().map(|name| format!("`{name}`")))));
        self.by_opcode(rows) + &arrays.unwrap_or_default()
    }

    /// With no lines to give, the first address does for all.
    pub(super) fn whereabouts(&self, rows: &[usize]) -> String {
        match rows {
            [first, _, ..] if self.analysis.instruction(*first).location.is_none() => {
                format!("from {}", self.address(*first))
            }
            _ => format!("at {}", series(self.places(rows))),
        }
    }

    /// As Inductor fixes them in the source, where they are too few to keep a GPU busy for longer than a launch takes.
    fn few_elements(&self) -> Option<u64> {
        let code = &self.analysis.kernel.code;
        let first =
            code.instructions.iter().find_map(|it| it.location).filter(|_| self.language() == Language::Inductor)?;
        let SourceLine { file, line } = code.lines.chain(first).last()?.into();
        let text = |line| (self.source)(&SourceLine { file: file.clone(), line });
        // The first instruction has the line of the `def`, or of a decorator before it.
        let lines = (line..).map_while(text).take(MAX_DECORATOR_LINES).skip_while(|text| !text.starts_with("def "));
        let lines = Vec::from_iter(lines.take(1 + inductor::SIZE_LINES as usize));
        inductor::elements(&lines).filter(|&elements| elements <= FEW_ELEMENTS)
    }

    /// It is over about as soon as it is launched.
    pub(super) fn is_brief(&self) -> bool {
        self.few_elements().is_some()
            || (self.analysis.threads().grid.is_small() && self.analysis.leading_loops().is_empty())
    }

    /// Why it cannot fill a GPU, if the code shows that.
    pub(super) fn small_grid(&self) -> Option<String> {
        Some(match self.analysis.threads().grid {
            Grid::Indistinct => "It likely runs as one block (it reads no block index)".to_owned(),
            Grid::AtMost(1) => "Only its first block does any work".to_owned(),
            grid @ Grid::AtMost(blocks) if grid.is_small() => format!("It has work for only {blocks} blocks"),
            _ => format!("It has only {} elements", self.few_elements()?),
        })
    }

    /// For a finding about addresses.
    pub(super) fn address_caveats(&self, visit: Visit) -> impl Iterator<Item = String> {
        let grid = self.small_grid().map(|words| format!("{words}, which leaves most of the GPU idle."));
        pattern_caveats(self.analysis.threads(), visit).chain(grid)
    }
}

pub(super) fn pattern_caveats(threads: &Threads, visit: Visit) -> impl Iterator<Item = String> + use<> {
    let shape = threads.has_rows.then(|| match threads.row_width {
        Some(width) => format!("A block is taken to be {width} threads wide."),
        None => "The block's shape is not known, and some shapes would cost more.".to_owned(),
    });
    shape.into_iter().chain(visit.changes.then(|| "Other turns of the loop cost more.".to_owned()))
}
