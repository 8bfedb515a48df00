//! Places: variables, raw memory, host fields and the elements of a window.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr as Node, Member};

use super::lowerer::{Binding, Lowerer};
use super::rewrite::Rewrite;
use crate::ir::{Binary, Compare, Expr, Intrinsic, Kind, Region, Ty};
use crate::model::{Accessor, Field, Operand, Properties};
use crate::snippet;
use crate::text::Text;

enum Place {
    Value(Expr),
    Memory(Memory),
}

#[derive(Clone)]
struct Memory {
    base: Expr,
    /// A constant number of bytes from `base`.
    offset: TokenStream,
    ty: Ty,
    region: Region,
    /// The fields that lead to it from the host. It is behind a raw pointer if there are none.
    host_path: Option<Vec<Ident>>,
}

impl Lowerer<'_, '_, '_> {
    fn place(&mut self, node: &Node) -> Place {
        match node {
            Node::Paren(inner) => self.place(&inner.expr),
            Node::Unary(syn::ExprUnary {
                op: syn::UnOp::Deref(_),
                expr,
                ..
            }) => {
                let base = self.expr(expr);
                match base.ty.clone() {
                    Ty::Pointer { to, .. } => Place::Memory(Memory {
                        base,
                        offset: quote!(0),
                        ty: *to,
                        region: Region::Any,
                        host_path: None,
                    }),
                    Ty::Reference(to) => Place::Value(base.apply(Kind::Tuple, *to)),
                    _ => Place::Value(self.unsupported(node)),
                }
            }
            Node::Field(field) if self.is_host(&field.base) => self.host_field(node, field),
            Node::Field(field) => self.field(node, field),
            Node::Index(element) => Place::Value(match self.is_window(&element.expr) {
                true => self.window_element(node, &element.index, None),
                false => self.opaque(node),
            }),
            _ => Place::Value(self.expr(node)),
        }
    }

    fn field(&mut self, node: &Node, field: &syn::ExprField) -> Place {
        match (self.place(&field.base), &field.member) {
            (Place::Value(tuple), Member::Unnamed(index)) => {
                match (&tuple.ty, index.index as usize) {
                    (Ty::Tuple(types), index) if index < types.len() => {
                        let ty = types[index].clone();
                        Place::Value(tuple.apply(Kind::Field(index), ty))
                    }
                    _ => Place::Value(self.unsupported(node)),
                }
            }
            (
                Place::Memory(Memory {
                    base,
                    offset,
                    ty,
                    host_path,
                    ..
                }),
                Member::Named(_),
            ) => {
                let owner = self.inference.shallow_resolve(&ty).to_string();
                let Some(layout) = self
                    .declarations
                    .layouts
                    .iter()
                    .find(|layout| layout.name == owner)
                else {
                    return Place::Value(self.unsupported(node));
                };
                let name = &layout.name;
                match self.declared_field(&layout.fields, &field.member, &format!("layout.{name}"))
                {
                    Some(Field {
                        name: field,
                        ty,
                        region,
                        ..
                    }) => {
                        let own = quote!(::core::mem::offset_of!(#name, #field));
                        let offset = if offset.to_string() == "0" {
                            own
                        } else {
                            quote!(#offset + #own)
                        };
                        let host_path = host_path.map(|path| [path, vec![field.clone()]].concat());
                        Place::Memory(Memory {
                            base,
                            offset,
                            ty: ty.clone(),
                            region: *region,
                            host_path,
                        })
                    }
                    None => Place::Value(self.unsupported(node)),
                }
            }
            _ => Place::Value(self.unsupported(node)),
        }
    }

    fn host_field(&mut self, node: &Node, field: &syn::ExprField) -> Place {
        if let Err(refused) = self.require_site(node, "host", Properties::USES_HOST) {
            return Place::Value(refused);
        }
        let Some(Field {
            name, ty, region, ..
        }) = self.declared_field(&self.declarations.host_fields, &field.member, "host.fields")
        else {
            return Place::Value(self.unsupported(node));
        };
        self.rewrite(&field.base, Rewrite::Host);
        Place::Memory(Memory {
            base: Expr::intrinsic(Intrinsic::HostAddress, Vec::new(), Ty::USIZE),
            offset: quote!(::core::mem::offset_of!(__Host, #name)),
            ty: ty.clone(),
            region: *region,
            host_path: Some(vec![name.clone()]),
        })
    }

    fn declared_field<'f>(
        &mut self,
        fields: &'f [Field],
        member: &Member,
        section: &str,
    ) -> Option<&'f Field> {
        let found = fields
            .iter()
            .find(|field| matches!(member, Member::Named(name) if *name == field.name));
        if found.is_none() {
            let names: Vec<_> = fields.iter().map(|field| field.name.to_string()).collect();
            let help = format!("declare it in `[{section}]`");
            self.diagnostics.unknown_or(
                &self.source_text(member),
                "field",
                names.iter().map(String::as_str),
                &help,
            );
        }
        found
    }

    /// Whether machine code can load or store a `ty`.
    pub(super) fn is_stored(&self, ty: &Ty) -> bool {
        let ty = self.inference.shallow_resolve(ty);
        ty.is_operand() && !ty.owns() && !matches!(ty, Ty::Variable(..)) && !ty.is_wide_pointer()
    }

    /// Makes a raw access a stub unless it stands in `unsafe`. Either rustc refuses it then, or a
    /// name of the calling module has made it something safe that only rustc understands.
    pub(super) fn require_unsafe(&mut self, node: &Node) {
        if !self.in_unsafe {
            let access = self.source_text(node);
            self.note_unsupported(Text::at(&format!("{access} without unsafe"), access.span()));
        }
    }

    fn load(
        &mut self,
        node: &Node,
        Memory {
            base,
            offset,
            ty,
            region,
            host_path,
        }: Memory,
    ) -> Expr {
        match (host_path, &ty) {
            (Some(path), Ty::Value(..)) => return self.accessor(path, ty, None),
            (Some(_), _) => {}
            (None, _) => self.require_unsafe(node),
        }
        base.apply(Kind::Load(offset, region), ty)
    }

    /// Stores to a place that [`Self::load`] has accepted.
    fn store(
        &mut self,
        Memory {
            base,
            offset,
            ty,
            region,
            host_path,
        }: Memory,
        value: Expr,
    ) -> Expr {
        let value = Expr {
            ty: ty.clone(),
            ..value
        };
        let offset = match (host_path, &ty) {
            (Some(path), Ty::Value(..)) => return self.accessor(path, ty, Some(value)),
            (Some(_), Ty::Pointer { .. }) => quote!(__vm::thin_pointer_offset::<#ty>(#offset)),
            _ => offset,
        };
        Expr::new(Kind::Store(offset, region), vec![base, value], Ty::UNIT)
    }

    /// Reads a host field of a value type, or writes `value` to it.
    fn accessor(&mut self, path: Vec<Ident>, ty: Ty, value: Option<Expr>) -> Expr {
        let accessor = Accessor {
            path,
            ty,
            writes: value.is_some(),
        };
        let (result, accessors) = (accessor.result(), &mut self.globals.accessors);
        let known = accessors.iter().position(|other| *other == accessor);
        let position = known.unwrap_or_else(|| {
            accessors.push(accessor);
            accessors.len() - 1
        });
        // A conversion can panic.
        self.facts.properties |= Properties::TRAPS;
        let index = self.declarations.host_functions.len() + position;
        Expr::new(Kind::HostCall(index, None), Vec::from_iter(value), result)
    }

    pub(super) fn read(&mut self, node: &Node) -> Expr {
        match self.place(node) {
            Place::Value(value) => value,
            Place::Memory(memory) if self.is_stored(&memory.ty) => self.load(node, memory),
            Place::Memory(Memory { ty, .. }) => Expr {
                ty,
                ..self.unsupported(node)
            },
        }
    }

    /// `&raw mut place`
    pub(super) fn address(&mut self, node: &Node, address: &syn::ExprRawAddr) -> Expr {
        let Place::Memory(Memory {
            base,
            offset,
            ty,
            region,
            ..
        }) = self.place(&address.expr)
        else {
            return self.unsupported(node);
        };
        if region != Region::Any {
            let help = "take its owner out of `exclusive` in `[facts]`";
            return self.error(
                node,
                "an exclusive field can't have its address taken",
                help,
            );
        }
        let ty = Ty::pointer(
            matches!(address.mutability, syn::PointerMutability::Mut(_)),
            ty,
        );
        Expr::new(
            Kind::Binary(Binary::Add),
            vec![base, Expr::leaf(Kind::Constant(offset), Ty::USIZE)],
            ty,
        )
    }

    pub(super) fn assign(&mut self, node: &Node, assign: &syn::ExprAssign) -> Expr {
        match &*assign.left {
            Node::Index(element) if self.is_window(&element.expr) => {
                self.window_element(node, &element.index, Some(&assign.right))
            }
            Node::Infer(_) => Expr::unit().after(vec![self.expr(&assign.right)]),
            target => self.update(node, target, &assign.right, |this, old, new| {
                this.unify_at(&new.ty, &old.ty, &assign.right, "");
                new
            }),
        }
    }

    /// Sets `target` to what `combine` makes of its old value and of `value`, which runs first.
    pub(super) fn update(
        &mut self,
        node: &Node,
        target: &Node,
        value: &Node,
        combine: impl FnOnce(&mut Self, Expr, Expr) -> Expr,
    ) -> Expr {
        if matches!(target, Node::Index(element) if self.is_window(&element.expr)) {
            return self.error(
                node,
                "an element of a window can only be read or assigned",
                "write it as in `args[0] = args[0] ^ 1`",
            );
        }
        let (value, mut statements) = (self.expr(value), Vec::new());
        let value = self.temporary(value, &mut statements);
        let write = match self.place(target) {
            Place::Memory(memory) if self.is_stored(&memory.ty) => {
                let base = self.temporary(memory.base, &mut statements);
                let memory = Memory { base, ..memory };
                let old = self.load(target, memory.clone());
                let new = combine(self, old, value);
                self.store(memory, new)
            }
            Place::Value(
                old @ Expr {
                    kind: Kind::Variable(index),
                    ..
                },
            ) if self.variables[index].mutable => {
                combine(self, old, value).apply(Kind::Assign(index), Ty::UNIT)
            }
            _ => Expr {
                ty: Ty::UNIT,
                ..self.unsupported(node)
            },
        };
        write.after(statements)
    }

    pub(super) fn is_window(&self, node: &Node) -> bool {
        matches!(self.lookup(node), Some(Binding::Window))
    }

    /// The type of each value in the window, if it has only one.
    pub(super) fn window_type(&self) -> Option<Ty> {
        let shape = self.shape?;
        let mut windows = shape
            .window()
            .map(|input| &input.operand)
            .into_iter()
            .chain(&shape.outputs);
        let Some(Operand::Repeat { ty, .. }) = windows.next() else {
            return None;
        };
        let is_alike =
            |output: &Operand| matches!(output, Operand::Repeat { ty: other, .. } if other == ty);
        windows
            .all(|output| output.single().is_some() || is_alike(output))
            .then(|| ty.clone())
    }

    /// A number of the window's slots, as a number of its values.
    pub(super) fn in_values(&self, slots: Expr) -> Expr {
        match self
            .shape
            .and_then(|shape| shape.window()?.operand.element())
        {
            Some(Ty::Enum(_)) => slots.binary(Binary::Shr, Expr::integer(1, Ty::U32)),
            _ => slots,
        }
    }

    /// The slots that the input window and any output window cover. The row is about to reach them.
    pub(super) fn window_extent(&mut self) -> Expr {
        self.facts.properties |= Properties::OPENS_WINDOW;
        let len = |intrinsic| Expr::intrinsic(intrinsic, Vec::new(), Ty::USIZE);
        let (input, output) = (len(Intrinsic::WindowLen), len(Intrinsic::OutputWindowLen));
        if !self.shape.is_some_and(|shape| shape.has_output_window()) {
            return input;
        }
        Expr::new(
            Kind::If,
            vec![
                input.clone().compare(Compare::Lt, output.clone()),
                output,
                input,
            ],
            Ty::USIZE,
        )
    }

    /// `window[index]`, or `window[index] = value`.
    fn window_element(&mut self, node: &Node, index: &Node, value: Option<&Node>) -> Expr {
        let name = snippet::spelling(self.text, node);
        if let Err(refused) = self.require_site(node, &name, Properties::TRAPS) {
            return refused;
        }
        let Some(ty) = self.window_type() else {
            let help = "only a window such as `[i32; count]` can; pass this one to the host as `&mut [u64]`";
            return self.error(node, "a window of mixed types can't be indexed", help);
        };
        let mut statements = Vec::new();
        let value = value
            .map(|value| self.expect(value, &ty))
            .map(|value| self.temporary(value, &mut statements));
        let index = self.expect(index, &Ty::USIZE);
        let index = self.temporary(index, &mut statements);
        let (trap, exit) = self.trap("window index out of range");
        let slots = self.window_extent();
        statements.push(
            index
                .clone()
                .compare(Compare::Ge, self.in_values(slots))
                .then(exit),
        );
        self.rewrite(
            node,
            Rewrite::Element {
                ty: ty.clone(),
                trap,
            },
        );
        match value {
            Some(value) => Expr::intrinsic(Intrinsic::WindowSet, vec![index, value], Ty::UNIT),
            None => Expr::intrinsic(Intrinsic::WindowGet, vec![index], ty),
        }
        .after(statements)
    }
}
