//! The kinds of finding that one build has and the other lacks.

use crate::analysis::{Analysis, Launch};
use crate::insight::diagnoses::{BlindSpot, CannotLaunch, Kind, kinds};
use std::collections::BTreeSet;

/// The verdict's figures tell of these.
const TOLD_BY_FIGURES: [Kind; 4] = [Kind::LoopSpills, Kind::Spills, Kind::Occupancy, Kind::Budget];

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct FindingChanges {
    pub came: BTreeSet<Kind>,
    pub went: BTreeSet<Kind>,
}

impl FindingChanges {
    /// Old, then new. Too slow for the thread that reads keys.
    pub fn of(builds: [&Analysis; 2], launch: Launch) -> Self {
        Self::between(builds, builds.map(|build| kinds(build, launch)).each_ref(), launch)
    }

    /// For builds whose `kinds` are already known.
    pub fn between([old, new]: [&Analysis; 2], [before, after]: [&BTreeSet<Kind>; 2], launch: Launch) -> Self {
        let is_news = |kind: &Kind, with: &Analysis, without: &Analysis| {
            let blind_spot = |build| BlindSpot::of(*kind, build, launch);
            // An input that says less than the other may only hide it.
            let may_be_hidden =
                || blind_spot(without).is_some_and(|spot| blind_spot(with).is_none_or(|it| !it.is_like(spot)));
            !TOLD_BY_FIGURES.contains(kind) && !may_be_hidden()
        };
        Self {
            came: after.difference(before).copied().filter(|kind| is_news(kind, new, old)).collect(),
            went: before.difference(after).copied().filter(|kind| is_news(kind, old, new)).collect(),
        }
    }

    /// Asks again whether each build fits `launch`, which reads no code.
    pub fn relaunched(&self, builds: [&Analysis; 2], launch: Launch) -> Self {
        let unfit =
            builds.map(|build| BTreeSet::from_iter(CannotLaunch::find(build, launch).map(|_| Kind::CannotLaunch)));
        let mut changes = Self::between(builds, unfit.each_ref(), launch);
        changes.came.extend(self.came.iter().filter(|&&kind| kind != Kind::CannotLaunch));
        changes.went.extend(self.went.iter().filter(|&&kind| kind != Kind::CannotLaunch));
        changes
    }

    /// Those that builds with the same instructions can differ in.
    pub fn of_same_code(mut self) -> Self {
        let is_of_launch = |kind: &Kind| matches!(kind, Kind::CannotLaunch | Kind::BudgetOverflow);
        self.came.retain(is_of_launch);
        self.went.retain(is_of_launch);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.came.is_empty() && self.went.is_empty()
    }
}
