//! Table constructors.

use super::Result;
use super::emitter::Emitter;
use super::sites::Subject;
use crate::heap::shape::{MAX_SHARED_KEYS, Origin};
use crate::heap::table::Table;
use crate::heap::value::Value;
use crate::syntax::ast::{ExprId, Field, Kind};

/// The most items that a table is made with inside it.
const MAX_INLINE_ITEMS: usize = 64;

impl Emitter<'_> {
    /// `later` fields are likely to be added to it.
    pub fn table(&mut self, id: ExprId, later: u8) -> Result<()> {
        let (Kind::Table(fields), line) = (self.kind(id), self.chunk[id].line) else {
            unreachable!("it is a constructor")
        };
        let is_open = |field: &Field| {
            field.key.is_none()
                && matches!(
                    self.kind(field.value),
                    Kind::Call(..) | Kind::Method(..) | Kind::Varargs
                )
        };
        let (fields, open) = match fields.split_last() {
            Some((last, others)) if is_open(last) => (others, Some(last.value)),
            _ => (&fields[..], None),
        };
        let items = fields.iter().filter(|field| field.key.is_none()).count();
        if items > MAX_INLINE_ITEMS {
            let others = fields
                .iter()
                .filter(|field| {
                    field
                        .key
                        .is_some_and(|key| self.short_literal(key).is_none())
                })
                .count();
            self.at(line).new_large_table(items as u32, others as u32);
            self.store_fields(fields, 0)?;
            return open.map_or(Ok(()), |open| self.append(open, items));
        }

        // Values come first, so that the table is new while it is filled.
        let (mut shape, mut places, mut pushed) = (self.heap.shapes.empty, Vec::new(), 0);
        for field in fields {
            if let Some(key) = field.key {
                let Some(name) = self.short_literal(key) else {
                    break;
                };
                let name = self.heap.string(name)?;
                let Some(child) = shape
                    .find(name)
                    .is_none()
                    .then(|| self.heap.shared_child(shape, name, Origin::Source))
                    .flatten()
                else {
                    break;
                };
                places.push((false, shape.count as usize));
                shape = child;
            } else {
                places.push((true, pushed));
                pushed += 1;
            }
            self.value(field.value)?;
        }
        let (rest, mut open, mut items) = (&fields[places.len()..], open, items);
        if rest.is_empty()
            && let (Some(&Kind::Varargs), super::sites::Varargs::InSlots(slots)) =
                (open.map(|open| self.kind(open)), self.sites.varargs.clone())
        {
            places.extend((items..items + slots.len()).map(|position| (true, position)));
            (open, items) = (None, items + slots.len());
            slots.for_each(|slot| self.get_slot(slot));
        }
        let field_room =
            (shape.count as usize + usize::from(later.min(8))).min(MAX_SHARED_KEYS as usize);
        let item_room = items + usize::from(open.is_some());
        let class =
            vm_heap::class_of(size_of::<Table>() + (field_room + item_room) * size_of::<Value>());
        self.shapes.push(shape);
        let shape = self.shapes.len() as u32 - 1;
        let line = if places.is_empty() {
            line
        } else {
            self.line.max(line)
        };
        self.at(line).new_table(
            shape,
            class,
            vm_heap::size_of_class(class) as u16,
            field_room as u8,
            item_room as u8,
            item_room as u8,
        );
        for (is_item, position) in places.into_iter().rev() {
            self.silent()
                .fill((position + if is_item { field_room } else { 0 }) as u8);
        }
        self.store_fields(rest, pushed)?;
        open.map_or(Ok(()), |open| self.append(open, items))
    }

    /// Stores in the table on top, which has so many items already.
    fn store_fields(&mut self, fields: &[Field], mut items: usize) -> Result<()> {
        for field in fields {
            self.operand().dup();
            let name = field.key.and_then(|key| self.short_literal(key));
            match (field.key, name) {
                (Some(key), None) => self.value(key)?,
                (None, _) => {
                    items += 1;
                    self.operand().int(items as i64);
                }
                _ => {}
            }
            self.value(field.value)?;
            self.store(
                field.key,
                self.line.max(self.chunk[field.value].line),
                Subject::None,
            )?;
        }
        Ok(())
    }

    /// Assigns by a key, which has been pushed unless it is a short literal. A constructor's items have none.
    pub fn store(&mut self, key: Option<ExprId>, line: u32, subject: Subject) -> Result<()> {
        match key
            .and_then(|key| self.short_literal(key))
            .map(|name| self.string(name))
            .transpose()?
        {
            Some(name) => self.about(line, subject).set_field(name),
            None if key.is_none_or(|key| self.seems_a_number(key)) => {
                self.about(line, subject).set_item()
            }
            None => self.about(line, subject).set_index(),
        };
        Ok(())
    }

    fn append(&mut self, open: ExprId, items: usize) -> Result<()> {
        self.open_list(&[open])?;
        self.next().append(items as u32 + 1);
        Ok(())
    }
}
