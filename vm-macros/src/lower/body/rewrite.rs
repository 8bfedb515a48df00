//! Turns semantics into the Rust that rustc compiles: intrinsics become calls on the site, and
//! inferred types become annotations.
//!
//! The table's own expressions never stand inside the `unsafe` blocks written here.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Expr as Node;
use syn::visit_mut::{self, VisitMut};

use super::infer::Inference;
use super::site_call::{SiteCall, SiteFacts, trap_flow};
use crate::ir::Ty;
use crate::model::{Declarations, Shape};
use crate::tokens::{input_position, read_input};

#[derive(Clone)]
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
        trap: usize,
    },
    Intrinsic(SiteCall),
    /// `host` in `host.field`.
    Host,
    /// These two have their numbers among the slow paths of their row.
    HostCall(usize, u32),
    ColdPath(u32),
    /// `?` on a host call.
    Try,
    WindowLen,
    /// The name of an input that a collector may move.
    Reread(Ident, Ty),
    /// A name whose value is needed again.
    Clone,
    /// An element of the window, or an assignment to one.
    Element {
        ty: Ty,
        trap: usize,
    },
}

pub struct Rewriter<'a> {
    pub rewrites: &'a HashMap<*const Node, Rewrite>,
    pub inference: &'a Inference,
    pub shape: Option<&'a Shape>,
    pub declarations: &'a Declarations,
    /// In a stub, rustc sees uses of a value that inference here has not.
    pub is_lowered: bool,
    /// Machine code may run parts of it all the same.
    pub is_partly_lowered: bool,
    pub is_safepoint: bool,
    /// No local changes before the row reads or replaces it.
    pub sees_locals_unchanged: bool,
}

