//! Why a `pace` or `calm` finding offers no cap on registers.

use crate::analysis::{Limit, Occupancy};
use crate::explain::{Explainer, occupancy_doubt, series};
use crate::insight::diagnoses::{Hindrance, OccupancyStep, Step, warps};
use crate::insight::{Owner, Purpose};
use crate::sass::DynamicShared;

impl Explainer<'_> {
    pub(super) fn registers_verdict(&self) -> Vec<String> {
        let analysis = self.analysis;
        let info = &analysis.kernel.info;
        let has_spills = analysis.spill_rows().next().is_some();
        let mut sentences = vec![if has_spills { "Its spills cost little." } else { self.no_spills() }.to_owned()];
        let has_arrays = analysis
            .rows
            .iter()
            .enumerate()
            .any(|(at, row)| row.memory.is_some_and(|it| !it.is_spill()) && analysis.does_work(at));
        sentences
            .extend((has_arrays && !has_spills).then(|| "Its local accesses are of objects on the stack.".to_owned()));
        let occupancy = Occupancy::of(info, self.launch);
        if self.small_grid().is_some() && occupancy.is_none_or(|now| !now.is_upper_bound()) {
            return sentences;
        }
        let is_unsaid = info.awaits_link && occupancy.is_none();
        sentences.extend(is_unsaid.then(|| "Linking its callees may add registers.".to_owned()));
        sentences.push(match (occupancy, info.registers.zip(warps(analysis, self.launch))) {
            (Some(now), _) if now.limited_by() == [Limit::TensorMemory] => format!(
                "CUDA's calculator counts one block on an SM, or {} warps, as it does for all that use tensor memory.",
                now.warps_per_sm
            ),
            (Some(now), _) if now.blocks_per_sm > 0 => {
                let limits = format!(", limited by {}", series(now.limited_by()));
                format!(
                    "{}{} of {} warps fit an SM{}.",
                    if now.is_upper_bound() { "At most " } else { "" },
                    now.warps_per_sm,
                    now.max_warps_per_sm,
                    if now.warps_per_sm < now.max_warps_per_sm { &limits } else { "" }
                )
            }
            (None, Some((registers, warps))) => {
                let has_shared =
                    info.shared_bytes.is_some_and(|it| it > 0) || info.dynamic_shared != DynamicShared::Unused;
                let fewer = if has_shared { ", and its shared memory may allow fewer" } else { "" };
                format!("Its {registers} registers allow {warps} warps per SM{fewer}.")
            }
            _ => self.residency(),
        });
        sentences.extend(occupancy.filter(|now| now.blocks_per_sm > 0).and_then(occupancy_doubt));
        sentences.extend(match OccupancyStep::find(analysis, self.launch) {
            Err(Hindrance::NoGain(Step { registers, warps }))
                if analysis.peaks.iter().all(|it| u32::from(it.live) <= registers) =>
            {
                Some(format!("{registers} registers would fit {warps}, but likely gain little."))
            }
            Err(Hindrance::OutOfReach { step: Step { registers, warps }, peak }) => {
                let place = analysis.peaks.first().map(|peak| self.peak_words(peak.row)).unwrap_or_default();
                let more = if peak <= registers { " ptxas needs a few more than are live." } else { "" };
                Some(format!(
                    "{warps} warps would need it down to {registers} registers, but {peak} are live at {place}.{more}"
                ))
            }
            _ => None,
        });
        sentences
    }

    fn peak_words(&self, row: usize) -> String {
        let mut shares = self.insight.live_shares(self.analysis, row);
        let is_telling = |owner: &Owner| !owner.names().is_empty() || matches!(owner.purpose, Purpose::Address(_));
        shares.retain(|share| share.items.len() > 1 && share.owner.is_some_and(is_telling));
        let owners = self.largest_owners(&shares);
        self.place(row) + &owners.map(|owners| format!(", among them {owners}")).unwrap_or_default()
    }
}
