use super::{Finding, Kind};
use crate::explain::traffic::stored_and_loaded;
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::LocalArray;

const REMEDY: &str = "index it with constants only (unroll the loop), or move it to shared memory";

impl Explainer<'_> {
    pub(super) fn word_local_array(&self, fact: &LocalArray<'_>) -> Finding {
        let how = match fact.indexed_row {
            Some(row) => format!("Its address at {} is known only at run time", self.address(row)),
            None => "Its offsets are all fixed, as those of a volatile or address-taken variable are".to_owned(),
        };
        let place = if fact.is_in_loop { ", inside a loop" } else { "" };
        let traffic = stored_and_loaded(fact.traffic);
        let shares = self.insight.story_shares(self.analysis, fact.stories.iter().copied());
        let places = shares.iter().filter_map(|share| share.maker).map(|row| self.place(row));
        Finding {
            kind: Kind::LocalArray,
            headline: format!("A variable lives in local memory{place}, and is not a spill: {traffic}."),
            evidence: format!("It is accessed at {}. {how}. More registers would not help.", series(places)),
            remedy: fact.indexed_row.map(|_| REMEDY.to_owned()),
            row: fact.indexed_row.or(fact.first_row),
        }
    }
}