fn defer(slow_path: u32) -> TokenStream {
    let bit = 1u64.unbounded_shl(slow_path);
    quote!(if const { __Site::DEFERS && __DEFERRABLE & #bit != 0 } { return __vm::Flow::Deferred; })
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

impl Rewriter<'_> {
    /// The input window's address, and the number of slots that it and an output window cover.
    fn window(&self) -> TokenStream {
        match self.shape.is_some_and(Shape::has_output_window) {
            true => quote!(__vm::both_windows(__site)),
            false => quote!(__vm::Site::window(__site)),
        }
    }

    /// Whether machine code may rest on an inferred type.
    fn is_relied_on(&self, ty: &Ty) -> bool {
        self.is_lowered || self.is_partly_lowered && self.inference.resolve(ty).is_lowered()
    }

    fn rewritten(&self, node: &Node, rewrite: &Rewrite) -> Option<Node> {
        let resolved = |ty| self.inference.resolve_with_defaults(ty);
        match (rewrite, node) {
            (Rewrite::Suffix(ty), Node::Lit(literal)) if self.is_relied_on(ty) => {
                let digits = literal.to_token_stream().to_string();
                let zero = if digits.ends_with('.') { "0" } else { "" };
                let mut lit: syn::Lit =
                    syn::parse_str(&format!("{digits}{zero}_{}", resolved(ty))).ok()?;
                lit.set_span(literal.lit.span());
                Some(Node::Lit(syn::ExprLit {
                    attrs: Vec::new(),
                    lit,
                }))
            }
            (Rewrite::Ascribe(ty), _) if self.is_relied_on(ty) => {
                let ty = resolved(ty);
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
            (Rewrite::Intrinsic(call), Node::Await(wait)) => self.intrinsic(call, &wait.base),
            (Rewrite::Intrinsic(call), _) => self.intrinsic(call, node),
            (Rewrite::Reread(name, ty), _) if self.is_safepoint => {
                let value = read_input(ty, &input_position(name));
                parsed(quote!((#value)))
            }
            (Rewrite::Clone, _) => parsed(quote!(::core::clone::Clone::clone(&#node))),
            (Rewrite::Host, _) => parsed(quote!((unsafe { __vm::host::<__Host>(__site) }))),
            (Rewrite::HostCall(index, number), Node::MethodCall(call)) => {
                Some(self.host_call(*index, *number, call))
            }
            (&Rewrite::ColdPath(number), _) => {
                let defer = defer(number);
                Some(block(quote!(__vm::cold_path(); #defer)))
            }
            (Rewrite::Try, Node::Try(attempt)) => Some((*attempt.expr).clone()),
            (Rewrite::WindowLen, _) => {
                let slots = self
                    .shape?
                    .window()?
                    .operand
                    .element()
                    .filter(|ty| ty.is_enum())
                    .map(|_| quote!(/ 2));
                parsed(quote!(unsafe { __vm::Site::window(__site).1 #slots }))
            }
            (Rewrite::Element { ty, trap }, _) => self.element(node, ty, *trap),
            _ => None,
        }
    }

    fn intrinsic(&self, call: &SiteCall, node: &Node) -> Option<Node> {
        let Node::Call(syn::ExprCall { args, .. }) = node else {
            return None;
        };
        let resolved = |ty| self.inference.resolve_with_defaults(ty);
        let call = SiteCall {
            types: call.types.iter().map(resolved).collect(),
            result: resolved(&call.result),
            sent: call.sent.as_ref().map(resolved),
            ..call.clone()
        };
        let facts = SiteFacts {
            shape: self.shape,
            declarations: self.declarations,
            sees_locals_unchanged: self.sees_locals_unchanged,
        };
        let statements = call.statements(&Vec::from_iter(args), facts)?;
        Some(parsed(statements.clone()).unwrap_or_else(|| block(statements)))
    }

    fn element(&self, node: &Node, ty: &Ty, trap: usize) -> Option<Node> {
        let (element, value) = match node {
            Node::Assign(assign) => (&*assign.left, Some(&assign.right)),
            _ => (node, None),
        };
        let Node::Index(syn::ExprIndex { index, .. }) = element else {
            return None;
        };
        let (window, trap) = (self.window(), trap_flow(trap));
        let slots = ty.is_enum().then(|| quote!(/ 2));
        let find = quote! {
            let __index: usize = #index;
            let (__start, __len) = unsafe { #window };
            if __index >= __len #slots { #trap; }
        };
        Some(block(match value {
            Some(value) if ty.is_enum() => {
                quote!(let __value: #ty = #value; #find unsafe { __vm::set_enum_entry(__start, __index, __value) })
            }
            None if ty.is_enum() => {
                quote!(#find unsafe { __vm::enum_entry::<#ty>(__start, __index) })
            }
            Some(value) => {
                quote!(let __value: #ty = #value; #find unsafe { *__start.add(__index) = ::vm_core::Word::to_bits(__value) })
            }
            None => {
                quote!(#find <#ty as ::vm_core::Word>::from_bits(unsafe { *__start.add(__index) }))
            }
        }))
    }

    fn host_call(&self, index: usize, number: u32, call: &syn::ExprMethodCall) -> Node {
        let function = &self.declarations.host_functions[index];
        let (mut lets, mut moves, mut words) = (vec![defer(number)], Vec::new(), Vec::new());
        for (arg, (name, ty)) in call.args.iter().zip(&function.params) {
            let name = format_ident!("__arg_{}", name);
            if let Ty::Slice { .. } = ty {
                let window = self.window();
                lets.push(quote!(let #name = unsafe { #window };));
                words.extend([quote!(#name.0), quote!(#name.1)]);
            } else if ty.is_pair() {
                lets.push(quote!(let #name: #ty = #arg;));
                moves.push(quote!(let #name = ::vm_core::SlotValue::into_slots(#name);));
                words.extend([quote!(#name[0]), quote!(#name[1])]);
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
        lets.extend(moves);
        let value = match result {
            Ty::Enum(_) | Ty::Vector(_) => {
                quote!(unsafe { __vm::pair_answer::<#result>(__site, __bits) })
            }
            _ => quote!(<#result as ::vm_core::Word>::from_bits(__bits)),
        };
        block(match result {
            // The table's own `unsafe` must vouch for the run.
            _ if function.run.is_some() => {
                let (defer, [run, bytes]) = (lets.remove(0), [&words[0], &words[1]]);
                quote! {
                    #(#lets)*
                    match __vm::bump(&raw mut (*#run).next, &raw mut (*#run).end, #bytes) {
                        ::core::option::Option::Some(__cell) => __cell,
                        ::core::option::Option::None => {
                            __vm::cold_path();
                            #defer
                            let ::core::option::Option::Some(__bits) = (#call) else { return __vm::Flow::Failed };
                            #value
                        }
                    }
                }
            }
            Ty::Never => quote!(#(#lets)* #call; return __vm::Flow::Failed),
            _ => quote! {
                #(#lets)*
                let ::core::option::Option::Some(__bits) = (#call) else { return __vm::Flow::Failed };
                #value
            },
        })
    }
}
