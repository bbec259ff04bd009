//! What the trials of one kernel came to.

use super::Page;
use super::dump::heading;
use super::notes::ESTIMATE;
use super::summary::Summary;
use crate::analysis::Launch;
use crate::diff::{FindingChanges, Quantity, Verdict};
use crate::insight::Language;
use crate::insight::diagnoses::Kind;
use crate::listing::text::{span, wrap};
use crate::listing::{Role, Span, changes, glyphs};
use crate::sass::KernelInfo;
use crate::trial::{Caveat, Concern};
use crate::workbench::{Basis, Reason, Siblings, Trial, TriedKernel};
use serde::Serialize;

const WIDTH: usize = 110;
const INDENT: usize = 3;

#[derive(Serialize)]
pub struct Tried {
    name: String,
    demangled: String,
    id: String,
    arch: Option<String>,
    path: String,
    base: Summary,
    /// Whether the base has the code of the binary that its PTX is from. `None` if there is none to compare.
    base_is_as_shipped: Option<bool>,
    /// The best first.
    pub trials: Vec<Helped>,
    rejected: Vec<Rejected>,
    #[serde(skip)]
    basis_note: Option<String>,
    #[serde(skip)]
    pub limits: Vec<String>,
}

#[derive(Serialize)]
pub struct Helped {
    pub title: String,
    pub patch: Option<String>,
    pub arguments: Vec<String>,
    pub changes_results: bool,
    pub caveats: Vec<String>,
    result: Summary,
    time_ratio: Option<f64>,
    #[serde(skip)]
    pub verdict: Vec<Span<'static>>,
    /// Its title is a setting of Triton's, whose user gives ptxas no arguments.
    #[serde(skip)]
    is_tritons: bool,
    #[serde(skip)]
    leaves_folder: bool,
}

#[derive(Serialize)]
struct Rejected {
    title: String,
    reason: Reason,
}

impl Helped {
    fn of(kernel: &TriedKernel, trial: &Trial, launch: Launch) -> Self {
        let (old, new) = (&kernel.base.measured, &trial.build.measured);
        let mut verdict = Verdict { time: trial.outcome.time, ..Verdict::of(old.figures, new.figures) };
        verdict.shifts.retain(|shift| shift.quantity != Quantity::Peak);
        let verdict = verdict.with_findings(FindingChanges::between(
            [&kernel.base.analysis, &trial.build.analysis],
            [&old.kinds, &new.kinds],
            launch,
        ));
        let mut caveats = Vec::from_iter(trial.proposal.caveats.iter().map(caveat));
        caveats.dedup();
        caveats.extend(on_siblings(&trial.siblings));
        let is_shared = trial.proposal.concerns.contains(&Concern::Inlining);
        if kernel.has_neighbours && (is_shared || !trial.arguments.is_empty()) {
            caveats.push("It may also change the file's other kernels.".to_owned());
        }
        let is_tritons = kernel.base.entry.is_tritons();
        if trial.proposal.recipe.register_cap.is_some() && !matches!(kernel.basis, Basis::Source) && !is_tritons {
            caveats.push("Only ptxas saw this limit. The figures may move once the whole compiler does.".to_owned());
        }
        Self {
            title: trial.proposal.title.clone(),
            patch: trial.patch.clone(),
            arguments: trial.arguments.clone(),
            changes_results: trial.proposal.changes_results(),
            caveats,
            result: Summary::of(&trial.build.entry, &trial.build.analysis, launch),
            time_ratio: trial.outcome.time.map(|time| (time.value * 1000.0).round() / 1000.0),
            verdict: changes::verdict(&verdict),
            is_tritons,
            leaves_folder: trial.leaves_folder(),
        }
    }

    /// Its arguments, unless the title says it all.
    pub fn arguments_note(&self) -> Option<String> {
        let arguments = self.arguments.join(" ");
        (!arguments.is_empty() && arguments != self.title && !self.is_tritons)
            .then(|| format!("Arguments: {arguments}"))
    }

