//! A function as one Vm holds it.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, OnceCell};
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::ptr::NonNull;

use super::kept_code::{CodePlace, KeptCode};
use super::memory::Memory;
use super::storage::MemoryView;
use crate::ids::{Entry, FunctionIndex};
use crate::program::{Code, Declaration, Instruction, Signature, Signatures, UnitData};
use crate::spec::{ImmediateKind, MachineSpec, OWNING_TAG, OpSpec, Operand, Properties, Type};
use crate::{Error, Word};

/// After this many a function's code stays, or large ones that call each other could take quadratic time.
const MOST_RETRANSLATIONS: u8 = 3;

/// A function linked for the Vm's interpreter.
pub trait InterpretedCode: Any {
    /// The index of the instruction that a frame with this `Frame::position` is running.
    fn instruction_at(&self, position: *const u8) -> u32;

    /// Writes to their slots, where those are beneath `end`, the operands that a frame at `position`
    /// has not yet written and the runtime needs. For a borrowed one that is a value that owns nothing.
    ///
    /// # Safety
    ///
    /// `position` and `slots` are those of a published frame of this code.
    unsafe fn materialize(&self, _position: *const u8, _slots: *mut u64, _end: u32) {}
}

/// It never moves, and lives until it is unloaded.
#[repr(C)]
pub struct Function {
    /// Where compiled code calls it; a trampoline until it is compiled.
    pub native_entry: Cell<*const u8>,
    /// Where the Vm's interpreter starts it; null until it is linked.
    pub interpreter_entry: Cell<*const u8>,
    /// Equal signatures of one Vm have equal ids.
    pub signature_id: u32,
    /// Counts down to compiling.
    pub heat: Cell<i32>,
    /// Its plain machine code counts this down to recording.
    pub countdown: Cell<i32>,
    /// Its unit's memory; an empty one if the unit has none.
    pub memory: NonNull<MemoryView>,
    pub interpreted: OnceCell<Box<dyn InterpretedCode>>,
    /// `native_entry` is its own machine code.
    pub is_compiled: Cell<bool>,
    /// That code may yet be replaced.
    pub is_provisional: Cell<bool>,
    /// Its machine code needs more than `FEW_SPILL_SLOTS`.
    pub spills_much: Cell<bool>,
    /// It has a breakpoint, so engines leave calls to it to the driver.
    pub is_diverted: Cell<bool>,
    /// Speculative code would inline it, once it has recording code.
    pub is_wanted: Cell<bool>,
    /// How many slots past its frame its speculative code needs within the limit of the stack.
    pub reach: Cell<u16>,
    /// Code that has inlined it checks this. No other function of the Vm has had it, unless it is 0.
    pub stamp: Cell<u64>,
    pub index: FunctionIndex,
    /// How many slots its parameters take, if they are few and none is a float or a vector.
    pub word_params: Option<u8>,
    /// A bit for each of the first parameters that has only 32 bits.
    pub narrow_params: u8,
    /// A bit for each slot of the locals that has a tag which can own, once it is prepared. The top
    /// bit stands for all the rest.
    owning_tags: Cell<u64>,
    /// As in its `Code`.
    abandons_owned: Cell<bool>,
    /// What `has_slot_types` last found to be so.
    slot_types: Cell<*const [&'static [Type]; 2]>,
    unit: NonNull<LoadedUnit>,
    signature: NonNull<Signature>,
    code: CodePlace,
    pub(super) retranslations: Cell<u8>,
    prepared: OnceCell<Prepared>,
}

/// It outlasts code that is forgotten.
struct Prepared {
    frame_slots: u32,
    instructions: u32,
    cells: Box<[Cell<u64>]>,
}

impl Function {
    /// `unit` must outlive the function.
    pub(super) fn new(
        unit: &LoadedUnit,
        index: FunctionIndex,
        heat: i32,
        native_entry: *const u8,
    ) -> Self {
        let signature = unit.data.declaration(index).signature;
        let params = unit.data.slot_signature_of(index).params();
        let is_word = |ty: &Type| !matches!(ty, Type::F32 | Type::F64) && !unit.spec.is_vector(*ty);
        Self {
            word_params: u8::try_from(params.len())
                .ok()
                .filter(|_| params.iter().all(is_word)),
            narrow_params: (params.iter().take(8).rev())
                .fold(0, |bits, ty| bits << 1 | u8::from(*ty == Type::I32)),
            native_entry: Cell::new(native_entry),
            interpreter_entry: Cell::new(core::ptr::null()),
            signature_id: unit.signature_ids[signature.0 as usize],
            heat: Cell::new(heat),
            countdown: Cell::new(0),
            memory: unit.memory,
            interpreted: OnceCell::new(),
            is_compiled: Cell::new(false),
            is_provisional: Cell::new(false),
            spills_much: Cell::new(false),
            is_diverted: Cell::new(false),
            is_wanted: Cell::new(false),
            reach: Cell::new(0),
            stamp: Cell::new(0),
            index,
            owning_tags: Cell::new(0),
            abandons_owned: Cell::new(false),
            slot_types: Cell::new(core::ptr::null()),
            unit: unit.into(),
            signature: unit.data.slot_signature_of(index).into(),
            code: Cell::new(None),
            retranslations: Cell::new(0),
            prepared: OnceCell::new(),
        }
    }

