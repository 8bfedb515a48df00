//! The types on the operand stack at every instruction, shared so that they take linear space.

use alloc::vec;
use alloc::vec::Vec;

use crate::spec::{MachineSpec, Type};

/// One operand stack's types. Equal stacks have equal ids, and the default is the empty stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StackId(u32);

impl StackId {
    pub(super) const EMPTY: Self = Self(0);
    /// The stack of an instruction that the verifier has not reached.
    pub(super) const UNREACHED: Self = Self(u32::MAX);
}

/// A type, or the lack of one, as a number that one machine instruction compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeKey(u16);

impl TypeKey {
    pub const NONE: Self = Self(u16::MAX);

    #[inline(always)]
    pub fn of(ty: Type) -> Self {
        Self(match ty {
            Type::I32 => 0,
            Type::I64 => 1,
            Type::F32 => 2,
            Type::F64 => 3,
            Type::Value(index) => 4 | u16::from(index) << 8,
        })
    }

    #[inline(always)]
    fn ty(self) -> Type {
        match self.0 as u8 {
            0 => Type::I32,
            1 => Type::I64,
            2 => Type::F32,
            3 => Type::F64,
            _ => Type::Value((self.0 >> 8) as u8),
        }
    }
}

/// Every operand stack of a function, as a tree in which a stack's parent lacks its top value.
#[derive(Debug)]
pub struct Stacks {
    nodes: Vec<Node>,
    spec: &'static MachineSpec,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    top: TypeKey,
    /// In slots.
    height: u32,
    values: u32,
    owned: u32,
    parent: StackId,
    /// An ancestor, at a distance chosen as in a skew-binary list.
    skip: StackId,
    /// A node has one child for each type pushed on it, so these lists are short. The empty
    /// stack, which is nobody's child, ends them.
    first_child: StackId,
    next_sibling: StackId,
}

impl Stacks {
    pub(super) fn new(spec: &'static MachineSpec) -> Self {
        let mut nodes = Vec::with_capacity(16);
        nodes.push(Node {
            top: TypeKey::NONE,
            height: 0,
            values: 0,
            owned: 0,
            parent: StackId::EMPTY,
            skip: StackId::EMPTY,
            first_child: StackId::EMPTY,
            next_sibling: StackId::EMPTY,
        });
        Self { nodes, spec }
    }

    pub(super) fn bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
    }

    /// The height, with an enum counting once.
    pub fn values(&self, stack: StackId) -> u32 {
        self.node(stack).values
    }

    /// How many slots are part of a value that can own.
    #[inline]
    pub fn owned(&self, stack: StackId) -> u32 {
        self.node(stack).owned
    }

    /// The bottom `count` values of `stack`.
    pub fn bottom_values(&self, mut stack: StackId, count: u32) -> StackId {
        while self.values(stack) > count {
            let node = self.node(stack);
            let skip_fits = self.values(node.skip) > count;
            stack = if skip_fits { node.skip } else { node.parent };
        }
        stack
    }

    /// Whether `test` holds for any type on any stack.
    pub(super) fn any(&self, test: impl Fn(Type) -> bool) -> bool {
        self.nodes[1..].iter().any(|node| test(node.top.ty()))
    }

    #[inline]
    pub fn height(&self, stack: StackId) -> u32 {
        self.node(stack).height
    }

    /// The types from the top down.
    pub fn top_down(&self, mut stack: StackId) -> impl Iterator<Item = Type> + '_ {
        core::iter::from_fn(move || {
            let (rest, top) = self.pop(stack)?;
            stack = rest;
            Some(top)
        })
    }

    /// The type at `depth` from the bottom, in logarithmic time.
    pub fn type_at(&self, stack: StackId, depth: u32) -> Type {
        self.node(self.truncate(stack, depth + 1)).top.ty()
    }

    /// The types of the top `count` values, deepest first.
    pub fn top(&self, stack: StackId, count: u32) -> Vec<Type> {
        let mut types = vec![Type::I32; count.min(self.height(stack)) as usize];
        for (place, ty) in types.iter_mut().rev().zip(self.top_down(stack)) {
            *place = ty;
        }
        types
    }

    /// The bottom `height` slots of `stack`.
    pub fn truncate(&self, mut stack: StackId, height: u32) -> StackId {
        loop {
            let node = self.node(stack);
            if node.height <= height {
                return stack;
            }
            let skip_fits = self.height(node.skip) >= height;
            stack = if skip_fits { node.skip } else { node.parent };
        }
    }

    #[inline]
    pub(super) fn pop(&self, stack: StackId) -> Option<(StackId, Type)> {
        let node = self.node(stack);
        (stack != StackId::EMPTY).then_some((node.parent, node.top.ty()))
    }

    /// The stack without its top value, if that is of type `ty`.
    #[inline]
    pub(super) fn pop_exactly(&self, stack: StackId, ty: TypeKey) -> Option<StackId> {
        let node = self.node(stack);
        (node.top == ty).then_some(node.parent)
    }

    #[inline]
    pub(super) fn push(&mut self, stack: StackId, ty: Type) -> StackId {
        self.push_key(stack, TypeKey::of(ty))
    }

    #[inline]
    pub(super) fn push_key(&mut self, stack: StackId, ty: TypeKey) -> StackId {
        let mut child = self.node(stack).first_child;
        while child != StackId::EMPTY {
            let node = self.node(child);
            if node.top == ty {
                return child;
            }
            child = node.next_sibling;
        }
        self.add_child(stack, ty)
    }

    #[cold]
    fn add_child(&mut self, stack: StackId, top: TypeKey) -> StackId {
        let parent = *self.node(stack);
        let near = self.node(parent.skip);
        let equal_strides = parent.height - near.height == near.height - self.height(near.skip);
        let child = StackId(self.nodes.len() as u32);
        self.nodes.push(Node {
            top,
            height: parent.height + 1,
            values: parent.values + u32::from(!self.spec.is_payload(top.ty())),
            owned: parent.owned + u32::from(self.spec.is_owning(top.ty())),
            parent: stack,
            skip: if equal_strides { near.skip } else { stack },
            first_child: StackId::EMPTY,
            next_sibling: parent.first_child,
        });
        self.nodes[stack.0 as usize].first_child = child;
        child
    }

    pub(super) fn count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn greatest_height(&self) -> u32 {
        self.nodes.iter().map(|node| node.height).max().unwrap_or(0)
    }

    #[inline]
    fn node(&self, stack: StackId) -> &Node {
        &self.nodes[stack.0 as usize]
    }
}
