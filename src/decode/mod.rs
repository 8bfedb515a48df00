//! Validates a binary module, and keeps what instantiating and translating it need.

pub mod features;

use std::collections::BTreeMap;
use std::ops::Range;

use vm_core::Word;
use wasmparser::{
    BinaryReader, ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FunctionBody,
    KnownCustom, Name, NameSectionReader, Operator, Parser, Payload, RefType, Result, TypeRef,
    ValType, ValidPayload, Validator, ValidatorResources,
};

use features::FEATURES;

use crate::types::{ExternType, FuncType, GlobalType, Limits, TableType, ValueType};

/// A few bytes can declare 50,000 locals, and each costs memory once its function has run.
pub const MAX_LOCALS: u64 = 1 << 24;

/// A valid module. Each index space lists its imports first.
#[derive(Default)]
pub struct Sections {
    pub bytes: Vec<u8>,
    pub types: Vec<FuncType>,
    pub imports: Vec<Import>,
    /// The index of each function's type.
    pub functions: Vec<u32>,
    pub tables: Vec<TableType>,
    pub memory: Option<Limits>,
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

/// A constant expression.
#[derive(Clone, Copy)]
pub enum Constant {
    Bits(u64),
    Global(u32),
    Function(u32),
}

pub struct Segment<Contents> {
    pub contents: Contents,
    /// The table or memory that instantiating copies it to, and the offset there.
    pub destination: Option<(u32, Constant)>,
}

impl Sections {
    /// Everything but `bytes`, which the caller moves in afterwards. It stops past `MAX_LOCALS`.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut sections = Self::default();
        let mut validator = Validator::new_with_features(FEATURES);
        let mut allocations = Default::default();
        let mut parser = Parser::new(0);
        parser.set_features(FEATURES);
        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
                sections
                    .resources
                    .get_or_insert_with(|| function.resources.clone());
                let mut validator = function.into_validator(allocations);
                validator.validate(&body)?;
                sections.locals += u64::from(validator.len_locals());
                if sections.locals > MAX_LOCALS {
                    break;
                }
                allocations = validator.into_allocations();
            }
            sections.add(payload)?;
        }
        Ok(sections)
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
            .filter(|import| matches!(import.ty, ExternType::Func(_)));
        let mut names: Vec<_> = imports.map(|import| Some(&*import.name)).collect();
        names.resize(self.functions.len(), None);
        for (name, &(kind, index)) in &self.exports {
            if kind == ExternalKind::Func {
                names[index as usize].get_or_insert(name);
            }
        }
        // A mistake in a custom section doesn't make the module invalid.
        for section in NameSectionReader::new(self.reader(&self.name_section)).map_while(Result::ok)
        {
            let Name::Function(map) = section else {
                continue;
            };
            for naming in map.map_while(Result::ok) {
                if let Some(name) = names.get_mut(naming.index as usize) {
                    *name = Some(naming.name);
                }
            }
        }
        names
    }

    fn reader(&self, range: &Range<usize>) -> BinaryReader<'_> {
        BinaryReader::new_features(&self.bytes[range.clone()], range.start as u64, FEATURES)
    }

    fn add(&mut self, payload: Payload<'_>) -> Result<()> {
        match payload {
            Payload::TypeSection(section) => {
                for ty in section.into_iter_err_on_gc_types() {
                    let ty = ty?;
                    let (params, results) = (ty.params().iter(), ty.results().iter());
                    let convert = |ty: &ValType| value_type(*ty);
                    self.types
                        .push(FuncType::new(params.map(convert), results.map(convert)));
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
                    self.tables.push(table_type(table?.ty));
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
                    self.globals.push(global_type(global.ty));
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

    fn add_import(&mut self, import: wasmparser::Import<'_>) {
        let ty = match import.ty {
            TypeRef::Func(ty) => {
                self.functions.push(ty);
                ExternType::Func(self.types[ty as usize].clone())
            }
            TypeRef::Table(ty) => {
                self.tables.push(table_type(ty));
                ExternType::Table(table_type(ty))
            }
            TypeRef::Global(ty) => {
                self.globals.push(global_type(ty));
                ExternType::Global(global_type(ty))
            }
            TypeRef::Memory(ty) => ExternType::Memory(*self.memory.insert(memory_size(ty))),
            other => unreachable!("the validator refuses {other:?}"),
        };
        self.imports.push(Import {
            module: import.module.into(),
            name: import.name.into(),
            ty,
        });
    }
}

/// Where `contents` are, given that they end `whole`.
fn tail(whole: Range<u64>, contents: &[u8]) -> Range<usize> {
    whole.end as usize - contents.len()..whole.end as usize
}

fn element_segment(element: wasmparser::Element<'_>) -> Result<Segment<Vec<Constant>>> {
    let destination = match element.kind {
        ElementKind::Active {
            table_index,
            offset_expr,
        } => Some((table_index.unwrap_or(0), constant(&offset_expr)?)),
        ElementKind::Passive => None,
        // It only tells the validator which functions `ref.func` may name.
        ElementKind::Declared => {
            return Ok(Segment {
                contents: Vec::new(),
                destination: None,
            });
        }
    };
    let contents: Result<_> = match element.items {
        ElementItems::Functions(items) => items
            .into_iter()
            .map(|index| index.map(Constant::Function))
            .collect(),
        ElementItems::Expressions(_, items) => {
            items.into_iter().map(|item| constant(&item?)).collect()
        }
    };
    Ok(Segment {
        contents: contents?,
        destination,
    })
}

fn data_segment(data: wasmparser::Data<'_>) -> Result<Segment<Range<usize>>> {
    let destination = match data.kind {
        DataKind::Active {
            memory_index,
            offset_expr,
        } => Some((memory_index, constant(&offset_expr)?)),
        DataKind::Passive => None,
    };
    Ok(Segment {
        contents: tail(data.range, data.data),
        destination,
    })
}

fn constant(expression: &ConstExpr<'_>) -> Result<Constant> {
    Ok(match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Constant::Bits(value.to_bits()),
        Operator::I64Const { value } => Constant::Bits(value.to_bits()),
        Operator::F32Const { value } => Constant::Bits(value.bits().into()),
        Operator::F64Const { value } => Constant::Bits(value.bits()),
        Operator::RefNull { .. } => Constant::Bits(0),
        Operator::RefFunc { function_index } => Constant::Function(function_index),
        Operator::GlobalGet { global_index } => Constant::Global(global_index),
        other => unreachable!("the validator refuses {other:?} in a constant"),
    })
}

pub fn value_type(ty: ValType) -> ValueType {
    match ty {
        ValType::I32 => ValueType::I32,
        ValType::I64 => ValueType::I64,
        ValType::F32 => ValueType::F32,
        ValType::F64 => ValueType::F64,
        ValType::Ref(RefType::FUNCREF) => ValueType::FuncRef,
        ValType::Ref(RefType::EXTERNREF) => ValueType::ExternRef,
        other => unreachable!("the validator refuses {other}"),
    }
}

fn global_type(ty: wasmparser::GlobalType) -> GlobalType {
    GlobalType {
        content: value_type(ty.content_type),
        mutable: ty.mutable,
    }
}

fn table_type(ty: wasmparser::TableType) -> TableType {
    TableType {
        element: value_type(ty.element_type.into()),
        size: size(ty.initial, ty.maximum),
    }
}

fn memory_size(ty: wasmparser::MemoryType) -> Limits {
    size(ty.initial, ty.maximum)
}

/// Without memory64, valid sizes have 32 bits.
fn size(min: u64, max: Option<u64>) -> Limits {
    Limits {
        min: min as u32,
        max: max.map(|max| max as u32),
    }
}
