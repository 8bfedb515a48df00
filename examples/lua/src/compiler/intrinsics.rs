//! What the functions of the library that are written in Lua can call. They have no globals, and each of
//! these names stands for a few rows instead. Those that catch must be all of a statement's right side.

use super::Rest;
use super::Result;
use super::emitter::{CLOSURE, Emitter};
use super::sites::Subject;
use crate::syntax::ast::{Constant, ExprId, Kind};

impl<'a> Emitter<'a> {
    pub fn intrinsic_name(&self, callee: ExprId) -> Option<&'a [u8]> {
        match *self.kind(callee) {
            Kind::Index(env, name)
                if self.prototype.is_native
                    && matches!(self.kind(env), Kind::Constant(Constant::Nil)) =>
            {
                self.chunk.literal(name)
            }
            _ => None,
        }
    }

    /// Emits `body`, which must not fall through. An error in it goes on after it, as the top value.
    fn catching(
        &mut self,
        body: impl FnOnce(&mut Self, vm_core::Label) -> Result<()>,
    ) -> Result<()> {
        let [start, end, handler] = [(); 3].map(|()| self.label());
        self.bind(start);
        body(self, end)?;
        self.code.catch(start, end, handler, 0);
        self.bind(handler);
        Ok(())
    }

    pub fn intrinsic(&mut self, callee: ExprId, arguments: &[ExprId]) -> Result<()> {
        match (self.callee_name(callee), arguments) {
            // The function's own Rust part.
            (b"rust", _) => {
                self.operand().get_local(CLOSURE);
                let list = self.list(arguments)?;
                self.next().native(
                    list.count,
                    if list.is_open { Rest::Open } else { Rest::None } as u8,
                );
            }
            // Calls, and returns `true` and the results with the outer handler back in place. It gives an error.
            (b"try", [outer, function, arguments @ ..]) => self.catching(|this, end| {
                this.value(*function)?;
                let list = this.list(arguments)?;
                this.next().call_any(list.count, list.is_open.into());
                this.bind(end);
                this.value(*outer)?;
                this.next().unprotect().succeed();
                Ok(())
            })?,
            // Closes the last to-be-closed value with an error, and gives that or the next error.
            (b"close", &[problem]) => {
                let done = self.label();
                self.catching(|this, end| {
                    this.next().take_closer();
                    this.value(problem)?;
                    this.about(this.line, Subject::Closing).call(2).pop();
                    this.bind(end);
                    this.value(problem).map(|()| _ = this.next().jump(done))
                })?;
                self.bind(done);
            }
            // Resumes a coroutine, and returns what it sends, after `true` for `resume`. It gives an error.
            (name @ (b"resume" | b"resume_wrapped"), [coroutine, arguments @ ..]) => {
                self.value(*coroutine)?;
                self.open_list(arguments)?;
                self.next().enter_thread();
                self.catching(|this, end| {
                    this.next().resume();
                    this.bind(end);
                    this.next().leave_thread();
                    if name == b"resume" {
                        this.code.succeed()
                    } else {
                        this.code.return_open()
                    };
                    Ok(())
                })?;
                self.next().fail_thread();
            }
            (b"yield", _) => {
                self.open_list(arguments)?;
                self.next().prepare_yield().r#yield();
            }
            (name, _) => {
                arguments
                    .iter()
                    .try_for_each(|&argument| self.value(argument))?;
                let code = self.next();
                match name {
                    b"raise" => code.raise(),
                    b"protect" => code.protect(),
                    b"unprotect" => code.unprotect().nil(),
                    b"mark" => code.mark(),
                    b"recover" => code.recover().boolean(1),
                    b"add_barrier" => code.add_barriers(1).nil(),
                    b"remove_barrier" => code.add_barriers(-1).nil(),
                    b"is_function" => code.is_function().boolean(1),
                    b"can_resume" => code.can_resume().boolean(1),
                    _ => unreachable!("the library calls only its intrinsics"),
                };
            }
        }
        Ok(())
    }
}
