//! What an opcode's native emitter talks to.

use vm_codegen::build::{Builder, Place, Variable};
use vm_codegen::ir::{Label, Value};
use vm_codegen::primitive::{Access, Binary, Condition, Conversion, Unary, Width};

/// The argument of every generated emitter.
pub type Emitter<'a> = dyn NativeSite + 'a;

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
    fn local_address(&mut self, position: usize) -> Value;
    fn env(&mut self) -> Value;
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
    fn host_call(
        &mut self,
        index: usize,
        arguments: &[Value],
        result: Option<Width>,
    ) -> Option<Value>;
    /// Whether `callee` has the signature that a call from here needs.
    fn accepts(&mut self, callee: Value) -> Value;
    fn quicken(&mut self, opcode: u16);

    // Each of these ends its path.
    fn jump(&mut self, position: usize);
    fn jump_table(&mut self, position: usize, index: Value);
    fn call(&mut self, callee: Value, env: Option<Value>);
    fn call_dynamic(&mut self, callee: Value, env: Option<Value>);
    fn ret(&mut self, results: &[Value]);
    fn ret_window(&mut self);
    /// `index` is a position in `MachineSpec::traps`.
    fn trap(&mut self, index: u32);
    fn unreachable(&mut self);

    fn memory_load(&mut self, access: Access, address: Value, offset: Value) -> Value {
        let place = self.memory_place(access, address, offset);
        self.builder().load(access, place)
    }

    fn memory_store(&mut self, access: Access, address: Value, offset: Value, value: Value) {
        let place = self.memory_place(access, address, offset);
        self.builder().store(access, place, value);
    }

    fn load(&mut self, access: Access, base: Value, offset: i32) -> Value {
        self.builder().load(access, Place::at(base, offset))
    }

    fn store(&mut self, access: Access, base: Value, offset: i32, value: Value) {
        self.builder().store(access, Place::at(base, offset), value);
    }

    fn constant(&mut self, width: Width, bits: u64) -> Value {
        self.builder().constant(width, bits)
    }

    fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.builder().unary(op, a)
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.builder().binary(op, a, b)
    }

    fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.builder().compare(condition, a, b)
    }

    fn convert(&mut self, how: Conversion, to: Width, a: Value) -> Value {
        self.builder().convert(how, to, a)
    }

    fn select(&mut self, boolean: Value, yes: Value, no: Value) -> Value {
        self.builder().select(boolean, yes, no)
    }

    fn assume(&mut self, boolean: Value) {
        self.builder().assume(boolean);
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
