//! An instruction as an assignment over its own operands, and the idiom that it is.
//! Each rule lists the modifiers that it understands. With any other, there is no formula.

use super::logic::{BITS, TRUTHS};
use super::{glossary, literals, number};
use crate::sass::{Arch, Instruction, Predicate, Reg, Syntax};

const ROUNDINGS: &str = "FTZ RN RZ RM RP";

pub struct Formula {
    pub text: String,
    pub idiom: Option<String>,
}

/// An instruction's operands by their place, without `.reuse`.
struct Form<'a> {
    syntax: Syntax<'a>,
    /// The predicates in front of everything else.
    leading: Vec<&'a str>,
    /// The operands that are not predicates.
    values: Vec<&'a str>,
    /// The predicates between the first value and the second, other than PT.
    carries_out: Vec<&'a str>,
    /// The predicates after the second value.
    trailing: Vec<&'a str>,
}

impl Formula {
    pub fn of(instruction: &Instruction, arch: Option<Arch>) -> Option<Self> {
        // What goes through the condition code has no operand to be named by.
        if instruction.text.contains(".CC") {
            return None;
        }
        let text = instruction.text.replace(".reuse", "");
        let form = Form::of(Syntax::of(&text));
        let is_old = arch.is_some_and(Arch::predates_volta);
        match glossary::per_thread(form.syntax.opcode) {
            "LOP3" => form.bit_logic(),
            "PLOP3" => form.predicate_logic(),
            "IMAD" if !is_old => form.multiply_add(),
            "IADD" | "IADD3" | "IADD32I" | "VIADD" => form.addition(),
            "LEA" | "ISCADD" => form.shift_add(),
            "SHF" if !is_old => form.funnel_shift(),
            "ISETP" | "FSETP" | "DSETP" => form.comparison(),
            opcode => form.simple(opcode),
        }
    }

    fn new(result: &str, value: impl AsRef<str>) -> Self {
        Self { text: format!("{result} = {}", value.as_ref()), idiom: None }
    }

    fn named(self, idiom: &str) -> Self {
        Self { idiom: Some(idiom.to_owned()), ..self }
    }
}

impl<'a> Form<'a> {
    fn of(syntax: Syntax<'a>) -> Self {
        let [mut leading, mut values, mut carries_out, mut trailing] = [const { Vec::new() }; 4];
        for operand in syntax.operands() {
            match (Predicate::parse(operand), values.len()) {
                (None, _) => values.push(operand),
                (Some(_), 0) => leading.push(operand),
                (Some(predicate), 1) => carries_out.extend(predicate.reg.map(|_| operand)),
                (Some(_), _) => trailing.push(operand),
            }
        }
        Self { syntax, leading, values, carries_out, trailing }
    }

    fn has(&self, modifier: &str) -> bool {
        self.syntax.has(modifier)
    }

    fn allows(&self, known: &str) -> Option<()> {
        self.syntax.modifiers().all(|modifier| known.split(' ').any(|listed| listed == modifier)).then_some(())
    }

    /// `result` as the sum of these terms and the carries in.
    fn sum(&self, result: &str, terms: &[&str]) -> Option<Formula> {
        if self.has("X") == self.trailing.is_empty() || !self.leading.is_empty() {
            return None;
        }
        let carries = self.trailing.iter().filter(|carry| !is_false(carry));
        let mut formula = Formula::new(result, sum(terms.iter().chain(carries).copied()));
        if !self.carries_out.is_empty() {
            formula.text += &format!(", carry to {}", self.carries_out.join(" and "));
        }
        Some(formula)
    }

    fn bit_logic(&self) -> Option<Formula> {
        self.allows("LUT NZ")?;
        let [result, a, b, c, table] = self.values[..] else { return None };
        let value = BITS.spell(number(table)?.try_into().ok()?, [a, b, c]);
        let Some(test) = self.leading.first().filter(|test| !is_true(test)) else {
            return Some(Formula::new(result, value));
        };
        let or = self.trailing.first().filter(|other| !is_false(other)).map(|other| format!(" || {other}"));
        let or = or.unwrap_or_default();
        Some(if is_zero(result) {
            Formula::new(test, format!("({value}) != 0{or}")).named("a test of bits")
        } else {
            Formula::new(result, format!("{value}; {test} = {result} != 0{or}"))
        })
    }

