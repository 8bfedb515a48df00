//! A function's tree to bytecode, for one way of getting its arguments.

mod calls;
mod emitter;
mod expressions;
mod guesses;
mod intrinsics;
mod loops;
pub mod sites;
mod statements;
mod tables;

use vm_core::{Entry, HostContext, Instance, Linkage, Local, Signature, Type, UnitBuilder};

use crate::heap::object::Prototype;
use crate::heap::string::Str;
use crate::heap::value::Gc;
use crate::machine::{Builder, Machine, Pool};
use crate::syntax::ast::{Chunk, FunctionId, short_name};
use emitter::Emitter;
use sites::Sites;

type Result<T> = std::result::Result<T, vm_core::Error>;

/// The most arguments that a function with `...` is compiled for. It saves any more in a table.
pub const MAX_COUNTED: usize = 16;

/// How a call gives a function its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Convention {
    /// How many values follow the callee in the call's window.
    pub window: u16,
    pub arguments: Arguments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arguments {
    InWindow,
    /// So many are in `Results`, the first one too. The window means nothing.
    Counted(u8),
    /// As `Counted`, with any number.
    Any,
}

/// Where the rest of a native function's arguments are, after its window.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    None,
    /// The window ends with the first value of an open list.
    Open,
    /// All are in `Results`.
    All,
}

/// Why a function is called through a relay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Hook,
    Finalizer,
    MessageHandler,
    /// These two give a row its very output, which it then gets without leaving its engine.
    Test,
    Assignment,
}

impl Reason {
    pub const COUNT: usize = Self::Assignment as usize + 1;
}

/// A function as it is compiled for one convention.
pub struct Version {
    pub convention: Convention,
    pub entry: Entry,
    pub instance: Instance,
    pub strings: Vec<Gc<Str>>,
    pub sites: Sites,
}

fn load(
    cx: &mut HostContext<'_, Machine>,
    mut unit: UnitBuilder<Machine>,
    name: &str,
    (window, results): (u16, &[Type]),
    code: Builder,
    linkage: Linkage<Machine>,
) -> Result<(Entry, Instance)> {
    let function = unit.declare(
        name,
        Signature::new(
            vec![Machine::VALUE; usize::from(window) + 1],
            results.iter().copied(),
        ),
    );
    unit.define(function, code);
    let instance = cx.load_with(&unit.finish()?, linkage)?;
    Ok((instance.entry(function), instance))
}

/// `children` are the prototypes of the functions in it.
pub fn compile(
    cx: &mut HostContext<'_, Machine>,
    chunk: &Chunk,
    id: FunctionId,
    prototype: Gc<Prototype>,
    convention: Convention,
) -> Result<Version> {
    let mut emitter = Emitter::new(
        chunk,
        &chunk[id],
        &mut cx.host_mut().heap,
        prototype,
        convention,
    );
    emitter.function()?;
    let first_unused = emitter.first_unused_locals();
    let Emitter {
        code,
        strings,
        shapes,
        sites,
        ..
    } = emitter;
    let mut unit = UnitBuilder::new();
    unit.pool(Pool::String, strings.len() as u32)
        .pool(Pool::Shape, shapes.len() as u32)
        .pool(Pool::Prototype, prototype.children.len() as u32);
    let linkage = Linkage::new()
        .scopes(move |_, site, local| local < first_unused[site as usize].into())
        .pool(Pool::String, strings.iter().map(|text| text.raw()))
        .pool(Pool::Shape, shapes.iter().map(|shape| shape.raw()))
        .pool(
            Pool::Prototype,
            prototype.children.iter().map(|child| child.raw()),
        );
    let name = match prototype.native {
        Some(native) => native.name.into(),
        None => format!(
            "{}:{}",
            String::from_utf8_lossy(&short_name(&chunk.name)),
            chunk[id].first_line
        ),
    };
    let (entry, instance) = load(
        cx,
        unit,
        &name,
        (convention.window, &[Machine::VALUE]),
        code,
        linkage,
    )?;
    Ok(Version {
        convention,
        entry,
        instance,
        strings,
        sites,
    })
}

/// The code that runs the Rust function of any native closure.
pub fn compile_native(
    cx: &mut HostContext<'_, Machine>,
    convention: Convention,
    stops: bool,
) -> Result<Entry> {
    let (mut code, [function, a, b, c, d]) = (Builder::new(), [0, 1, 2, 3, 4].map(Local::new));
    let (argc, rest) = if convention.arguments == Arguments::InWindow {
        (convention.window, Rest::None)
    } else {
        (0, Rest::All)
    };
    match (argc, stops || rest == Rest::All) {
        (0, false) => code.native0(function),
        (1, false) => code.native1(function, a),
        (2, false) => code.native2(function, a, b),
        (3, false) => code.native3(function, a, b, c),
        (4, false) => code.native4(function, a, b, c, d),
        _ => {
            (0..=argc).for_each(|index| _ = code.get_local(Local::new(index.into())));
            if stops {
                code.native_stopping(argc, rest as u8)
            } else {
                code.native(argc, rest as u8)
            }
            .return_open()
        }
    };
    Ok(load(
        cx,
        UnitBuilder::new(),
        "native",
        (convention.window, &[Machine::VALUE]),
        code,
        Linkage::new(),
    )?
    .0)
}

/// Code that only calls its callee with so many arguments, and so leaves a frame that can be recognised.
pub fn compile_relay(
    cx: &mut HostContext<'_, Machine>,
    reason: Reason,
    argc: u16,
) -> Result<Entry> {
    let mut code = Builder::new();
    (0..=argc).for_each(|index| _ = code.get_local(Local::new(index.into())));
    code.call(argc);
    let (_, results): (_, &[Type]) = match reason {
        Reason::Test => (code.return_test(), &[Type::I32]),
        Reason::Assignment => (code.return_nothing(), &[]),
        _ => (code.return_open(), &[Machine::VALUE]),
    };
    Ok(load(
        cx,
        UnitBuilder::new(),
        "relay",
        (argc, results),
        code,
        Linkage::new(),
    )?
    .0)
}