    /// # Safety
    ///
    /// `entry` is a function of a Vm that lives for `'a`.
    #[inline(always)]
    pub unsafe fn at<'a>(entry: Entry) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*entry.0.cast() }
    }

    #[inline]
    pub fn entry(&self) -> Entry {
        Entry(core::ptr::from_ref(self).cast())
    }

    #[cfg(native)]
    #[inline]
    pub(crate) fn spec(&self) -> &'static MachineSpec {
        self.unit().spec
    }

    #[inline]
    pub(super) fn unit(&self) -> &LoadedUnit {
        // SAFETY: the unit owns this function.
        unsafe { self.unit.as_ref() }
    }

    pub(super) fn declaration(&self) -> &Declaration {
        self.unit().data.declaration(self.index)
    }

    pub fn name(&self) -> &str {
        &self.declaration().name
    }

    /// Keeps its load from being unloaded, until `unpin`.
    #[inline(always)]
    pub(super) fn pin(&self) {
        self.unit().pins.update(|pins| pins + 1);
    }

    #[inline(always)]
    pub(super) fn unpin(&self) {
        self.unit().pins.update(|pins| pins - 1);
    }

    /// The signature as it was declared.
    pub fn declared_signature(&self) -> &Signature {
        self.unit().data.signature_of(self.index)
    }

    /// With a type for each slot.
    #[inline]
    pub fn signature(&self) -> &Signature {
        // SAFETY: it is part of the unit's data, which never changes.
        unsafe { self.signature.as_ref() }
    }

    /// Whether these are its parameters and its results.
    #[inline(always)]
    pub fn has_slot_types(&self, types: &'static [&'static [Type]; 2]) -> bool {
        let Signature { params, results } = self.signature();
        let has_them =
            core::ptr::eq(self.slot_types.get(), types) || [&params[..], results] == *types;
        if has_them {
            self.slot_types.set(types);
        }
        has_them
    }

    /// The verified code, translated if need be, without preparing the function to run.
    pub fn verified_code(&self) -> Option<&Code> {
        self.unit().data.code(self.index).ok()
    }

    pub fn is_prepared(&self) -> bool {
        self.prepared.get().is_some()
    }

    /// Translates the function if need be, and gives it its cells.
    pub(super) fn prepare(&self) -> Result<(), Error> {
        let code = self.translate()?;
        self.prepared.get_or_init(|| Prepared {
            frame_slots: code.frame_slots,
            instructions: code.instructions.len() as u32,
            cells: self.cells(code),
        });
        let spec = self.unit().spec;
        if spec.owns {
            let is_tag = |ty| spec.is_owning(ty) && !spec.is_payload(ty);
            let env = spec.env.is_some_and(is_tag).then(|| code.call_info_slot());
            let tags = (0..)
                .zip(&code.locals)
                .filter(|(_, ty)| is_tag(**ty))
                .map(|(slot, _)| slot);
            self.owning_tags
                .set(tags.chain(env).fold(0, |all, slot| all | 1 << slot.min(63)));
            self.abandons_owned.set(code.abandons_owned);
        }
        Ok(())
    }

    fn translate(&self) -> Result<&Code, Error> {
        let LoadedUnit { data, kept, .. } = self.unit();
        let stays =
            data.is_translated(self.index) || self.retranslations.get() == MOST_RETRANSLATIONS;
        let code = match kept {
            Some(kept) if !stays => kept.keep(&self.code, *data.translate(self.index)?),
            _ => data.code(self.index)?.into(),
        };
        self.code.set(Some(code));
        // SAFETY: as in `code`.
        Ok(unsafe { code.as_ref() })
    }

    #[cold]
    fn translate_again(&self) -> &Code {
        assert!(self.is_prepared(), "the function has been prepared");
        self.retranslations.update(|count| count + 1);
        self.translate().expect("the translator repeats itself")
    }

    /// Brings the code that its load keeps within the limit.
    ///
    /// # Safety
    ///
    /// Nothing refers to the `code` of any function of that load.
    pub unsafe fn trim_kept_code(&self) {
        if let Some(kept) = &self.unit().kept {
            // SAFETY: the caller's promise, and the places are in the load's own functions.
            unsafe { kept.trim() }
        }
    }

    /// False if neither a local nor the environment of the frame at `slots` owns anything.
    ///
    /// # Safety
    ///
    /// It is a frame of this function, with those values in their slots.
    #[inline(always)]
    pub(super) unsafe fn may_own_locals(&self, slots: *const u64) -> bool {
        let mut rest = self.owning_tags.get();
        let mut tags = rest >> 63 << OWNING_TAG.ilog2();
        while rest != 0 {
            // SAFETY: each bit is that of a local.
            tags |= unsafe { *slots.add(rest.trailing_zeros() as usize) };
            rest &= rest - 1;
        }
        tags & OWNING_TAG != 0
    }

    /// False if a return from the frame at `slots` has nothing to drop.
    ///
    /// # Safety
    ///
    /// As for `may_own_locals`.
    #[inline(always)]
    pub unsafe fn may_release(&self, slots: *const u64) -> bool {
        // SAFETY: the caller's promise.
        self.abandons_owned.get() || unsafe { self.may_own_locals(slots) }
    }

    fn cells(&self, code: &Code) -> Box<[Cell<u64>]> {
        let cells = vec![Cell::new(0); code.cell_words as usize].into_boxed_slice();
        if !cells.is_empty() {
            for instruction in &code.instructions {
                if let Some(word) = self.opcode_word(code, instruction) {
                    cells[word].set(instruction.opcode.into());
                }
            }
        }
        cells
    }

    #[inline]
    fn prepared(&self) -> &Prepared {
        self.prepared.get().expect("the function has been prepared")
    }

    /// The code of a function that has been prepared. It must not be held while an engine runs, unless that is
    /// for a row that waits in place or a host that calls back: see `Context::is_outermost_run`.
    #[inline]
    pub fn code(&self) -> &Code {
        match self.code.get() {
            // SAFETY: the unit's data or the load owns it, and it never changes.
            Some(code) => unsafe { code.as_ref() },
            None => self.translate_again(),
        }
    }

    /// As in its `code`, which this doesn't need.
    #[inline]
    pub fn frame_slots(&self) -> u32 {
        self.prepared().frame_slots
    }

    /// The same for the number of its instructions.
    pub fn instruction_count(&self) -> usize {
        self.prepared().instructions as usize
    }

    pub(super) fn has_cells(&self) -> bool {
        self.prepared.get().is_some_and(|it| !it.cells.is_empty())
    }

    #[inline]
    pub fn op(&self, instruction: &Instruction) -> &'static OpSpec {
        &self.unit().spec.ops[instruction.opcode as usize]
    }

    /// An immediate as semantics see it: an `Entry` for a function, the Vm's id for a signature,
    /// the word of a pool that has elements, the address of an enum or a memory in one or of a cell, and otherwise as it is.
    #[inline]
    pub fn linked_immediate(&self, instruction: &Instruction, index: usize) -> u64 {
        let (unit, word) = (self.unit(), self.code().immediate(instruction, index));
        match self.op(instruction).immediates[index].kind {
            ImmediateKind::Function => unit.entries()[word as usize].to_bits(),
            ImmediateKind::Signature => unit.signature_ids[word as usize].into(),
            ImmediateKind::Pool(pool) => match &unit.pools[pool as usize] {
                Some(elements) if unit.spec.pools[pool as usize].holds_pairs(unit.spec) => {
                    elements[2 * word as usize..].as_ptr().to_bits()
                }
                Some(elements) => elements[word as usize],
                None => word,
            },
            ImmediateKind::Cell { .. } => self.prepared().cells[word as usize..].as_ptr().to_bits(),
            _ => word,
        }
    }

    /// Whether the local that starts at `slot` is in scope at an instruction, if the front end has said.
    #[cfg(native)]
    pub fn is_in_scope(&self, instruction: &Instruction, slot: u32) -> Option<bool> {
        let local = self.code().local_at(slot.into()) as u32;
        let is_in_scope = self.unit().scopes.as_ref()?;
        Some(is_in_scope(self.index, instruction.source_offset, local))
    }

    /// The word that holds what an instruction has become, if it can quicken. Every engine
    /// writes it, and reads it when it links.
    #[inline]
    pub fn current_opcode(&self, instruction: &Instruction) -> Option<&Cell<u64>> {
        Some(&self.prepared().cells[self.opcode_word(self.code(), instruction)?])
    }

    #[inline]
    fn opcode_word(&self, code: &Code, instruction: &Instruction) -> Option<usize> {
        let op = self.op(instruction);
        op.can(Properties::QUICKENS)
            .then(|| code.immediate(instruction, op.immediates.len()) as usize)
    }

    /// The id of the signature that the call made by the `index`th instruction
    /// needs: the types of its window, then of its outputs.
    pub(super) fn call_signature(&self, signatures: &mut Signatures, index: u32) -> u32 {
        let code = self.code();
        let instruction = &code.instructions[index as usize];
        let op = self.op(instruction);
        if let [Operand::Results(position)] = *op.outputs
            && op.inputs.contains(&Operand::Params(position))
            && op.immediates[position as usize].kind == ImmediateKind::Signature
        {
            return self.linked_immediate(instruction, position as usize) as u32;
        }
        let results = if op.can(Properties::TAIL_CALLS) {
            self.signature().results.clone()
        } else if op.can(Properties::FALLS_THROUGH) {
            let after = code.instructions[index as usize + 1].stack;
            let outputs = code.stacks.height(after) - code.height_beneath_inputs(op, instruction);
            code.stacks.top(after, outputs)
        } else {
            Default::default()
        };
        signatures.intern(&Signature {
            params: code.window_types(op, instruction),
            results,
        })
    }
}

