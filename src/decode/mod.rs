//! Validates a binary module, and keeps what instantiating and translating it need.

mod bodies;
pub mod features;
mod numeric;
mod segments;
#[cfg(test)]
mod tests;
mod types;

use std::collections::BTreeMap;
use std::ops::Range;

use wasmparser::{
    BinaryReader, ElementItems, ExternalKind, FunctionBody, KnownCustom, Name, NameSectionReader,
    Parser, Payload, Result, TableInit, TypeRef, ValidPayload, Validator, ValidatorResources,
};

pub use bodies::MAX_LOCALS;
pub use segments::Constant;
use segments::{Elements, Expressions, Segment, tail};
use types::{Composites, memory_type};

use crate::standard::Standard;
use crate::types::{
    DefinedType, ExternType, FIRST_ELEMENT, FuncType, GlobalType, Heap, MemoryType, Registry,
    TableType, ValueType,
};

/// A valid module. Each index space lists its imports first.
#[derive(Default)]
pub struct Sections {
    pub bytes: Vec<u8>,
    pub types: Vec<FuncType>,
    pub composites: Composites,
    /// The `rec` groups that `types` doesn't describe in full, by the index of their first type.
    refined_groups: BTreeMap<u32, Box<[DefinedType]>>,
    pub imports: Vec<Import>,
    /// The index of each function's type.
    pub functions: Vec<u32>,
    pub tables: Vec<TableType>,
    /// Each table whose elements start as something other than null.
    pub table_values: Vec<(u32, Constant)>,
    pub memories: Vec<MemoryType>,
    /// The index of each tag's type.
    pub tags: Vec<u32>,
    pub globals: Vec<GlobalType>,
    /// One for each global that is not imported.
    pub global_values: Vec<Constant>,
    pub exports: BTreeMap<Box<str>, (ExternalKind, u32)>,
    pub start: Option<u32>,
    pub elements: Vec<Segment<Elements>>,
    pub data: Vec<Segment<Range<usize>>>,
    pub expressions: Expressions,
    /// One for each function that is not imported.
    bodies: Vec<Range<usize>>,
    name_section: Range<usize>,
    /// The parameters and locals of all those.
    pub locals: u64,
    uses_pooled_features: bool,
    /// What the validator needs to go over a body again.
    pub resources: Option<ValidatorResources>,
}

pub struct Import {
    pub module: Box<str>,
    pub name: Box<str>,
    pub ty: ExternType,
}

