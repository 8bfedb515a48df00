//! What each WebAssembly operator becomes. Most become the opcode of the same name.

use vm_core::Word;
use wasmparser::{FrameKind, MemArg, Operator, Result, VisitOperator, VisitSimdOperator};

use super::objects::{
    ARRAY_GET, ARRAY_GET_SIGNED, ARRAY_SET, ELEMENTS, STRUCT_GET, STRUCT_GET_SIGNED, STRUCT_SET,
};
use super::references::{Cast, GLOBAL_GET, GLOBAL_SET, REF_AS_NON_NULL, REF_IS_NULL};
use super::translator::Translator;
use crate::machine::Op;

/// Expands to what the translator `$t` does for one operator.
#[rustfmt::skip]
macro_rules! operator {
    ($t:ident mvp Nop) => { () };
    ($t:ident mvp Block $ty:ident) => { $t.open(FrameKind::Block, $ty) };
    ($t:ident mvp Loop $ty:ident) => { $t.open(FrameKind::Loop, $ty) };
    ($t:ident mvp If $ty:ident) => { $t.open(FrameKind::If, $ty) };
    ($t:ident mvp Else) => { $t.start_else() };
    ($t:ident mvp End) => { $t.close() };
    ($t:ident mvp Br $depth:ident) => { $t.branch($depth) };
    ($t:ident mvp BrIf $depth:ident) => { $t.branch_if($depth) };
    ($t:ident mvp BrTable $table:ident) => { $t.branch_table(&$table)? };
    ($t:ident mvp Return) => { $t.emit_return() };
    ($t:ident mvp Call $function:ident) => { $t.call($function) };
    ($t:ident mvp CallIndirect $ty:ident $table:ident) => { $t.call_indirect($ty, $table) };
    ($t:ident mvp GlobalGet $global:ident) => { $t.on_global($global, GLOBAL_GET) };
    ($t:ident mvp GlobalSet $global:ident) => { $t.on_global($global, GLOBAL_SET) };
    ($t:ident mvp MemorySize $memory:ident) => { $t.memory_size($memory) };
    ($t:ident mvp MemoryGrow $memory:ident) => { $t.memory_grow($memory) };

    ($t:ident bulk_memory MemoryInit $data:ident $memory:ident) => { $t.memory_init($memory, $data) };
    ($t:ident bulk_memory MemoryCopy $to:ident $from:ident) => { $t.memory_copy($to, $from) };
    ($t:ident bulk_memory MemoryFill $memory:ident) => { $t.memory_fill($memory) };
    ($t:ident bulk_memory TableInit $segment:ident $table:ident) => { $t.table_init($table, $segment) };
    ($t:ident bulk_memory TableCopy $to:ident $from:ident) => { $t.table_copy($to, $from) };

    ($t:ident reference_types TypedSelect $ty:ident) => { $t.emit(Op::Select, &[]) };
    ($t:ident reference_types TypedSelectMulti $types:ident) => { refused("TypedSelectMulti") };
    ($t:ident reference_types RefNull $heap:ident) => { $t.ref_null($heap) };
    ($t:ident reference_types RefFunc $function:ident) => { $t.ref_func($function) };
    ($t:ident reference_types RefIsNull) => { $t.test_for_null(REF_IS_NULL)? };
    ($t:ident reference_types TableGet $table:ident) => { $t.table_get($table) };
    ($t:ident reference_types TableSet $table:ident) => { $t.table_set($table) };
    ($t:ident reference_types TableSize $table:ident) => { $t.table_size($table) };
    ($t:ident reference_types TableGrow $table:ident) => { $t.table_grow($table) };
    ($t:ident reference_types TableFill $table:ident) => { $t.table_fill($table) };

    ($t:ident tail_call ReturnCall $function:ident) => { $t.return_call($function) };
    ($t:ident tail_call ReturnCallIndirect $ty:ident $table:ident) => { $t.return_call_indirect($ty, $table) };

    ($t:ident exceptions TryTable $table:ident) => { $t.open_try_table(&$table) };
    ($t:ident exceptions Throw $tag:ident) => { $t.throw($tag) };
    ($t:ident exceptions ThrowRef) => { $t.emit(Op::ThrowRef, &[]) };

    ($t:ident legacy_exceptions Try $ty:ident) => { $t.open_try($ty) };
    ($t:ident legacy_exceptions Catch $tag:ident) => { $t.start_clause(Some($tag)) };
    ($t:ident legacy_exceptions CatchAll) => { $t.start_clause(None) };
    ($t:ident legacy_exceptions Rethrow $depth:ident) => { $t.rethrow($depth) };
    ($t:ident legacy_exceptions Delegate $depth:ident) => { $t.delegate($depth) };

    ($t:ident function_references CallRef $ty:ident) => { $t.call_ref($ty) };
    ($t:ident function_references ReturnCallRef $ty:ident) => { $t.return_call_ref($ty) };
    ($t:ident function_references RefAsNonNull) => { $t.test_for_null(REF_AS_NON_NULL)? };
    ($t:ident function_references BrOnNull $depth:ident) => { $t.br_on_null($depth)? };
    ($t:ident function_references BrOnNonNull $depth:ident) => { $t.br_on_non_null($depth)? };

    ($t:ident gc StructNew $ty:ident) => { $t.struct_new($ty) };
    ($t:ident gc StructNewDefault $ty:ident) => { $t.struct_new_default($ty) };
    ($t:ident gc StructGet $ty:ident $field:ident) => { $t.on_field(&STRUCT_GET, $ty, $field) };
    ($t:ident gc StructGetS $ty:ident $field:ident) => { $t.on_field(&STRUCT_GET_SIGNED, $ty, $field) };
    ($t:ident gc StructGetU $ty:ident $field:ident) => { $t.on_field(&STRUCT_GET, $ty, $field) };
    ($t:ident gc StructSet $ty:ident $field:ident) => { $t.on_field(&STRUCT_SET, $ty, $field) };
    ($t:ident gc ArrayNew $ty:ident) => { $t.array_new($ty) };
    ($t:ident gc ArrayNewFixed $ty:ident $len:ident) => { $t.array_new_fixed($ty, $len) };
    ($t:ident gc ArrayGet $ty:ident) => { $t.on_element(&ARRAY_GET, $ty) };
    ($t:ident gc ArrayGetS $ty:ident) => { $t.on_element(&ARRAY_GET_SIGNED, $ty) };
    ($t:ident gc ArrayGetU $ty:ident) => { $t.on_element(&ARRAY_GET, $ty) };
    ($t:ident gc ArraySet $ty:ident) => { $t.on_element(&ARRAY_SET, $ty) };
    ($t:ident gc ArrayLen) => { $t.emit(Op::ArrayLen, &[ELEMENTS]) };
    ($t:ident gc ArrayFill $ty:ident) => { $t.array_fill($ty) };
    ($t:ident gc ArrayCopy $to:ident $from:ident) => { $t.emit(Op::ArrayCopy, &[ELEMENTS]) };
    ($t:ident gc ArrayInitData $ty:ident $data:ident) => { $t.emit(Op::ArrayInitData, &[$data.into()]) };
    ($t:ident gc ArrayInitElem $ty:ident $segment:ident) => { $t.emit(Op::ArrayInitElem, &[$segment.into()]) };
    ($t:ident gc RefTestNonNull $heap:ident) => { $t.cast(Cast::Test, $heap, false) };
    ($t:ident gc RefTestNullable $heap:ident) => { $t.cast(Cast::Test, $heap, true) };
    ($t:ident gc RefCastNonNull $heap:ident) => { $t.cast(Cast::Check, $heap, false) };
    ($t:ident gc RefCastNullable $heap:ident) => { $t.cast(Cast::Check, $heap, true) };
    ($t:ident gc BrOnCast $depth:ident $from:ident $to:ident) => { $t.cast(Cast::BranchIf($depth), $to.heap_type(), $to.is_nullable()) };
    ($t:ident gc BrOnCastFail $depth:ident $from:ident $to:ident) => { $t.cast(Cast::BranchUnless($depth), $to.heap_type(), $to.is_nullable()) };

    ($t:ident threads AtomicFence $ordering:ident) => { $t.emit(Op::AtomicFence, &[]) };
    ($t:ident threads $op:ident $at:ident) => { $t.atomic(&Operator::$op { memarg: $at }, $at) };

    ($t:ident simd V128Const $value:ident) => { $t.emit(Op::V128Const, &halves(*$value.bytes())) };
    ($t:ident simd I8x16Shuffle $lanes:ident) => { $t.emit(Op::I8x16Shuffle, &halves($lanes)) };
    ($t:ident simd V128Load8x8S $at:ident) => { $t.load_extending(Op::I16x8ExtendLowI8x16S, $at) };
    ($t:ident simd V128Load8x8U $at:ident) => { $t.load_extending(Op::I16x8ExtendLowI8x16U, $at) };
    ($t:ident simd V128Load16x4S $at:ident) => { $t.load_extending(Op::I32x4ExtendLowI16x8S, $at) };
    ($t:ident simd V128Load16x4U $at:ident) => { $t.load_extending(Op::I32x4ExtendLowI16x8U, $at) };
    ($t:ident simd V128Load32x2S $at:ident) => { $t.load_extending(Op::I64x2ExtendLowI32x4S, $at) };
    ($t:ident simd V128Load32x2U $at:ident) => { $t.load_extending(Op::I64x2ExtendLowI32x4U, $at) };
    ($t:ident simd V128Load8Lane $at:ident $lane:ident) => { $t.load_lane([Op::V128Load8Lane, Op::I32Load8U, Op::I8x16ReplaceLane], $at, $lane) };
    ($t:ident simd V128Load16Lane $at:ident $lane:ident) => { $t.load_lane([Op::V128Load16Lane, Op::I32Load16U, Op::I16x8ReplaceLane], $at, $lane) };
    ($t:ident simd V128Load32Lane $at:ident $lane:ident) => { $t.load_lane([Op::V128Load32Lane, Op::I32Load, Op::I32x4ReplaceLane], $at, $lane) };
    ($t:ident simd V128Load64Lane $at:ident $lane:ident) => { $t.load_lane([Op::V128Load64Lane, Op::I64Load, Op::I64x2ReplaceLane], $at, $lane) };
    ($t:ident simd V128Store8Lane $at:ident $lane:ident) => { $t.store_lane([Op::V128Store8Lane, Op::I8x16ExtractLaneU, Op::I32Store8], $at, $lane) };
    ($t:ident simd V128Store16Lane $at:ident $lane:ident) => { $t.store_lane([Op::V128Store16Lane, Op::I16x8ExtractLaneU, Op::I32Store16], $at, $lane) };
    ($t:ident simd V128Store32Lane $at:ident $lane:ident) => { $t.store_lane([Op::V128Store32Lane, Op::I32x4ExtractLane, Op::I32Store], $at, $lane) };
    ($t:ident simd V128Store64Lane $at:ident $lane:ident) => { $t.store_lane([Op::V128Store64Lane, Op::I64x2ExtractLane, Op::I64Store], $at, $lane) };

    // The parser has other capitals for these.
    ($t:ident simd V128AndNot) => { $t.emit(Op::V128Andnot, &[]) };
    ($t:ident simd I16x8Q15MulrSatS) => { $t.emit(Op::I16x8Q15mulrSatS, &[]) };
    ($t:ident simd F32x4PMin) => { $t.emit(Op::F32x4Pmin, &[]) };
    ($t:ident simd F32x4PMax) => { $t.emit(Op::F32x4Pmax, &[]) };
    ($t:ident simd F64x2PMin) => { $t.emit(Op::F64x2Pmin, &[]) };
    ($t:ident simd F64x2PMax) => { $t.emit(Op::F64x2Pmax, &[]) };
    ($t:ident simd I16x8ExtAddPairwiseI8x16S) => { $t.emit(Op::I16x8ExtaddPairwiseI8x16S, &[]) };
    ($t:ident simd I16x8ExtAddPairwiseI8x16U) => { $t.emit(Op::I16x8ExtaddPairwiseI8x16U, &[]) };
    ($t:ident simd I32x4ExtAddPairwiseI16x8S) => { $t.emit(Op::I32x4ExtaddPairwiseI16x8S, &[]) };
    ($t:ident simd I32x4ExtAddPairwiseI16x8U) => { $t.emit(Op::I32x4ExtaddPairwiseI16x8U, &[]) };
    ($t:ident simd I16x8ExtMulLowI8x16S) => { $t.emit(Op::I16x8ExtmulLowI8x16S, &[]) };
    ($t:ident simd I16x8ExtMulLowI8x16U) => { $t.emit(Op::I16x8ExtmulLowI8x16U, &[]) };
    ($t:ident simd I16x8ExtMulHighI8x16S) => { $t.emit(Op::I16x8ExtmulHighI8x16S, &[]) };
    ($t:ident simd I16x8ExtMulHighI8x16U) => { $t.emit(Op::I16x8ExtmulHighI8x16U, &[]) };
    ($t:ident simd I32x4ExtMulLowI16x8S) => { $t.emit(Op::I32x4ExtmulLowI16x8S, &[]) };
    ($t:ident simd I32x4ExtMulLowI16x8U) => { $t.emit(Op::I32x4ExtmulLowI16x8U, &[]) };
    ($t:ident simd I32x4ExtMulHighI16x8S) => { $t.emit(Op::I32x4ExtmulHighI16x8S, &[]) };
    ($t:ident simd I32x4ExtMulHighI16x8U) => { $t.emit(Op::I32x4ExtmulHighI16x8U, &[]) };
    ($t:ident simd I64x2ExtMulLowI32x4S) => { $t.emit(Op::I64x2ExtmulLowI32x4S, &[]) };
    ($t:ident simd I64x2ExtMulLowI32x4U) => { $t.emit(Op::I64x2ExtmulLowI32x4U, &[]) };
    ($t:ident simd I64x2ExtMulHighI32x4S) => { $t.emit(Op::I64x2ExtmulHighI32x4S, &[]) };
    ($t:ident simd I64x2ExtMulHighI32x4U) => { $t.emit(Op::I64x2ExtmulHighI32x4U, &[]) };

    // Of the results that the standard allows, these give the same one on every engine and CPU.
    ($t:ident relaxed_simd I8x16RelaxedSwizzle) => { $t.emit(Op::I8x16Swizzle, &[]) };
    ($t:ident relaxed_simd I16x8RelaxedQ15mulrS) => { $t.emit(Op::I16x8Q15mulrSatS, &[]) };
    ($t:ident relaxed_simd I32x4RelaxedTruncF32x4S) => { $t.emit(Op::I32x4TruncSatF32x4S, &[]) };
    ($t:ident relaxed_simd I32x4RelaxedTruncF32x4U) => { $t.emit(Op::I32x4TruncSatF32x4U, &[]) };
    ($t:ident relaxed_simd I32x4RelaxedTruncF64x2SZero) => { $t.emit(Op::I32x4TruncSatF64x2SZero, &[]) };
    ($t:ident relaxed_simd I32x4RelaxedTruncF64x2UZero) => { $t.emit(Op::I32x4TruncSatF64x2UZero, &[]) };
    ($t:ident relaxed_simd I8x16RelaxedLaneselect) => { $t.emit(Op::V128Bitselect, &[]) };
    ($t:ident relaxed_simd I16x8RelaxedLaneselect) => { $t.emit(Op::V128Bitselect, &[]) };
    ($t:ident relaxed_simd I32x4RelaxedLaneselect) => { $t.emit(Op::V128Bitselect, &[]) };
    ($t:ident relaxed_simd I64x2RelaxedLaneselect) => { $t.emit(Op::V128Bitselect, &[]) };
    ($t:ident relaxed_simd F32x4RelaxedMin) => { $t.emit(Op::F32x4Pmin, &[]) };
    ($t:ident relaxed_simd F32x4RelaxedMax) => { $t.emit(Op::F32x4Pmax, &[]) };
    ($t:ident relaxed_simd F64x2RelaxedMin) => { $t.emit(Op::F64x2Pmin, &[]) };
    ($t:ident relaxed_simd F64x2RelaxedMax) => { $t.emit(Op::F64x2Pmax, &[]) };

    ($t:ident mvp $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident sign_extension $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident saturating_float_to_int $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident bulk_memory $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident gc $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident simd $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident relaxed_simd $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident same_name $op:ident $argument:ident) => { $argument.emit(Op::$op, $t) };
    ($t:ident same_name $op:ident $($index:ident)*) => { $t.emit(Op::$op, &[$($index.into()),*]) };

    ($t:ident $proposal:ident $op:ident $($argument:ident)*) => { refused(stringify!($op)) };
}

