//! What an opcode's native emitter talks to.

use core::mem::offset_of;

use vm_codegen::build::{Builder, Place, Region, Variable};
use vm_codegen::ir::{Label, Value};
use vm_codegen::primitive::{Access, Atomic, Binary, Condition, Conversion, Unary, Width};

use super::memories;
use crate::runtime::{Context, Exchange, Fault, KNOWN_ENTRIES};
use crate::spec::{OWNING_TAG, Type};

/// The argument of every generated emitter.
pub type Emitter<'a> = dyn NativeSite + 'a;

/// The table's allocator, and the offset and the region of the fields `next` and `end` of its runs.
#[derive(Clone, Copy)]
pub struct Allocator {
    pub function: usize,
    pub next: (i32, Region),
    pub end: (i32, Region),
}

/// One instruction's place in machine code: it knows where the operands are and how control
/// leaves. Positions index the lists of the opcode's `OpSpec`.
///
/// The provided methods are the same at every site.
pub trait NativeSite {
    fn builder(&mut self) -> &mut Builder;

    /// As `Function::linked_immediate` gives it.
    fn immediate(&mut self, position: usize) -> Value;
    fn input(&mut self, position: usize) -> Value;
    /// Called once on each path that falls through.
    fn output(&mut self, position: usize, value: Value);
    fn local(&mut self, position: usize) -> Value;
    fn set_local(&mut self, position: usize, value: Value);
    /// The second slot of a local that is an enum.
    fn local_payload(&mut self, position: usize) -> Value;
    fn set_local_payload(&mut self, position: usize, value: Value);
    fn local_address(&mut self, position: usize) -> Value;
    fn env(&mut self) -> Value;
    fn call_info(&mut self) -> Value;
    /// How many slots the running function returns.
    fn result_slots(&mut self) -> Value;
    fn context_address(&mut self) -> Value;
    fn host_address(&mut self) -> Value;

    fn window_len(&mut self) -> Value;
    fn output_window_len(&mut self) -> Value;
    /// The window in memory, where it stays until the next host call has returned.
    fn window_address(&mut self) -> Value;
    /// `index` is in range.
    fn window_get(&mut self, index: Value, width: Width) -> Value;
    fn window_set(&mut self, index: Value, value: Value);

    /// Traps unless the bytes at `address + offset` are in the memory.
    fn memory_place(&mut self, access: Access, address: Value, offset: Value) -> Place;
    fn memory_size(&mut self) -> Value;
    /// Leaves if the function fails.
    fn host_call(&mut self, index: usize, arguments: &[Value]);
    /// A word of what the last host call gave.
    fn host_result(&mut self, index: usize, width: Width) -> Value;
    /// Whether `callee` has the signature that a call from here needs.
    fn accepts(&mut self, callee: Value) -> Value;
    fn quicken(&mut self, opcode: u16);

    // Each of these ends its path.
    fn jump(&mut self, position: usize);
    fn jump_table(&mut self, position: usize, index: Value);
    fn call(&mut self, callee: Value, env: Option<Value>);
    fn tail_call(&mut self, callee: Value, env: Option<Value>);
    fn ret(&mut self, results: &[Value]);
    fn ret_window(&mut self);
    fn fault(&mut self, fault: Fault);
    /// Calls `Context::throw`.
    fn unwind(&mut self, arguments: &[Value]);
    /// Leaves the whole instruction to its stub. This path has done nothing yet.
    fn fall_back(&mut self);

    /// Falls back, unless this site has `await_call` and `await_fiber`. Each path to one comes here before it changes anything.
    fn begin_await(&mut self) {
        self.fall_back();
    }

    /// Ends its path with a call whose results are the outputs. `types` has the type of each of `values`.
    fn await_call(
        &mut self,
        _callee: Value,
        _env: Option<Value>,
        _values: &[Value],
        _types: &'static [Type],
    ) {
        debug_assert!(!self.builder().is_reachable());
    }

