//! The front end: from a file to a unit of the machine.

mod conversions;
mod handlers;
mod memories;
mod objects;
mod operators;
mod references;
mod translate;
mod translator;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use vm_core::{Error, ErrorKind, Unit, UnitBuilder};
use wasmparser::ExternalKind;

use crate::decode::{MAX_LOCALS, Sections, features};
use crate::machine::{Builder, Pool, Wasm};
use crate::standard::Standard;
use crate::text;
use crate::types::{ExternType, FuncType, MemoryType, PAGE_BYTES};

pub(crate) use translator::Supplier;

const MAGIC: &[u8] = b"\0asm";

/// Source offsets have 32 bits.
const MAX_BYTES: usize = 1 << 30;

type Units = HashMap<Box<[Supplier]>, Unit<Wasm>>;

/// Validated code. It is cheap to clone, and threads can share it.
///
/// Each function is translated when it is first called. That is once for all stores, but for those with a
/// [`Config::verified_code_limit`](crate::Config::verified_code_limit).
#[derive(Clone)]
pub struct Module {
    pub(crate) sections: Arc<Sections>,
    /// A call to the embedder has its own opcode, so there is a unit for each choice of which
    /// imported functions come from there. Nearly every module is only ever linked one way.
    units: Arc<Mutex<Units>>,
}

impl Module {
    /// Reads a module of WebAssembly 2.0 in the binary or the text format.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`] if it is malformed or invalid, or needs a proposal that is not in
    /// WebAssembly 2.0 without SIMD.
    pub fn new(source: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::with_standard(source, Standard::V2)
    }

    /// As [`Module::new`], for any version of WebAssembly.
    ///
    /// # Errors
    ///
    /// As for [`Module::new`].
    pub fn with_standard(source: impl Into<Vec<u8>>, standard: Standard) -> Result<Self, Error> {
        let source = source.into();
        if source.starts_with(MAGIC) {
            Self::from_binary(source, standard)
        } else {
            Self::from_binary(text::to_binary(text::decode(&source)?)?, standard)
        }
    }

    /// Reads a program in the machine's own assembly text. All its functions are exported.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`] if it doesn't assemble or verify.
    pub fn assemble(text: &str) -> Result<Self, Error> {
        let unit = Unit::<Wasm>::assemble(text)?;
        let mut sections = Sections::default();
        for function in unit.functions() {
            let export = (ExternalKind::Func, function.index());
            sections
                .exports
                .entry(unit.name(function).into())
                .or_insert(export);
        }
        let units = HashMap::from([(Box::default(), unit)]);
        Ok(Self {
            sections: Arc::new(sections),
            units: Arc::new(Mutex::new(units)),
        })
    }

