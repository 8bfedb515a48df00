//! Operators on references, globals and tables, which have a row for each type.

use wasmparser::{
    FuncToValidate, HeapType, Operator, OperatorsReader, Result, ValType, WasmModuleResources,
};

use super::conversions::Conversion;
use super::translator::Translator;
use crate::decode::{Sections, features};
use crate::machine::Op;
use crate::machine::gc_ref::kinds_of;
use crate::types::{ExactType, Heap, ValueType};

/// For `funcref`, `externref`, `exnref` and `anyref`.
type OpByReference = [Op; 4];

/// In the order of `ValueType`.
pub type OpByType = [Op; 9];

pub const GLOBAL_GET: OpByType = [
    Op::GlobalGetI32,
    Op::GlobalGetI64,
    Op::GlobalGetF32,
    Op::GlobalGetF64,
    Op::GlobalGetFunc,
    Op::GlobalGetExtern,
    Op::GlobalGetExn,
    Op::GlobalGetAny,
    Op::GlobalGetV128,
];
pub const GLOBAL_SET: OpByType = [
    Op::GlobalSetI32,
    Op::GlobalSetI64,
    Op::GlobalSetF32,
    Op::GlobalSetF64,
    Op::GlobalSetFunc,
    Op::GlobalSetExtern,
    Op::GlobalSetExn,
    Op::GlobalSetAny,
    Op::GlobalSetV128,
];

const REF_NULL: OpByReference = [
    Op::RefNullFunc,
    Op::RefNullExtern,
    Op::RefNullExn,
    Op::RefNullAny,
];
pub const REF_IS_NULL: OpByReference = [
    Op::RefIsNullFunc,
    Op::RefIsNullExtern,
    Op::RefIsNullExn,
    Op::RefIsNullAny,
];
pub const REF_AS_NON_NULL: OpByReference = [
    Op::RefAsNonNullFunc,
    Op::RefAsNonNullExtern,
    Op::RefAsNonNullExn,
    Op::RefAsNonNullAny,
];
const TABLE_GET: OpByReference = [
    Op::TableGetFunc,
    Op::TableGetExtern,
    Op::TableGetExn,
    Op::TableGetAny,
];
const TABLE_SET: OpByReference = [
    Op::TableSetFunc,
    Op::TableSetExtern,
    Op::TableSetExn,
    Op::TableSetAny,
];
const TABLE_GROW: OpByReference = [
    Op::TableGrowFunc,
    Op::TableGrowExtern,
    Op::TableGrowExn,
    Op::TableGrowAny,
];
const TABLE_FILL: OpByReference = [
    Op::TableFillFunc,
    Op::TableFillExtern,
    Op::TableFillExn,
    Op::TableFillAny,
];

fn for_reference(ops: OpByReference, ty: ValueType) -> Op {
    ops[ty as usize - ValueType::FuncRef as usize]
}

/// What is done with the outcome of a test of a reference's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Test,
    Check,
    BranchIf(u32),
    BranchUnless(u32),
}