    /// The same for resuming `fiber`, or without one, for suspending.
    fn await_fiber(&mut self, _fiber: Option<Value>, _values: &[Value], _: &'static Exchange) {
        debug_assert!(!self.builder().is_reachable());
    }

    /// `arguments` are the run and the size.
    fn allocate(&mut self, allocator: &Allocator, arguments: [Value; 2]) -> Value {
        self.bump(allocator, arguments)
    }

    fn bump(&mut self, allocator: &Allocator, [run, bytes]: [Value; 2]) -> Value {
        let b = self.builder();
        let [next, end] = [allocator.next, allocator.end]
            .map(|(offset, region)| Place::at(run, offset).within(region));
        let (cell, end) = (b.load(Access::I64, next), b.load(Access::I64, end));
        let (address, empty, done) = (b.variable(Width::I64), b.label(), b.label());
        let has_room = b.compare(Condition::LtUnsigned, cell, end);
        b.branch_expecting(has_room, false, empty, Some(false));
        let after = b.binary(Binary::Add, cell, bytes);
        b.store(Access::I64, next, after);
        b.assign(address, cell);
        b.goto(done);
        b.bind(empty);
        self.host_call(allocator.function, &[run, bytes]);
        let (cell, b) = (self.host_result(0, Width::I64), self.builder());
        b.assign(address, cell);
        b.bind(done);
        b.read(address)
    }

    /// `index` is a position in `MachineSpec::traps`.
    fn trap(&mut self, index: u32) {
        self.fault(Fault::of_table(index));
    }

    /// No path gets here, but the code must end somehow.
    fn unreachable(&mut self) {
        self.fault(Fault::OUT_OF_BOUNDS);
    }

    /// Traps unless `callee` has the signature that a call from here needs.
    fn check_signature(&mut self, callee: Value) {
        let (accepted, fits) = (self.accepts(callee), self.label());
        self.branch(accepted, true, fits);
        self.fault(Fault::SIGNATURE_MISMATCH);
        self.bind(fits);
    }

    fn fall_back_unless(&mut self, boolean: Value) {
        let holds = self.label();
        self.branch(boolean, true, holds);
        self.fall_back();
        self.bind(holds);
    }

    fn fall_back_if_owning(&mut self, tag: Value) {
        let is_plain = self
            .builder()
            .compare_with(Condition::LtUnsigned, tag, OWNING_TAG);
        self.fall_back_unless(is_plain);
    }

    fn fall_back_with_extras(&mut self) {
        let surplus = self.extras();
        let has_none = self.builder().compare_with(Condition::Eq, surplus, 0);
        self.fall_back_unless(has_none);
    }

    /// Falls back unless `callee` takes just the window, and gives just what a call from here needs.
    fn expect_exact_call(&mut self, callee: Value) {
        self.fall_back_with_extras();
        let accepted = self.accepts(callee);
        self.fall_back_unless(accepted);
    }

    fn ret_any(&mut self) {
        self.fall_back_with_extras();
        let (given, wanted) = (self.window_len(), self.result_slots());
        let is_exact = self.compare(Condition::Eq, given, wanted);
        self.fall_back_unless(is_exact);
        self.ret_window();
    }

    /// The exception has one word or two.
    fn throw(&mut self, words: &[Value], is_rethrow: bool) {
        let is_rethrow = self.constant(Width::I64, is_rethrow.into());
        self.unwind(&[words[0], words[words.len() - 1], is_rethrow]);
    }

    fn context_field(&mut self, access: Access, offset: usize) -> Value {
        let context = self.context_address();
        self.load(access, context, offset as i32)
    }

    fn extras(&mut self) -> Value {
        self.context_field(Access::I32, offset_of!(Context, surplus))
    }

