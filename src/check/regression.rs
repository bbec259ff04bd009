//! Whether a kernel has got worse than in the baseline.

use super::baseline::Earlier;
use super::{Counterpart, Gate, Judge, SpillLimit, View, causes};
use crate::analysis::{Certainty, Figure, Figures, Launch, Limit, Multiprocessor, Spills, Traffic, Unknown};
use crate::sass::shorten;

impl Judge<'_> {
    pub(super) fn against_baseline(&mut self, counterpart: &Counterpart<'_>) {
        match counterpart {
            Counterpart::Known(earlier) => {
                self.more_spills(earlier);
                self.lost_occupancy(earlier);
            }
            Counterpart::OneOf(earlier, _) if self.is_unchanged_from(earlier) => self.lost_occupancy(earlier),
            Counterpart::OneOf(earlier, rivals) => {
                let fewest_spills = rivals.iter().min_by_key(|rival| rival.spills().total().bytes());
                let most_warps = rivals.iter().max_by_key(|rival| rival.room());
                let why = format!("it is one of {} namesakes there, so it is held to the strictest", rivals.len());
                self.on_a_guess(&why, |judge| {
                    judge.more_spills(fewest_spills.unwrap_or(earlier));
                    judge.lost_occupancy(most_warps.unwrap_or(earlier));
                });
            }
            Counterpart::New { resembles, namesakes } => self.as_a_new_kernel(*resembles, namesakes),
        }
    }

    /// A guess can only make the check stricter.
    fn as_a_new_kernel(&mut self, resembles: Option<&Earlier>, namesakes: &[&Earlier]) {
        if let Some(original) = self.original_among(resembles, namesakes) {
            return self.lost_occupancy(original);
        }
        let spills = self.figures.spills.unmarked().total();
        let Some(earlier) = resembles else { return self.spills(spills, SpillLimit::NewKernel) };
        let why = format!("that it was {} is only a guess", shorten(earlier.demangled(), 60));
        self.on_a_guess(&why, |judge| {
            judge.spills(spills, SpillLimit::NewKernel);
            judge.lost_occupancy(earlier);
        });
    }

    /// The kernel of the baseline that this one is a renamed or copied form of.
    pub(super) fn original_among<'a>(
        &self,
        resembles: Option<&'a Earlier>,
        namesakes: &[&'a Earlier],
    ) -> Option<&'a Earlier> {
        resembles.iter().chain(namesakes).copied().find(|earlier| self.is_unchanged_from(earlier))
    }

    fn on_a_guess(&mut self, why: &str, judge: impl FnOnce(&mut Self)) {
        let before = self.judgement.failures.len();
        judge(self);
        for failure in &mut self.judgement.failures[before..] {
            failure.message = format!("{}; {why}", failure.message);
        }
    }

    /// As far as a report can tell, leaving spills aside.
    pub(super) fn has_the_code_of(&self, earlier: &Earlier) -> bool {
        let info = &self.analysis.kernel.info;
        let agree = |then: Option<u32>, now: Option<u32>| then.zip(now).is_none_or(|(then, now)| then == now);
        let peak = self.analysis.peaks.first().map(|peak| (peak.live, self.analysis.instruction(peak.row).address));
        matches!(self.view, View::Code(_))
            && earlier.instruction_count == Some(self.figures.instructions)
            && earlier.peak.map(|peak| (peak.live, peak.address)) == peak
            && agree(earlier.arch().map(|arch| arch.sm.into()), info.arch.map(|arch| arch.sm.into()))
            && agree(earlier.registers, info.registers)
            && agree(earlier.frame_bytes, info.frame_bytes)
    }

    pub(super) fn is_unchanged_from(&self, earlier: &Earlier) -> bool {
        self.has_the_code_of(earlier) && earlier.spills() == self.spills_as_counted_by(earlier)
    }

    /// An early report counts the spills of a linked callee under the callee alone.
    fn spills_as_counted_by(&self, earlier: &Earlier) -> Spills {
        let less = |all: Traffic, part: Traffic| Traffic {
            store_bytes: all.store_bytes.saturating_sub(part.store_bytes),
            load_bytes: all.load_bytes.saturating_sub(part.load_bytes),
        };
        let uncounted = self.analysis.spilling_callees().filter(|_| earlier.is_early());
        uncounted.fold(self.figures.spills.unmarked(), |all, (_, callee)| Spills {
            local: less(all.local, callee.local),
            shared: less(all.shared, callee.shared),
        })
    }

    fn more_spills(&mut self, earlier: &Earlier) {
        let certainty = self.figures.spills.certainty();
        let is_counted_otherwise = match earlier.certainty {
            Some(then) => (then.spills == Certainty::Inferred) != (certainty == Certainty::Inferred),
            None => !self.analysis.has_exact_accesses || earlier.has_inexact_spills(),
        };
        if is_counted_otherwise && self.has_the_code_of(earlier) {
            return;
        }
        let then = earlier.spills();
        let now = self.spills_as_counted_by(earlier);
        let limit = |traffic: Traffic| SpillLimit::Baseline {
            bytes: traffic.bytes(),
            certainty: earlier.spill_certainty(),
            doubtful_bytes: earlier.doubtful_bytes(),
            leaves_out_callees: earlier.is_early() || earlier.spill_certainty() == Certainty::AtLeast,
        };
        // Moving spills from local to shared memory is progress, and the reverse is not.
        if now.local.bytes() > then.local.bytes() {
            self.spills(now.local, limit(then.local));
        } else {
            self.spills(now.total(), limit(then.total()));
        }
    }

    fn lost_occupancy(&mut self, earlier: &Earlier) {
        if !self.has_occupancy() {
            return;
        }
        let info = &self.analysis.kernel.info;
        let Some(then) = earlier.occupancy else { return self.lost_warps_to_registers(earlier) };
        let block_size = self.launch.block_size.or(info.block_size).unwrap_or(then.block_size);
        let launch = Launch { block_size: Some(block_size), ..self.launch };
        let Some(figure) = Figures::untimed(self.analysis, launch).occupancy else {
            return self.lost_warps_to_registers(earlier);
        };
        let now = figure.unmarked();
        let is_newly_known = now.limited_by() == [Limit::TensorMemory]
            || (info.dynamic_shared_bytes.is_some() && earlier.dynamic_shared_bytes.is_none());
        if earlier.is_early() && is_newly_known {
            return self.lost_warps_to_registers(earlier);
        }
        // An early report calls occupancy exact whether or not there is dynamic shared memory.
        let was_upper_bound =
            then.exact == Some(false) || (earlier.is_early() && now.unknown == Some(Unknown::DynamicShared));
        if now.warps_per_sm >= then.warps() {
            if !figure.is_exact() && !was_upper_bound {
                self.cannot_tell("occupancy", Some(now));
            }
        } else if was_upper_bound && figure.is_exact() {
            self.lost_warps_to_registers(earlier);
            let why = "the baseline has only an upper bound. Save it again from this input, with the same flags";
            self.undecided("occupancy", why);
        } else {
            let then = Figure::new(then.warps(), if was_upper_bound { Certainty::AtMost } else { Certainty::Exact });
            self.fail_on_warps(then, figure.map(|now| now.warps_per_sm), &causes(now));
        }
    }

    /// Without a block size on both sides, this compares the warps that registers alone allow.
    fn lost_warps_to_registers(&mut self, earlier: &Earlier) {
        let now = self.figures.registers.map(Figure::unmarked);
        let multiprocessor = self.analysis.kernel.info.arch.and_then(Multiprocessor::of);
        let allowed = |registers: Option<u32>| {
            let multiprocessor = multiprocessor?;
            Some(multiprocessor.resident_warps(registers?))
        };
        match (earlier.registers.zip(allowed(earlier.registers)), now.zip(allowed(now))) {
            (Some((then, warps_then)), Some((now, warps_now))) if warps_now < warps_then => {
                let cause = format!("as far as registers go, which rose from {then} to {now}");
                let exact = |warps| Figure::new(warps, Certainty::Exact);
                self.fail_on_warps(exact(warps_then), exact(warps_now), &cause);
            }
            (Some(_), Some(_)) => {}
            _ if self.has_the_code_of(earlier) => {}
            // Registers cost it no warps at all.
            (None, Some((_, warps))) if Some(warps) == allowed(Some(1)) => {}
            _ if earlier.registers.is_none() => {
                let why = "the baseline does not give the register count. Save it again from the cubin or object";
                self.undecided("occupancy", why);
            }
            _ => self.cannot_tell("occupancy", None),
        }
    }

    fn fail_on_warps(&mut self, then: Figure<u32>, now: Figure<u32>, cause: &str) {
        let message = format!("{now} warps per SM ({cause}), down from the baseline's {then}");
        self.fail(Gate::BaselineOccupancy, then.unmarked().into(), now.unmarked().into(), message);
    }
}
