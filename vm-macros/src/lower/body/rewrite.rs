//! Turns semantics into the Rust that rustc compiles: intrinsics become calls on the site, and
//! inferred types become annotations.
//!
//! The table's own expressions never stand inside the `unsafe` blocks written here.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::Expr as Node;
use syn::visit_mut::{self, VisitMut};

use super::infer::Inference;
use crate::ir::{Intrinsic, Ty};
use crate::model::{Declarations, Shape};
use crate::tokens::number;

pub enum Rewrite {
    /// A literal without a suffix.
    Suffix(Ty),
    /// A constant whose type the table does not declare.
    Ascribe(Ty),
    /// Arithmetic on constants, whose overflow must be an error in every build.
    Constant,
    FromBits(Ty),
    /// A method, called as this function.
    Function(TokenStream),
    Division {
        ty: Ty,
        trap: u32,
    },
    /// `types` are those of its value arguments. `callee` is an immediate that is safe to call.
    Intrinsic {
        intrinsic: Intrinsic,
        types: Vec<Ty>,
        result: Ty,
        callee: Option<usize>,
    },
    /// `host` in `host.field`.
    Host,
    HostCall(usize),
    /// `?` on a host call.
    Attempt,
    WindowLen,
    /// An element of the window, or an assignment to one.
    Element {
        ty: Ty,
        trap: u32,
    },
}

pub struct Rewriter<'a> {
    pub rewrites: &'a HashMap<*const Node, Rewrite>,
    pub inference: &'a Inference,
    pub shape: Option<&'a Shape>,
    pub declarations: &'a Declarations,
    /// In a stub, rustc sees uses of a value that inference here has not.
    pub is_lowered: bool,
}

impl VisitMut for Rewriter<'_> {
    fn visit_expr_mut(&mut self, node: &mut Node) {
        let rewrite = self.rewrites.get(&std::ptr::from_ref(node));
        visit_mut::visit_expr_mut(self, node);
        if let Some(rewritten) = rewrite.and_then(|rewrite| self.rewritten(node, rewrite)) {
            *node = rewritten;
        }
    }
}

/// Statements as a block, which syn puts in parentheses where it must.
fn block(statements: TokenStream) -> Node {
    let block = syn::Block {
        brace_token: Default::default(),
        stmts: vec![syn::Stmt::Expr(Node::Verbatim(statements), None)],
    };
    Node::Block(syn::ExprBlock {
        attrs: Vec::new(),
        label: None,
        block,
    })
}

fn parsed(tokens: TokenStream) -> Option<Node> {
    syn::parse2(tokens).ok()
}

