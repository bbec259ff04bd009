//! The opcode table. To teach sasscope an opcode, add its name to a row or add a row, and add a
//! line each to `forms.txt` and `src/describe/opcodes.txt`. [`Slot`] explains how operands fill a row.

use super::row::Class::{self, *};
use super::row::Row;
use super::row::Slot::{self, Gate, In, InMask, Maybe, Merge, Out, OutMask, OutP, Pointer};
use super::width::Width::*;

const fn op(names: &'static str, class: Class, slots: &'static [Slot]) -> Row {
    Row { names, class, slots }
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
const NO_RESULT: &[Slot] = &[];

pub const TABLE: &[Row] = &[
    // Floating point
    op("FADD FMUL FFMA FMNMX FMNMX3 FSEL FSET FCMP FSWZADD FSWZ FHADD FHFMA", Float, SCALAR),
    op("FADD32I FMUL32I FFMA32I", Float, SCALAR),
    op("FADD2 FMUL2 FFMA2", Float, &[OUT2, In(Packed), In(Packed), In(Packed)]),
    op("FSETP FCHK", Float, TEST),
    op("DADD DMUL DFMA DMNMX", Double, &[OUT2, IN2, IN2, IN2]),
    op("DSET", Double, &[OUT1, IN2, IN2]),
    op("DSETP", Double, &[OutP, OutP, IN2, IN2]),
    op("HADD2 HMUL2 HFMA2 HMNMX2 VHMNMX HSET2 HADD2_32I HMUL2_32I HFMA2_32I", Half, SCALAR),
    op("HADD2.MRG_H0 HADD2.MRG_H1 HMUL2.MRG_H0 HMUL2.MRG_H1 HFMA2.MRG_H0 HFMA2.MRG_H1", Half, &[Merge]),
    op("HSETP2", Half, TEST),
    op("MUFU RRO", Special, SCALAR),
    // Integers
    op("IADD IADD3 IMNMX", Integer, SIZED),
    op("ISETP", Integer, &[OutP, OutP, In(Size), In(Size)]),
    op("IMAD IMUL IABS IDP IDP4A LEA ISCADD ISUB ISAD ISET ICMP XMAD IMADSP", Integer, SCALAR),
    op("IMAD.WIDE IMUL.WIDE", Integer, &[OUT2, OutP, IN1, IN1, IN2]),
    op("IMAD.HI", Integer, &[OUT1, OutP, IN1, IN1, In(PairSinceVolta)]),
    op("LOP LOP3 SHF SHL SHR BFE BFI BMSK BREV FLO POPC SGXT", Integer, SCALAR),
    op("IADD32I IMUL32I IMAD32I ISCADD32I LOP32I", Integer, SCALAR),
    op("VIADD VIADDMNMX VIMNMX VIMNMX3 VISET", Integer, SCALAR),
    op("VABSDIFF VABSDIFF4 VADD VMAD VMNMX VSET VSHL VSHR", Integer, SCALAR),
    op("VSETP", Integer, TEST),
    // Conversions, moves and predicates
    op("F2F F2I I2F I2I FRND", Conversion, &[Out(To), In(From)]),
    op("F2FP F2IP I2FP I2IP", Conversion, SCALAR),
    op("MOV SEL", Move, SIZED),
    op("MOV32I PRMT SHFL MOVM S2R CS2R.32", Move, SCALAR),
    op("CS2R", Move, &[Out(PairSinceVolta)]),
    op("PLOP3 PSETP CSETP", Predicate, TEST),
    op("PSET CSET", Predicate, &[OUT1]),
    op("P2R", Predicate, &[OUT1, InMask]),
    op("R2P", Predicate, &[OutMask]),
    // The uniform datapath
    op("UIADD3 UIMNMX UMOV USEL", Uniform, SIZED),
    op("UISETP", Uniform, &[OutP, OutP, In(Size), In(Size)]),
    op("UIMAD UIABS ULEA ULOP ULOP3 ULOP32I USHF USHL USHR UBMSK UBREV UFLO UPOPC USGXT UPRMT", Uniform, SCALAR),
    op("UIMAD.WIDE", Uniform, &[OUT2, OutP, IN1, IN1, IN2]),
    op("UIMAD.HI", Uniform, &[OUT1, OutP, IN1, IN1, IN2]),
    op("UFADD UFMUL UFFMA UFMNMX UFSEL UFSET UVIADD UVIMNMX UF2FP UF2IP UI2FP UI2IP", Uniform, SCALAR),
    op("UF2F UF2I UI2F UI2I UFRND", Uniform, &[Out(To), In(From)]),
    op("UFSETP UPLOP3 UPSETP", Uniform, TEST),
    op("R2UR S2UR CS2UR.32 REDUX CREDUX", Uniform, SCALAR),
    op("VOTEU", Uniform, &[OUT1, OutP]),
    op("CS2UR ULEPC", Uniform, &[OUT2]),
    op("ULDC LDCU", Uniform, &[Out(Size), IN2]),
    op("UP2UR", Uniform, &[OUT1, InMask]),
    op("UR2UP", Uniform, &[OutMask]),
    // Matrix products by a warp
    op("HMMA IMMA BMMA DMMA", Tensor, &[Out(MatrixC), In(MatrixA), In(MatrixB), In(MatrixC)]),
    op("QMMA OMMA", Tensor, &[Out(MatrixC), In(MatrixA), In(MatrixB), In(MatrixC), In(Metadata)]),
    // By a warpgroup
    op("HGMMA IGMMA QGMMA BGMMA", Tensor, &[Out(MatrixC), Maybe(MatrixA), IN4, In(MatrixC)]),
    // In tensor memory
    op("UTCHMMA UTCIMMA UTCQMMA UTCOMMA", Tensor, &[In(MatrixHandle), IN2, IN1, IN1, IN1, In(MatrixExtra)]),
    op("LDTM", Tensor, &[Out(Columns)]),
    op("LDTM.STAT", Tensor, &[OUT1, Out(Columns)]),
    op("STTM", Tensor, &[IN1, In(Columns)]),
    op("UTCCP", Tensor, &[IN1, IN2]),
    op("UTCATOMSWS", Tensor, SCALAR),
    op("UTCSHIFT", Tensor, NO_RESULT),
    // Global and generic memory
    op("LDG LDGMC", GlobalMemory, &[OutP, Out(Size), Pointer, Gate]),
    op("LDG.256", GlobalMemory, &[OutP, OUT4, OUT4, Pointer, Gate]),
    op("STG RED REDG USTGR UREDGR", GlobalMemory, &[Pointer, In(Size)]),
    op("STG.256", GlobalMemory, &[Pointer, IN4, IN4]),
    op("ATOMG", GlobalMemory, &[OutP, Out(Size), Pointer, In(Size), In(Size)]),
    op("LDGSTS", GlobalMemory, &[IN1, Pointer, Gate]),
    op("LD", GenericMemory, &[Out(Size), Pointer]),
    op("ST", GenericMemory, &[Pointer, In(Size)]),
    op("ATOM", GenericMemory, &[OutP, Out(Size), Pointer, In(Size), In(Size)]),
    op("QSPC", GenericMemory, &[OutP, OUT1, Pointer]),
    op("CCTL", GenericMemory, &[Pointer]),
    // Bulk and tensor copies
    op("UBLKCP UBLKRED", GlobalMemory, &[IN2, In(BulkSource)]),
    op("UBLKPF UBLKL2CCTL UTMACCTL", GlobalMemory, &[IN2]),
    op("UTMALDG", GlobalMemory, &[In(TensorBox(2)), IN2]),
    op("UTMASTG UTMAREDG", GlobalMemory, &[In(TensorBox(1)), IN2]),
    op("UTMAPF UTMAL2CCTL", GlobalMemory, &[In(TensorBox(0)), IN2]),
    // Shared, local and constant memory
    op("LDS LDSLK", SharedMemory, &[OutP, Out(Size)]),
    op("STS STSCUL", SharedMemory, &[OutP, IN1, In(Size)]),
    op("ATOMS", SharedMemory, &[OutP, Out(Size), IN1, In(Size), In(Size)]),
    op("STAS REDAS", SharedMemory, &[IN2, In(Size)]),
    op("LDSM", SharedMemory, &[Out(Fragments)]),
    op("STSM", SharedMemory, &[IN1, In(Fragments)]),
    op("UMEMSETS", SharedMemory, NO_RESULT),
    op("LDL", LocalMemory, &[Out(Size)]),
    op("STL", LocalMemory, &[IN1, In(Size)]),
    op("CCTLL", LocalMemory, NO_RESULT),
    op("LDC", ConstantMemory, &[Out(Size)]),
    // Textures and surfaces
    op("TEX TLD TLD4 TXD TXQ TMML TEXS TLDS TLD4S", Texture, &[Slot::Texture]),
    op("SULD", Texture, &[OutP, Out(Texel), In(Coordinates)]),
    op("SUST SURED", Texture, &[In(Coordinates), In(Texel)]),
    op("SUATOM", Texture, &[OutP, Out(Size), In(Coordinates), In(Texel)]),
    op("CCTLT", Texture, NO_RESULT),
    // Synchronization
    op("VOTE B2R", Sync, &[OUT1, OutP]),
    op("ELECT", Sync, &[OutP, OUT1]),
    op("MATCH", Sync, &[OutP, OUT1, In(Size)]),
    op("SYNCS.ARRIVE USYNCS.ARRIVE", Sync, &[OUT2]),
    op("SYNCS.EXCH USYNCS.EXCH", Sync, &[OUT2, IN1, IN2]),
    op("SYNCS.PHASECHK USYNCS.PHASECHK", Sync, TEST),
    op("SYNCS.CCTL USYNCS.CCTL ARRIVES", Sync, NO_RESULT),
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
    op("NOP PMTRIG SAM RAM USETSHMSZ UVIRTCOUNT UGETNEXTWORKID", Misc, NO_RESULT),
    op("USETMAXREG", Misc, TEST),
    op("GETLMEMBASE", Misc, &[OUT2]),
    op("SETLMEMBASE", Misc, &[IN2]),
];