impl Translator<'_> {
    pub fn on_global(&mut self, global: u32, ops: OpByType) {
        let ty = self.module.globals[global as usize].content.top;
        self.emit(ops[ty as usize], &[global.into()]);
    }

    /// From an index or a count in this table to 32 bits.
    pub fn narrowing(&self, table: u32) -> Conversion {
        self.module.tables[table as usize]
            .size
            .is_64
            .then_some(Op::ClampIndex)
    }

    fn on_table(&mut self, table: u32, ops: OpByReference, conversions: &[Conversion]) {
        let ty = self.module.tables[table as usize].element.top;
        self.emit_converting(for_reference(ops, ty), &[table.into()], conversions);
    }

    pub fn table_get(&mut self, table: u32) {
        self.on_table(table, TABLE_GET, &[self.narrowing(table)]);
    }

    pub fn table_set(&mut self, table: u32) {
        self.on_table(table, TABLE_SET, &[self.narrowing(table), None]);
    }

    pub fn table_size(&mut self, table: u32) {
        self.emit(Op::TableSize, &[table.into()]);
        self.convert(self.narrowing(table).and(Some(Op::I64ExtendI32S)));
    }

    pub fn table_grow(&mut self, table: u32) {
        self.on_table(table, TABLE_GROW, &[None, self.narrowing(table)]);
        self.convert(self.narrowing(table).and(Some(Op::I64ExtendI32S)));
    }

    pub fn table_fill(&mut self, table: u32) {
        let index = self.narrowing(table);
        self.on_table(table, TABLE_FILL, &[index, None, index]);
    }

    pub fn table_copy(&mut self, target: u32, source: u32) {
        let (to, from) = (self.narrowing(target), self.narrowing(source));
        self.emit_converting(
            Op::TableCopy,
            &[target.into(), source.into()],
            &[to, from, to.and(from)],
        );
    }

    pub fn table_init(&mut self, table: u32, segment: u32) {
        let conversions = [self.narrowing(table), None, None];
        self.emit_converting(Op::TableInit, &[table.into(), segment.into()], &conversions);
    }

    pub fn ref_null(&mut self, heap: HeapType) {
        let ty = self.module.composites.reference_type(heap, true).top;
        self.emit(for_reference(REF_NULL, ty), &[]);
    }

    pub fn ref_func(&mut self, function: u32) {
        let ty = self.module.functions[function as usize];
        let op = if self.module.is_refined(ty) {
            Op::RefFuncRefined
        } else {
            Op::RefFunc
        };
        self.emit(op, &[function.into()]);
    }

    pub fn test_for_null(&mut self, ops: OpByReference) -> Result<()> {
        let ty = self.next_null_test()?;
        self.emit(for_reference(ops, ty), &[]);
        Ok(())
    }

    pub fn br_on_null(&mut self, depth: u32) -> Result<()> {
        let (ty, label) = (self.next_null_test()?, self.label(depth));
        match ty {
            ValueType::FuncRef => self.out.br_on_null_func(label),
            ValueType::ExternRef => self.out.br_on_null_extern(label),
            ValueType::ExnRef => self.out.br_on_null_exn(label),
            _ => self.out.br_on_null_any(label),
        };
        Ok(())
    }

    pub fn br_on_non_null(&mut self, depth: u32) -> Result<()> {
        let (ty, label) = (self.next_null_test()?, self.label(depth));
        match ty {
            ValueType::FuncRef => self.out.br_on_non_null_func(label),
            ValueType::ExternRef => self.out.br_on_non_null_extern(label),
            ValueType::ExnRef => self.out.br_on_non_null_exn(label),
            _ => self.out.br_on_non_null_any(label),
        };
        self.adjust_height(1, 0);
        Ok(())
    }

    /// The type that the next test for null looks at. No other operator needs an operand's type, so
    /// only functions with one pay for a second run of the validator.
    fn next_null_test(&mut self) -> Result<ValueType> {
        let tests = match &mut self.null_tests {
            Some(tests) => tests,
            unknown => unknown.insert(null_tests(self.module, self.function)?),
        };
        Ok(tests.pop().expect("both passes read the same operators"))
    }

    pub fn cast(&mut self, cast: Cast, heap: HeapType, nullable: bool) {
        let ty = self.module.composites.reference_type(heap, nullable);
        if ty.top == ValueType::AnyRef {
            return self.cast_object(cast, ty);
        } else if cast != Cast::Test {
            self.duplicate(ty.top.to_machine());
        }
        self.test_other(ty);
        match cast {
            Cast::Test => {}
            Cast::Check => self.emit(Op::CheckCast, &[]),
            Cast::BranchIf(depth) => self.branch_if(depth),
            Cast::BranchUnless(depth) => {
                self.emit(Op::I32Eqz, &[]);
                self.branch_if(depth);
            }
        }
    }

    fn cast_object(&mut self, cast: Cast, ty: ExactType) {
        let (nullable, kinds) = (u8::from(ty.nullable), kinds_of(ty));
        let target = match cast {
            Cast::BranchIf(depth) | Cast::BranchUnless(depth) => self.label(depth),
            _ => self.label(0),
        };
        match (cast, ty.heap) {
            (Cast::Test, Heap::Defined(shape)) => self.out.ref_test_shape(shape, nullable),
            (Cast::Check, Heap::Defined(shape)) => self.out.ref_cast_shape(shape, nullable),
            (Cast::BranchIf(_), Heap::Defined(shape)) => {
                self.out.br_on_cast_shape(shape, nullable, target)
            }
            (Cast::BranchUnless(_), Heap::Defined(shape)) => {
                self.out.br_on_cast_fail_shape(shape, nullable, target)
            }
            (Cast::Test, _) => self.out.ref_test_kind(kinds),
            (Cast::Check, _) => self.out.ref_cast_kind(kinds),
            (Cast::BranchIf(_), _) => self.out.br_on_cast_kind(kinds, target),
            (Cast::BranchUnless(_), _) => self.out.br_on_cast_fail_kind(kinds, target),
        };
    }

    /// Replaces a reference that is no `anyref` by whether it has the type `ty`.
    fn test_other(&mut self, ty: ExactType) {
        let is_null = for_reference(REF_IS_NULL, ty.top);
        match (ty.heap, ty.nullable) {
            (Heap::Defined(index), nullable) => {
                self.emit(Op::RefTestFunc, &[index.into(), nullable.into()])
            }
            (Heap::Bottom, true) => self.emit(is_null, &[]),
            (Heap::Top, false) => {
                self.emit(is_null, &[]);
                self.emit(Op::I32Eqz, &[]);
            }
            (_, has_all) => {
                self.emit(Op::Drop, &[]);
                self.emit(Op::I32Const, &[has_all.into()]);
            }
        }
    }
}

fn null_tests(module: &Sections, function: u32) -> Result<Vec<ValueType>> {
    use Operator::{BrOnNonNull, BrOnNull, RefAsNonNull, RefIsNull};
    let resources = module.resources.as_ref().expect("the module has a body");
    let mut validator = FuncToValidate {
        resources,
        index: function,
        ty: module.functions[function as usize],
        features: features::LATEST,
    }
    .into_validator(Default::default());
    let mut reader = module.body(function).get_binary_reader();
    validator.read_locals(&mut reader)?;
    let mut tests = Vec::new();
    for operator in OperatorsReader::new(reader).into_iter_with_offsets() {
        let (operator, offset) = operator?;
        if matches!(
            operator,
            RefIsNull | RefAsNonNull | BrOnNull { .. } | BrOnNonNull { .. }
        ) {
            let top = match validator.get_operand_type(0).flatten() {
                Some(ValType::Ref(ty)) => resources.top_type(&ty.heap_type()),
                // Where it can't be reached, it has no type or that of an outer block's operand.
                _ => HeapType::FUNC,
            };
            tests.push(module.composites.reference_type(top, true).top);
        }
        validator.op(offset, &operator)?;
    }
    tests.reverse();
    Ok(tests)
}
