//! Each intrinsic as the Rust that a body runs.
//!
//! The table's own expressions never stand inside the `unsafe` blocks written here. Methods
//! are called by their paths, or a trait of the calling module could answer in their place.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Expr as Node;
use vm_spec::{MOST_AWAITED_SLOTS, MOST_EXCHANGED_SLOTS};

use crate::ir::intrinsic::{Param, Safety};
use crate::ir::{Intrinsic, Ty};
use crate::model::{Declarations, Shape};
use crate::tokens::{number, release_window, slot_type, slot_types, write_results};

/// What the walk found out about a call to an intrinsic.
#[derive(Clone)]
pub struct SiteCall {
    pub intrinsic: Intrinsic,
    pub static_operand: Option<usize>,
    /// Those of the arguments that are values.
    pub types: Vec<Ty>,
    pub result: Ty,
    pub callee: Callee,
    /// The type of what an `.await` sends, unless that is the window.
    pub sent: Option<Ty>,
    /// The number of the continuation that follows it, and the variables that that uses.
    pub continuation: Option<(usize, Vec<(Ident, Ty)>)>,
}

/// Who vouches that a callee is a function of the Vm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    /// It is the immediate at this position.
    Linked(usize),
    /// The body looks it up.
    Checked,
    /// The table must say `unsafe`.
    Unsafe,
}

/// What an intrinsic's Rust depends on besides the call.
#[derive(Clone, Copy)]
pub struct SiteFacts<'a> {
    pub shape: Option<&'a Shape>,
    pub declarations: &'a Declarations,
    pub sees_locals_unchanged: bool,
}

/// A value whose type only rustc knows is taken to be of the `variadic` one.
pub fn transferred_type(ty: &Ty, variadic: Option<&Ty>) -> Option<Ty> {
    match ty {
        Ty::Opaque | Ty::Infer(_) => variadic.cloned(),
        Ty::Variable(..) => None,
        _ => Some(ty.clone()).filter(|ty| ty.is_operand() && ty.is_lowered()),
    }
}

/// `ty` is one value or a tuple.
pub fn resolve_transferred(ty: &Ty, variadic: Option<&Ty>) -> Ty {
    let resolve = |ty: &Ty| transferred_type(ty, variadic).unwrap_or(Ty::Opaque);
    match ty {
        Ty::Tuple(parts) => Ty::Tuple(parts.iter().map(resolve).collect()),
        one => resolve(one),
    }
}

