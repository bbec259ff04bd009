//! The opcode table. To teach sasscope an opcode, add its name to a row or add a row, and add a
//! line each to `forms.txt` and `src/describe/opcodes.txt`. [`Slot`] explains how operands fill a row.

use super::row::Class::{self, *};
use super::row::Operation::{self, *};
use super::row::Slot::{self, Gate, In, InMask, Maybe, Merge, Out, OutMask, OutP, Pointer};
use super::row::{Pipe, Row};
use super::width::Width::*;

const fn op(names: &'static str, class: Class, slots: &'static [Slot]) -> Row {
    does(Other, names, class, slots)
}

const fn does(operation: Operation, names: &'static str, class: Class, slots: &'static [Slot]) -> Row {
    Row { names, class, operation, pipe: Pipe::of(class), slots }
}

const OUT1: Slot = Out(N(1));
const OUT2: Slot = Out(N(2));
const OUT4: Slot = Out(N(4));
const IN1: Slot = In(N(1));
const IN2: Slot = In(N(2));
const IN4: Slot = In(N(4));

/// One 32-bit result, and any predicate results before or after it.
const SCALAR: &[Slot] = &[OutP, OutP, OUT1, OutP, OutP];
/// The same, but `.64` or a 64-bit type widens the result and the sources.
const SIZED: &[Slot] = &[OutP, OutP, Out(Size), OutP, OutP, In(Size), In(Size), In(Size)];
/// Two predicate results.
const TEST: &[Slot] = &[OutP, OutP];
const FLOAT_PAIRS: &[Slot] = &[OUT2, In(Packed), In(Packed), In(Packed)];
const DOUBLES: &[Slot] = &[OUT2, IN2, IN2, IN2];
const NO_RESULT: &[Slot] = &[];