    fn predicate_logic(&self) -> Option<Formula> {
        self.allows("LUT")?;
        let [result, second, a, b, c, table, _] = self.syntax.operands().collect::<Vec<_>>()[..] else { return None };
        let value = TRUTHS.spell(number(table)?.try_into().ok()?, [a, b, c]);
        Some(Formula::new(result, if is_true(second) { value } else { format!("{value}; {second} is not known") }))
    }

    fn multiply_add(&self) -> Option<Formula> {
        self.allows("MOV SHL IADD U32 X WIDE HI")?;
        let [result, a, b, c] = self.values[..] else { return None };
        if self.has("WIDE") || self.has("HI") {
            // nvdisasm prints an unsigned factor with a sign.
            let factor = number(b).filter(|_| self.has("U32")).map_or_else(|| b.to_owned(), |b| format!("{b:#x}"));
            let terms = [&*format!("{} * {factor}", plain(a)), &*pair(c)?];
            let is_plain = self.carries_out.is_empty() && self.trailing.is_empty();
            return if self.has("WIDE") {
                self.sum(&pair(result)?, &terms)
            } else {
                is_plain.then(|| Formula::new(result, format!("high({})", sum(terms))))
            };
        }
        let (product, idiom) = match number(b) {
            _ if (is_zero(a) || is_zero(b)) && self.has("X") => ("RZ".to_owned(), Some("adding a carry")),
            _ if (is_zero(a) || is_zero(b)) && c.starts_with('-') && number(c).is_none() => {
                ("RZ".to_owned(), Some("a negation"))
            }
            _ if is_zero(a) || is_zero(b) => ("RZ".to_owned(), Some("a move")),
            Some(1) => (a.to_owned(), Some("an addition")),
            Some(factor) if factor.is_power_of_two() && is_zero(c) && !self.has("X") => {
                (format!("{a} << {}", factor.ilog2()), Some("a shift"))
            }
            _ => (format!("{} * {}", plain(a), plain(b)), None),
        };
        let literal = number(c).filter(|_| idiom == Some("a move")).map(literals::word);
        let formula = self.sum(result, &[&product, literal.as_deref().unwrap_or(c)])?;
        Some(Formula { idiom: idiom.map(|idiom| format!("{idiom}, done by the multiplier")), ..formula })
    }

    fn addition(&self) -> Option<Formula> {
        self.allows("X 64")?;
        let widen = |&value: &&str| {
            if self.has("64") && number(value).is_none() { pair(value) } else { Some(value.to_owned()) }
        };
        let values = self.values.iter().map(widen).collect::<Option<Vec<String>>>()?;
        let (result, terms) = values.split_first()?;
        let formula = self.sum(result, &terms.iter().map(|term| &**term).collect::<Vec<_>>())?;
        let used: Vec<&String> = terms.iter().filter(|term| !is_zero(term)).collect();
        let negated = used.iter().filter(|term| term.starts_with('-')).count();
        Some(match (used.len(), negated) {
            _ if is_zero(result) && self.carries_out.is_empty() => formula.named("does nothing: the result is dropped"),
            _ if self.has("X") => formula.named("an upper word of a wider addition"),
            (1, 1) if number(used[0]).is_none() => formula.named("a negation"),
            (0 | 1, _) => formula.named("a move"),
            (2, 1) => formula.named("a subtraction"),
            (2, 0) if terms.len() == 3 => formula.named("an addition of two values"),
            _ => formula,
        })
    }

