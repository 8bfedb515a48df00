//! Validates a binary module, and keeps what instantiating and translating it need.

mod bodies;
pub mod features;
mod segments;
pub mod types;

use std::collections::BTreeMap;
use std::ops::Range;

use wasmparser::{
    BinaryReader, ExternalKind, FunctionBody, KnownCustom, Name, NameSectionReader, Parser,
    Payload, TableInit, TypeRef, ValidPayload, Validator, ValidatorResources,
};

use features::Result;
pub use segments::Constant;
use segments::{Segment, constant, data_segment, element_segment, tail};
use types::{func_type, global_type, memory_size, refined_group, table_type};

use crate::standard::Standard;
use crate::types::{
    DefinedType, ExternType, FuncType, GlobalType, Heap, Limits, Registry, TableType,
};

/// A few bytes can declare 50,000 locals, and each costs memory once its function has run.
pub const MAX_LOCALS: u64 = 1 << 24;

/// A valid module. Each index space lists its imports first.
#[derive(Default)]
pub struct Sections {
    pub bytes: Vec<u8>,
    pub types: Vec<FuncType>,
    /// The `rec` groups that `types` doesn't describe in full, by the index of their first type.
    refined_groups: BTreeMap<u32, Box<[DefinedType]>>,
    pub imports: Vec<Import>,
    /// The index of each function's type.
    pub functions: Vec<u32>,
    pub tables: Vec<TableType>,
    /// Each table whose elements start as something other than null.
    pub table_values: Vec<(u32, Constant)>,
    pub memory: Option<Limits>,
    /// The index of each tag's type.
    pub tags: Vec<u32>,
    pub globals: Vec<GlobalType>,
    /// One for each global that is not imported.
    pub global_values: Vec<Constant>,
    pub exports: BTreeMap<Box<str>, (ExternalKind, u32)>,
    pub start: Option<u32>,
    pub elements: Vec<Segment<Vec<Constant>>>,
    pub data: Vec<Segment<Range<usize>>>,
    /// One for each function that is not imported.
    bodies: Vec<Range<usize>>,
    name_section: Range<usize>,
    /// The parameters and locals of all those.
    pub locals: u64,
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
        let mut allocations = Default::default();
        let mut parser = Parser::new(0);
        parser.set_features(features::of(standard));
        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
                sections.locals += u64::from(bodies::validate(&function, &body, &mut allocations)?);
                sections.resources.get_or_insert(function.resources);
                if sections.locals > MAX_LOCALS {
                    break;
                }
            }
            let offset = payload.as_section().map_or(0, |(_, range)| range.start);
            sections
                .add(payload)
                .map_err(|refusal| refusal.at(offset))?;
        }
        Ok(sections)
    }

    pub fn has_refined_types(&self) -> bool {
        !self.refined_groups.is_empty()
    }

    pub fn is_refined(&self, ty: u32) -> bool {
        let nearest = self.refined_groups.range(..=ty).next_back();
        nearest.is_some_and(|(first, group)| ((ty - first) as usize) < group.len())
    }

    /// The id of each type in `registry`. There are none if nothing of the module will need one.
    pub fn register_types(&self, registry: &mut Registry) -> Vec<u32> {
        let contents = self.globals.iter().map(|global| global.content);
        let mut stored = contents.chain(self.tables.iter().map(|table| table.element));
        let needs_ids = self.has_refined_types()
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

    fn reader(&self, range: &Range<usize>) -> BinaryReader<'_> {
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
                    if let Some(refined) = refined_group(&group)? {
                        self.refined_groups.insert(self.types.len() as u32, refined);
                    }
                    for ty in group.types() {
                        self.types.push(func_type(ty)?);
                    }
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    self.add_import(import?)?;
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
                    if let TableInit::Expr(value) = &table.init {
                        let index = self.tables.len() as u32;
                        self.table_values.push((index, constant(value)?));
                    }
                    self.tables.push(table_type(table.ty)?);
                }
            }
            Payload::TagSection(section) => {
                for tag in section {
                    self.tags.push(tag?.func_type_idx);
                }
            }
            Payload::MemorySection(section) => {
                for memory in section {
                    self.memory = Some(memory_size(memory?));
                }
            }
            Payload::GlobalSection(section) => {
                for global in section {
                    let global = global?;
                    self.globals.push(global_type(global.ty)?);
                    self.global_values.push(constant(&global.init_expr)?);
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
                    self.elements.push(element_segment(element?)?);
                }
            }
            Payload::DataSection(section) => {
                for data in section {
                    self.data.push(data_segment(data?)?);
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

    fn add_import(&mut self, import: wasmparser::Import<'_>) -> Result<()> {
        let ty = match import.ty {
            TypeRef::Func(ty) => {
                self.functions.push(ty);
                let refined = self.is_refined(ty).then_some(ty);
                ExternType::Func(self.types[ty as usize].clone(), refined)
            }
            TypeRef::Table(ty) => {
                let ty = table_type(ty)?;
                self.tables.push(ty);
                ExternType::Table(ty)
            }
            TypeRef::Global(ty) => {
                let ty = global_type(ty)?;
                self.globals.push(ty);
                ExternType::Global(ty)
            }
            TypeRef::Tag(tag) => {
                let ty = tag.func_type_idx;
                self.tags.push(ty);
                ExternType::Tag(self.types[ty as usize].clone(), ty)
            }
            TypeRef::Memory(ty) => ExternType::Memory(*self.memory.insert(memory_size(ty))),
            other => unreachable!("the validator refuses {other:?}"),
        };
        self.imports.push(Import {
            module: import.module.into(),
            name: import.name.into(),
            ty,
        });
        Ok(())
    }
}