    /// Falls back unless `entry` has been seen to be a function of this Vm.
    fn known_entry(&mut self, entry: Value) -> Value {
        let (context, b) = (self.context_address(), self.builder());
        let shifted = b.binary_with(Binary::ShrUnsigned, entry, 6);
        let index = b.binary_with(Binary::And, shifted, KNOWN_ENTRIES as u64 - 1);
        let known = b.load(
            Access::I64,
            Place {
                index,
                shift: 3,
                ..Place::at(context, offset_of!(Context, known_entries) as i32)
            },
        );
        let is_known = b.compare(Condition::Eq, known, entry);
        self.fall_back_unless(is_known);
        entry
    }

    /// Sets the call info of the call that follows, from the tag of its environment if that is an enum.
    fn set_call_info(&mut self, tag: Option<Value>, mark: u64) {
        let mark = self.constant(Width::I64, mark);
        let info = tag.map_or(mark, |tag| self.binary(Binary::Or, tag, mark));
        self.send_call_info(info);
    }

    fn send_call_info(&mut self, info: Value) {
        let context = self.context_address();
        self.store(
            Access::I64,
            context,
            offset_of!(Context, call_info) as i32,
            info,
        );
    }

    /// A word of the enum or the memory whose address is the immediate at `position`.
    fn pooled_word(&mut self, position: usize, word: usize) -> Value {
        let address = self.immediate(position);
        match self.builder().bits(address) {
            // SAFETY: a pool never changes, and outlives the code.
            Some(bits) => self.constant(Width::I64, unsafe {
                *core::ptr::with_exposed_provenance::<u64>(bits as usize).add(word)
            }),
            None => self.load(Access::I64, address, 8 * word as i32),
        }
    }

    /// Starts a loop of the semantics, and gives the label that repeats it.
    fn begin_loop(&mut self, only_reads: bool) -> Label {
        self.builder().begin_loop(only_reads)
    }

    fn memory_load(&mut self, access: Access, address: Value, offset: Value) -> Value {
        let place = self.memory_place(access, address, offset);
        self.builder().load(access, place)
    }

    fn memory_store(&mut self, access: Access, address: Value, offset: Value, value: Value) {
        let place = self.memory_place(access, address, offset);
        self.builder().store(access, place, value);
    }

    fn pooled_view(&mut self, position: usize) -> Value {
        self.pooled_word(position, 1)
    }

    /// Traps unless the bytes at `address + offset` are in the memory of the immediate at `position`. If it `may_fault`,
    /// the access can be what does that.
    fn pooled_place(
        &mut self,
        position: usize,
        access: Access,
        terms: [Value; 2],
        _may_fault: bool,
    ) -> Place {
        self.checked_place(position, access, terms)
    }

    fn checked_place(
        &mut self,
        position: usize,
        access: Access,
        [address, offset]: [Value; 2],
    ) -> Place {
        let (view, len) = (self.pooled_view(position), self.memory_size_of(position));
        let is_outside = memories::is_outside(self.builder(), access, address, offset, len);
        self.fault_if(is_outside, Fault::OUT_OF_BOUNDS);
        let base = memories::view_base(self.builder(), view);
        memories::place_at(self.builder(), base, address, offset)
    }

    /// Feedback has no number for this branch.
    fn fault_if(&mut self, boolean: Value, fault: Fault) {
        let otherwise = self.label();
        self.builder().branch(boolean, false, otherwise);
        self.fault(fault);
        self.bind(otherwise);
    }

    fn memory_size_of(&mut self, position: usize) -> Value {
        let view = self.pooled_view(position);
        memories::view_len(self.builder(), view)
    }

    fn memory_load_in(
        &mut self,
        position: usize,
        access: Access,
        address: Value,
        offset: Value,
    ) -> Value {
        let place = self.pooled_place(position, access, [address, offset], true);
        self.builder().load(access, place)
    }

    fn memory_store_in(
        &mut self,
        position: usize,
        access: Access,
        address: Value,
        offset: Value,
        value: Value,
    ) {
        let place = self.pooled_place(position, access, [address, offset], true);
        self.builder().store(access, place, value);
    }