pub const TABLE: &[Row] = &[
    // Floating point
    does(Add, "FADD FADD32I", Float, SCALAR),
    does(Multiply, "FMUL FMUL32I", Float, SCALAR),
    does(MultiplyAdd, "FFMA FFMA32I", Float, SCALAR),
    op("FSWZADD FSWZ FHADD FHFMA", Float, SCALAR),
    op("FMNMX FMNMX3 FSEL FSET FCMP", Float, SCALAR).on(Pipe::Alu),
    does(Add, "FADD2", Float, FLOAT_PAIRS),
    does(Multiply, "FMUL2", Float, FLOAT_PAIRS),
    does(MultiplyAdd, "FFMA2", Float, FLOAT_PAIRS),
    op("FSETP", Float, TEST).on(Pipe::Alu),
    op("FCHK", Float, TEST).on(Pipe::Special),
    does(Add, "DADD", Double, DOUBLES),
    does(Multiply, "DMUL", Double, DOUBLES),
    does(MultiplyAdd, "DFMA", Double, DOUBLES),
    op("DMNMX", Double, DOUBLES),
    op("DSET", Double, &[OUT1, IN2, IN2]),
    op("DSETP", Double, &[OutP, OutP, IN2, IN2]),
    does(Add, "HADD2 HADD2_32I", Half, SCALAR),
    does(Multiply, "HMUL2 HMUL2_32I", Half, SCALAR),
    does(MultiplyAdd, "HFMA2 HFMA2_32I", Half, SCALAR),
    op("HMNMX2 VHMNMX HSET2", Half, SCALAR),
    does(Add, "HADD2.MRG_H0 HADD2.MRG_H1", Half, &[Merge]),
    does(Multiply, "HMUL2.MRG_H0 HMUL2.MRG_H1", Half, &[Merge]),
    does(MultiplyAdd, "HFMA2.MRG_H0 HFMA2.MRG_H1", Half, &[Merge]),
    op("HSETP2", Half, TEST),
    op("MUFU RRO", Special, SCALAR),
    // Integers
    op("IADD IADD3 IMNMX", Integer, SIZED),
    op("ISETP", Integer, &[OutP, OutP, In(Size), In(Size)]),
    does(IntegerMultiplyAdd, "IMAD", Integer, SCALAR).on(Pipe::FmaHeavy),
    does(SumOfProducts, "IDP", Integer, SCALAR).on(Pipe::FmaHeavy),
    op("IMUL IDP4A XMAD IMADSP", Integer, SCALAR).on(Pipe::FmaHeavy),
    op("IABS LEA ISCADD ISUB ISAD ISET ICMP", Integer, SCALAR),
    does(IntegerMultiplyAdd, "IMAD.WIDE", Integer, &[OUT2, OutP, IN1, IN1, IN2]).on(Pipe::WideMultiply),
    op("IMUL.WIDE", Integer, &[OUT2, OutP, IN1, IN1, IN2]).on(Pipe::WideMultiply),
    op("IMAD.HI", Integer, &[OUT1, OutP, IN1, IN1, In(PairSinceVolta)]).on(Pipe::WideMultiply),
    op("LOP LOP3 SHF SHL SHR BFE BFI BMSK SGXT", Integer, SCALAR),
    op("BREV FLO POPC", Integer, SCALAR).on(Pipe::Special),
    op("IADD32I IMUL32I IMAD32I ISCADD32I LOP32I", Integer, SCALAR),
    op("VIADD", Integer, SCALAR).on(Pipe::FmaHeavy),
    op("VIADDMNMX VIMNMX VIMNMX3 VISET", Integer, SCALAR),
    op("VABSDIFF VABSDIFF4 VADD VMAD VMNMX VSET VSHL VSHR", Integer, SCALAR),
    op("VSETP", Integer, TEST),
    // Conversions, moves and predicates
    op("F2F F2I I2F I2I FRND", Conversion, &[Out(To), In(From)]),
    op("F2FP F2IP I2FP I2IP", Conversion, SCALAR).on(Pipe::Alu),
    does(IntegerMultiplyAdd, "IMAD.MOV", Move, SCALAR).on(Pipe::FmaHeavy),
    does(Copy, "MOV", Move, SIZED),
    op("SEL", Move, SIZED),
    op("MOV32I PRMT CS2R.32", Move, SCALAR),
    op("MOVM S2R", Move, SCALAR).on(Pipe::Unlimited),
    op("SHFL", Move, SCALAR).on(Pipe::Shuffle),
    op("CS2R", Move, &[Out(PairSinceVolta)]),
    op("PLOP3 PSETP CSETP", Predicate, TEST),
    op("PSET CSET", Predicate, &[OUT1]),
    op("P2R", Predicate, &[OUT1, InMask]),
    op("R2P", Predicate, &[OutMask]),
    // The uniform datapath
    op("UIADD3 UIMNMX USEL", Uniform, SIZED),
    does(Copy, "UMOV", Uniform, SIZED),
    does(Copy, "R2UR", Uniform, SCALAR),
    op("UISETP", Uniform, &[OutP, OutP, In(Size), In(Size)]),
    op("UIMAD UIABS ULEA ULOP ULOP3 ULOP32I USHF USHL USHR UBMSK UBREV UFLO UPOPC USGXT UPRMT", Uniform, SCALAR),
    op("UIMAD.WIDE", Uniform, &[OUT2, OutP, IN1, IN1, IN2]),
    op("UIMAD.HI", Uniform, &[OUT1, OutP, IN1, IN1, IN2]),
    op("UFADD UFMUL UFFMA UFMNMX UFSEL UFSET UVIADD UVIMNMX UF2FP UF2IP UI2FP UI2IP", Uniform, SCALAR),
    op("UF2F UF2I UI2F UI2I UFRND", Uniform, &[Out(To), In(From)]),
    op("UFSETP UPLOP3 UPSETP", Uniform, TEST),
    op("S2UR CS2UR.32 REDUX CREDUX", Uniform, SCALAR),
    op("VOTEU", Uniform, &[OUT1, OutP]),
    op("CS2UR ULEPC", Uniform, &[OUT2]),
    does(Load, "ULDC LDCU", Uniform, &[Out(Size), IN2]),
    op("UP2UR", Uniform, &[OUT1, InMask]),
    op("UR2UP", Uniform, &[OutMask]),
    // Matrix products by a warp
    does(SumOfProducts, "HMMA IMMA BMMA DMMA", Tensor, &[Out(MatrixC), In(MatrixA), In(MatrixB), In(MatrixC)]),
    does(SumOfProducts, "QMMA OMMA", Tensor, &[Out(MatrixC), In(MatrixA), In(MatrixB), In(MatrixC), In(Metadata)]),
    // By a warpgroup
    does(WarpgroupMma, "HGMMA IGMMA QGMMA BGMMA", Tensor, &[Out(MatrixC), Maybe(MatrixA), IN4, In(MatrixC)]),
    // In tensor memory
    op("UTCHMMA UTCIMMA UTCQMMA UTCOMMA", Tensor, &[In(MatrixHandle), IN2, IN1, IN1, IN1, In(MatrixExtra)]),
    does(Load, "LDTM", Tensor, &[Out(Columns)]),
    does(Load, "LDTM.STAT", Tensor, &[OUT1, Out(Columns)]),
    does(Store, "STTM", Tensor, &[IN1, In(Columns)]),
    op("UTCCP", Tensor, &[IN1, IN2]),
    op("UTCATOMSWS", Tensor, SCALAR),
    op("UTCSHIFT", Tensor, NO_RESULT),
    // Global and generic memory
    does(Load, "LDG LDGMC", GlobalMemory, &[OutP, Out(Size), Pointer, Gate]),
    does(Load, "LDG.256", GlobalMemory, &[OutP, OUT4, OUT4, Pointer, Gate]),
    does(Store, "STG USTGR", GlobalMemory, &[Pointer, In(Size)]),
    does(Access, "RED REDG UREDGR", GlobalMemory, &[Pointer, In(Size)]),
    does(Store, "STG.256", GlobalMemory, &[Pointer, IN4, IN4]),
    does(Access, "ATOMG", GlobalMemory, &[OutP, Out(Size), Pointer, In(Size), In(Size)]),
    does(Load, "LDGSTS", GlobalMemory, &[IN1, Pointer, Gate]),
    does(Load, "LD", GenericMemory, &[Out(Size), Pointer]),
    does(Store, "ST", GenericMemory, &[Pointer, In(Size)]),
    does(Access, "ATOM", GenericMemory, &[OutP, Out(Size), Pointer, In(Size), In(Size)]),
    op("QSPC", GenericMemory, &[OutP, OUT1, Pointer]),
    op("CCTL", GenericMemory, &[Pointer]),
    // Bulk and tensor copies
    does(Access, "UBLKCP UBLKRED", GlobalMemory, &[IN2, In(BulkSource)]),
    does(Access, "UBLKPF UBLKL2CCTL UTMACCTL", GlobalMemory, &[IN2]),
    does(Load, "UTMALDG", GlobalMemory, &[In(TensorBox(2)), IN2]),
    does(Access, "UTMASTG UTMAREDG", GlobalMemory, &[In(TensorBox(1)), IN2]),
    does(Access, "UTMAPF UTMAL2CCTL", GlobalMemory, &[In(TensorBox(0)), IN2]),
    // Shared, local and constant memory
    does(Load, "LDS LDSLK", SharedMemory, &[OutP, Out(Size)]),
    does(Store, "STS STSCUL", SharedMemory, &[OutP, IN1, In(Size)]),
    does(Access, "ATOMS", SharedMemory, &[OutP, Out(Size), IN1, In(Size), In(Size)]),
    does(Access, "STAS REDAS", SharedMemory, &[IN2, In(Size)]),
    does(Load, "LDSM", SharedMemory, &[Out(Fragments)]),
    does(Store, "STSM", SharedMemory, &[IN1, In(Fragments)]),
    op("UMEMSETS", SharedMemory, NO_RESULT),
    does(Load, "LDL", LocalMemory, &[Out(Size)]),
    does(Store, "STL", LocalMemory, &[IN1, In(Size)]),
    op("CCTLL", LocalMemory, NO_RESULT),
    does(Load, "LDC", ConstantMemory, &[Out(Size)]),
    // Textures and surfaces
    does(Load, "TEX TLD TLD4 TXD TEXS TLDS TLD4S", Texture, &[Slot::Texture]),
    op("TXQ TMML", Texture, &[Slot::Texture]),
    does(Load, "SULD", Texture, &[OutP, Out(Texel), In(Coordinates)]),
    does(Access, "SUST SURED", Texture, &[In(Coordinates), In(Texel)]),
    does(Access, "SUATOM", Texture, &[OutP, Out(Size), In(Coordinates), In(Texel)]),
    op("CCTLT", Texture, NO_RESULT),
    // Synchronization
    op("VOTE B2R", Sync, &[OUT1, OutP]),
    op("ELECT", Sync, &[OutP, OUT1]),
    op("MATCH", Sync, &[OutP, OUT1, In(Size)]),
    op("SYNCS.ARRIVE USYNCS.ARRIVE", Sync, &[OUT2]),
    op("SYNCS.EXCH USYNCS.EXCH", Sync, &[OUT2, IN1, IN2]),
    op("SYNCS.PHASECHK USYNCS.PHASECHK", Sync, TEST),
    op("SYNCS.CCTL USYNCS.CCTL ARRIVES", Sync, NO_RESULT),
    does(WarpgroupFence, "WARPGROUP.ARRIVE", Sync, NO_RESULT),
    op("BAR R2B UCGABAR_ARV UCGABAR_WAIT UTCBAR WARPGROUP WARPGROUPSET", Sync, NO_RESULT),
    op("DEPBAR LDGDEPBAR TEXDEPBAR MEMBAR ERRBAR CGAERRBAR FENCE UTMACMDFLUSH", Sync, NO_RESULT),
    op("WARPSYNC ENDCOLLECTIVE NANOSLEEP ACQBULK ACQSHMINIT PREEXIT", Sync, NO_RESULT),
    // Control
    op("BRA JMP EXIT KILL KIL RTT BPT BSSY BSYNC BREAK YIELD", Control, NO_RESULT),
    op("CAL JCAL PRET SSY SYNC PBK BRK PCNT CONT PEXIT", Control, NO_RESULT),
    op("CALL RET BRX JMX BRXU JMXU", Control, &[In(PairSinceVolta)]),
    op("LEPC", Control, &[Out(PairSinceVolta)]),
    op("BMOV RPCMOV", Control, &[Out(Size), In(Size), In(Size)]),
    // The rest
    does(Nop, "NOP", Misc, NO_RESULT),
    op("PMTRIG SAM RAM USETSHMSZ UVIRTCOUNT UGETNEXTWORKID", Misc, NO_RESULT),
    does(SetBudget, "USETMAXREG", Misc, TEST),
    op("GETLMEMBASE", Misc, &[OUT2]),
    op("SETLMEMBASE", Misc, &[IN2]),
];
