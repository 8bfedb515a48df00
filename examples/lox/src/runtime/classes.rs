//! Methods and hidden classes. Instances of one class that were given the same fields in the same
//! order have the same shape, so a shape settles what every property name means.

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;
use slab::Slab;

use super::Name;
use super::value::Value;

#[derive(Clone, Copy)]
pub struct Shape {
    pub class: Value,
    pub field_count: u32,
    definition: u32,
    /// Its fields are the first of this table of its class.
    table: u32,
}

/// The part of a class that lives outside the heap.
pub struct Definition {
    pub name: Name,
    pub methods: HashMap<Name, Value>,
    empty_shape: u32,
    /// Field names by slot. A shape shares its table with its first extension, so that a long
    /// line of shapes takes linear space.
    tables: Vec<IndexSet<Name, DefaultHashBuilder>>,
    extensions: HashMap<(u32, Name), u32>,
}

pub enum Property {
    Field { slot: u32 },
    Method(Value),
}

pub struct Classes {
    shapes: Slab<Shape>,
    definitions: Slab<Definition>,
}

impl Classes {
    /// About what a small class takes outside the heap, in bytes.
    pub const FOOTPRINT: usize = 512;

    pub fn new() -> Self {
        let mut shapes = Slab::new();
        // No instance has shape 0, so a cache that is all zeros matches none.
        shapes.insert(Shape {
            class: Value::NIL,
            field_count: 0,
            definition: 0,
            table: 0,
        });
        Self {
            shapes,
            definitions: Slab::new(),
        }
    }

    /// Gives the shape of the class's instances that have no field.
    pub fn add(&mut self, class: Value, name: Name) -> u32 {
        let definition = self.definitions.vacant_key() as u32;
        let empty_shape = self.shapes.insert(Shape {
            class,
            field_count: 0,
            definition,
            table: 0,
        }) as u32;
        self.definitions.insert(Definition {
            name,
            methods: HashMap::new(),
            empty_shape,
            tables: vec![IndexSet::default()],
            extensions: HashMap::new(),
        });
        empty_shape
    }

    #[inline]
    pub fn shape(&self, shape: u32) -> Shape {
        self.shapes[shape as usize]
    }

    pub fn definition(&self, shape: u32) -> &Definition {
        &self.definitions[self.shape(shape).definition as usize]
    }

    pub fn methods_mut(&mut self, shape: u32) -> &mut HashMap<Name, Value> {
        let definition = self.shape(shape).definition;
        &mut self.definitions[definition as usize].methods
    }

    /// A field hides a method of its name.
    pub fn property(&self, shape: u32, name: Name) -> Option<Property> {
        let method = || self.definition(shape).methods.get(&name).copied();
        let field = self.slot(shape, name).map(|slot| Property::Field { slot });
        field.or_else(|| method().map(Property::Method))
    }

    /// The slot for a field, and the shape of an instance once that is written.
    pub fn store(&mut self, shape: u32, name: Name) -> (u32, u32) {
        if let Some(slot) = self.slot(shape, name) {
            return (slot, shape);
        }
        let mut next = self.shape(shape);
        let slot = next.field_count;
        let Definition {
            tables, extensions, ..
        } = &mut self.definitions[next.definition as usize];
        let extended = extensions.entry((shape, name)).or_insert_with(|| {
            let shared = &tables[next.table as usize];
            if shared.len() > slot as usize {
                next.table = tables.len() as u32;
                tables.push(shared.iter().take(slot as usize).copied().collect());
            }
            tables[next.table as usize].insert(name);
            next.field_count += 1;
            self.shapes.insert(next) as u32
        });
        (slot, *extended)
    }

    fn slot(&self, shape: u32, name: Name) -> Option<u32> {
        let Shape {
            table, field_count, ..
        } = self.shape(shape);
        let slot = self.definition(shape).tables[table as usize].get_index_of(&name)? as u32;
        (slot < field_count).then_some(slot)
    }

    /// Forgets the classes that are not live, and says whether there were any. The numbers of
    /// their shapes will be used again.
    pub fn sweep(&mut self, is_live: impl Fn(Value) -> bool) -> bool {
        let before = self.definitions.len();
        self.definitions.retain(|_, definition| {
            let keep = is_live(self.shapes[definition.empty_shape as usize].class);
            if !keep {
                for &shape in definition
                    .extensions
                    .values()
                    .chain([&definition.empty_shape])
                {
                    self.shapes.remove(shape as usize);
                }
            }
            keep
        });
        self.definitions.len() < before
    }
}
