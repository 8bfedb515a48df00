//! Adding units to a Vm, at any time.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::cell::{Cell, OnceCell};
use core::fmt;
use core::marker::PhantomData;
use core::panic::{RefUnwindSafe, UnwindSafe};

use super::context::Context;
use super::function::{Function, LoadedUnit, Scopes};
use super::host::HostContext;
use super::kept_code::KeptCode;
use super::memory::Memory;
use crate::program::UnitData;
use crate::value::is_type;
use crate::{
    Entry, Error, ErrorKind, FunctionIndex, HostKind, Machine, PoolName, Signature, SlotValue,
    Unit, Word,
};

/// What one load of a unit is given: its imports, the words of its pools, and its memory.
///
/// ```
/// # vm_macros::machine!("tests/tiny.toml");
/// # fn main() -> Result<(), vm_core::Error> {
/// use vm_core::{Config, Linkage, Unit, Vm};
///
/// let library = Unit::assemble(".function first () -> (i32) \n push 0 \n peek \n halt")?;
/// let program = Unit::assemble(".import input () -> (i32) \n call input \n halt")?;
///
/// let mut vm = Vm::<Tiny>::new((), &Config::new())?;
/// let memory = vm.create_memory(16, 16)?;
/// vm.memory_mut(memory)[0] = 7;
/// let first = vm.load_with(&library, Linkage::new().memory(memory))?.find("first").unwrap();
///
/// let linkage = Linkage::new().import(program.find("input").unwrap(), first);
/// let main = vm.load_with(&program, linkage)?.find("main").unwrap();
/// assert_eq!(vm.call::<(), i32>(main, ())?, 7);
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Linkage<M> {
    supplied: Supplied,
    machine: PhantomData<fn() -> M>,
}

struct Supplied {
    imports: Vec<(FunctionIndex, Entry)>,
    pools: Vec<Vec<u64>>,
    /// For each pool, whether it has been given enums of its own type.
    has_enums: Vec<bool>,
    memory: Option<Memory>,
    scopes: Option<Scopes>,
}

impl<M: Machine> Linkage<M> {
    /// A linkage that supplies nothing.
    pub fn new() -> Self {
        let pools = vec![Vec::new(); M::SPEC.pools.len()];
        Self {
            supplied: Supplied {
                imports: Vec::new(),
                pools,
                has_enums: vec![false; M::SPEC.pools.len()],
                memory: None,
                scopes: None,
            },
            machine: PhantomData,
        }
    }

    /// Makes an import of the unit stand for a function that is already in the Vm.
    pub fn import(mut self, function: FunctionIndex, entry: Entry) -> Self {
        self.supplied.imports.push((function, entry));
        self
    }

    /// Fills a pool that has a `type`. There must be as many words as the unit declares.
    pub fn pool(self, pool: impl PoolName<M>, words: impl IntoIterator<Item: Word>) -> Self {
        self.pool_at(pool.index(), words.into_iter().map(Word::to_bits).collect())
    }

    pub(crate) fn pool_at(mut self, pool: usize, words: Vec<u64>) -> Self {
        (self.supplied.pools[pool], self.supplied.has_enums[pool]) = (words, false);
        self
    }

    /// Fills a pool whose `type` is an enum.
    pub fn pool_of_enums<V: SlotValue + Copy>(
        self,
        pool: impl PoolName<M>,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        let (pool, spec) = (pool.index(), M::SPEC);
        let fits = spec.pools[pool]
            .element
            .is_some_and(|ty| spec.as_enum(ty).is_some() && is_type::<V>(spec, ty));
        let words = values
            .into_iter()
            .flat_map(|value| value.into_slots().into_iter().take(V::SLOTS));
        // SAFETY: if they fit, the words are those of enums of the pool's type.
        unsafe { self.pool_of_slots(pool, words.collect(), fits) }
    }

    /// # Safety
    ///
    /// If they `are_enums`, the words are the slots of values of the pool's type.
    pub(crate) unsafe fn pool_of_slots(
        mut self,
        pool: usize,
        words: Vec<u64>,
        are_enums: bool,
    ) -> Self {
        (self.supplied.pools[pool], self.supplied.has_enums[pool]) = (words, are_enums);
        self
    }

    /// Sets the memory that the unit's functions reach. Several loads can share one.
    pub fn memory(mut self, memory: Memory) -> Self {
        self.supplied.memory = Some(memory);
        self
    }