fn trap_flow(index: u32) -> TokenStream {
    let index = number(index);
    quote!(return __vm::Flow::Trap(__vm::Fault::of_table(#index)))
}

impl Rewriter<'_> {
    /// The input window's address, and the number of slots that it and an output window cover.
    fn window(&self) -> TokenStream {
        match self.shape.is_some_and(Shape::has_output_window) {
            true => quote!(__vm::both_windows(__site)),
            false => quote!(__site.window()),
        }
    }

    fn rewritten(&self, node: &Node, rewrite: &Rewrite) -> Option<Node> {
        let finished = |ty| self.inference.finished(ty);
        match (rewrite, node) {
            (Rewrite::Suffix(ty), Node::Lit(literal)) if self.is_lowered => {
                let digits = literal.to_token_stream().to_string();
                let zero = if digits.ends_with('.') { "0" } else { "" };
                syn::parse_str(&format!("{digits}{zero}_{}", finished(ty))).ok()
            }
            (Rewrite::Ascribe(ty), _) if self.is_lowered => {
                let ty = finished(ty);
                Some(Node::Verbatim(
                    quote!(::core::convert::identity::<#ty>(#node)),
                ))
            }
            (Rewrite::Constant, _) if self.is_lowered => parsed(quote!(const { #node })),
            (Rewrite::FromBits(ty), Node::Call(syn::ExprCall { args, .. })) => Some(
                Node::Verbatim(quote!(<#ty as ::vm_core::Word>::from_bits(#args))),
            ),
            (
                Rewrite::Function(path),
                Node::MethodCall(syn::ExprMethodCall { receiver, args, .. }),
            ) => {
                let args = args.iter();
                Some(Node::Verbatim(quote!(#path(#receiver #(, #args)*))))
            }
            (
                Rewrite::Division { ty, trap },
                Node::MethodCall(syn::ExprMethodCall {
                    receiver,
                    method,
                    args,
                    ..
                }),
            ) => {
                let (divisor, trap) = (args.first(), trap_flow(*trap));
                Some(block(quote! {
                    let (__dividend, __divisor): (#ty, #ty) = (#receiver, #divisor);
                    if __divisor == 0 { #trap; }
                    __dividend.#method(__divisor)
                }))
            }
            (
                Rewrite::Intrinsic {
                    intrinsic,
                    types,
                    result,
                    callee,
                },
                Node::Call(call),
            ) => {
                let types: Vec<_> = types.iter().map(finished).collect();
                self.intrinsic(
                    *intrinsic,
                    &call.args.iter().collect::<Vec<_>>(),
                    &types,
                    result,
                    *callee,
                )
            }
            (Rewrite::Host, _) => {
                let host = &self.declarations.host;
                parsed(quote!((unsafe { __vm::host::<#host>(__site) })))
            }
            (Rewrite::HostCall(index), Node::MethodCall(call)) => {
                Some(self.host_call(*index, call))
            }
            (Rewrite::Attempt, Node::Try(attempt)) => Some((*attempt.expr).clone()),
            (Rewrite::WindowLen, _) => parsed(quote!(unsafe { __site.window().1 })),
            (Rewrite::Element { ty, trap }, _) => self.element(node, ty, *trap),
            _ => None,
        }
    }

    fn element(&self, node: &Node, ty: &Ty, trap: u32) -> Option<Node> {
        let (element, value) = match node {
            Node::Assign(assign) => (&*assign.left, Some(&assign.right)),
            _ => (node, None),
        };
        let Node::Index(syn::ExprIndex { index, .. }) = element else {
            return None;
        };
        let (window, trap) = (self.window(), trap_flow(trap));
        let find = quote! {
            let __index: usize = #index;
            let (__start, __len) = unsafe { #window };
            if __index >= __len { #trap; }
        };
        Some(block(match value {
            Some(value) => {
                quote!(let __value: #ty = #value; #find unsafe { *__start.add(__index) = ::vm_core::Word::to_bits(__value) })
            }
            None => {
                quote!(#find <#ty as ::vm_core::Word>::from_bits(unsafe { *__start.add(__index) }))
            }
        }))
    }

    fn host_call(&self, index: usize, call: &syn::ExprMethodCall) -> Node {
        let function = &self.declarations.host_functions[index];
        let (mut lets, mut words) = (Vec::new(), Vec::new());
        for (arg, (name, ty)) in call.args.iter().zip(&function.params) {
            let name = format_ident!("__arg_{}", name);
            if let Ty::Slice { .. } = ty {
                let window = self.window();
                lets.push(quote!(let #name = unsafe { #window };));
                words.extend([quote!(#name.0), quote!(#name.1)]);
            } else {
                lets.push(quote!(let #name: #ty = #arg;));
                words.push(quote!(#name));
            }
        }
        let (name, result, effects) = (
            &function.name,
            &function.result,
            crate::tokens::effects(function.effects),
        );
        let call = quote!(unsafe { __vm::ask_host(__site, super::thunks::#name, #effects, [#(::vm_core::Word::to_bits(#words)),*]) });
        block(match result {
            Ty::Never => quote!(#(#lets)* #call; return __vm::Flow::Failed),
            _ => quote! {
                #(#lets)*
                let Some(__bits) = (#call) else { return __vm::Flow::Failed };
                <#result as ::vm_core::Word>::from_bits(__bits)
            },
        })
    }

    fn intrinsic(
        &self,
        intrinsic: Intrinsic,
        args: &[&Node],
        types: &[Ty],
        result: &Ty,
        callee: Option<usize>,
    ) -> Option<Node> {
        let callee = || match callee.map(number) {
            Some(position) => quote!(unsafe { __site.immediate(#position) }),
            None => args
                .iter()
                .take(1)
                .map(|callee| quote!(__vm::live_entry(#callee)))
                .collect(),
        };
        let out_of_bounds = quote!(return __vm::Flow::Trap(__vm::Fault::OUT_OF_BOUNDS));
        let statements = match (intrinsic, args) {
            (Intrinsic::Local(position), _) => {
                let position = number(position);
                return parsed(quote!(unsafe { __site.local::<#result>(#position) }));
            }
            (Intrinsic::SetLocal(position), [_, value]) => {
                let (position, ty) = (number(position), &types[0]);
                quote!(let __value: #ty = #value; unsafe { __site.set_local(#position, __value) })
            }
            (Intrinsic::LocalAddress(position), _) => {
                let position = number(position);
                return parsed(quote!(unsafe { __site.local_address(#position) as #result }));
            }
            (Intrinsic::Env, _) => {
                return parsed(
                    quote!(<#result as ::vm_core::Word>::from_bits(unsafe { __site.env() })),
                );
            }
            (Intrinsic::Jump(position), _) => {
                let position = number(position);
                return parsed(quote!(return __vm::Flow::Jump(#position)));
            }
            (Intrinsic::JumpTable(position), [_, index]) => {
                let position = number(position);
                quote!(return __vm::Flow::JumpTable { immediate: #position, index: #index })
            }
            (Intrinsic::Ret, values) => {
                let names: Vec<_> = (0..values.len())
                    .map(|position| format_ident!("__result{position}"))
                    .collect();
                let positions = (0..values.len()).map(number);
                quote! {
                    #(let #names: #types = #values;)*
                    #(unsafe { __site.result(#positions, #names) };)*
                    return __vm::Flow::Return
                }
            }
            (Intrinsic::RetWindow, _) => return parsed(quote!(return __vm::Flow::Return)),
            (Intrinsic::Trap(index), _) => return parsed(trap_flow(index)),
            (Intrinsic::Quicken(opcode), _) => {
                let opcode = number(opcode);
                return parsed(quote!(unsafe { __site.quicken(#opcode) }));
            }
            (Intrinsic::Call { checked }, _) => {
                let (callee, env) = (callee(), self.env(args.get(2)));
                let check = checked.then(|| {
                    quote!(if !unsafe { __vm::accepts(__site, __callee) } {
                        return __vm::Flow::Trap(__vm::Fault::SIGNATURE_MISMATCH);
                    })
                });
                quote!(let __callee = #callee; let __env = #env; #check return __vm::Flow::Call { callee: __callee, env: __env })
            }
            (Intrinsic::Accepts, _) => {
                let callee = callee();
                quote!(let __callee = #callee; unsafe { __vm::accepts(__site, __callee) })
            }
            (Intrinsic::Assume, [condition]) => {
                return Some(Node::Verbatim(
                    quote!(::core::hint::assert_unchecked(#condition)),
                ));
            }
            (Intrinsic::MemoryLoad, [address, offset]) => quote! {
                let (__address, __offset) = (#address, #offset);
                let Some(__loaded) = (unsafe { __vm::load::<#result>(__site, __address, __offset) }) else { #out_of_bounds };
                __loaded
            },
            (Intrinsic::MemoryStore, [address, offset, value]) => {
                let ty = &types[2];
                quote! {
                    let (__address, __offset, __value) = (#address, #offset, #value);
                    if !unsafe { __vm::store::<#ty>(__site, __address, __offset, __value) } { #out_of_bounds; }
                }
            }
            (Intrinsic::MemorySize, _) => return parsed(quote!(unsafe { __site.memory().1 })),
            _ => return None,
        };
        Some(block(statements))
    }

    /// The bits of a callee's environment.
    fn env(&self, given: Option<&&Node>) -> TokenStream {
        let declarations = self.declarations;
        let (ty, value) = match (&declarations.env, given) {
            (Some(ty), Some(value)) => (ty, *value),
            (Some(ty @ Ty::Value(index, _)), None) => {
                (ty, &declarations.value_types[usize::from(*index)].default)
            }
            _ => return quote!(0),
        };
        quote!(<#ty as ::vm_core::Word>::to_bits(#value))
    }
}
