//! What a store owns besides code and memories. It is the machine's host.
//!
//! Only exceptions, structs and arrays are removed before the store is dropped, which is what lets pools hold addresses.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use vm_core::{Entry, Error, ErrorKind};

use super::exceptions::Exceptions;
use super::functions::RefinedFunctions;
use super::heap::Heap;
use super::table::TableData;
use crate::decode::Sections;
use crate::handles::{Global, Memory, Table, Tag};
use crate::types::{DefinedType, GlobalType, Registry, TableType, ValueType};

/// The default for all of a store's tables together: 512 MiB of elements.
const TABLE_ELEMENTS: u64 = 1 << 26;

pub struct Objects {
    /// No other store of this process has the same.
    pub(crate) id: usize,
    /// Whether the store can move between threads, so that its host functions must be able to.
    pub(crate) is_send: bool,
    pub(crate) types: Registry,
    pub(crate) refined_functions: RefinedFunctions,
    /// Where opcodes find those.
    pub(super) refined_entries: *const Entry,
    /// The id of each tag's type.
    pub(crate) tags: Vec<u32>,
    pub(crate) exceptions: Exceptions,
    pub(crate) heap: Heap,
    /// Whether a module has had refined types, without which the machine's own checks of a call are enough.
    pub(crate) needs_checks: bool,
    /// What the call that has just stopped waits for, as the store's async calls know it.
    pub(crate) awaited: Option<Box<dyn Any + Send>>,
    pub(crate) globals: Vec<GlobalData>,
    pub(crate) tables: Vec<TableData>,
    pub(crate) data: Vec<DataSegment>,
    pub(crate) elements: Vec<ElementSegment>,
    /// Only kept alive here: calls reach them through a pool.
    pub(crate) host_functions: Vec<Rc<dyn Any>>,
    pub(crate) instances: Vec<Arc<InstanceData>>,
    pub(crate) table_limit: u64,
    table_elements: u64,
}

pub(crate) struct InstanceData {
    pub module: Arc<Sections>,
    /// Its place in `Objects::instances`.
    pub position: usize,
    pub functions: vm_core::Instance,
    pub spaces: IndexSpaces,
    /// The id of each of its types, if it needs those.
    pub type_ids: Box<[u32]>,
    /// Where its segments start in the store's lists.
    pub first_data: usize,
    pub first_element: usize,
}

/// A module's index spaces, other than that of functions.
#[derive(Default)]
pub(crate) struct IndexSpaces {
    pub globals: Vec<Global>,
    pub tables: Vec<Table>,
    pub memories: Vec<Memory>,
    pub tags: Vec<Tag>,
}

pub(crate) struct GlobalData {
    pub bits: Rc<Cell<u128>>,
    pub ty: GlobalType,
}

pub(crate) struct ElementSegment {
    pub ty: ValueType,
    pub references: Vec<u64>,
}

pub(crate) struct DataSegment {
    pub module: Arc<Sections>,
    pub range: Range<usize>,
}

impl DataSegment {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.module.bytes[self.range.clone()]
    }
}

impl Objects {
    pub(crate) fn new() -> Self {
        static STORES: AtomicUsize = AtomicUsize::new(0);
        Self {
            id: STORES.fetch_add(1, Ordering::Relaxed),
            is_send: false,
            types: Registry::default(),
            refined_functions: RefinedFunctions::default(),
            refined_entries: std::ptr::null(),
            tags: Vec::new(),
            exceptions: Exceptions::new(),
            heap: Heap::new(),
            needs_checks: false,
            awaited: None,
            globals: Vec::new(),
            tables: Vec::new(),
            data: Vec::new(),
            elements: Vec::new(),
            host_functions: Vec::new(),
            instances: Vec::new(),
            table_limit: TABLE_ELEMENTS,
            table_elements: 0,
        }
    }

    pub(crate) fn add_refined_function(&mut self, entry: Entry, ty: u32) {
        self.refined_entries = self.refined_functions.add(entry, ty);
    }

    pub(crate) fn tag_type(&self, tag: u32) -> &DefinedType {
        self.types.get(self.tags[tag as usize])
    }

    pub(crate) fn add_global(&mut self, ty: GlobalType, bits: u128) -> u32 {
        self.globals.push(GlobalData {
            bits: Rc::new(Cell::new(bits)),
            ty,
        });
        self.globals.len() as u32 - 1
    }

    pub(crate) fn add_table(&mut self, ty: TableType) -> Result<u32, Error> {
        let table = self.tables.len() as u32;
        self.tables.push(TableData::empty(table, ty));
        let len = u32::try_from(ty.size.min).ok();
        if len.and_then(|len| self.grow_table(table, len, 0)).is_none() {
            self.tables.pop();
            let (size, limit) = (ty.size, self.table_limit);
            let message = format!(
                "no room for a table of {size} elements: all tables together have at most {limit}"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(table)
    }

    pub(crate) fn table_can_grow(&self, table: u32, count: u32) -> bool {
        u64::from(count) <= self.table_limit.saturating_sub(self.table_elements)
            && self.tables[table as usize].has_room(count)
    }

    /// Gives the old length.
    pub(crate) fn grow_table(&mut self, table: u32, count: u32, value: u64) -> Option<u32> {
        if !self.table_can_grow(table, count) {
            return None;
        }
        let table = &mut self.tables[table as usize];
        let old_len = table.len();
        table.grow(count, value)?;
        self.table_elements += u64::from(count);
        Some(old_len)
    }
}
