//! Every key of a table. The reader allows just these, and `opcodes.schema.json` is made from them.

use crate::model::{Effects, Tos};
use crate::options::DISPATCHES;

#[cfg_attr(not(test), expect(dead_code, reason = "the rest is for the schema"))]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub doc: &'static str,
}

/// What a value looks like in TOML.
#[cfg_attr(not(test), expect(dead_code, reason = "only the schema looks inside"))]
pub enum Shape {
    Text,
    Flag,
    Count,
    OneOf(fn() -> Vec<&'static str>),
    List(&'static Shape),
    /// What one key of `each` has.
    Members,
    Keys(&'static [Key]),
    /// A table with any names.
    Named(&'static Shape),
}

use Shape::{Count, Flag, Keys, List, Members, Named, OneOf, Text};

pub const TOS: [(&str, Tos); 6] = [
    ("vtos", Tos::Vtos),
    ("itos", Tos::Itos),
    ("ltos", Tos::Ltos),
    ("ftos", Tos::Ftos),
    ("dtos", Tos::Dtos),
    ("atos", Tos::Atos),
];

pub const EFFECTS: [(&str, Effects); 4] = [
    ("collects", Effects::COLLECTS),
    ("re-enters", Effects::REENTERS),
    ("moves-memory", Effects::MOVES_MEMORY),
    ("suspends", Effects::SUSPENDS),
];

pub const EXTRAS: &str = "keep";
pub const INLINE: &str = "always";

const fn key(name: &'static str, shape: Shape, doc: &'static str) -> Key {
    Key { name, shape, doc }
}

const DOC: Key = key("doc", Text, "Its documentation.");
const TEXTS: Shape = List(&Text);
const TOS_STATE: Shape = OneOf(|| TOS.map(|(name, _)| name).into());

#[rustfmt::skip]
pub const ROOT: &[Key] = &[
    key("machine", Keys(MACHINE), "The machine's name, its host, and the features that it has."),
    key("type", Named(&Keys(TYPE)), "Value types: `[type.NAME]` is a word, an enum or a vector."),
    key("const", Named(&Text), "Constants: `MASK = \"u64 = 0xff\"`, or `NIL = \"Value\"` for one of the calling module."),
    key("layout", Named(&Named(&Text)), "`[layout.NAME]` gives the type of each field of your struct that semantics use."),
    key("facts", Keys(FACTS), "Promises that let speculative code keep values in registers. A wrong one is undefined behaviour."),
    key("pool", Named(&Keys(POOL)), "`[pool.NAME]` is a kind of immediate: an index that the verifier checks."),
    key("host", Keys(HOST), "What semantics reach as `host`."),
    key("helpers", Keys(HELPERS), "Functions that are inlined into every engine."),
    key("op", Named(&Keys(ROW)), "`[op.NAME]` is a row: one opcode, or with `each` a family."),
];

#[rustfmt::skip]
pub const MACHINE: &[Key] = &[
    key("name", Text, "The machine's type. It is required."),
    DOC,
    key("host", Text, "The type of the state that rows reach as `host`. It can borrow: `Scene<'w>`."),
    key("error", Text, "The error of host functions. By default it is `vm_core::Error`."),
    key("env", Text, "The type of the value that each call carries, such as a closure."),
    key("on-error", Text, "A host function `()` that runs at a trap or an error, while the frames can still be walked."),
    key("exception", Text, "The type of what rows throw. It turns on exceptions."),
    key("catch-errors", Flag, "Lets handlers catch traps and the host's errors, as the values that `Host::to_exception` makes."),
    key("on-throw", Flag, "Lets the host run guest code when something is thrown, before anything unwinds."),
    key("variadic", Text, "The type of which calls pass any number."),
    key("fibers", Flag, "Lets rows make, resume and suspend fibers."),
    key("debuggable", Flag, "Gives the host frames, hooks and breakpoints."),
    key("self-test", Flag, "`false` leaves out the generated `#[test]`, which runs every row on every engine."),
    key("tos-depth", Count, "How many operands `switch` and `token` keep in registers: 0, 1 or 2. By default 1."),
    key("dispatch", OneOf(|| DISPATCHES.map(|(name, _)| name).into()), "The form of the loop in `switch`, or with `central` in `token`."),
    key("predict", Flag, "Whether `switch` tests for likely successors, as it does by default."),
    key("order-arms", Flag, "Whether the arms of `switch` stand in the profile's order."),
    key("superinstructions", Count, "The most superinstructions to take from the profile. By default all."),
    key("profile", Text, "A profile of the opcodes, relative to the table."),
    key("interpreters", Text, "Which of `switch token direct` to generate. Fewer build faster."),
];

#[rustfmt::skip]
pub const TYPE: &[Key] = &[
    DOC,
    key("default", Text, "What a new local holds, such as `Value::Nil`. It is required, except for a vector."),
    key("samples", TEXTS, "More values for the self-test."),
    key("traced", Flag, "Its values are roots for a collector."),
    key("moves", Flag, "A collector can rewrite its roots."),
    key("variants", Text, "Makes the macro define it as an enum, such as `Nil, Int(i64), Text(Rc<String>)`."),
    key("derive", Text, "What the enum derives besides `Clone`, such as `Copy, Debug`."),
    key("vector", Flag, "Makes it a vector of 128 bits."),
];

#[rustfmt::skip]
pub const FACTS: &[Key] = &[
    key("caches", TEXTS, "Layouts of cells. A row is right with any content that such a cell has ever had."),
    key("cache-epoch", Text, "A `u64` of `[host.fields]`. Only what caches have held since it last changed is still right."),
    key("exclusive", TEXTS, "Layouts, or `host`, whose fields rows reach by their names alone."),
    key("unique", TEXTS, "Pointer fields, as `Record.fields`. No other such field points into what one points to."),
    key("constant", TEXTS, "Fields that never change in an object that a pool holds."),
    key("steady", TEXTS, "Pointer fields that an instruction usually finds the same, in whichever object."),
    key("changes", Named(&TEXTS), "For a host function, the only fields that it changes."),
    key("rare", TEXTS, "Host functions whose calls are always exits from speculative code."),
    key("allocator", Text, "The host function that allocates from a run, which speculative code may leave out."),
];

#[rustfmt::skip]
pub const POOL: &[Key] = &[
    DOC,
    key("type", Text, "What each load supplies for every index. Without it, semantics see the index."),
];

#[rustfmt::skip]
pub const HOST: &[Key] = &[
    key("fields", Named(&Text), "The type of each field that rows read and write inline, as `host.NAME`."),
    key("fn", Named(&Keys(HOST_FUNCTION)), "`[host.fn.NAME]` is a method of the `Host` trait, which rows call as `host.NAME(..)`."),
];

#[rustfmt::skip]
pub const HOST_FUNCTION: &[Key] = &[
    DOC,
    key("signature", Text, "Such as `(a: Value, b: Value) -> Result<Value>`. It is required."),
    key("effects", List(&OneOf(|| EFFECTS.map(|(name, _)| name).into())), "What it may do. By default it is all but `suspends`; fewer make a call cheaper."),
];

pub const HELPERS: &[Key] = &[key("code", Text, "Rust functions that only compute.")];

#[rustfmt::skip]
pub const ROW: &[Key] = &[
    DOC,
    key("each", Named(&Members), "Stamps the row once for each value, which replaces `{name}` in all its strings."),
    key("imm", Text, "The operands that are part of the instruction, such as `value: i32, target: label`."),
    key("stack", Text, "Inputs, deepest first, then `--`, then outputs: `a: i32, b: i32 -- i32`."),
    key("semantics", Text, "Rust whose value is the output, or a tuple for several."),
    key("tos-in", TOS_STATE, "Where the top value is on entry. By default it follows from `stack`."),
    key("tos-out", TOS_STATE, "Where the top value is on exit. By default it follows from `stack`."),
    key("predict", TEXTS, "Up to two likely successors."),
    key("keeps", Count, "How many inputs, deepest first, stay on the stack when it jumps."),
    key("extras", OneOf(|| vec![EXTRAS]), "Keeps the results beyond its outputs, for a later instruction."),
    key("inline", OneOf(|| vec![INLINE]), "Makes it an error if machine code can't run the row."),
    key("compose", TEXTS, "Makes it a superinstruction of these rows."),
];
