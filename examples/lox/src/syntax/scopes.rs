//! Resolves names to locals, captures and globals while the parser reads.

use hashbrown::HashMap;

use super::ast::{FunctionKind, Place, Variable, VariableId};

#[derive(Default)]
pub struct Scopes<'s> {
    pub variables: Vec<Variable<'s>>,
    /// For each name, its declarations in scope, the innermost last.
    visible: HashMap<&'s str, Vec<Declaration>>,
    /// The names that each open scope declares. With none open, declarations are global.
    scopes: Vec<Vec<&'s str>>,
    /// The open functions, but for the script.
    functions: Vec<OpenFunction<'s>>,
}

struct Declaration {
    variable: VariableId,
    /// How many scopes and functions were open.
    scope_depth: usize,
    function_depth: usize,
    initialized: bool,
}

struct OpenFunction<'s> {
    kind: FunctionKind,
    captures: Vec<Place<'s>>,
    capture_indices: HashMap<VariableId, u32>,
}

impl<'s> Scopes<'s> {
    pub fn is_global(&self) -> bool {
        self.scopes.is_empty()
    }

    pub fn function_kind(&self) -> FunctionKind {
        let innermost = self.functions.last();
        innermost.map_or(FunctionKind::Script, |function| function.kind)
    }

    pub fn begin_scope(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn end_scope(&mut self) {
        for name in self.scopes.pop().into_iter().flatten() {
            self.visible.entry(name).or_default().pop();
        }
    }

    pub fn begin_function(&mut self, kind: FunctionKind) {
        self.functions.push(OpenFunction {
            kind,
            captures: Vec::new(),
            capture_indices: HashMap::new(),
        });
        self.begin_scope();
    }

    /// Gives what the function captures.
    pub fn end_function(&mut self) -> Vec<Place<'s>> {
        self.end_scope();
        self.functions.pop().expect("a function is open").captures
    }

    /// A variable that no name leads to.
    pub fn unnamed(&mut self) -> VariableId {
        self.variables.push(Variable::default());
        VariableId(self.variables.len() - 1)
    }

    /// Adds a local to the innermost scope.
    pub fn declare(&mut self, name: &'s str) -> VariableId {
        let variable = self.unnamed();
        self.variables[variable.0].name = name;
        self.visible.entry(name).or_default().push(Declaration {
            variable,
            scope_depth: self.scopes.len(),
            function_depth: self.functions.len(),
            initialized: true,
        });
        self.scopes.last_mut().expect("a scope is open").push(name);
        variable
    }

    pub fn set_initialized(&mut self, name: &str, initialized: bool) {
        if let Some(declaration) = self.visible.get_mut(name).and_then(|all| all.last_mut()) {
            declaration.initialized = initialized;
        }
    }

    pub fn is_uninitialized(&self, name: &str) -> bool {
        self.find(name).is_some_and(|found| !found.initialized)
    }

    pub fn is_in_innermost_scope(&self, name: &str) -> bool {
        self.find(name)
            .is_some_and(|found| found.scope_depth == self.scopes.len())
    }

    /// Where `name` leads from here. Each function between its declaration and here captures it.
    pub fn resolve(&mut self, name: &'s str) -> Place<'s> {
        let Some(declaration) = self.find(name) else {
            return Place::Global(name);
        };
        let (variable, depth) = (declaration.variable, declaration.function_depth);
        let mut place = Place::Local(variable);
        for function in &mut self.functions[depth..] {
            self.variables[variable.0].captured = true;
            let index = function.capture_indices.entry(variable).or_insert_with(|| {
                function.captures.push(place);
                function.captures.len() as u32 - 1
            });
            place = Place::Captured(variable, *index);
        }
        place
    }

    fn find(&self, name: &str) -> Option<&Declaration> {
        self.visible.get(name)?.last()
    }
}
