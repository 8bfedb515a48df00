//! Turns one validated function body into instructions of the machine.
//!
//! Structured control becomes labels, each of which states the operand height at its block's
//! start, so heights are all that is tracked. They are nonsense in code that can't be reached,
//! which the verifier drops unseen.

use vm_core::{FunctionIndex, Label, Local, Machine, SignatureIndex};
use wasmparser::{BlockType, BrTable, FrameKind, FrameStack, FuncToValidate, Operator, Result};
use wasmparser::{Catch, OperatorsReader, TryTable, ValType};

use super::handlers::{Clause, Handler, Unpackings};
use crate::decode::{Sections, features, types};
use crate::machine::{Builder, Op, Wasm};
use crate::types::{FuncType, ValueType};

/// Where an imported function comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Supplier {
    Instance,
    Host,
    AsyncHost,
}

/// A module, and how its unit refers to its types and imports.
pub struct Source {
    pub module: std::sync::Arc<Sections>,
    /// By type index.
    pub signatures: Vec<SignatureIndex>,
    pub unpackings: Unpackings,
    /// For each imported function.
    pub suppliers: Box<[Supplier]>,
}

/// An open `block`, `loop`, `if` or `try_table`, or the function itself.
struct Block {
    kind: FrameKind,
    /// Where a branch to it goes.
    label: Label,
    /// The `else` arm of an `if` that has not reached it.
    otherwise: Option<Label>,
    /// The operands beneath its parameters.
    height: u32,
    params: u32,
    results: u32,
}

pub struct Translator<'a> {
    source: &'a Source,
    pub module: &'a Sections,
    function: u32,
    out: &'a mut Builder,
    blocks: Vec<Block>,
    /// One for each open `try_table`.
    handlers: Vec<Handler>,
    height: u32,
    /// The operand of each `ref.is_null` that is still to come, last first, once one has been met.
    null_tests: Option<Vec<ValueType>>,
}

pub fn translate(source: &Source, function: u32, out: &mut Builder) -> Result<()> {
    let mut translator = Translator {
        source,
        module: &source.module,
        function,
        out,
        blocks: Vec::new(),
        handlers: Vec::new(),
        height: 0,
        null_tests: None,
    };
    if source.supplier(function) != Supplier::Instance {
        translator.forward_to_host();
        return Ok(());
    }
    translator.body()
}

impl Source {
    fn supplier(&self, function: u32) -> Supplier {
        let imported = self.suppliers.get(function as usize);
        imported.copied().unwrap_or(Supplier::Instance)
    }
}