    /// The address of an atomic access, once it has been checked.
    fn atomic_address(&mut self, position: usize, access: Access, terms: [Value; 2]) -> Value {
        let b = self.builder();
        let start = b.binary(Binary::Add, terms[0], terms[1]);
        let is_unaligned = b.compare_with(Condition::AnyBits, start, (access.bytes() - 1).into());
        self.fault_if(is_unaligned, Fault::UNALIGNED);
        let place = self.pooled_place(position, access, terms, false);
        memories::address_of(self.builder(), place)
    }

    fn atomic(
        &mut self,
        op: Atomic,
        position: usize,
        access: Access,
        terms: [Value; 2],
        values: &[Value],
    ) -> Value {
        let address = self.atomic_address(position, access, terms);
        self.builder().atomic(op, access, address, values)
    }

    fn atomic_update(
        &mut self,
        op: Binary,
        position: usize,
        access: Access,
        terms: [Value; 2],
        values: &[Value],
    ) -> Value {
        let address = self.atomic_address(position, access, terms);
        memories::update_atomically(self.builder(), op, access, address, values[0])
    }

    fn load(&mut self, access: Access, base: Value, offset: i32) -> Value {
        self.load_in(Region::Any, access, base, offset)
    }

    fn load_in(&mut self, _: Region, access: Access, base: Value, offset: i32) -> Value {
        self.builder().load(access, Place::at(base, offset))
    }

    fn store(&mut self, access: Access, base: Value, offset: i32, value: Value) {
        self.store_in(Region::Any, access, base, offset, value);
    }

    fn store_in(&mut self, _: Region, access: Access, base: Value, offset: i32, value: Value) {
        self.builder().store(access, Place::at(base, offset), value);
    }

    fn constant(&mut self, width: Width, bits: u64) -> Value {
        let builder = self.builder();
        builder
            .placeholder(width)
            .unwrap_or_else(|| builder.constant(width, bits))
    }

    fn unary(&mut self, op: Unary, a: Value) -> Value {
        let builder = self.builder();
        builder
            .placeholder(a.width())
            .unwrap_or_else(|| builder.unary(op, a))
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let builder = self.builder();
        builder
            .placeholder(a.width())
            .unwrap_or_else(|| builder.binary(op, a, b))
    }

    fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        let builder = self.builder();
        builder
            .placeholder(Width::I32)
            .unwrap_or_else(|| builder.compare(condition, a, b))
    }

    fn convert(&mut self, how: Conversion, to: Width, a: Value) -> Value {
        let builder = self.builder();
        builder
            .placeholder(to)
            .unwrap_or_else(|| builder.convert(how, to, a))
    }

    fn select(&mut self, boolean: Value, yes: Value, no: Value) -> Value {
        self.builder().select(boolean, yes, no)
    }

    fn assume(&mut self, boolean: Value) {
        self.builder().assume(boolean);
    }

    fn cold_path(&mut self) {
        self.builder().mark_cold();
    }

    fn label(&mut self) -> Label {
        self.builder().label()
    }

    /// Jumps forwards if `boolean` is `when`.
    fn branch(&mut self, boolean: Value, when: bool, label: Label) {
        self.builder().branch(boolean, when, label);
    }

    fn goto(&mut self, label: Label) {
        self.builder().goto(label);
    }

    fn bind(&mut self, label: Label) {
        self.builder().bind(label);
    }

    fn variable(&mut self, width: Width) -> Variable {
        self.builder().variable(width)
    }

    fn variable_like(&mut self, value: Value) -> Variable {
        self.builder().variable(value.width())
    }

    fn assign(&mut self, variable: Variable, value: Value) {
        self.builder().assign(variable, value);
    }

    fn read(&mut self, variable: Variable) -> Value {
        self.builder().read(variable)
    }

    fn width(&mut self, value: Value) -> Width {
        value.width()
    }
}
