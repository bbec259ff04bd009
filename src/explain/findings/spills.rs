use super::{Finding, Kind, MINOR, Stake, WORTHWHILE};
use crate::analysis::{AccessKind, Traffic};
use crate::explain::shares::quoted;
use crate::explain::traffic::stored_and_loaded;
use crate::explain::{Explainer, series, spill_doubt};
use crate::insight::Language;
use crate::insight::diagnoses::{Demand, Headroom, StraightSpills};
use crate::sass::Author;

/// Alignment does not waste more registers than this.
const MAX_HOLES: u32 = 48;
/// In percent of the instructions, and by count.
const MANY_SPILLS: usize = 10;
const FEWEST_SPILLS: usize = 200;

impl Explainer<'_> {
    pub(super) fn word_straight_spills(&self, fact: &StraightSpills) -> Finding {
        let callees = self.analysis.spilling_callees();
        let callees = series(callees.map(|(callee, spills)| format!("{} ({} B)", callee.short_name(), spills.total())));
        let callees = if callees.is_empty() { callees } else { format!("Its callees spill: {callees}.") };
        if fact.rows.is_empty() {
            let evidence = "Each is listed as a function of its own, with its spills.".to_owned();
            return Finding {
                kind: Kind::Spills,
                stake: Stake::Nothing,
                headline: callees,
                evidence,
                remedy: None,
                row: None,
            };
        }
        let is_rare = fact.rows.iter().all(|&row| self.analysis.is_slow_path(row));
        let is_in_loop = fact.rows.iter().any(|&row| self.analysis.work_loops_around(row).next().is_some());
        let place = match (is_rare, is_in_loop) {
            (true, _) => "on slow paths",
            (false, true) => "outside loops, and on slow paths",
            (false, false) => "outside any loop",
        };
        Finding {
            kind: Kind::Spills,
            stake: self.stake_of(&fact.rows),
            headline: format!("Spills {place}: {}.", stored_and_loaded(self.spill_traffic(&fact.rows))),
            evidence: format!("{} {callees}", self.what_spills(&fact.rows)).trim_end().to_owned(),
            remedy: None,
            row: fact.rows.first().copied(),
        }
    }

    /// For an input with no tags and no certain spill.
    pub(super) fn doubtful_spills(&self) -> Option<Finding> {
        let mut rows = self.analysis.rows.iter();
        let row = rows.position(|row| row.memory.is_some_and(|access| access.kind == AccessKind::Unsure))?;
        let evidence = spill_doubt(self.analysis).filter(|_| self.analysis.spill_rows().next().is_none())?;
        let headline = "Some local memory traffic may be spills.".to_owned();
        Some(Finding { kind: Kind::Spills, stake: Stake::Nothing, headline, evidence, remedy: None, row: Some(row) })
    }

    pub(super) fn spill_traffic(&self, rows: &[usize]) -> Traffic {
        rows.iter().filter_map(|&row| self.analysis.rows[row].memory).map(|access| access.traffic()).sum()
    }

    /// The cause and the remedy are the whole kernel's, so only the costliest finding of spills gives them.
    pub(super) fn add_cause_of_spills(&self, finding: &mut Finding) {
        let demand = Demand::of(self.analysis, self.insight, self.launch);
        finding.evidence = format!("{} {}", finding.evidence, self.why_it_spills(demand));
        let rows = Vec::from_iter(self.analysis.spill_rows());
        if let Some(percent) = self.spilling_part().filter(|_| finding.stake < Stake::Time(MINOR)) {
            let warning = "so they weigh far more if its inner loops take few turns";
            finding.evidence =
                format!("{} Spills are {percent}% of all its instructions, {warning}.", finding.evidence);
        }
        // How often a loop runs is mostly a guess.
        let is_cheap = finding.kind == Kind::Spills
            && self.spilling_part().is_none()
            && self.has_estimate()
            && self.stake_of(&rows) < Stake::Time(WORTHWHILE);
        finding.remedy = (!is_cheap).then(|| self.against_spills(demand));
    }

    /// In percent of its usual instructions, if that is too much to leave to guessed counts of turns.
    pub(super) fn spilling_part(&self) -> Option<usize> {
        let analysis = self.analysis;
        let spills = analysis.spill_rows().filter(|&row| analysis.does_work(row)).count();
        let all = (0..analysis.rows.len()).filter(|&row| analysis.does_work(row)).count();
        (100 * spills).checked_div(all).filter(|&percent| percent >= MANY_SPILLS && spills >= FEWEST_SPILLS)
    }

    fn why_it_spills(&self, demand: Demand) -> String {
        let needed = demand.needed.unmarked();
        let is_near_calls = self.insight.callees.iter().any(|callee| callee.spill_bytes_near > 0);
        let words = match demand.available {
            Some(available) if needed <= available && is_near_calls => {
                format!("Its values would fit in its {available} registers, but the calls need some of their own.")
            }
            Some(available) if needed + MAX_HOLES <= available => {
                format!(
                    "By count its values would fit in its {available} registers with room to spare. Wide operands need aligned runs of \
                 registers, which leaves holes, but seldom so many."
                )
            }
            Some(available) if needed <= available => format!(
                "By count its values would fit in its {available} registers, but wide operands need aligned runs of \
                 registers, which leaves holes."
            ),
            Some(available) => {
                format!("Without spills it would need up to {needed} registers, and it has {available}.")
            }
            None => format!("Without spills it would need up to {needed} registers."),
        };
        if self.analysis.has_exact_accesses { words } else { words + " These spills are inferred." }
    }

    fn against_spills(&self, demand: Demand) -> String {
        let fewer = match self.more_warps_for_spills() {
            Some(more) if self.language() == Language::Inductor => more,
            Some(more) => format!("{more}; or {}", self.fewer_values()),
            None => self.fewer_values(),
        };
        match demand.headroom {
            Headroom::Step { step, saving } if saving > 0.0 || !self.has_estimate() => {
                let cap = self.spell_cap(step.registers, None);
                format!("{cap}, which allows {} registers at {} warps per SM; or {fewer}", step.registers, step.warps)
            }
            Headroom::Step { .. } => format!("{fewer}. More registers would cost more in occupancy than they save"),
            Headroom::FullMultiprocessor if matches!(self.language(), Language::Cuda | Language::Julia) => {
                format!("a smaller block, as this one has all of an SM's registers; or {fewer}")
            }
            _ => fewer,
        }
    }

    /// It names the variable that holds the most where the most is needed.
    fn fewer_values(&self) -> String {
        let row = self.insight.peak_demand(self.analysis).map_or(0, |(row, _)| row);
        let shares = self.insight.live_shares(self.analysis, row);
        let largest = shares
            .first()
            .and_then(|share| Some((share.owner.filter(|it| !it.names().is_empty())?, share.items.len())));
        let largest =
            largest.map(|(owner, count)| format!(", where {} holds {count}", quoted(owner))).unwrap_or_default();
        let place = self.place(row);
        let lines = &self.analysis.kernel.code.lines;
        let is_users = |id| lines.chain(id).any(|frame| frame.author == Author::User);
        let is_in_library = self.analysis.instruction(row).location.is_some_and(|id| !is_users(id));
        match self.language() {
            Language::Triton => format!(
                "keep fewer values live at {place}{largest}: use smaller blocks, in a loop if they must cover a row"
            ),
            Language::Inductor => "smaller blocks, which mode=\"max-autotune\" searches for".to_owned(),
            Language::Cutlass => format!("a smaller tile per warp, to keep fewer values live at {place}{largest}"),
            Language::Cuda if is_in_library => "fewer items per thread, in the library's tuning policy".to_owned(),
            Language::Cuda | Language::Julia => format!("keep fewer values live at {place}{largest}"),
        }
    }
}