macro_rules! visit_methods {
    ($(@$proposal:ident $op:ident $({ $($argument:ident: $ty:ty),* })? => $visit:ident $arity:tt)*) => {$(
        #[allow(unused_variables, reason = "not every argument matters")]
        fn $visit(&mut self $($(, $argument: $ty)*)?) -> Result<()> {
            operator!(self $proposal $op $($($argument)*)?);
            Ok(())
        }
    )*};
}

impl<'a> VisitOperator<'a> for Translator<'a> {
    type Output = Result<()>;

    wasmparser::for_each_visit_operator!(visit_methods);

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = Result<()>>> {
        Some(self)
    }
}

impl<'a> VisitSimdOperator<'a> for Translator<'a> {
    wasmparser::for_each_visit_simd_operator!(visit_methods);
}

#[cold]
fn refused(operator: &str) {
    unreachable!("decoding refuses {operator}")
}

fn halves(bytes: [u8; 16]) -> [u64; 2] {
    let bits = u128::from_le_bytes(bytes);
    [bits as u64, (bits >> 64) as u64]
}

/// An operator's only argument.
trait Argument {
    fn emit(self, op: Op, translator: &mut Translator<'_>);
}

impl Argument for MemArg {
    #[inline]
    fn emit(self, op: Op, translator: &mut Translator<'_>) {
        translator.access(op, self);
    }
}

/// These are an immediate of the opcode as they stand.
macro_rules! arguments {
    ($($ty:ty: |$argument:ident| $word:expr;)*) => {$(
        impl Argument for $ty {
            #[inline]
            fn emit(self, op: Op, translator: &mut Translator<'_>) {
                let $argument = self;
                translator.emit(op, &[$word]);
            }
        }
    )*};
}

arguments! {
    u8: |lane| lane.into();
    u32: |index| index.into();
    i32: |value| value.to_bits();
    i64: |value| value.to_bits();
    wasmparser::Ieee32: |value| value.bits().into();
    wasmparser::Ieee64: |value| value.bits();
}
