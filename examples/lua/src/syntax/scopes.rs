//! Resolving variables and labels.

use std::collections::HashMap;

use super::ast::{
    Action, Attribute, Constant, ExprId, Function, Kind, LabelId, Place, Text, Upvalue, Variable,
    VariableId,
};
use super::lexer::Result;
use super::parser::Parser;

const MAX_LOCALS: usize = 200;
const MAX_UPVALUES: usize = 255;
/// The most labels in scope, and jumps that wait for one. Each is searched for among the others.
const MAX_LABELS: usize = i16::MAX as usize;

/// A function that is being parsed.
pub struct Scope {
    pub function: Function,
    /// The variables in scope, each with a digest of its name.
    pub active: Vec<(u32, VariableId)>,
    /// The line of each label in scope.
    labels: HashMap<Box<[u8]>, (LabelId, u32)>,
    label_names: Vec<Text>,
    waiting: Vec<Jump>,
    /// Where the jumps of the innermost block start.
    first_waiting: usize,
    pub loops: u32,
    stray_break: Option<u32>,
}

struct Jump {
    name: Text,
    line: u32,
    goto: u32,
    /// How many variables are in scope, of the blocks that are still open.
    active: usize,
}

pub struct BlockStart {
    pub active: usize,
    labels: usize,
    outer_waiting: usize,
}

#[derive(Clone, Copy)]
enum Found {
    Place(Place, bool),
    Constant(Constant),
}

#[inline]
fn digest(name: &[u8]) -> u32 {
    name.iter().fold(0u32, |digest, &byte| {
        digest.wrapping_mul(31).wrapping_add(byte.into())
    })
}

impl Scope {
    pub fn new(first_line: u32) -> Self {
        let function = Function {
            parameters: 0,
            is_vararg: false,
            is_method: false,
            first_line,
            last_line: 0,
            source: Text::default(),
            variables: Vec::new(),
            upvalues: Vec::new(),
            constants: Vec::new(),
            labels: Vec::new(),
            gotos: Vec::new(),
            children: Vec::new(),
            body: Box::default(),
        };
        let (active, label_names, waiting) = Default::default();
        Self {
            function,
            active,
            labels: HashMap::new(),
            label_names,
            waiting,
            first_waiting: 0,
            loops: 0,
            stray_break: None,
        }
    }
}