    /// What to copy or save. `git apply` passes over a line before the patch.
    pub fn to_take_away(&self) -> String {
        match (&self.patch, self.arguments_note()) {
            (Some(patch), Some(note)) => format!("{note}\n{patch}"),
            (Some(patch), None) => patch.clone(),
            (None, Some(_)) => self.arguments.join(" "),
            (None, None) => self.title.clone(),
        }
    }

    /// Its patch, a line each.
    pub fn patch_lines(&self) -> impl Iterator<Item = Span<'static>> {
        self.patch.iter().flat_map(|patch| patch.lines()).map(patch_line)
    }

    /// Its patch, with an ellipsis for each run of unchanged lines.
    pub fn changed_lines(&self) -> Vec<Span<'static>> {
        let lines = Vec::from_iter(self.patch.iter().flat_map(|patch| patch.lines()));
        let runs = lines.chunk_by(|one, next| one.starts_with(' ') && next.starts_with(' '));
        runs.map(
            |run| if run.len() > 1 { span(format!(" {}", glyphs::ELLIPSIS), Role::Faint) } else { patch_line(run[0]) },
        )
        .collect()
    }
}

fn patch_line(line: &str) -> Span<'static> {
    let role = match line.bytes().next() {
        Some(b'+') => Role::Good,
        Some(b'-') => Role::Warning,
        _ => Role::Faint,
    };
    span(line.replace('\t', "    "), role)
}

fn caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::Rounding => "It can change results: the arithmetic is less exact.".to_owned(),
        Caveat::Fusing => "It can change the last bits of results, as other operations may be fused.".to_owned(),
        Caveat::NoAliasing(names) => {
            format!("It asserts that no other pointer overlaps {}. Results change if one does.", names.join(" or "))
        }
        Caveat::BlockSize(threads) => format!("It asserts that no block has more than {threads} threads."),
    }
}

fn on_siblings(siblings: &Siblings) -> Option<String> {
    const CHANGES: &str = "It changes the template's other instantiations too";
    Some(match siblings {
        Siblings::None => return None,
        Siblings::NotCompiled => format!("{CHANGES}, which were not all compiled."),
        Siblings::Compiled(harms) => match harms.split_first() {
            None => format!("{CHANGES}. None in this file needs more stack or spill slots for it."),
            Some((first, rest)) => {
                let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
                let before = first.entry.info.frame_bytes.unwrap_or_default();
                let stack = format!("stack {before}{}{} B", glyphs::TO, first.stack_bytes);
                format!("It harms another instantiation: {} ({stack}){more}.", first.entry.heading_name())
            }
        },
    })
}

/// Why more could not be tried or judged.
fn limits(kernel: &TriedKernel, launch: Launch) -> Vec<String> {
    let mut limits = Vec::new();
    let base = &kernel.base;
    if !matches!(kernel.basis, Basis::Source) {
        let remedy = match Language::of(&base.analysis.kernel) {
            Language::Cuda | Language::Cutlass => " For edits, give its .cu file, and its flags with -p.",
            Language::Julia => "",
            _ => " Another num_warps or block size needs Triton itself: see `sasscope explain`.",
        };
        limits.push(format!("On compiled code, only ptxas's options are tried.{remedy}"));
    }
    if launch.block_size.or(base.entry.info.block_size).is_none() {
        limits.push("Without --block-size, occupancy and whether it can launch are not judged.".to_owned());
    }
    if base.measured.kinds.contains(&Kind::CannotLaunch) && kernel.trials.is_empty() {
        limits.push("It cannot launch, and no trial mends that. `sasscope explain` says why.".to_owned());
    }
    limits
}

fn basis_note(kernel: &TriedKernel) -> Option<String> {
    let Basis::PtxOfOtherCode(shipped) = &kernel.basis else { return None };
    let base = &kernel.base.entry.info;
    let size = |info: &KernelInfo| {
        let known = |count: Option<u32>| count.map_or("?".to_owned(), |count| count.to_string());
        let [registers, stack, rows] = [info.registers, info.frame_bytes, info.instruction_count].map(known);
        format!("{registers} registers, {stack} B of stack, {rows} instructions")
    };
    let why = match shipped.ptxas.zip(base.ptxas).filter(|(then, now)| then != now) {
        Some((then, now)) => {
            format!(" It was built by ptxas {then}, and this is {now}: name that one with SASSCOPE_PTXAS.")
        }
        None if base.awaits_link && !shipped.awaits_link => " It has been through the device linker.".to_owned(),
        None => String::new(),
    };
    Some(format!(
        "The trials are measured against its PTX assembled again ({}), which differs from the shipped code ({}).{why}",
        size(base),
        size(shipped)
    ))
}

