use super::{Finding, Kind};
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::LocalArray;
use crate::insight::{Cause, Language, StackObject, function_at};

impl Explainer<'_> {
    pub(super) fn word_local_array(&self, LocalArray { object }: &LocalArray) -> Finding {
        let name = self.object_name(object);
        let size = object.bytes.map(|bytes| format!(" ({bytes} B)")).unwrap_or_default();
        let subject = name.as_deref().unwrap_or("A variable");
        let because = self.why_on_the_stack(object).map(|why| format!(": {why}")).unwrap_or_default();
        let accesses = match series(self.places(&[&object.rows[..], &object.generic_rows].concat())) {
            _ if object.place.is_none() => {
                format!("Variables on the stack are used at {}.", series(self.places(&object.rows)))
            }
            places if places.is_empty() => "Only the callee touches it.".to_owned(),
            places => format!("It is used at {places}."),
        };
        let indexing = object.indexing_row.filter(|_| object.cause != Cause::Indexed);
        let also = indexing.map(|row| format!(" Its index at {} is known only at run time, too.", self.place(row)));
        let doubt = match object.place {
            None if self.analysis.kernel.code.ptx.is_none() => " A cubin with line info gives each one's size.",
            _ => "",
        };
        Finding {
            kind: Kind::LocalArray,
            stake: self.stake_of(&object.rows),
            headline: format!("{subject}{size} lives in local memory{because}."),
            evidence: format!(
                "{accesses}{} This is not a spill, so more registers would not help.{doubt}",
                also.unwrap_or_default()
            ),
            remedy: self.off_the_stack(object, name.as_deref().unwrap_or("it")),
            row: Some(object.row),
        }
    }

    pub(super) fn object_name(&self, object: &StackObject) -> Option<String> {
        let names = Vec::from_iter(self.insight.stack_names.get(object).iter().map(|name| format!("`{name}`")));
        (!names.is_empty()).then(|| names.join(" or "))
    }

    pub(super) fn why_on_the_stack(&self, object: &StackObject) -> Option<String> {
        let place = self.place(object.row);
        Some(match &object.cause {
            Cause::Passed(Some(callee)) => format!("its address is passed to `{callee}` at {place}"),
            Cause::Passed(None) => format!("its address is passed to a call through a pointer at {place}"),
            Cause::Stored => format!("its address is stored in memory at {place}"),
            Cause::Selected => format!("the pointer used at {place} may hold its address or another"),
            Cause::Indexed => format!("its index at {place} is known only at run time"),
            Cause::InCallee => format!("{} reaches it through a pointer at {place}", self.function_words(object.row)),
            Cause::AddressTaken => "an address on the stack is taken".to_owned(),
            Cause::Unknown => return None,
        })
    }

    /// For a row of a function that was not inlined.
    pub(super) fn function_words(&self, row: usize) -> String {
        function_at(self.analysis, row).map_or_else(|| "a called function".to_owned(), |name| format!("`{name}`"))
    }

    pub(super) fn spell_inlining(&self, callee: &str) -> Option<String> {
        match self.language() {
            Language::Cuda | Language::Cutlass => Some(format!("make {callee} __forceinline__")),
            Language::Julia => Some(format!("mark {callee} @inline")),
            Language::Triton => Some(format!("remove noinline=True from {callee}")),
            Language::Inductor => None,
        }
    }

    /// Triton has no local arrays of the user's, and CUTLASS's are in the library.
    fn off_the_stack(&self, object: &StackObject, name: &str) -> Option<String> {
        let unroll = match self.language() {
            Language::Cuda => "#pragma unroll",
            Language::Julia => "@unroll",
            Language::Cutlass if self.is_users(object.row) => "CUTLASS_PRAGMA_UNROLL",
            Language::Cutlass | Language::Triton | Language::Inductor => return None,
        };
        match &object.cause {
            Cause::Passed(Some(callee)) => {
                let callee = format!("`{callee}`");
                let is_recursive = self.analysis.has_recursion();
                self.spell_inlining(&callee)
                    .filter(|_| !is_recursive)
                    .map(|inline| format!("{inline}, or pass it values"))
            }
            Cause::Selected => {
                Some(format!("choose between the values at {}, not their addresses", self.place(object.row)))
            }
            Cause::Indexed => Some(format!(
                "if the index is a loop's counter, unroll that loop fully ({unroll}, with constant bounds). \
                 If it comes from data, keep {name} in shared memory, with the thread's index last"
            )),
            Cause::Passed(None) | Cause::Stored | Cause::InCallee | Cause::AddressTaken | Cause::Unknown => None,
        }
    }

    fn is_users(&self, row: usize) -> bool {
        self.analysis.kernel.code.location(row).is_some_and(|location| location.author == crate::sass::Author::User)
    }
}