    /// Reads a `.wasm`, `.wat` or `.opasm` file, in capitals or not. Any other is read as by
    /// [`Module::new`].
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`], with a message that starts with the path.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_file_with_standard(path, Standard::V2)
    }

    /// As [`Module::from_file`], for any version of WebAssembly.
    ///
    /// # Errors
    ///
    /// As for [`Module::from_file`].
    pub fn from_file_with_standard(
        path: impl AsRef<Path>,
        standard: Standard,
    ) -> Result<Self, Error> {
        let path = path.as_ref();
        let extension = path.extension().map(OsStr::to_ascii_lowercase);
        text::with_file(path, |bytes| {
            match extension.as_deref().and_then(OsStr::to_str) {
                Some("opasm") => Self::assemble(text::decode(&bytes)?),
                Some("wasm") => Self::from_binary(bytes, standard),
                _ => Self::with_standard(bytes, standard),
            }
        })
    }

    pub(crate) fn from_binary(bytes: Vec<u8>, standard: Standard) -> Result<Self, Error> {
        if !bytes.starts_with(MAGIC) {
            return Err(Error::invalid(
                "not a WebAssembly binary: it doesn't start with `\\0asm`",
            ));
        }
        if bytes.len() > MAX_BYTES {
            return Err(Error::new(ErrorKind::Limit, "a module has at most 1 GiB"));
        }
        let mut sections = Sections::decode(&bytes, standard)
            .map_err(|error| features::explain(&error, &bytes, standard))?;
        if sections.locals > MAX_LOCALS {
            let message = format!("a module's functions have at most {MAX_LOCALS} locals in all");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        sections.bytes = bytes;
        Ok(Self {
            sections: Arc::new(sections),
            units: Arc::default(),
        })
    }

    /// The module and the name of each import, in order.
    pub fn imports(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sections
            .imports
            .iter()
            .map(|import| (&*import.module, &*import.name))
    }

    /// The module, the name and the type of each memory that it imports, in order.
    pub fn imported_memories(&self) -> impl Iterator<Item = (&str, &str, MemoryType)> {
        self.sections
            .imports
            .iter()
            .filter_map(|import| match import.ty {
                ExternType::Memory(ty) => Some((&*import.module, &*import.name, ty)),
                _ => None,
            })
    }

    /// The names of the exports, sorted.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        self.sections.exports.keys().map(|name| &**name)
    }

    /// Whether instantiating the module runs a function.
    pub fn has_start(&self) -> bool {
        self.sections.start.is_some()
    }

    /// Every function, in the machine's assembly text.
    ///
    /// # Errors
    ///
    /// If a function passes one of the verifier's limits.
    pub fn disassemble(&self) -> Result<String, Error> {
        self.unit_for_host()?.disassemble()
    }

    /// The unit in which the embedder supplies every imported function.
    pub(crate) fn unit_for_host(&self) -> Result<Unit<Wasm>, Error> {
        self.unit(&vec![Supplier::Host; self.sections.imported_functions()])
    }

    /// The unit whose imported functions come from `suppliers`.
    pub(crate) fn unit(&self, suppliers: &[Supplier]) -> Result<Unit<Wasm>, Error> {
        let mut units = self.units.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(unit) = units.get(suppliers) {
            return Ok(unit.clone());
        }
        let unit = declare(&self.sections, suppliers)?;
        units.insert(suppliers.into(), unit.clone());
        Ok(unit)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("exports", &self.sections.exports.keys())
            .finish_non_exhaustive()
    }
}

/// A unit whose functions and pools have the module's own indices. Its computed constants follow its functions.
fn declare(module: &Arc<Sections>, suppliers: &[Supplier]) -> Result<Unit<Wasm>, Error> {
    let mut unit = UnitBuilder::new();
    for (index, name) in module.function_names().into_iter().enumerate() {
        let name = name.map_or_else(|| format!("function_{index}"), str::to_owned);
        let signature = module.function_type(index as u32).to_machine();
        match suppliers.get(index) {
            Some(Supplier::Instance) => unit.import(name, signature),
            _ => unit.declare(name, signature),
        };
    }
    for (index, &(_, ty)) in module.expressions.0.iter().enumerate() {
        unit.declare(
            format!("constant_{index}"),
            FuncType::new([], [ty]).to_machine(),
        );
    }
    if let Some(ty) = module.memories.first() {
        // Each instance brings its own, so this only matters to the disassembly.
        unit.memory(if ty.is_64() {
            0
        } else {
            ty.pages() * PAGE_BYTES
        });
    }
    if module.needs_memory_pool() {
        unit.pool(Pool::Memory, module.memories.len() as u32);
    }
    let source = translator::Source {
        module: Arc::clone(module),
        signatures: module
            .types
            .iter()
            .map(|ty| unit.signature(ty.to_machine()))
            .collect(),
        unpackings: handlers::declare_unpackings(module, &mut unit),
        suppliers: suppliers.into(),
    };
    if module.needs_type_pools() {
        unit.pool(Pool::RefinedType, module.types.len() as u32)
            .pool(Pool::Shape, module.types.len() as u32)
            .pool(Pool::Offset, module.offset_count())
            .pool(Pool::Reference, module.functions.len() as u32);
    }
    unit.pool(Pool::Global, module.globals.len() as u32)
        .pool(Pool::Table, module.tables.len() as u32)
        .pool(Pool::Data, module.data.len() as u32)
        .pool(Pool::Element, module.elements.len() as u32)
        .pool(Pool::Tag, module.tags.len() as u32)
        .pool(Pool::HostFunction, suppliers.len() as u32);
    // SAFETY: a body depends on nothing but `source`, which never changes.
    unsafe {
        unit.define_repeatably(move |function, body| {
            translate::translate(&source, function.index(), Builder::wrap(body))
                .map_err(|error| Error::invalid(error.to_string()))
        })
    };
    unit.finish()
}