impl Tried {
    pub fn of(kernel: &TriedKernel, launch: Launch) -> Self {
        let entry = &kernel.base.entry;
        let rejected = kernel.rejects.iter().map(|it| Rejected { title: it.title.clone(), reason: it.reason });
        Self {
            name: entry.info.name.clone(),
            demangled: entry.demangled().to_owned(),
            id: entry.id(),
            arch: entry.info.arch.map(|arch| arch.to_string()),
            path: entry.path.display().to_string(),
            base: Summary::of(entry, &kernel.base.analysis, launch),
            trials: kernel.trials.iter().map(|trial| Helped::of(kernel, trial, launch)).collect(),
            rejected: rejected.collect(),
            base_is_as_shipped: match kernel.basis {
                Basis::Source | Basis::Ptx => None,
                Basis::PtxOfSameCode => Some(true),
                Basis::PtxOfOtherCode(_) => Some(false),
            },
            basis_note: basis_note(kernel),
            limits: limits(kernel, launch),
        }
    }

    pub const fn had_nothing_to_try(&self) -> bool {
        self.trials.is_empty() && self.rejected.is_empty()
    }

    /// What else was tried, and what the times are.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.basis_note.clone());
        if self.had_nothing_to_try() {
            notes.push(
                "Nothing to try: none of the edits and flags that try knows would help, or fits this source."
                    .to_owned(),
            );
        }
        for (reason, lead) in [
            (Reason::NoGain, "Did not help"),
            (Reason::NoBetterTogether, "No better than its best part"),
            (Reason::DidNotCompile, "Did not compile"),
            (Reason::OutOfTime, "Not tried within the time limit"),
        ] {
            let titles = Vec::from_iter(self.rejected.iter().filter(|it| it.reason == reason).map(|it| &*it.title));
            notes.extend((!titles.is_empty()).then(|| format!("{lead}: {}.", titles.join("; "))));
        }
        notes.extend(self.limits.iter().cloned());
        notes.extend(self.trials.iter().any(|trial| trial.time_ratio.is_some()).then(|| ESTIMATE.to_owned()));
        notes
    }

    /// Only the best trial shows its patch, unless `with_all_patches`.
    pub fn text(&self, with_all_patches: bool, page: Page) -> String {
        let mut out = String::new();
        let width = page.width.map_or(WIDTH, |width| width.clamp(20, WIDTH));
        let say = |out: &mut String, indent: usize, words: &str, role| {
            for line in wrap(words, role, width - indent) {
                page.line(out, &[vec![Span::blank(indent)], line].concat());
            }
        };
        heading(&mut out, &self.base, page);
        for (number, trial) in (1..).zip(&self.trials) {
            let title = vec![span(format!("{number}. {}   ", trial.title), Role::Strong)];
            page.line(&mut out, &[title, trial.verdict.clone()].concat());
            for caveat in &trial.caveats {
                say(&mut out, INDENT, caveat, Role::Warning);
            }
            if let Some(note) = trial.arguments_note() {
                say(&mut out, INDENT, &note, Role::Plain);
            }
            for line in trial.patch_lines().filter(|_| number == 1 || with_all_patches) {
                page.line(&mut out, &[Span::blank(INDENT), line]);
            }
        }
        for note in self.notes() {
            say(&mut out, 0, &note, Role::Faint);
        }
        if self.trials.iter().any(|trial| trial.patch.is_some()) {
            let flag = if self.trials.iter().any(|trial| trial.leaves_folder) { " --unsafe-paths" } else { "" };
            let words = format!("To apply one, run this again with --patch N, and pipe it to git apply{flag}.");
            say(&mut out, 0, &words, Role::Faint);
        }
        out
    }
}
