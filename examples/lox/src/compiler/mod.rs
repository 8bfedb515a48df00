//! A syntax tree to a unit of bytecode.

mod expressions;
mod globals;
mod names;
mod statements;
mod variables;

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;
use vm_core::{FunctionIndex, Linkage, Local, Signature, Unit, UnitBuilder};

use crate::machine::{Builder, Lox, Pool};
use crate::runtime::value::Value;
use crate::runtime::{Global, Runtime};
use crate::syntax::ast::{Function, FunctionId, FunctionKind, Program, VariableId};
use globals::Globals;
pub use names::Names;

/// Whether code that is compiled later can use or change the program's globals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum World {
    Open,
    Closed,
    /// As `Open`, and a debugger wants the names of its variables.
    Debugged,
}

/// The unit's functions are the program's, in order, so the script is last. Only a debugged program has names.
pub type Compiled = (Unit<Lox>, Linkage<Lox>, Vec<Names>);

pub fn compile(
    program: &Program<'_>,
    world: World,
    runtime: &mut Runtime,
) -> Result<Compiled, vm_core::Error> {
    let globals = Globals::analyse(program, world);
    let mut unit = UnitBuilder::new();
    let (mut pools, mut all_names) = (Pools::default(), Vec::new());
    for (id, function) in (0..).map(FunctionId).zip(&program.functions) {
        // Only a function that is called through its closure is passed the callee or receiver.
        let is_direct = function.kind == FunctionKind::Script || globals.is_direct(id, function);
        let parameters = &function.parameters[usize::from(is_direct)..];
        let signature = Signature::new(parameters.iter().map(|_| Lox::VALUE), [Lox::VALUE]);
        let index = unit.declare(function.name, signature);
        let compiler = Compiler {
            program,
            function,
            globals: &globals,
            runtime,
            pools: &mut pools,
            code: Builder::new(),
            locals: HashMap::new(),
            promoted: HashMap::new(),
            scope: Vec::new(),
            free_locals: Vec::new(),
            names: (world == World::Debugged).then(|| Names::of(program, function)),
        };
        let (code, names) = compiler.body(parameters);
        unit.define(index, code);
        all_names.extend(names);
    }
    unit.pool(Pool::Global, pools.globals.len() as u32);
    unit.pool(Pool::String, pools.strings.len() as u32);
    let linkage = Linkage::new()
        .pool(Pool::Global, pools.globals)
        .pool(Pool::String, pools.strings);
    Ok((unit.finish()?, linkage, all_names))
}

#[derive(Default)]
struct Pools {
    globals: IndexSet<*mut Global, DefaultHashBuilder>,
    strings: IndexSet<Value, DefaultHashBuilder>,
}

/// Compiles one function.
struct Compiler<'c, 's> {
    program: &'c Program<'s>,
    function: &'c Function<'s>,
    globals: &'c Globals<'c, 's>,
    runtime: &'c mut Runtime,
    pools: &'c mut Pools,
    code: Builder,
    locals: HashMap<VariableId, Local>,
    /// The globals that live in locals of the script.
    promoted: HashMap<&'s str, Local>,
    /// The locals of the open blocks, and those that closed blocks have given back.
    scope: Vec<Local>,
    free_locals: Vec<Local>,
    names: Option<Names>,
}

fn function_index(id: FunctionId) -> FunctionIndex {
    FunctionIndex::new(id.0 as u32)
}
