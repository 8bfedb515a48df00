//! Runs an opcode's Rust body on a frame whose values are all in their slots: for machine code, or
//! for the driver.

use crate::Word;
use crate::engines::body::{Body, Flow, Site};
use crate::program::Instruction;
use crate::runtime::{Call, Context, Function, Status, StubExit, Transfer};
use crate::spec::{OpSpec, Operand, Properties};

/// Takes the function and the instruction's index in `Context::arguments`, and leaves there a
/// `StubExit` and what goes with it.
#[cfg(native)]
pub type Stub = unsafe extern "C" fn(*mut Context) -> Status;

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
    /// The call, if it is parked. Its results then go into transit.
    parked: Option<&'a Call>,
    /// For a continuation, where its inputs start among the fiber's saved slots.
    saved: Option<usize>,
}

/// The `Stub` of one opcode.
///
/// # Safety
///
/// Machine code calls it at a verified instruction with this opcode, with its frame published.
#[cfg(native)]
pub unsafe extern "C" fn stub<B: Body>(context: *mut Context) -> Status {
    // SAFETY: the caller vouches for the context, its arguments and the frame.
    unsafe {
        Context::catch(context, || {
            let [function, index, ..] = (*context).arguments;
            let function = &*<*const Function>::from_bits(function);
            let mut site = FrameSite::new(
                context,
                B::SPEC,
                function,
                index as u32,
                (*(*context).frame).slots,
            );
            let flow = B::run(&mut site);
            site.report(flow)
        })
    }
}

/// The `DetachedBody` of an opcode, or of a continuation whose `SPEC` is that of its row.
///
/// # Safety
///
/// `call` is the running fiber's last, and stands at an instruction of that row.
pub unsafe fn detached<B: Body>(
    context: *mut Context,
    call: &Call,
    saved: Option<usize>,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        Context::catch(context, || {
            let site = FrameSite::new(context, B::SPEC, call.function(), call.index, call.slots);
            let mut site = FrameSite {
                parked: Some(call),
                saved,
                ..site
            };
            let flow = B::run(&mut site);
            // A jump leaves the engine's code, so the operands that the engine has put off are due.
            if matches!(flow, Flow::Jump(_) | Flow::JumpTable { .. }) {
                call.materialize(call.floor());
            }
            site.report(flow)
        })
    }
}

impl<'a> FrameSite<'a> {
    #[inline(always)]
    fn new(
        context: *mut Context,
        op: &'static OpSpec,
        function: &'a Function,
        index: u32,
        slots: *mut u64,
    ) -> Self {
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
            parked: None,
            saved: None,
        }
    }

    /// # Safety
    ///
    /// The body has just run here, and gave `flow`.
    #[inline(always)]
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
                Flow::TailCall { callee, env } => {
                    return Context::transfer(
                        self.context,
                        Transfer::TailCall,
                        true,
                        0,
                        callee.to_bits(),
                        env,
                    );
                }
                Flow::Return => {
                    match self.parked {
                        _ if !self.op.returns.is_empty() => {}
                        Some(call) => Context::send_window(self.context, call),
                        None => self
                            .slots
                            .copy_from(self.window().0, self.function.signature().results().len()),
                    }
                    [StubExit::RETURN, 0, 0]
                }
                Flow::Trap(fault) => return Context::raise(self.context, fault),
                Flow::Failed
                    if self.op.can(Properties::THROWS) && (*self.context).is_deferring() =>
                {
                    if Context::finish_native_throw(self.context) == Status::Failed {
                        return Status::Failed;
                    }
                    [StubExit::CAUGHT, 0, 0]
                }
                Flow::Failed | Flow::Deferred => return Status::Failed,
            };
            (&mut (*self.context).arguments)[..exit.len()].copy_from_slice(&exit);
        }
        Status::Done
    }

    /// The first slot of the input at `position`.
    #[inline(always)]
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
    #[inline(always)]
    unsafe fn immediate<T: Word>(&self, position: usize) -> T {
        T::from_bits(self.function.linked_immediate(self.instruction, position))
    }

    #[inline(always)]
    unsafe fn input<T: Word>(&self, position: usize) -> T {
        // SAFETY: every input is in its slot.
        T::from_bits(unsafe {
            match self.saved {
                Some(first) => Context::saved_word(self.context, first + position),
                None => self.input_slot(position).read(),
            }
        })
    }

    #[inline(always)]
    unsafe fn output<T: Word>(&mut self, position: usize, value: T) {
        // SAFETY: the verifier sized the frame for the outputs.
        unsafe { self.inputs.add(position).write(value.to_bits()) }
    }

    #[inline(always)]
    unsafe fn result<T: Word>(&mut self, position: usize, value: T) {
        // SAFETY: the verifier sized the frame for the results.
        unsafe {
            match self.parked {
                Some(_) => Context::send_slot(
                    self.context,
                    self.function.signature().results()[position],
                    value.to_bits(),
                ),
                None => self.slots.add(position).write(value.to_bits()),
            }
        }
    }

    #[inline(always)]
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

    #[inline(always)]
    unsafe fn output_window_len(&self) -> usize {
        let code = self.function.code();
        let after = code
            .stacks
            .height(code.instructions[self.index as usize + 1].stack);
        (after - code.height_beneath_inputs(self.op, self.instruction)) as usize
    }

    #[inline(always)]
    unsafe fn local<T: Word>(&self, position: usize) -> T {
        // SAFETY: the verifier checked the index, and the local is in its slot.
        T::from_bits(unsafe { self.local_address(position).read() })
    }

    #[inline(always)]
    unsafe fn set_local<T: Word>(&mut self, position: usize, value: T) {
        // SAFETY: the verifier checked the index.
        unsafe { self.local_address(position).write(value.to_bits()) }
    }

    #[inline(always)]
    unsafe fn local_address(&self, position: usize) -> *mut u64 {
        self.slots
            .wrapping_add(self.function.code().immediate(self.instruction, position) as usize)
    }

    #[inline(always)]
    unsafe fn env(&self) -> u64 {
        // SAFETY: every frame has this slot, and the environment is in it.
        unsafe {
            self.slots
                .add(self.function.code().env_slot() as usize)
                .read()
        }
    }

    #[inline(always)]
    unsafe fn frame(&self) -> (*const Function, *mut u64) {
        (self.function, self.slots)
    }

    #[inline(always)]
    unsafe fn memory(&self) -> (*mut u8, u64) {
        // SAFETY: a function's memory view lives as long as its Vm.
        let view = unsafe { self.function.memory.as_ref() };
        (view.base, view.len())
    }

    #[inline(always)]
    unsafe fn call_signature(&self) -> u32 {
        // SAFETY: the context is live, and no reference into it is.
        unsafe { (*self.context).call_signature(self.function, self.index) }
    }

    #[inline(always)]
    unsafe fn quicken(&mut self, opcode: u16) {
        if let Some(word) = self.function.current_opcode(self.instruction) {
            word.set(opcode.into());
        }
    }

    #[inline(always)]
    fn context(&self) -> *mut Context {
        self.context
    }

    #[inline(always)]
    unsafe fn publish(&mut self, _safepoint: bool) {}

    #[inline(always)]
    unsafe fn resume(&mut self, _moved_memory: bool) {}
}