/// Leaves the body with the trap that has this number in the table.
pub fn trap_flow(index: usize) -> TokenStream {
    let index = number(index);
    quote!(return __vm::Flow::Trap(__vm::Fault::of_table(#index)))
}

impl SiteCall {
    /// The statements that stand for the call, whose arguments are `args`.
    pub fn statements(&self, args: &[&Node], facts: SiteFacts) -> Option<TokenStream> {
        let SiteFacts {
            shape,
            declarations,
            sees_locals_unchanged,
        } = facts;
        let release_frame = declarations
            .owns()
            .then(|| quote!(unsafe { __vm::release_frame(__site) };));
        let failed = quote!(return __vm::Flow::Failed);
        let Self { types, result, .. } = self;
        let operand = self.static_operand.map(number);
        Some(match (self.intrinsic, args) {
            _ if self.intrinsic.definition().awaits.is_some() => self.wait(args, declarations)?,
            (Intrinsic::Local, _) if result.is_enum() => {
                quote!(unsafe { __vm::enum_local::<#result>(__site, #operand, #sees_locals_unchanged) })
            }
            (Intrinsic::SetLocal, [_, value]) if types[0].is_enum() => {
                let ty = &types[0];
                quote!(let __value: #ty = #value; unsafe { __vm::set_enum_local(__site, #operand, #sees_locals_unchanged, __value) })
            }
            (Intrinsic::Local, _) if result.is_vector() => {
                quote!(unsafe { *(__vm::Site::local_address(__site, #operand) as *mut #result) })
            }
            (Intrinsic::SetLocal, [_, value]) if types[0].is_vector() => {
                let ty = &types[0];
                quote!(let __value: #ty = #value; unsafe { *(__vm::Site::local_address(__site, #operand) as *mut #ty) = __value })
            }
            (Intrinsic::Env, _) if result.is_enum() => {
                quote!(unsafe { __vm::enum_env::<#result>(__site) })
            }
            (Intrinsic::Jump, _) if declarations.owns() => {
                let release = release_for_jump(shape?, self.static_operand?, quote!(0));
                quote!(#release return __vm::Flow::Jump(#operand))
            }
            (Intrinsic::JumpTable, [_, index]) if declarations.owns() => {
                let release = release_for_jump(shape?, self.static_operand?, quote!(__index));
                quote!(let __index: u32 = #index; #release return __vm::Flow::JumpTable { immediate: #operand, index: __index })
            }
            (Intrinsic::Quicken, _) if declarations.owns() => {
                quote!(if !__RELEASES { unsafe { __vm::Site::quicken(__site, #operand) } })
            }
            (Intrinsic::Local, _) => {
                quote!(unsafe { __vm::Site::local::<#result>(__site, #operand) })
            }
            (Intrinsic::LocalAddress, _) => {
                quote!(unsafe { __vm::Site::local_address(__site, #operand) as #result })
            }
            (Intrinsic::Env, _) => {
                quote!(<#result as ::vm_core::Word>::from_bits(unsafe { __vm::Site::env(__site) }))
            }
            (Intrinsic::Jump, _) => quote!(return __vm::Flow::Jump(#operand)),
            (Intrinsic::JumpTable, [_, index]) => {
                quote!(return __vm::Flow::JumpTable { immediate: #operand, index: #index })
            }
            // The results overwrite locals, so all that can own is dropped first.
            (Intrinsic::Ret, values) if declarations.owns() => {
                quote!(break '__returned (#(::core::convert::identity::<#types>(#values),)*))
            }
            (Intrinsic::Ret, values) => {
                let names: Vec<_> = (0..values.len())
                    .map(|position| format_ident!("__result{position}"))
                    .collect();
                let write = write_results(types, &names);
                quote! {
                    #(let #names: #types = #values;)*
                    #write
                    return __vm::Flow::Return
                }
            }
            (Intrinsic::RetWindow, _) => quote!(#release_frame return __vm::Flow::Return),
            (Intrinsic::RetAny, _) => quote! {
                if !unsafe { __vm::returns_exactly(__site) } {
                    return unsafe { __vm::transfer(__site, __vm::Transfer::Return, true, 0, 0, 0) };
                }
                #release_frame
                return __vm::Flow::Return
            },
            (Intrinsic::Throw | Intrinsic::Rethrow, [value]) => {
                let (ty, is_rethrow) = (&types[0], self.intrinsic == Intrinsic::Rethrow);
                quote!(let __exception: #ty = #value; return unsafe { __vm::throw(__site, __exception, #is_rethrow) })
            }
            (Intrinsic::Extras, _) => quote!(unsafe { __vm::extras(__site) }),
            (Intrinsic::VarargCount, _) => quote!(unsafe { __vm::vararg_count(__site) }),
            (Intrinsic::Vararg, [index]) => {
                quote!(let __index: u32 = #index; unsafe { __vm::vararg::<#result>(__site, __index) })
            }
            (Intrinsic::SpreadVarargs, [first]) => {
                quote!(let __first: u32 = #first; unsafe { __vm::spread_varargs(__site, __first) })
            }
            (Intrinsic::Spawn, [function, env @ ..]) => {
                let env = env_value(env.first(), declarations);
                quote! {
                    let __function: ::vm_core::Entry = #function;
                    #env
                    let ::core::option::Option::Some(__fiber) = (unsafe { __vm::spawn(__site, __function, __env) }) else { #failed };
                    __fiber
                }
            }
            (Intrinsic::IsFinished, [fiber]) => quote! {
                let __fiber: ::vm_core::Fiber = #fiber;
                let ::core::option::Option::Some(__is_finished) = (unsafe { __vm::is_finished(__site, __fiber) }) else { #failed };
                __is_finished
            },
            (Intrinsic::Trap, _) => trap_flow(self.static_operand?),
            (Intrinsic::Assume, [condition]) => quote!(::core::hint::assert_unchecked(#condition)),
            (Intrinsic::Accepts, [callee]) => {
                let callee = self.callee(callee);
                quote!(#callee unsafe { __vm::accepts(__site, __callee) })
            }
            (_, [callee, _, env @ ..]) if self.intrinsic.definition().takes(Param::Callee) => {
                self.call(callee, env.first(), declarations)
            }
            (Intrinsic::MemoryLoad | Intrinsic::MemoryStore, [address, offset, value @ ..]) => {
                self.access(quote!(locate), [address, offset], value.first())
            }
            (
                Intrinsic::MemoryLoadIn | Intrinsic::MemoryStoreIn,
                [_, address, offset, value @ ..],
            ) => self.access(quote!(locate_in), [address, offset], value.first()),
            (Intrinsic::MemorySize, _) => quote!(unsafe { __vm::Site::memory(__site).1 }),
            (Intrinsic::MemorySizeOf, _) => {
                quote!(__vm::MemoryView::len(unsafe { __vm::pooled_view(__site, #operand) }))
            }
            (intrinsic, [_, address, offset, values @ ..])
                if intrinsic.atomic_change().is_some() =>
            {
                let (ty, change) = (
                    types.get(2).unwrap_or(result),
                    format_ident!("{}", intrinsic.atomic_change()?),
                );
                let values = (!values.is_empty()).then(|| quote!((#(#values),*)));
                let found = (*result != Ty::UNIT).then(|| quote!(__found));
                quote! {
                    let (__terms, __change) = ([#address, #offset], __vm::Change::<#ty>::#change #values);
                    match unsafe { __vm::access_atomically(__site, #operand, __terms, __change) } {
                        ::core::result::Result::Ok(__found) => { #found }
                        ::core::result::Result::Err(__fault) => return __vm::Flow::Trap(__fault),
                    }
                }
            }
            _ => self.method_call(args),
        })
    }

    /// A load, or a store of `value`, at what the function `locate` finds.
    fn access(
        &self,
        locate: TokenStream,
        [address, offset]: [&Node; 2],
        value: Option<&&Node>,
    ) -> TokenStream {
        let (ty, memory) = (
            self.types.get(2).unwrap_or(&self.result),
            self.static_operand.map(number).into_iter(),
        );
        let access = match value {
            Some(_) => quote!(__vm::Located::store(__located, __value)),
            None => quote!(__vm::Located::load(__located)),
        };
        let value = value.map_or(quote!(()), |value| quote!(#value));
        quote! {
            let (__address, __offset, __value) = (#address, #offset, #value);
            let ::core::option::Option::Some(__located) = (unsafe { __vm::#locate::<#ty>(__site, #(#memory,)* __address, __offset) }) else {
                return __vm::Flow::Trap(__vm::Fault::OUT_OF_BOUNDS)
            };
            #access
        }
    }

    /// Calls the site's method of the intrinsic's name, with the static operand and the values.
    fn method_call(&self, args: &[&Node]) -> TokenStream {
        let definition = self.intrinsic.definition();
        let (names, values): (Vec<_>, Vec<&Node>) = (definition.params.iter().zip(args))
            .filter(|((_, param), _)| matches!(param, Param::Value(_)))
            .map(|((name, _), value)| (format_ident!("__{name}"), value))
            .unzip();
        let (method, types) = (format_ident!("{}", self.intrinsic.method()), &self.types);
        let operand = self.static_operand.map(number).into_iter();
        let call = quote!(__vm::Site::#method(__site, #(#operand,)* #(#names),*));
        // The method is `unsafe`, so without this block rustc asks the table for one.
        let call = match definition.safety {
            Safety::Always => quote!(unsafe { #call }),
            _ => call,
        };
        quote!(#(let #names: #types = #values;)* #call)
    }

    /// Defines `__callee`.
    fn callee(&self, written: &Node) -> TokenStream {
        match self.callee {
            Callee::Linked(position) => {
                let position = number(position);
                quote!(let __callee: ::vm_core::Entry = unsafe { __vm::Site::immediate(__site, #position) };)
            }
            Callee::Checked => quote! {
                let __callee: ::vm_core::Entry = #written;
                if !unsafe { __vm::check_entry(__site, __callee) } { return __vm::Flow::Failed; }
            },
            Callee::Unsafe => quote!(let __callee = __vm::live_entry(#written);),
        }
    }

    /// Any call that ends its path.
    fn call(&self, callee: &Node, env: Option<&&Node>, declarations: &Declarations) -> TokenStream {
        use Intrinsic::{CallAny, CallDynamic, TailCall, TailCallAny, TailCallDynamic};
        let is_tail = matches!(self.intrinsic, TailCall | TailCallDynamic | TailCallAny);
        let (callee, env, pass) = (
            self.callee(callee),
            env_value(env, declarations),
            pass_env(declarations, is_tail),
        );
        let kind = if is_tail {
            quote!(TailCall)
        } else {
            quote!(Call)
        };
        let steps = match self.intrinsic {
            CallDynamic | TailCallDynamic => quote! {
                if !unsafe { __vm::accepts(__site, __callee) } {
                    return __vm::Flow::Trap(__vm::Fault::SIGNATURE_MISMATCH);
                }
                #pass
            },
            CallAny | TailCallAny => quote! {
                #pass
                if unsafe { __vm::extras(__site) != 0 || !__vm::accepts(__site, __callee) } {
                    return unsafe { __vm::transfer(__site, __vm::Transfer::#kind, true, 0, ::vm_core::Word::to_bits(__callee), __env) };
                }
            },
            _ => pass,
        };
        quote!(#callee #env #steps return __vm::Flow::#kind { callee: __callee, env: __env })
    }

    /// Stops the engine at an `.await`. It has the type of what that gives, though it gives nothing.
    fn wait(&self, args: &[&Node], declarations: &Declarations) -> Option<TokenStream> {
        let transfer = format_ident!("{}", self.intrinsic.definition().awaits?);
        let variadic = declarations.variadic.as_ref();
        let (target, values, env, pass) = match args {
            [values] => (
                quote!(let __callee = 0u64;),
                values,
                quote!(let __env = 0;),
                quote!(),
            ),
            [callee, values, env @ ..] if transfer == "Call" => (
                self.callee(callee),
                values,
                env_value(env.first(), declarations),
                pass_env(declarations, false),
            ),
            [fiber, values] => (
                quote!(let __callee: ::vm_core::Fiber = #fiber;),
                values,
                quote!(let __env = 0;),
                quote!(),
            ),
            _ => return None,
        };
        let (continuation, mut sent) = self
            .continuation
            .clone()
            .map_or((0, Vec::new()), |(number, saved)| (number + 1, saved));
        let evaluate = self.sent.as_ref().map(|ty| {
            let ty = resolve_transferred(ty, variadic);
            let names: Vec<_> = (0..ty.listed().len())
                .map(|position| format_ident!("__sent{position}"))
                .collect();
            sent.extend(names.iter().cloned().zip(ty.listed().iter().cloned()));
            match ty {
                Ty::Tuple(_) => quote!(let (#(#names,)*): #ty = #values;),
                _ => quote!(let __sent0: #ty = #values;),
            }
        });
        if let Some(wait) = self.last_wait(variadic) {
            let (names, result) = (sent.iter().map(|(name, _)| name), &self.result);
            let words = sent
                .iter()
                .flat_map(|(name, ty)| (0..ty.slots().len()).map(move |slot| quote!(#name[#slot])));
            return Some(quote!(::core::convert::identity::<#result>({
                #target #evaluate #env #(let #names = __vm::sent_slots(#names);)* #pass
                return unsafe { __vm::wait(__site, #wait, &[#(#words),*]) }
            })));
        }
        let sends = sent.iter().map(|(name, ty)| {
            let slots = ty.slots().into_iter().map(slot_type);
            quote!(unsafe { __vm::send::<#ty>(__site, &[#(#slots),*], #name) };)
        });
        let (sends_window, continuation) = (self.sent.is_none(), number(continuation));
        let result = if self.continuation.is_some() {
            resolve_transferred(&self.result, variadic)
        } else {
            self.result.clone()
        };
        Some(quote!(::core::convert::identity::<#result>({
            #target #evaluate #env #(#sends)* #pass
            return unsafe { __vm::transfer(__site, __vm::Transfer::#transfer, #sends_window, #continuation, ::vm_core::Word::to_bits(__callee), __env) }
        })))
    }

    /// The `Wait` for an `.await` that gives a row its value, if that has few slots, of known types.
    fn last_wait(&self, variadic: Option<&Ty>) -> Option<TokenStream> {
        let sent = resolve_transferred(self.sent.as_ref()?, variadic);
        let most = match self.intrinsic {
            Intrinsic::AwaitCall => MOST_AWAITED_SLOTS,
            _ => MOST_EXCHANGED_SLOTS,
        };
        if self.continuation.is_some() || !sent.fits_in(most) || !self.result.fits_in(most) {
            return None;
        }
        let [sent, awaited] = [&sent, &self.result].map(slot_types);
        let exchange = quote!(&const { __vm::Exchange::interpreted(#sent, #awaited) });
        Some(match self.intrinsic {
            Intrinsic::AwaitCall => {
                quote!(__vm::Wait::Call { callee: __callee, env: __env, types: &[#sent, #awaited] })
            }
            Intrinsic::Resume => quote!(__vm::Wait::Resume(__callee, #exchange)),
            _ => quote!(__vm::Wait::Suspend(#exchange)),
        })
    }
}

/// What a jump must do where values can own. `__kept` holds the inputs that stay on the stack.
fn release_for_jump(shape: &Shape, position: usize, index: TokenStream) -> TokenStream {
    let (position, window) = (number(position), release_window(shape, quote!(0)));
    quote! {
        ::core::mem::forget(__kept);
        #window
        if __RELEASES { unsafe { __vm::release_edge(__site, #position, #index) } }
    }
}

/// Defines `__env` as a callee's environment.
fn env_value(given: Option<&&Node>, declarations: &Declarations) -> TokenStream {
    let default = || Some(&declarations.value_type(declarations.env.as_ref()?)?.default);
    match (&declarations.env, given.copied().or_else(default)) {
        (Some(ty), Some(value)) => quote!(let __env: #ty = #value;),
        _ => quote!(let __env = 0u64;),
    }
}

/// Makes `__env` a word, and sets the callee's call info.
fn pass_env(declarations: &Declarations, is_tail: bool) -> TokenStream {
    let is_marked = is_tail && declarations.switches.debuggable;
    if declarations.env.as_ref().is_some_and(Ty::is_enum) {
        let mark = if is_marked {
            quote!(__vm::TAIL_CALLED)
        } else {
            quote!(0)
        };
        return quote!(let __env = unsafe { __vm::pass_enum_env(__site, __env, #mark) };);
    }
    let mark =
        is_marked.then(|| quote!(unsafe { __vm::set_call_info(__site, __vm::TAIL_CALLED) };));
    quote!(let __env = ::vm_core::Word::to_bits(__env); #mark)
}
