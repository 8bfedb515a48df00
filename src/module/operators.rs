//! What each WebAssembly operator becomes. Most become the opcode of the same name.

use vm_core::Word;
use wasmparser::{FrameKind, HeapType, Result, VisitOperator};

use super::translate::Translator;
use crate::decode::types::top_of;
use crate::machine::Op;
use crate::types::ValueType;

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
    ($t:ident mvp MemorySize $memory:ident) => { $t.emit(Op::MemorySize, &[]) };
    ($t:ident mvp MemoryGrow $memory:ident) => { $t.emit(Op::MemoryGrow, &[]) };

    ($t:ident bulk_memory MemoryInit $data:ident $memory:ident) => { $t.emit(Op::MemoryInit, &[$data.into()]) };
    ($t:ident bulk_memory MemoryCopy $to:ident $from:ident) => { $t.emit(Op::MemoryCopy, &[]) };
    ($t:ident bulk_memory MemoryFill $memory:ident) => { $t.emit(Op::MemoryFill, &[]) };
    ($t:ident bulk_memory TableInit $segment:ident $table:ident) => { $t.emit(Op::TableInit, &[$table.into(), $segment.into()]) };

    ($t:ident reference_types TypedSelect $ty:ident) => { $t.emit(Op::Select, &[]) };
    ($t:ident reference_types TypedSelectMulti $types:ident) => { refused("TypedSelectMulti") };
    ($t:ident reference_types RefNull $heap:ident) => { $t.ref_null($heap) };
    ($t:ident reference_types RefFunc $function:ident) => { $t.ref_func($function) };
    ($t:ident reference_types RefIsNull) => { $t.ref_is_null()? };
    ($t:ident reference_types TableGet $table:ident) => { $t.on_table($table, TABLE_GET) };
    ($t:ident reference_types TableSet $table:ident) => { $t.on_table($table, TABLE_SET) };
    ($t:ident reference_types TableGrow $table:ident) => { $t.on_table($table, TABLE_GROW) };
    ($t:ident reference_types TableFill $table:ident) => { $t.on_table($table, TABLE_FILL) };

    ($t:ident tail_call ReturnCall $function:ident) => { $t.return_call($function) };
    ($t:ident tail_call ReturnCallIndirect $ty:ident $table:ident) => { $t.return_call_indirect($ty, $table) };

    ($t:ident exceptions TryTable $table:ident) => { $t.open_try(&$table) };
    ($t:ident exceptions Throw $tag:ident) => { $t.throw($tag) };
    ($t:ident exceptions ThrowRef) => { $t.emit(Op::ThrowRef, &[]) };

    ($t:ident mvp $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident sign_extension $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident saturating_float_to_int $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident bulk_memory $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident reference_types $($rest:tt)*) => { operator!($t same_name $($rest)*) };
    ($t:ident same_name $op:ident $($argument:ident)*) => { $t.emit(Op::$op, &[$($argument.word()),*]) };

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
}

#[cold]
fn refused(operator: &str) {
    unreachable!("decoding refuses {operator}")
}

/// For `funcref`, `externref` and `exnref`.
type OpByReference = [Op; 3];

/// In the order of `ValueType`.
type OpByType = [Op; 7];

const GLOBAL_GET: OpByType = [
    Op::GlobalGetI32,
    Op::GlobalGetI64,
    Op::GlobalGetF32,
    Op::GlobalGetF64,
    Op::GlobalGetFunc,
    Op::GlobalGetExtern,
    Op::GlobalGetExn,
];

const GLOBAL_SET: OpByType = [
    Op::GlobalSetI32,
    Op::GlobalSetI64,
    Op::GlobalSetF32,
    Op::GlobalSetF64,
    Op::GlobalSetFunc,
    Op::GlobalSetExtern,
    Op::GlobalSetExn,
];

const REF_NULL: OpByReference = [Op::RefNullFunc, Op::RefNullExtern, Op::RefNullExn];
const REF_IS_NULL: OpByReference = [Op::RefIsNullFunc, Op::RefIsNullExtern, Op::RefIsNullExn];
const TABLE_GET: OpByReference = [Op::TableGetFunc, Op::TableGetExtern, Op::TableGetExn];
const TABLE_SET: OpByReference = [Op::TableSetFunc, Op::TableSetExtern, Op::TableSetExn];
const TABLE_GROW: OpByReference = [Op::TableGrowFunc, Op::TableGrowExtern, Op::TableGrowExn];
const TABLE_FILL: OpByReference = [Op::TableFillFunc, Op::TableFillExtern, Op::TableFillExn];

fn for_reference(ops: OpByReference, ty: ValueType) -> Op {
    ops[ty as usize - ValueType::FuncRef as usize]
}

impl Translator<'_> {
    fn on_global(&mut self, global: u32, ops: OpByType) {
        let ty = self.module.globals[global as usize].content.top;
        self.emit(ops[ty as usize], &[global.into()]);
    }

    fn on_table(&mut self, table: u32, ops: OpByReference) {
        let ty = self.module.tables[table as usize].element.top;
        self.emit(for_reference(ops, ty), &[table.into()]);
    }

    fn ref_null(&mut self, heap: HeapType) {
        let ty = top_of(heap).unwrap_or_else(|_| unreachable!("decoding refuses {heap:?}"));
        self.emit(for_reference(REF_NULL, ty), &[]);
    }

    fn ref_is_null(&mut self) -> Result<()> {
        let ty = self.next_null_test()?;
        self.emit(for_reference(REF_IS_NULL, ty), &[]);
        Ok(())
    }

    fn ref_func(&mut self, function: u32) {
        let ty = self.module.functions[function as usize];
        let op = if self.module.is_refined(ty) {
            Op::RefFuncRefined
        } else {
            Op::RefFunc
        };
        self.emit(op, &[function.into()]);
    }
}

/// An operator's argument that is an immediate of the opcode as it stands.
trait Argument {
    fn word(self) -> u64;
}

macro_rules! arguments {
    ($($ty:ty: |$argument:ident| $word:expr;)*) => {$(
        impl Argument for $ty {
            fn word(self) -> u64 {
                let $argument = self;
                $word
            }
        }
    )*};
}

arguments! {
    u32: |index| index.into();
    i32: |value| value.to_bits();
    i64: |value| value.to_bits();
    wasmparser::Ieee32: |value| value.bits().into();
    wasmparser::Ieee64: |value| value.bits();
    wasmparser::MemArg: |access| access.offset;
}
