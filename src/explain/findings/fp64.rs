use super::{Finding, Kind};
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::Fp64;
use crate::insight::{Language, SourceLine};
use crate::listing::text::count;
use crate::source::double_literals;

impl Explainer<'_> {
    pub(super) fn word_fp64(&self, fact: &Fp64) -> Finding {
        let places = self.places(&fact.rows);
        let literal = fact.rows.iter().find_map(|&row| {
            let text = (self.source)(&SourceLine::of(self.analysis, row)?)?;
            Some((text[double_literals(&text).next()?].to_owned(), row))
        });
        let remedy = match (self.language(), &literal) {
            (Language::Triton, _) => "keep them tl.float32, unless you need the precision".to_owned(),
            (Language::Inductor, _) => "keep the tensors in float32, unless you need the precision".to_owned(),
            (Language::Julia, _) => "write literals as Float32, as in 0.5f0, unless you need the precision".to_owned(),
            (_, Some((number, row))) => {
                format!("write {number}f at {}, and likewise for any other literal", self.place(*row))
            }
            (_, None) => "use float constants and functions (0.5f, sqrtf), unless you need the precision".to_owned(),
        };
        let arithmetic = count(fact.rows.len() - fact.conversions, "double-precision instruction");
        Finding {
            kind: Kind::Fp64,
            stake: self.stake_of(&fact.rows),
            headline: format!("FP64 in a float kernel, at {}.", series(places)),
            evidence: format!(
                "Floats are widened for {arithmetic}, at the cost of {}.",
                count(fact.conversions, "conversion")
            ),
            remedy: Some(remedy),
            row: literal.map(|(_, row)| row).or(fact.rows.first().copied()),
        }
    }
}
