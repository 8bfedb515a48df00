//! What a store owns besides code and memories. It is the machine's host.
//!
//! Nothing is removed before the store is dropped, which is what lets pools hold addresses.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use vm_core::{Error, ErrorKind};

use super::Instance;
use super::linker::HostFunction;
use super::table::TableData;
use crate::module::Sections;
use crate::types::{GlobalType, TableType};

/// The default for all of a store's tables together: 512 MiB of elements.
const TABLE_ELEMENTS: u64 = 1 << 26;

pub struct Objects {
    /// No other store of this process has the same.
    pub(super) id: usize,
    pub(super) globals: Vec<GlobalData>,
    pub(super) tables: Vec<TableData>,
    pub(super) data: Vec<DataSegment>,
    pub(super) elements: Vec<Box<[u64]>>,
    pub(super) host_functions: Vec<Rc<HostFunction>>,
    pub(super) instances: Vec<Instance>,
    pub(super) table_limit: u64,
    table_elements: u64,
}

pub(super) struct GlobalData {
    pub bits: Rc<Cell<u64>>,
    pub ty: GlobalType,
}

pub(super) struct DataSegment {
    pub module: Arc<Sections>,
    pub range: Range<usize>,
}

impl DataSegment {
    pub fn bytes(&self) -> &[u8] {
        &self.module.bytes[self.range.clone()]
    }
}

impl Objects {
    pub(crate) fn new() -> Self {
        static STORES: AtomicUsize = AtomicUsize::new(0);
        Self {
            id: STORES.fetch_add(1, Ordering::Relaxed),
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

    pub(super) fn add_global(&mut self, ty: GlobalType, bits: u64) -> u32 {
        self.globals.push(GlobalData {
            bits: Rc::new(Cell::new(bits)),
            ty,
        });
        self.globals.len() as u32 - 1
    }

    pub(super) fn add_table(&mut self, ty: TableType) -> Result<u32, Error> {
        let table = self.tables.len() as u32;
        self.tables
            .push(TableData::empty(table, ty.element, ty.size.max));
        if self.grow_table(table, ty.size.min, 0).is_none() {
            self.tables.pop();
            let (size, limit) = (ty.size, self.table_limit);
            let message = format!(
                "no room for a table of {size} elements: all tables together have at most {limit}"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(table)
    }

    pub(super) fn table_can_grow(&self, table: u32, count: u32) -> bool {
        u64::from(count) <= self.table_limit.saturating_sub(self.table_elements)
            && self.tables[table as usize].has_room(count)
    }

    /// Gives the old length.
    pub(super) fn grow_table(&mut self, table: u32, count: u32, value: u64) -> Option<u32> {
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
