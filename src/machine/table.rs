//! The elements of a table, and the view through which opcodes reach them.

use std::cell::Cell;
use std::rc::Rc;

use crate::types::{ExactType, Limits, TableType};

/// The table's `[layout.TableView]`. It never moves, and follows the elements when they do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TableView {
    pub(crate) elements: *mut u64,
    pub(crate) len: u32,
    /// Its position among the store's tables.
    pub(crate) id: u32,
}

pub(crate) struct TableData {
    elements: Vec<u64>,
    view: Rc<Cell<TableView>>,
    element: ExactType,
    /// Its `min` is out of date.
    size: Limits,
}

impl TableData {
    pub fn empty(id: u32, TableType { element, size }: TableType) -> Self {
        let mut elements = Vec::new();
        let view = Rc::new(Cell::new(TableView {
            elements: elements.as_mut_ptr(),
            len: 0,
            id,
        }));
        Self {
            elements,
            view,
            element,
            size,
        }
    }

    pub fn ty(&self) -> TableType {
        TableType {
            element: self.element,
            size: Limits {
                min: self.len().into(),
                ..self.size
            },
        }
    }

    pub fn len(&self) -> u32 {
        self.elements.len() as u32
    }

    pub fn view(&self) -> *mut TableView {
        self.view.as_ptr()
    }

    pub fn elements(&self) -> &[u64] {
        &self.elements
    }

    pub fn elements_mut(&mut self) -> &mut [u64] {
        &mut self.elements
    }

    /// Whether its type lets it have `count` more elements.
    pub fn has_room(&self, count: u32) -> bool {
        // The sizes of a 64-bit table are extended by their sign, as is the -1 of a failure.
        let most = if self.size.is_64 {
            i32::MAX as u64
        } else {
            u32::MAX.into()
        };
        u64::from(self.len()) + u64::from(count) <= self.size.max.map_or(most, |max| max.min(most))
    }

    /// Appends elements that it has room for, unless there is no memory for them.
    pub fn grow(&mut self, count: u32, value: u64) -> Option<()> {
        self.elements.try_reserve(count as usize).ok()?;
        self.elements
            .resize(self.elements.len() + count as usize, value);
        let (elements, len) = (self.elements.as_mut_ptr(), self.len());
        self.view.update(|view| TableView {
            elements,
            len,
            ..view
        });
        Some(())
    }
}
