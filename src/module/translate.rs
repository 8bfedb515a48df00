//! Turns one validated function body into instructions of the machine.
//!
//! Structured control becomes labels, each of which states the operand height at its block's
//! start, so heights are all that is tracked. They are nonsense in code that can't be reached,
//! which the verifier drops unseen.

use vm_core::{FunctionIndex, Label, Local, Machine};
use wasmparser::{BinaryReader, BlockType, BrTable, FrameKind, FrameStack, Result};

use super::translator::{Block, Handlers, Scratch, Source, Supplier, Translator};
use crate::machine::{Builder, Op, Wasm};
use crate::types::FuncType;

pub fn translate(source: &Source, function: u32, out: &mut Builder) -> Result<()> {
    let module = &source.module;
    let mut translator = Translator {
        source,
        module,
        function,
        out,
        blocks: Vec::new(),
        handlers: Handlers::default(),
        height: 0,
        null_tests: None,
        scratch: Scratch::default(),
        has_32_bit_memory: module.memories.first().is_some_and(|ty| !ty.is_64()),
    };
    if let Some(constant) = (function as usize).checked_sub(module.functions.len()) {
        translator.expression(module.reader(&module.expressions.0[constant].0), 1)
    } else if source.supplier(function) == Supplier::Instance {
        translator.body()
    } else {
        translator.forward_to_host();
        Ok(())
    }
}

impl Source {
    fn supplier(&self, function: u32) -> Supplier {
        let imported = self.suppliers.get(function as usize);
        imported.copied().unwrap_or(Supplier::Instance)
    }
}

impl<'a> Translator<'a> {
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
            let ty = self.module.composites.exact_type(ty).top.to_machine();
            for _ in 0..count {
                self.out.local(ty);
            }
        }
        let results = self.module.function_type(self.function).results().len();
        self.expression(locals.get_binary_reader(), results)
    }

    fn expression(&mut self, mut reader: BinaryReader<'a>, results: usize) -> Result<()> {
        // Compiled C has about two bytes to an instruction.
        self.out.reserve(reader.bytes_remaining() / 2);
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
        self.adjust_height(spec.input_values().len(), spec.output_values().len());
        self.out.emit(op as u16, immediates);
    }

    #[inline]
    pub fn adjust_height(&mut self, popped: usize, pushed: usize) {
        self.height = self
            .height
            .saturating_sub(popped as u32)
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
        let height = self.height.saturating_sub(params);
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
            next_clause: None,
            delegated: None,
            caught: None,
            height,
            params,
            results,
        });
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
        let mut block = self.blocks.pop().expect("the reader checks nesting");
        if let Some(otherwise) = block.otherwise {
            self.out.bind(otherwise);
        }
        self.end_handlers(&mut block);
        if block.kind != FrameKind::Loop {
            self.out.bind(block.label);
        }
        self.height = block.height.wrapping_add(block.results);
    }

    pub fn label(&self, depth: u32) -> Label {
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
        self.convert(self.narrowing(table));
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
        self.convert(self.narrowing(table));
        if self.module.is_refined(ty) {
            self.out.return_call_indirect_refined(signature, table, ty);
        } else {
            self.out.return_call_indirect(signature, table);
        }
    }

    pub fn call_ref(&mut self, ty: u32) {
        let signature = self.source.signatures[ty as usize];
        if self.module.is_refined(ty) {
            self.out.call_ref_refined(signature);
        } else {
            self.out.call_ref(signature);
        }
        self.after_call(&self.module.types[ty as usize], 1);
    }

    pub fn return_call_ref(&mut self, ty: u32) {
        let signature = self.source.signatures[ty as usize];
        if self.module.is_refined(ty) {
            self.out.return_call_ref_refined(signature);
        } else {
            self.out.return_call_ref(signature);
        }
    }

    fn after_call(&mut self, ty: &FuncType, other_inputs: usize) {
        self.adjust_height(ty.params().len() + other_inputs, ty.results().len());
    }
}

impl FrameStack for Translator<'_> {
    fn current_frame(&self) -> Option<FrameKind> {
        self.blocks.last().map(|block| block.kind)
    }
}
