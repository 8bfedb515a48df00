//! Runs an opcode's Rust body for machine code, on the frame that the code has published.

use crate::Word;
use crate::engines::body::{Body, Flow, Site};
use crate::program::Instruction;
use crate::runtime::{Context, Function, Status};
use crate::spec::{OpSpec, Operand};

/// Takes the function and the instruction's index in `Context::arguments`, and leaves there an
/// `StubExit`, then a table's index, or a callee and its environment.
pub type Stub = unsafe extern "C" fn(*mut Context) -> Status;

/// Where a stub's body wants control to go.
pub struct StubExit;

impl StubExit {
    pub const NEXT: u64 = 0;
    /// The results are in the frame's first slots.
    pub const RETURN: u64 = 1;
    pub const CALL: u64 = 2;
    /// Plus the position of the label or the label table.
    pub const JUMP: u64 = 3;
}

/// An instruction whose inputs, locals and environment are all in their slots.
struct FrameSite<'a> {
    context: *mut Context,
    function: &'a Function,
    index: u32,
    instruction: &'a Instruction,
    op: &'static OpSpec,
    slots: *mut u64,
    /// The deepest input.
    inputs: *mut u64,
}

/// The `Stub` of one opcode.
///
/// # Safety
///
/// Machine code calls it at a verified instruction with this opcode, with its frame published.
pub unsafe extern "C" fn stub<B: Body>(context: *mut Context) -> Status {
    // SAFETY: the caller vouches for the context, its arguments and the frame.
    unsafe {
        Context::catch(context, || {
            let mut site = FrameSite::new(context, B::SPEC);
            let flow = B::run(&mut site);
            site.report(flow)
        })
    }
}

impl FrameSite<'_> {
    /// # Safety
    ///
    /// As for `stub`.
    unsafe fn new(context: *mut Context, op: &'static OpSpec) -> Self {
        // SAFETY: the caller vouches for the context and its arguments.
        let (function, index, slots) = unsafe {
            let [function, index, ..] = (*context).arguments;
            (
                &*<*const Function>::from_bits(function),
                index as u32,
                (*(*context).frame).slots,
            )
        };
        let code = function.code();
        let instruction = &code.instructions[index as usize];
        let first_input = code.first_operand_slot() + code.height_beneath_inputs(op, instruction);
        Self {
            context,
            function,
            index,
            instruction,
            op,
            slots,
            inputs: slots.wrapping_add(first_input as usize),
        }
    }

    /// # Safety
    ///
    /// The body has just run here, and gave `flow`.
    unsafe fn report(&self, flow: Flow) -> Status {
        // SAFETY: the context is running with this frame published, and the window lies in the frame.
        unsafe {
            let exit = match flow {
                Flow::Next => [StubExit::NEXT, 0, 0],
                Flow::Jump(position) => [StubExit::JUMP + position as u64, 0, 0],
                Flow::JumpTable { immediate, index } => {
                    [StubExit::JUMP + immediate as u64, index.into(), 0]
                }
                Flow::Call { callee, env } => [StubExit::CALL, callee.to_bits(), env],
                Flow::Return => {
                    if self.op.returns.is_empty() {
                        self.slots
                            .copy_from(self.window().0, self.function.signature().results().len());
                    }
                    [StubExit::RETURN, 0, 0]
                }
                Flow::Trap(fault) => return Context::raise(self.context, fault),
                Flow::Failed => return Status::Failed,
            };
            (&mut (*self.context).arguments)[..exit.len()].copy_from_slice(&exit);
        }
        Status::Done
    }

    /// The first slot of the input at `position`.
    fn input_slot(&self, position: usize) -> *mut u64 {
        let size = |input: &Operand| {
            if matches!(input, Operand::One(_)) {
                1
            } else {
                self.instruction.window() as usize
            }
        };
        self.inputs
            .wrapping_add(self.op.inputs[..position].iter().map(size).sum())
    }
}

impl Site for FrameSite<'_> {
    unsafe fn immediate<T: Word>(&self, position: usize) -> T {
        T::from_bits(self.function.linked_immediate(self.instruction, position))
    }

    unsafe fn input<T: Word>(&self, position: usize) -> T {
        // SAFETY: every input is in its slot.
        T::from_bits(unsafe { self.input_slot(position).read() })
    }

    unsafe fn output<T: Word>(&mut self, position: usize, value: T) {
        // SAFETY: the verifier sized the frame for the outputs.
        unsafe { self.inputs.add(position).write(value.to_bits()) }
    }

    unsafe fn result<T: Word>(&mut self, position: usize, value: T) {
        // SAFETY: the verifier sized the frame for the results.
        unsafe { self.slots.add(position).write(value.to_bits()) }
    }

    unsafe fn window(&self) -> (*mut u64, usize) {
        let position = self
            .op
            .inputs
            .iter()
            .position(|input| !matches!(input, Operand::One(_)));
        (
            self.input_slot(position.unwrap_or(0)),
            self.instruction.window() as usize,
        )
    }

    unsafe fn output_window_len(&self) -> usize {
        let code = self.function.code();
        let after = code
            .stacks
            .height(code.instructions[self.index as usize + 1].stack);
        (after - code.height_beneath_inputs(self.op, self.instruction)) as usize
    }

    unsafe fn local<T: Word>(&self, position: usize) -> T {
        // SAFETY: the verifier checked the index, and the local is in its slot.
        T::from_bits(unsafe { self.local_address(position).read() })
    }

    unsafe fn set_local<T: Word>(&mut self, position: usize, value: T) {
        // SAFETY: the verifier checked the index.
        unsafe { self.local_address(position).write(value.to_bits()) }
    }

    unsafe fn local_address(&self, position: usize) -> *mut u64 {
        self.slots
            .wrapping_add(self.function.code().immediate(self.instruction, position) as usize)
    }

    unsafe fn env(&self) -> u64 {
        // SAFETY: every frame has this slot, and the environment is in it.
        unsafe {
            self.slots
                .add(self.function.code().env_slot() as usize)
                .read()
        }
    }

    unsafe fn memory(&self) -> (*mut u8, u64) {
        // SAFETY: a function's memory view lives as long as its Vm.
        let view = unsafe { self.function.memory.as_ref() };
        (view.base, view.len)
    }

    unsafe fn call_signature(&self) -> u32 {
        // SAFETY: the context is live, and no reference into it is.
        unsafe { (*self.context).call_signature(self.function, self.index) }
    }

    unsafe fn quicken(&mut self, opcode: u16) {
        if let Some(word) = self.function.current_opcode(self.instruction) {
            word.set(opcode.into());
        }
    }

    fn context(&self) -> *mut Context {
        self.context
    }

    unsafe fn publish(&mut self, _safepoint: bool) {}

    unsafe fn resume(&mut self, _moved_memory: bool) {}
}