    fn shift_add(&self) -> Option<Formula> {
        self.allows("HI X SX32")?;
        let (result, shifted, addend) = match (&self.values[..], self.has("HI"), self.has("SX32")) {
            (&[result, a, b, by], false, false) => (result, format!("({} << {})", plain(a), number(by)?), b),
            // A negated operand is negated across both its words.
            (&[_, a, ..], ..) if a.starts_with(['-', '~']) => return None,
            (&[result, a, b, by], true, true) => {
                (result, format!("(signed {a} >> {})", 32_u32.checked_sub(number(by)?)?), b)
            }
            (&[result, a, b, high, by], true, false) if is_zero(high) => {
                (result, format!("(unsigned {a} >> {})", 32_u32.checked_sub(number(by)?)?), b)
            }
            (&[result, a, b, high, by], true, false) => {
                (result, format!("high({}:{} << {})", plain(high), plain(a), number(by)?), b)
            }
            _ => return None,
        };
        let formula = self.sum(result, &[addend, &shifted])?;
        Some(match (self.has("HI"), self.has("X"), self.carries_out.is_empty()) {
            (false, false, false) => formula.named("the low word of a 64-bit base plus a scaled index"),
            (true, true, true) => formula.named("the high word of a 64-bit base plus a scaled index"),
            _ => formula,
        })
    }

    fn funnel_shift(&self) -> Option<Formula> {
        self.allows("L R HI W U32 S32 U64 S64")?;
        let [result, low, by, high] = self.values[..] else { return None };
        let is_small = number(by).is_some_and(|by| by < 32);
        let by = number(by).map_or_else(|| by.to_owned(), |by| by.to_string());
        let sign = if self.has("S32") || self.has("S64") { "signed" } else { "unsigned" };
        let rotates = low == high && self.has("U32") && (self.has("W") || is_small);
        let low = plain(low);
        let high = plain(high);
        let (value, idiom) = match (self.has("L"), self.has("HI")) {
            // Before sm_70 the high word goes without saying, and the type is never U32.
            (true, false) if self.has("U32") => (format!("{low} << {by}"), "a plain shift left"),
            (true, false) => return None,
            (true, true) if rotates => (format!("{low} rotated left by {by}"), "a rotation"),
            (true, true) => (format!("high({high}:{low} << {by})"), "the high word of a 64-bit shift"),
            (false, true) => (format!("{sign} {high} >> {by}"), "a plain shift right"),
            (false, false) if rotates => (format!("{low} rotated right by {by}"), "a rotation"),
            (false, false) => (format!("low({sign} {high}:{low} >> {by})"), "the low word of a 64-bit shift"),
        };
        let is_extension = !self.has("L") && self.has("HI") && sign == "signed" && by == "31";
        Some(Formula::new(result, value).named(if is_extension { "the sign, spread over a whole word" } else { idiom }))
    }

    fn comparison(&self) -> Option<Formula> {
        self.allows("EQ NE LT LE GT GE EQU NEU LTU LEU GTU GEU AND OR U32 FTZ")?;
        let [result, second, a, b, other] = self.syntax.operands().collect::<Vec<_>>()[..] else { return None };
        let is_integer = self.syntax.opcode.ends_with("ISETP");
        let wide = |value| if self.syntax.opcode == "DSETP" { pair_or_literal(value) } else { plain(value).to_owned() };
        let a = wide(a);
        let b = wide(b);
        // A comparison that is also true of NaN is the negation of its opposite, as in C.
        let test = match self.syntax.modifiers().next()? {
            "EQ" => format!("{a} == {b}"),
            "NE" if is_integer => format!("{a} != {b}"),
            "NE" => format!("({a} < {b} || {a} > {b})"),
            "NEU" => format!("{a} != {b}"),
            "LT" => format!("{a} < {b}"),
            "LE" => format!("{a} <= {b}"),
            "GT" => format!("{a} > {b}"),
            "GE" => format!("{a} >= {b}"),
            "LTU" => format!("!({a} >= {b})"),
            "LEU" => format!("!({a} > {b})"),
            "GTU" => format!("!({a} <= {b})"),
            "GEU" => format!("!({a} < {b})"),
            _ => return None,
        };
        let value = match self.has("AND") {
            true if is_true(other) => test,
            true => format!("{test} && {other}"),
            false if is_false(other) => test,
            false => format!("{test} || {other}"),
        };
        is_true(second).then(|| Formula::new(result, value + if self.has("U32") { ", unsigned" } else { "" }))
    }