    /// Says, of a function and a source offset, whether the local at a position is in scope. Positions count from the
    /// first parameter. A local that is not in scope may be given its default.
    ///
    /// In a `debuggable` machine, only this lets an object that a local holds be sunk.
    pub fn scopes(
        mut self,
        is_in_scope: impl Fn(FunctionIndex, u32, u32) -> bool
        + Send
        + Sync
        + RefUnwindSafe
        + UnwindSafe
        + 'static,
    ) -> Self {
        self.supplied.scopes = Some(Box::new(is_in_scope));
        self
    }
}

impl<M: Machine> Default for Linkage<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> fmt::Debug for Linkage<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linkage")
            .field("imports", &self.supplied.imports)
            .field("pools", &self.supplied.pools)
            .field("memory", &self.supplied.memory)
            .finish_non_exhaustive()
    }
}

/// One load of a unit into a Vm. Its functions stay there until it is [unloaded](HostContext::unload),
/// or the Vm is dropped.
#[derive(Clone)]
pub struct Instance {
    data: Arc<UnitData>,
    entries: Arc<[Entry]>,
    memory: Option<Memory>,
}

impl Instance {
    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn first_own(&self) -> Option<Entry> {
        self.data
            .own_functions()
            .next()
            .map(|function| self.entry(function))
    }

    /// A function or an import of the unit, as the Vm knows it.
    ///
    /// # Panics
    ///
    /// If the unit has no such function.
    #[inline]
    pub fn entry(&self, function: FunctionIndex) -> Entry {
        self.entries[function.0 as usize]
    }

    /// The first function or import with this name.
    pub fn find(&self, name: &str) -> Option<Entry> {
        Some(self.entry(self.data.find(name)?))
    }

    /// The memory that its functions reach, if they have one.
    pub fn memory(&self) -> Option<Memory> {
        self.memory
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance")
            .field("functions", &self.entries.len())
            .finish_non_exhaustive()
    }
}

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// Loads a unit that has no imports and no pool to fill.
    ///
    /// # Errors
    ///
    /// As for [`load_with`](Self::load_with).
    pub fn load(&mut self, unit: &Unit<M>) -> Result<Instance, Error> {
        self.load_with(unit, Linkage::new())
    }

    /// Adds a unit's functions to the Vm. Each load has its own cells and quickened code.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Link`] if `linkage` does not fit the unit, and [`ErrorKind::Limit`] if the
    /// memory that the unit asks for can't be had.
    pub fn load_with(&mut self, unit: &Unit<M>, linkage: Linkage<M>) -> Result<Instance, Error> {
        self.state_mut().load(&unit.data, linkage.supplied)
    }

    /// The signature of a function.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if `entry` is not of this Vm.
    #[inline]
    pub fn signature(&self, entry: Entry) -> Result<&Signature, Error> {
        Ok(self.state().loads.function(entry)?.declared_signature())
    }
}

impl Context {
    fn load(&mut self, data: &Arc<UnitData>, supplied: Supplied) -> Result<Instance, Error> {
        let link_error = |message| Error::new(ErrorKind::Link, message);
        let imports = self
            .resolve_imports(data, &supplied.imports)
            .map_err(link_error)?;
        let mut pools =
            fill_pools(data, supplied.pools, &supplied.has_enums).map_err(link_error)?;
        for (pool, words) in data.spec.pools.iter().zip(&mut pools) {
            if let Some(handles) = words.as_mut().filter(|_| pool.holds_memories) {
                let foreign =
                    || format!("pool `{}` has a memory that is not of this Vm", pool.name);
                *handles = self
                    .with_views(handles)
                    .ok_or_else(foreign)
                    .map_err(link_error)?;
            }
        }
        let memory = match (supplied.memory, data.memory) {
            (None, Some(len)) => Some(self.memories.create(len, Memory::MAX_LEN)?),
            (memory, _) => memory,
        };
        let view = self.memories.view(memory);
        let view = view.ok_or_else(|| link_error("the memory is not of this Vm".into()))?;
        let signatures = data.slot_signatures().iter();
        let unit = Rc::new(LoadedUnit {
            spec: data.spec,
            data: Arc::clone(data),
            kept: (self
                .config
                .verified_code_limit
                .filter(|_| data.is_repeatable))
            .map(KeptCode::new),
            signature_ids: signatures
                .map(|signature| self.signatures.intern(signature))
                .collect(),
            pools,
            memory: view,
            memory_handle: memory,
            scopes: supplied.scopes,
            pins: Cell::new(0),
            functions: OnceCell::new(),
            entries: OnceCell::new(),
        });

        let threshold = self.config.jit_threshold.try_into().unwrap_or(i32::MAX);
        let heat = if self.is_tiering() { threshold } else { 0 };
        let mut functions = Vec::with_capacity(data.functions.len() - supplied.imports.len());
        functions.extend(
            data.own_functions()
                .map(|index| Function::new(&unit, index, heat, self.uncompiled_entry)),
        );
        let functions = unit.functions.get_or_init(|| functions.into_boxed_slice());
        for import in imports.iter().flatten().filter(|_| !functions.is_empty()) {
            // SAFETY: `resolve_imports` found it to be this Vm's.
            unsafe { Function::at(*import) }.pin();
        }
        let mut own = functions.iter().map(Function::entry);
        let entries: Arc<[Entry]> = imports
            .into_iter()
            .filter_map(|import| import.or_else(|| own.next()))
            .collect();
        unit.entries.get_or_init(|| Arc::clone(&entries));
        #[cfg(feature = "dap")]
        if let Some(debugger) = &mut self.debugger {
            debugger.note_load(functions);
        }
        self.loads.add(unit);
        Ok(Instance {
            data: Arc::clone(data),
            entries,
            memory,
        })
    }