impl Parser<'_> {
    pub(super) fn lossy(&self, text: Text) -> String {
        String::from_utf8_lossy(self.lexer.bytes(text)).into_owned()
    }

    pub(super) fn too_many(&self, what: &str, limit: usize, first_line: u32) -> Box<[u8]> {
        let function = if first_line == 0 {
            "main function".into()
        } else {
            format!("function at line {first_line}")
        };
        self.lexer
            .error(&format!("too many {what} (limit is {limit}) in {function}"))
    }

    /// `earlier` variables have been declared, and are not yet in scope.
    pub(super) fn declare(
        &mut self,
        name: Text,
        attribute: Attribute,
        earlier: usize,
    ) -> Result<VariableId> {
        if self.scope.active.len() + earlier >= MAX_LOCALS {
            return Err(self.too_many(
                "local variables",
                MAX_LOCALS,
                self.scope.function.first_line,
            ));
        }
        let variables = &mut self.scope.function.variables;
        variables.push(Variable {
            name,
            attribute,
            is_captured: false,
            constant: None,
            field_stores: 0,
        });
        Ok(variables.len() as u32 - 1)
    }

    pub(super) fn activate(&mut self, first: VariableId, count: u32) {
        for id in first..first + count {
            let name = self
                .lexer
                .bytes(self.scope.function.variables[id as usize].name);
            self.scope.active.push((digest(name), id));
        }
    }

    fn scope_at(&mut self, depth: usize) -> &mut Scope {
        self.outer.get_mut(depth).unwrap_or(&mut self.scope)
    }

    fn find(&mut self, depth: usize, name: Text, wanted: u32) -> Result<Option<Found>> {
        let Scope {
            function, active, ..
        } = self.outer.get(depth).unwrap_or(&self.scope);
        let is_named = |other: Text| {
            other.len == name.len && self.lexer.bytes(other) == self.lexer.bytes(name)
        };
        if let Some(&(_, id)) = active.iter().rfind(|&&(digest, id)| {
            digest == wanted && is_named(function.variables[id as usize].name)
        }) {
            let Variable {
                constant,
                attribute,
                ..
            } = function.variables[id as usize];
            return Ok(Some(constant.map_or(
                Found::Place(Place::Local(id), attribute != Attribute::None),
                Found::Constant,
            )));
        } else if let Some(index) = function
            .upvalues
            .iter()
            .position(|upvalue| is_named(upvalue.name))
        {
            return Ok(Some(Found::Place(
                Place::Upvalue(index as u8),
                function.upvalues[index].is_read_only,
            )));
        } else if let Some(&(_, constant)) = function
            .constants
            .iter()
            .find(|constant| is_named(constant.0))
        {
            return Ok(Some(Found::Constant(constant)));
        } else if depth == 0 {
            return Ok(None);
        }
        let (index, first_line) = (function.upvalues.len(), function.first_line);
        Ok(match self.find(depth - 1, name, wanted)? {
            Some(Found::Place(..)) if index >= MAX_UPVALUES => {
                return Err(self.too_many("upvalues", MAX_UPVALUES, first_line));
            }
            Some(Found::Place(origin, is_read_only)) => {
                if let Place::Local(id) = origin {
                    self.scope_at(depth - 1).function.variables[id as usize].is_captured = true;
                }
                self.scope_at(depth).function.upvalues.push(Upvalue {
                    name,
                    is_read_only,
                    origin,
                });
                Some(Found::Place(Place::Upvalue(index as u8), is_read_only))
            }
            Some(Found::Constant(constant)) => {
                self.scope_at(depth)
                    .function
                    .constants
                    .push((name, constant));
                Some(Found::Constant(constant))
            }
            None => None,
        })
    }

    fn lookup(&mut self, name: Text) -> Result<Option<Found>> {
        self.find(self.outer.len(), name, digest(self.lexer.bytes(name)))
    }

    /// What a name stands for, and whether that can't be assigned.
    pub(super) fn variable(&mut self, name: Text) -> Result<(ExprId, bool)> {
        let kind_of = |found| match found {
            Some(Found::Place(place, _)) => Kind::Variable(place),
            Some(Found::Constant(constant)) => Kind::Constant(constant),
            None => Kind::Constant(Constant::Nil),
        };
        if let Some(found) = self.lookup(name)? {
            return Ok((
                self.add(kind_of(Some(found))),
                !matches!(found, Found::Place(_, false)),
            ));
        }
        let env = kind_of(self.lookup(self.env)?);
        let (env, key) = (self.add(env), self.add(Kind::Constant(Constant::Str(name))));
        Ok((self.add(Kind::Index(env, key)), false))
    }

    pub(super) fn begin_block(&mut self) -> BlockStart {
        let scope = &mut self.scope;
        let outer_waiting = std::mem::replace(&mut scope.first_waiting, scope.waiting.len());
        BlockStart {
            active: scope.active.len(),
            labels: scope.label_names.len(),
            outer_waiting,
        }
    }

    pub(super) fn end_block(&mut self, start: BlockStart) {
        let scope = &mut self.scope;
        scope.active.truncate(start.active);
        for name in scope.label_names.drain(start.labels..) {
            scope.labels.remove(self.lexer.bytes(name));
        }
        scope.waiting[scope.first_waiting..]
            .iter_mut()
            .for_each(|jump| jump.active = start.active);
        scope.first_waiting = start.outer_waiting;
    }

    pub(super) fn r#break(&mut self, line: u32) -> Action {
        if self.scope.loops == 0 {
            self.scope.stray_break.get_or_insert(line);
        }
        Action::Break
    }

    pub(super) fn goto(&mut self, name: Text, line: u32) -> Result<Action> {
        let scope = &mut self.scope;
        let (goto, earlier) = (
            scope.function.gotos.len() as u32,
            scope.labels.get(self.lexer.bytes(name)),
        );
        scope
            .function
            .gotos
            .push(earlier.map_or(0, |label| label.0));
        if scope.waiting.len() == MAX_LABELS {
            return Err(self.too_many("labels/gotos", MAX_LABELS, self.scope.function.first_line));
        } else if earlier.is_none() {
            scope.waiting.push(Jump {
                name,
                line,
                goto,
                active: scope.active.len(),
            });
        }
        Ok(Action::Goto(goto))
    }

    /// A label at which so many variables are in scope.
    pub(super) fn label(&mut self, name: Text, line: u32, active: usize) -> Result<Action> {
        let id = self.scope.function.labels.len() as LabelId;
        if let Some((_, first)) = self
            .scope
            .labels
            .insert(self.lexer.bytes(name).into(), (id, line))
        {
            return Err(self.lexer.plain_error(format!(
                "label '{}' already defined on line {first}",
                self.lossy(name)
            )));
        }
        self.scope.label_names.push(name);
        self.scope.function.labels.push(active as u32);
        let is_named = |jump: &mut Jump| self.lexer.bytes(jump.name) == self.lexer.bytes(name);
        let jumps: Vec<_> = self
            .scope
            .waiting
            .extract_if(self.scope.first_waiting.., is_named)
            .collect();
        for jump in jumps {
            if jump.active < active {
                let variable =
                    self.scope.function.variables[self.scope.active[jump.active].1 as usize].name;
                let (name, variable) = (self.lossy(name), self.lossy(variable));
                return Err(self.lexer.plain_error(format!(
                    "<goto {name}> at line {} jumps into the scope of local '{variable}'",
                    jump.line
                )));
            }
            self.scope.function.gotos[jump.goto as usize] = id;
        }
        Ok(Action::Label(id))
    }

    pub(super) fn check_gotos(&self) -> Result<()> {
        match (self.scope.waiting.first(), self.scope.stray_break) {
            (Some(jump), _) => Err(self.lexer.plain_error(format!(
                "no visible label '{}' for <goto> at line {}",
                self.lossy(jump.name),
                jump.line
            ))),
            (_, Some(line)) => Err(self
                .lexer
                .plain_error(format!("break outside loop at line {line}"))),
            _ => Ok(()),
        }
    }
}