impl Sections {
    /// Everything but `bytes`, which the caller moves in afterwards. It stops past `MAX_LOCALS`.
    pub fn decode(bytes: &[u8], standard: Standard) -> Result<Self> {
        let mut sections = Self::default();
        let mut validator = Validator::new_with_features(features::of(standard));
        let mut parser = Parser::new(0);
        parser.set_features(features::of(standard));
        let mut bodies_left = 0;
        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            if let Payload::CodeSectionStart { count, .. } = payload {
                bodies_left = count;
            }
            let valid = validator.payload(&payload)?;
            sections.add(payload)?;
            let ValidPayload::Func(function, _) = valid else {
                continue;
            };
            bodies_left -= 1;
            if bodies_left == 0 {
                let code = bodies::Code {
                    bytes,
                    numeric: sections.numeric(),
                    bodies: &sections.bodies,
                    functions: &sections.functions,
                    resources: &function.resources,
                    features: function.features,
                };
                let findings = code.validate()?;
                sections.resources = Some(function.resources);
                sections.locals = findings.locals.into_inner();
                sections.uses_pooled_features = findings.uses_pooled_features.into_inner();
            }
            if sections.locals > MAX_LOCALS {
                break;
            }
        }
        Ok(sections)
    }

    fn numeric(&self) -> Option<numeric::Module<'_>> {
        let Self {
            types,
            functions,
            globals,
            tables,
            memories,
            ..
        } = self;
        (!self.has_refined_types())
            .then(|| numeric::Module::new(types, functions, globals, tables, memories))
    }

    /// Whether its code may name types or objects.
    pub fn needs_type_pools(&self) -> bool {
        self.uses_pooled_features || self.has_refined_types()
    }

    /// Whether its code may name a memory.
    pub fn needs_memory_pool(&self) -> bool {
        let is_special = |ty: &MemoryType| ty.is_64() || ty.is_shared;
        self.uses_pooled_features || self.memories.len() > 1 || self.memories.iter().any(is_special)
    }

    /// How many offsets the fields of its objects can have.
    pub fn offset_count(&self) -> u32 {
        let types = self.refined_groups.values().flatten();
        types
            .map(DefinedType::object_bytes)
            .fold(FIRST_ELEMENT, u32::max)
            + 1
    }

    pub fn has_refined_types(&self) -> bool {
        !self.refined_groups.is_empty()
    }

    pub fn is_refined(&self, ty: u32) -> bool {
        self.refined_type(ty).is_some()
    }

    /// Every struct and array has one.
    pub fn refined_type(&self, ty: u32) -> Option<&DefinedType> {
        let (first, group) = self.refined_groups.range(..=ty).next_back()?;
        group.get((ty - first) as usize)
    }

    /// The id of each type in `registry`. There are none if nothing of the module will need one.
    pub fn register_types(&self, registry: &mut Registry) -> Vec<u32> {
        let contents = self.globals.iter().map(|global| global.content);
        let mut stored = contents.chain(self.tables.iter().map(|table| table.element));
        let needs_ids = self.needs_type_pools()
            || !self.tags.is_empty()
            || stored.any(|ty| matches!(ty.heap, Heap::Defined(_)));
        let mut ids = Vec::new();
        while needs_ids && let Some(ty) = self.types.get(ids.len()) {
            match self.refined_groups.get(&(ids.len() as u32)) {
                Some(group) => registry.add_group(group, &mut ids),
                None => ids.push(registry.add_plain(ty)),
            }
        }
        ids
    }

    pub fn function_type(&self, function: u32) -> &FuncType {
        &self.types[self.functions[function as usize] as usize]
    }

    pub fn imported_functions(&self) -> usize {
        self.functions.len() - self.bodies.len()
    }

    /// The body of a function that is not imported.
    pub fn body(&self, function: u32) -> FunctionBody<'_> {
        FunctionBody::new(self.reader(&self.bodies[function as usize - self.imported_functions()]))
    }

    /// What to call each function: its name in the name section, or else as an import or export.
    pub fn function_names(&self) -> Vec<Option<&str>> {
        let imports = self
            .imports
            .iter()
            .filter(|import| matches!(import.ty, ExternType::Func(..)));
        let mut names: Vec<_> = imports.map(|import| Some(&*import.name)).collect();
        names.resize(self.functions.len(), None);
        for (name, &(kind, index)) in &self.exports {
            if kind == ExternalKind::Func {
                names[index as usize].get_or_insert(name);
            }
        }
        // A mistake in a custom section doesn't make the module invalid.
        let sections = NameSectionReader::new(self.reader(&self.name_section));
        for section in sections.map_while(wasmparser::Result::ok) {
            let Name::Function(map) = section else {
                continue;
            };
            for naming in map.map_while(wasmparser::Result::ok) {
                if let Some(name) = names.get_mut(naming.index as usize) {
                    *name = Some(naming.name);
                }
            }
        }
        names
    }

    pub fn reader(&self, range: &Range<usize>) -> BinaryReader<'_> {
        BinaryReader::new_features(
            &self.bytes[range.clone()],
            range.start as u64,
            features::LATEST,
        )
    }

    fn add(&mut self, payload: Payload<'_>) -> Result<()> {
        match payload {
            Payload::TypeSection(section) => {
                for group in section {
                    let group = group?;
                    self.composites.add(&group);
                    if let Some(refined) = self.composites.refined_group(&group) {
                        self.refined_groups.insert(self.types.len() as u32, refined);
                    }
                    self.types
                        .extend(group.types().map(|ty| self.composites.func_type(ty)));
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    self.add_import(import?);
                }
            }
            Payload::FunctionSection(section) => {
                for ty in section {
                    self.functions.push(ty?);
                }
            }
            Payload::TableSection(section) => {
                for table in section {
                    let table = table?;
                    let ty = self.composites.table_type(table.ty);
                    if let TableInit::Expr(value) = &table.init {
                        let index = self.tables.len() as u32;
                        let value = self.expressions.constant(value, ty.element.top)?;
                        self.table_values.push((index, value));
                    }
                    self.tables.push(ty);
                }
            }
            Payload::TagSection(section) => {
                for tag in section {
                    self.tags.push(tag?.func_type_idx);
                }
            }
            Payload::MemorySection(section) => {
                for memory in section {
                    self.memories.push(memory_type(memory?));
                }
            }
            Payload::GlobalSection(section) => {
                for global in section {
                    let global = global?;
                    let ty = self.composites.global_type(global.ty);
                    let value = self
                        .expressions
                        .constant(&global.init_expr, ty.content.top)?;
                    self.globals.push(ty);
                    self.global_values.push(value);
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    self.exports
                        .insert(export.name.into(), (export.kind, export.index));
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(section) => {
                for element in section {
                    let element = element?;
                    let ty = match element.items {
                        ElementItems::Functions(_) => ValueType::FuncRef,
                        ElementItems::Expressions(ty, _) => {
                            self.composites.exact_type(ty.into()).top
                        }
                    };
                    let size_of = |table: usize| self.tables[table].size;
                    self.elements
                        .push(self.expressions.element_segment(element, ty, size_of)?);
                }
            }
            Payload::DataSection(section) => {
                for data in section {
                    let size_of = |memory: usize| self.memories[memory].size;
                    self.data
                        .push(self.expressions.data_segment(data?, size_of)?);
                }
            }
            Payload::CodeSectionEntry(body) => {
                self.bodies.push(tail(body.range(), body.as_bytes()));
            }
            Payload::CustomSection(section) => {
                if let KnownCustom::Name(_) = section.as_known() {
                    self.name_section = tail(section.range(), section.data());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_import(&mut self, import: wasmparser::Import<'_>) {
        let ty = match import.ty {
            TypeRef::Func(ty) => {
                self.functions.push(ty);
                let refined = self.is_refined(ty).then_some(ty);
                ExternType::Func(self.types[ty as usize].clone(), refined)
            }
            TypeRef::Table(ty) => {
                let ty = self.composites.table_type(ty);
                self.tables.push(ty);
                ExternType::Table(ty)
            }
            TypeRef::Global(ty) => {
                let ty = self.composites.global_type(ty);
                self.globals.push(ty);
                ExternType::Global(ty)
            }
            TypeRef::Tag(tag) => {
                let ty = tag.func_type_idx;
                self.tags.push(ty);
                ExternType::Tag(self.types[ty as usize].clone(), ty)
            }
            TypeRef::Memory(ty) => {
                self.memories.push(memory_type(ty));
                ExternType::Memory(memory_type(ty))
            }
            other => unreachable!("the validator refuses {other:?}"),
        };
        self.imports.push(Import {
            module: import.module.into(),
            name: import.name.into(),
            ty,
        });
    }
}