/// See `Linkage::scopes`.
pub(super) type Scopes =
    Box<dyn Fn(FunctionIndex, u32, u32) -> bool + Send + Sync + RefUnwindSafe + UnwindSafe>;

/// What the functions of one load share.
pub(super) struct LoadedUnit {
    pub spec: &'static MachineSpec,
    pub data: Arc<UnitData>,
    /// Without this, all code is in `data`.
    pub kept: Option<KeptCode>,
    /// The Vm's id for each signature of the unit.
    pub signature_ids: Box<[u32]>,
    /// `None` for a pool without elements.
    pub pools: Box<[Option<Vec<u64>>]>,
    pub memory: NonNull<MemoryView>,
    pub memory_handle: Option<Memory>,
    #[cfg_attr(not(native), expect(dead_code, reason = "only the compiler asks"))]
    pub scopes: Option<Scopes>,
    /// The parked calls and new fibers that run it, and the imports of other loads that name it.
    pub pins: Cell<usize>,
    /// These two point back here, so they are filled in last.
    pub functions: OnceCell<Box<[Function]>>,
    pub entries: OnceCell<Arc<[Entry]>>,
}

impl LoadedUnit {
    pub fn functions(&self) -> &[Function] {
        self.functions.get().map_or(&[], |functions| functions)
    }

    /// For each function and import of the unit.
    #[inline]
    pub fn entries(&self) -> &[Entry] {
        self.entries.get().map_or(&[], |entries| entries)
    }
}
