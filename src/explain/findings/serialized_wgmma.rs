use super::{Finding, Kind, Stake};
use crate::explain::Explainer;
use crate::insight::Language;
use crate::insight::diagnoses::{SerialCause, SerializedWgmma};

const DOUBT: &str = " A source that waits after each gives the same code, and only the PTX that -lineinfo embeds tells \
                     them apart.";

impl Explainer<'_> {
    pub(super) fn word_serialized_wgmma(&self, fact: &SerializedWgmma) -> Finding {
        let at = fact.culprit.map(|row| format!(" at {}", self.place(row))).unwrap_or_default();
        let cause = match fact.cause {
            SerialCause::Call => {
                format!("the call{at}, as ptxas keeps no wgmma running in a function with such a call")
            }
            SerialCause::DebugBuild => "that it is a debug build".to_owned(),
            SerialCause::Callee => "that they are in a function that is not inlined".to_owned(),
            SerialCause::Registers => {
                "too few registers for all the accumulators at once, as it also spills".to_owned()
            }
            SerialCause::AccumulatorUsed => format!("an accumulator that is used{at} before the wait for its wgmma"),
            SerialCause::InputWritten => format!("an input that is written{at} after the fence, while a wgmma runs"),
            SerialCause::NoFence => format!("a wgmma{at} with no fence before it"),
            SerialCause::Branch => {
                format!("the branch{at} between a wgmma and its wait, or a path that joins it with other accumulators")
            }
            SerialCause::Unknown => String::new(),
        };
        let cause = match fact.cause {
            SerialCause::Unknown => "The code does not show the cause.".to_owned(),
            _ => format!("The likely cause is {cause}."),
        };
        let (hedge, doubt) = if fact.is_certain { ("", "") } else { ("probably ", DOUBT) };
        let each = match fact.mmas.len() {
            1 => "it is waited for as soon as it starts".to_owned(),
            count => format!("each of the {count} is waited for before the next starts"),
        };
        Finding {
            kind: Kind::SerializedWgmma,
            stake: Stake::Overriding,
            headline: format!("ptxas has {hedge}serialised wgmma: {each}."),
            evidence: format!("{cause}{doubt}"),
            remedy: Some(self.against_serial_wgmma(fact.cause).to_owned()),
            row: fact.culprit.or(fact.mmas.first().copied()),
        }
    }

    fn against_serial_wgmma(&self, cause: SerialCause) -> &'static str {
        use Language::{Cuda, Cutlass, Inductor, Julia, Triton};
        use SerialCause as C;
        match (cause, self.language()) {
            (C::DebugBuild, _) => "judge speed on an optimised build, with line info in place of debug info",
            (C::Call, Cuda | Cutlass) => {
                "remove the call: delete a printf, build with -DNDEBUG for an assert, or make a function __forceinline__"
            }
            (C::Call, Triton | Inductor) => {
                "remove tl.device_print, tl.device_assert and noinline=True, and unset TRITON_DEBUG"
            }
            (C::Call, Julia) => "remove the call: delete a @cuprintf, use @inbounds, or make a function @inline",
            (C::Callee, Cuda | Cutlass) => "make that function __forceinline__, in the kernel's own file",
            (C::Callee, Triton | Inductor) => "remove noinline=True from that function",
            (C::Callee, Julia) => "make that function @inline",
            (C::Registers, Cuda | Julia) => "fewer accumulators in each warpgroup, or a higher register limit",
            (C::Registers, Cutlass) => "a smaller TileShape, or more consumer warpgroups to share it",
            (C::Registers, Triton | Inductor) => "smaller blocks in tl.dot, or a higher num_warps",
            (C::Unknown, _) | (_, Triton | Inductor) => "read ptxas's own note, C7510 to C7520, which names the cause",
            (C::AccumulatorUsed, Cutlass) => "move that use after the warpgroup_wait that covers its wgmma",
            (C::AccumulatorUsed, _) => "move that use after the wgmma.wait_group that covers its wgmma",
            (C::InputWritten, Cutlass) => "compute every input before warpgroup_arrive(), each in registers of its own",
            (C::InputWritten, _) => "compute every input before wgmma.fence, each in registers of its own",
            (C::NoFence, Cutlass) => "call warpgroup_arrive() before each batch",
            (C::NoFence, _) => "put wgmma.fence before each batch",
            (C::Branch, _) => "keep the fence, the batch, the commit and the wait on one path",
        }
    }
}