    fn simple(&self, opcode: &str) -> Option<Formula> {
        let is_double = matches!(opcode, "DADD" | "DMUL" | "DFMA" | "DMNMX");
        let wide = |&value: &&str| if is_double { pair_or_literal(value) } else { plain(value).to_owned() };
        let values: Vec<String> = self.values.iter().map(wide).collect();
        let values: Vec<&str> = values.iter().map(|value| &**value).collect();
        let (&result, sources) = values.split_first().filter(|_| self.carries_out.is_empty())?;
        let formula = |known: &str, value: String| self.allows(known).map(|()| Formula::new(result, value));
        let added = |term: &str| term.strip_prefix('-').map_or_else(|| format!("+ {term}"), |term| format!("- {term}"));
        match (opcode, sources, &self.trailing[..]) {
            ("FADD" | "DADD", [a, b], []) => formula(ROUNDINGS, format!("{a} {}", added(b))),
            ("FMUL" | "DMUL", [a, b], []) => formula(ROUNDINGS, format!("{a} * {b}")),
            ("FFMA" | "DFMA", [a, b, c], []) => formula(ROUNDINGS, format!("{a} * {b} {}", added(c))),
            ("SEL" | "FSEL", [a, b], [test]) => formula("FTZ", format!("{test} ? {a} : {b}")),
            ("FMNMX" | "FMNMX3" | "DMNMX" | "IMNMX" | "VIMNMX" | "VIMNMX3", _, [test]) => {
                let name = if is_true(test) { "min" } else { is_false(test).then_some("max")? };
                formula("FTZ NAN U32 S32", format!("{name}({})", sources.join(", ")))
            }
            ("MOV" | "MOV32I", [value], []) => formula("", number(value).map_or((*value).to_owned(), literals::word)),
            ("CS2R", ["SRZ"], []) => {
                self.allows("")?;
                Some(Formula::new(&pair(result)?, "0").named("zeroes two registers at once"))
            }
            ("HFMA2", ["-RZ", "0", high, low], []) => {
                let bits = literals::half_bits(high)? << 16 | literals::half_bits(low)?;
                Some(formula("MMA", literals::word(bits))?.named("loads a 32-bit constant, written as two halves"))
            }
            ("HADD2", ["-RZ", half], []) if self.has("F32") => {
                Some(formula("F32", format!("float({half})"))?.named("converts a 16-bit float to a 32-bit one"))
            }
            ("PRMT", [_, selector, _], []) => {
                let (value, idiom) = literals::permutation(self.values[1], number(selector)?, self.values[3]);
                Some(Formula { idiom, ..formula("", value)? })
            }
            _ => None,
        }
    }
}

fn is_zero(operand: &str) -> bool {
    matches!(operand, "RZ" | "URZ")
}

fn is_true(operand: &str) -> bool {
    matches!(operand, "PT" | "UPT")
}

fn is_false(operand: &str) -> bool {
    matches!(operand, "!PT" | "!UPT")
}

fn plain(operand: &str) -> &str {
    if is_zero(operand) { "0" } else { operand }
}

/// `-R5:R4` for `-R4`. `None` for a literal, whose high word is not printed.
fn pair(operand: &str) -> Option<String> {
    let name = operand.trim_matches(['-', '~', '|']);
    if is_zero(name) || name.starts_with("c[") {
        return Some(operand.to_owned());
    }
    let low = Reg::parse(name)?;
    let high = Reg::new(low.file(), low.number() + 1)?;
    Some(operand.replace(name, &format!("{high}:{low}")))
}

fn pair_or_literal(operand: &str) -> String {
    pair(plain(operand)).unwrap_or_else(|| plain(operand).to_owned())
}

/// Leaves zeros out, and writes a negative term as a subtraction.
fn sum<'a>(terms: impl IntoIterator<Item = &'a str>) -> String {
    let mut terms = terms.into_iter().filter(|term| !is_zero(term));
    let first = terms.next().unwrap_or("0").to_owned();
    terms.fold(first, |sum, term| match term.strip_prefix('-') {
        Some(term) => format!("{sum} - {term}"),
        None => format!("{sum} + {term}"),
    })
}