impl Translator<'_> {
    /// The body of a host function, for tables, exports and tail calls. A `call` doesn't go through it.
    fn forward_to_host(&mut self) {
        for index in 0..self.module.function_type(self.function).params().len() {
            self.out.local_get(Local::new(index as u32));
        }
        self.call(self.function);
        self.emit_return();
    }

    fn body(&mut self) -> Result<()> {
        let body = self.module.body(self.function);
        let mut locals = body.get_locals_reader()?;
        for _ in 0..locals.get_count() {
            let (count, ty) = locals.read()?;
            for _ in 0..count {
                self.out.local(value_type(ty).to_machine());
            }
        }
        let mut reader = locals.get_binary_reader();
        // Compiled C has about two bytes to an instruction.
        self.out.reserve(reader.bytes_remaining() / 2);
        let results = self.module.function_type(self.function).results().len();
        self.push_block(FrameKind::Block, 0, results as u32);
        while !reader.eof() {
            self.out.at(reader.original_position() as u32);
            reader.visit_operator(self)??;
        }
        self.emit_return();
        Ok(())
    }

    /// Appends an instruction whose stack effect has a fixed size.
    #[inline]
    pub fn emit(&mut self, op: Op, immediates: &[u64]) {
        let spec = &Wasm::SPEC.ops[op as usize];
        self.adjust_height(spec.inputs.len(), spec.outputs.len());
        self.out.emit(op as u16, immediates);
    }

    #[inline]
    fn adjust_height(&mut self, popped: usize, pushed: usize) {
        self.height = self
            .height
            .wrapping_sub(popped as u32)
            .wrapping_add(pushed as u32);
    }

    pub fn open(&mut self, kind: FrameKind, ty: BlockType) {
        let (params, results) = match ty {
            BlockType::Empty => (0, 0),
            BlockType::Type(_) => (0, 1),
            BlockType::FuncType(index) => {
                let ty = &self.module.types[index as usize];
                (ty.params().len() as u32, ty.results().len() as u32)
            }
        };
        self.push_block(kind, params, results);
    }

    fn push_block(&mut self, kind: FrameKind, params: u32, results: u32) {
        let mut otherwise = None;
        if kind == FrameKind::If {
            let label = *otherwise.insert(self.out.label());
            self.out.br_unless(label);
            self.adjust_height(1, 0);
        }
        let height = self.height.wrapping_sub(params);
        let is_loop = kind == FrameKind::Loop;
        let label = self
            .out
            .label_keeping(height, if is_loop { params } else { results });
        if is_loop {
            self.out.bind(label);
        }
        self.blocks.push(Block {
            kind,
            label,
            otherwise,
            height,
            params,
            results,
        });
    }

    pub fn open_try(&mut self, table: &TryTable) {
        let clause = |catch: &Catch| {
            let (tag, wants_exception, depth) = match *catch {
                Catch::One { tag, label } => (Some(tag), false, label),
                Catch::OneRef { tag, label } => (Some(tag), true, label),
                Catch::All { label } => (None, false, label),
                Catch::AllRef { label } => (None, true, label),
            };
            let unpacking = |tag: u32| {
                let ty = self.module.tags[tag as usize];
                (
                    tag,
                    self.source.unpackings[&ty][usize::from(wants_exception)],
                )
            };
            Clause {
                tag: tag.map(unpacking),
                target: self.label(depth),
            }
        };
        let clauses: Vec<_> = table.catches.iter().map(clause).collect();
        if clauses.is_empty() {
            return self.open(FrameKind::Block, table.ty);
        }
        self.open(FrameKind::TryTable, table.ty);
        let start = self.out.label();
        self.out.bind(start);
        self.handlers.push(Handler { start, clauses });
    }

    pub fn throw(&mut self, tag: u32) {
        let ty = self.module.tags[tag as usize];
        self.out.throw(self.source.signatures[ty as usize], tag);
    }

    pub fn start_else(&mut self) {
        let block = self.blocks.last_mut().expect("the reader checks nesting");
        self.out.br(block.label);
        self.out
            .bind(block.otherwise.take().expect("the reader checks nesting"));
        block.kind = FrameKind::Else;
        self.height = block.height.wrapping_add(block.params);
    }

    pub fn close(&mut self) {
        let block = self.blocks.pop().expect("the reader checks nesting");
        if let Some(otherwise) = block.otherwise {
            self.out.bind(otherwise);
        }
        if block.kind == FrameKind::TryTable {
            let handler = self.handlers.pop().expect("it was opened with its block");
            handler.close(self.out, block.height, block.label);
        }
        if block.kind != FrameKind::Loop {
            self.out.bind(block.label);
        }
        self.height = block.height.wrapping_add(block.results);
    }

    fn label(&self, depth: u32) -> Label {
        self.blocks[self.blocks.len() - 1 - depth as usize].label
    }

    pub fn branch(&mut self, depth: u32) {
        if depth as usize == self.blocks.len() - 1 {
            self.emit_return();
        } else {
            let label = self.label(depth);
            self.out.br(label);
        }
    }

    pub fn branch_if(&mut self, depth: u32) {
        let label = self.label(depth);
        self.out.br_if(label);
        self.adjust_height(1, 0);
    }

    pub fn branch_table(&mut self, table: &BrTable<'_>) -> Result<()> {
        let depths = table.targets().chain([Ok(table.default())]);
        let labels: Vec<_> = depths
            .map(|depth| Ok(self.label(depth?)))
            .collect::<Result<_>>()?;
        self.out.br_table(&labels);
        Ok(())
    }

    pub fn emit_return(&mut self) {
        self.out.r#return();
    }

    pub fn call(&mut self, function: u32) {
        let ty = self.module.functions[function as usize] as usize;
        let signature = self.source.signatures[ty];
        match self.source.supplier(function) {
            Supplier::Instance => self.out.call(FunctionIndex::new(function)),
            Supplier::Host => self.out.call_host(signature, function),
            Supplier::AsyncHost => self.out.call_host_async(signature, function),
        };
        self.after_call(&self.module.types[ty], 0);
    }

    pub fn call_indirect(&mut self, ty: u32, table: u32) {
        let signature = self.source.signatures[ty as usize];
        if self.module.is_refined(ty) {
            self.out.call_indirect_refined(signature, table, ty);
        } else {
            self.out.call_indirect(signature, table);
        }
        self.after_call(&self.module.types[ty as usize], 1);
    }

    pub fn return_call(&mut self, function: u32) {
        self.out.return_call(FunctionIndex::new(function));
    }

    pub fn return_call_indirect(&mut self, ty: u32, table: u32) {
        let signature = self.source.signatures[ty as usize];
        if self.module.is_refined(ty) {
            self.out.return_call_indirect_refined(signature, table, ty);
        } else {
            self.out.return_call_indirect(signature, table);
        }
    }

    fn after_call(&mut self, ty: &FuncType, other_inputs: usize) {
        self.adjust_height(ty.params().len() + other_inputs, ty.results().len());
    }

    /// The type that the next `ref.is_null` tests. No other operator needs an operand's type, and
    /// few functions have this one, so those alone pay for a second run of the validator.
    pub fn next_null_test(&mut self) -> Result<ValueType> {
        let tests = match &mut self.null_tests {
            Some(tests) => tests,
            unknown => unknown.insert(null_tests(self.module, self.function)?),
        };
        Ok(tests.pop().expect("both passes read the same operators"))
    }
}

impl FrameStack for Translator<'_> {
    fn current_frame(&self) -> Option<FrameKind> {
        self.blocks.last().map(|block| block.kind)
    }
}

fn value_type(ty: ValType) -> ValueType {
    types::value_type(ty).unwrap_or_else(|_| unreachable!("decoding refuses {ty}"))
}

fn null_tests(module: &Sections, function: u32) -> Result<Vec<ValueType>> {
    let mut validator = FuncToValidate {
        resources: module.resources.as_ref().expect("the module has a body"),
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
        if operator == Operator::RefIsNull {
            // Where it can't be reached, it has no type or that of an outer block's operand.
            let operand = validator
                .get_operand_type(0)
                .flatten()
                .filter(ValType::is_reference_type);
            tests.push(operand.map_or(ValueType::FuncRef, value_type));
        }
        validator.op(offset, &operator)?;
    }
    tests.reverse();
    Ok(tests)
}