    /// Each of `handles`, followed by the address of its memory's view.
    fn with_views(&mut self, handles: &[u64]) -> Option<Vec<u64>> {
        let mut words = Vec::with_capacity(2 * handles.len());
        for &handle in handles {
            let view = self.memories.view(Some(Memory::from_bits(handle)))?;
            words.extend([handle, view.as_ptr().to_bits()]);
        }
        Some(words)
    }

    /// For each function of the unit, its entry if it is an import.
    fn resolve_imports(
        &self,
        data: &UnitData,
        imports: &[(FunctionIndex, Entry)],
    ) -> Result<Vec<Option<Entry>>, String> {
        let mut entries = vec![None; data.functions.len()];
        for &(index, entry) in imports {
            let declaration = data
                .functions
                .get(index.0 as usize)
                .filter(|found| found.is_import);
            let declaration =
                declaration.ok_or_else(|| format!("function {} is not an import", index.0))?;
            let name = declaration.name.escape_debug();
            let given = self
                .loads
                .function(entry)
                .map_err(|error| format!("import `{name}`: {error}"))?;
            let (given, wanted) = (given.declared_signature(), data.signature_of(index));
            if given != wanted {
                let (given, wanted) = (given.display(data.spec), wanted.display(data.spec));
                return Err(format!(
                    "import `{name}` must be {wanted}, but is given {given}"
                ));
            }
            if entries[index.0 as usize].replace(entry).is_some() {
                return Err(format!("import `{name}` is supplied twice"));
            }
        }
        let mut functions = data.functions.iter().zip(&entries);
        match functions.find(|(declaration, entry)| declaration.is_import && entry.is_none()) {
            Some((missing, _)) => Err(format!(
                "import `{}` is not supplied",
                missing.name.escape_debug()
            )),
            None => Ok(entries),
        }
    }
}

fn fill_pools(
    data: &UnitData,
    pools: Vec<Vec<u64>>,
    has_enums: &[bool],
) -> Result<Box<[Option<Vec<u64>>]>, String> {
    let declared = data.spec.pools.iter().zip(&data.pool_lens);
    let filled =
        declared
            .zip(pools)
            .zip(has_enums)
            .map(|(((pool, &len), mut words), &has_enums)| {
                let (name, given) = (pool.name, words.len() / (1 + usize::from(has_enums)));
                match pool.element {
                    Some(ty) if given != 0 && !has_enums && data.spec.as_enum(ty).is_some() => {
                        Err(format!(
                            "pool `{name}` needs `pool_of_enums`, with values of {}",
                            data.spec.type_name(ty)
                        ))
                    }
                    None if given == 0 => Ok(None),
                    None => Err(format!("pool `{name}` has no `type`, so it takes no words")),
                    Some(ty) if given == len as usize => {
                        words
                            .iter_mut()
                            .for_each(|word| *word = ty.canonical(*word));
                        Ok(Some(words))
                    }
                    Some(_) => Err(format!(
                        "pool `{name}` needs {len} words, but is given {given}"
                    )),
                }
            });
    filled.collect()
}
