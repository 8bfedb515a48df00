//! Intrinsics, the host, windows, layouts, composed rows and stubs give the right values on
//! every engine.

use std::convert::Infallible;
use std::fmt::{self, Debug};
use std::ptr;

use vm_core::{Config, Engine, Error, HostContext, Instance, Linkage, Unit, Values, Vm, Word};

vm_macros::machine!("tables/reach.toml");

const BONUS: u32 = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Token(u64);

impl Token {
    const ZERO: Self = Self(0);
}

impl Word for Token {
    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Point {
    x: i16,
    y: f32,
}

#[derive(Clone, Copy, Default)]
struct Record {
    flag: bool,
    point: Point,
    token: Token,
    next: *mut Record,
}

#[derive(Default)]
pub struct Ledger {
    count: u32,
    unwound: u32,
    record: Record,
}

/// A name that generated code must not take for a type parameter.
type S = Ledger;

#[derive(Debug, PartialEq)]
pub struct Refusal(i32);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "refused {}", self.0)
    }
}

impl std::error::Error for Refusal {}

type Context<'a> = HostContext<'a, Reach>;

impl Host for Ledger {
    fn unwound(cx: &mut Context) {
        cx.host_mut().unwound += 1;
    }

    fn halve(_: &mut Context, x: i32) -> Result<i32, Refusal> {
        if x % 2 == 0 {
            Ok(x / 2)
        } else {
            Err(Refusal(x))
        }
    }

    fn fail(_: &mut Context, code: i8) -> Result<Infallible, Refusal> {
        Err(Refusal(code.into()))
    }

    fn mix(_: &mut Context, a: i8, b: f32, c: bool, d: u64, e: f64) -> f64 {
        f64::from(a) + f64::from(b) + f64::from(c) + d as f64 + e
    }

    fn reverse(_: &mut Context, values: &mut [i32]) {
        values.reverse();
    }

    fn words(_: &mut Context, values: &[u64], extra: i32) -> u64 {
        values
            .iter()
            .fold(extra as u64, |sum, word| sum.wrapping_add(*word))
    }

    fn total(_: &mut Context, values: &[Token]) -> u64 {
        values
            .iter()
            .fold(0, |sum, token| sum.wrapping_add(token.0))
    }
}

/// Loads a program on each engine in turn.
fn on_every_engine(
    text: &str,
    linkage: impl Fn() -> Linkage<Reach>,
    check: impl Fn(&mut Vm<Reach>, &Instance),
) {
    let unit = Unit::<Reach>::assemble(text).unwrap_or_else(|error| panic!("{error}"));
    for &engine in Engine::ALL.iter().filter(|engine| engine.is_available()) {
        println!("on {engine}");
        let mut vm = Vm::new(Ledger::default(), &Config::new().engine(engine)).unwrap();
        let instance = vm.load_with(&unit, linkage()).unwrap();
        check(&mut vm, &instance);
    }
}

fn main_of<R: Values>(vm: &mut Vm<Reach>, instance: &Instance) -> Result<R, Error> {
    vm.call(instance.find("main").unwrap(), ())
}

#[track_caller]
fn gives<R: Values + Debug + PartialEq>(text: &str, expected: R) {
    on_every_engine(text, Linkage::new, |vm, instance| {
        assert_eq!(main_of::<R>(vm, instance).unwrap(), expected, "{text}");
    });
}

#[track_caller]
fn fails(text: &str, message: &str) {
    on_every_engine(text, Linkage::new, |vm, instance| {
        assert_eq!(
            main_of::<i32>(vm, instance).unwrap_err().to_string(),
            message,
            "{text}"
        );
        assert_eq!(vm.host().unwound, 1, "{text}");
    });
}

#[test]
fn only_the_opcode_with_a_loop_is_a_stub() {
    let stubs: Vec<_> = Op::ALL
        .iter()
        .filter(|op| op.spec().stub.is_some())
        .collect();
    assert_eq!(stubs, [&Op::StubSum]);
}

#[test]
fn locals() {
    let header = ".function main () -> (i32)\n.local i32\n";
    gives(
        &format!("{header}i32 0x1ff\nset 0\nget_byte 0\nreturn"),
        0xff,
    );
    gives(
        ".function main () -> (i64)\n.local i64\nbump 0\nget 0\nbump 0\ndrop\nget 0\nreturn",
        2i64,
    );
    gives(
        ".function main () -> (Token)\n.local Token\nget 0\nreturn",
        Token(99),
    );
}

#[test]
fn jumps_and_returns() {
    let switch = |index| {
        format!(
            ".function main () -> (i32)\ni32 {index}\nswitch [a, b]\na:\ni32 1\nreturn\nb:\ni32 2\nreturn"
        )
    };
    gives(&switch(256), 1);
    gives(&switch(7), 2);
    let or = |left| format!(".function main () -> (i32)\ni32 {left}\nor end\ni32 8\nend:\nreturn");
    gives(&or(3), 3);
    gives(&or(0), 8);
    gives("i32 5\nreturn_both", (5, 2.5));
}

#[test]
fn division_by_zero_is_a_trap() {
    let divide = |a, b| format!(".function main () -> (i32)\ni32 {a}\ni32 {b}\ndivide\nreturn");
    gives(&divide(i32::MIN, -1), i32::MIN);
    fails(&divide(1, 0), "division by zero");
}

#[test]
fn a_callee_gets_the_given_environment_or_the_default() {
    let callee = "\n.function callee () -> (Token)\nenv\nreturn";
    gives(
        &format!(".function main () -> (Token)\ntoken 4\ncall_with callee\nreturn{callee}"),
        Token(4),
    );
    gives(
        &format!(".function main () -> (i64)\ncall callee\nbits\nreturn{callee}"),
        99u64,
    );
}

#[test]
fn a_dynamic_call_checks_the_signature() {
    let program = |call| {
        format!(
            ".function main () -> (i32)\ni32 1\ni32 2\n{call}\nreturn\n.function sum (i32, i32) -> (i32)\nadd_locals 0, 1\nreturn\n.function one (i32) -> (i32)\nget 0\nreturn"
        )
    };
    gives(&program("function sum\ntry_call 2"), 3);
    gives(&program("function one\ntry_call 2"), -1);
    gives(&program("function sum\nmust_call 2"), 3);
    fails(
        &program("function one\nmust_call 2"),
        "indirect call type mismatch",
    );
}

#[test]
fn windows() {
    let pick =
        |index| format!(".function main () -> (i32)\ni32 10\ni32 20\ni32 {index}\npick 1\nreturn");
    gives(&pick(1), 22);
    fails(&pick(2), "window index out of range");
    gives(
        ".function main () -> (i32, i32, i32)\ni32 -1\ni32 2\ni32 3\nreverse 3\nreturn",
        (-3, 2, -1),
    );
    gives(
        ".function main () -> (i64)\ntoken 1\ntoken 20\ntotal 2\nreturn",
        21u64,
    );
}

#[test]
fn the_host_sees_whole_words_as_they_are_after_its_other_arguments() {
    let dirty = "token 0xffffffffffffffff\n".repeat(2) + "total 2\ndrop";
    gives(
        &format!(".function main () -> (i64)\n{dirty}\ni32 100\ni32 20\nwords 1\nreturn"),
        26u64,
    );
}

#[test]
fn a_named_function_can_be_asked_about_without_a_call() {
    let program = |ask| {
        format!(
            ".function main () -> (i32)\ni32 1\n{ask}\n.function echo (i32) -> (i32)\nget 0\nreturn\n.function sink (i32) -> ()\nreturn"
        )
    };
    gives(&program("fits 1, echo\nreturn"), true);
    gives(&program("fits 1, sink\nreturn"), false);
    gives(&program("return_fits 1, sink"), true);
    gives(&program("return_fits 1, echo"), false);
}

#[test]
fn host_functions() {
    let halve = |x| format!(".function main () -> (i32)\ni32 {x}\nhalve\nreturn");
    gives(&halve(8), 4);
    fails(&halve(7), "refused 7");
    on_every_engine(&halve(-2), Linkage::new, |vm, instance| {
        assert_eq!(
            main_of::<i32>(vm, instance).unwrap_err().downcast_ref(),
            Some(&Refusal(-2))
        );
    });
    gives(
        ".function main () -> (f64)\ni32 0xfe\nf32 0.5\nmix\nreturn",
        (1u64 << 40) as f64 - 0.25,
    );
}

#[test]
fn host_fields() {
    gives(
        ".function main () -> (i32, i32)\ncount\ncount\nreturn",
        (5, 10),
    );
    gives(
        ".function main () -> (i32, f32)\ni32 0xfff0\nown_record\nreturn",
        (-16, 0f32),
    );
}

#[test]
fn layouts_and_pools() {
    let records = Box::into_raw(Box::new([Record::default(); 2])).cast::<Record>();
    // SAFETY: there are two records, and nothing else points to them.
    unsafe {
        (*records).flag = true;
        (*records).next = records.add(1);
        (*records.add(1)).token = Token(6);
    }
    let linkage = || Linkage::new().pool(Pool::Record, [records]);
    on_every_engine(
        ".pool record 1\n.function main () -> (i32, i32, Token)\ni32 -3\nwalk 0\nreturn",
        linkage,
        |vm, instance| {
            assert_eq!(
                main_of::<(i32, bool, Token)>(vm, instance).unwrap(),
                (-3, true, Token(6))
            );
            // SAFETY: the guest has returned.
            unsafe { (*records.add(1)).point.x = 0 };
        },
    );
    // SAFETY: the pointer came from this box.
    drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(records, 2)) });

    let linkage = || Linkage::new().pool(Pool::Small, [0x1fe]);
    on_every_engine(
        ".pool small 1\n.pool plain 4\n.function main () -> (i64, i32)\npools 0, 3\nreturn",
        linkage,
        |vm, instance| {
            assert_eq!(main_of::<(i64, u32)>(vm, instance).unwrap(), (-2, 3));
        },
    );
}

#[test]
fn an_instruction_keeps_its_cell_when_it_quickens() {
    on_every_engine(
        ".function main () -> (i32)\nfirst_time\nreturn",
        Linkage::new,
        |vm, instance| {
            assert_eq!(
                [(); 3].map(|()| main_of::<u32>(vm, instance).unwrap()),
                [1, 11, 12]
            );
        },
    );
}

#[test]
fn composed_rows() {
    let below = |x| {
        format!(
            ".function main () -> (i32)\ni32 {x}\njump_if_below 5, yes\ni32 0\nreturn\nyes:\ni32 1\nreturn"
        )
    };
    gives(&below(4), 1);
    gives(&below(-4), 0);
    gives(
        ".function main () -> (i32, f64)\n.local f64\nf64 1.5\ni32 2\nstore_under 0\nget 0\nreturn",
        (2, 1.5),
    );
}

#[test]
fn a_stub_reaches_what_any_opcode_can() {
    let sum = |a, b| {
        let body = "stub_sum 2, zero, 0\nget 0\nadd\nreturn\nzero:\ni32 -1\nreturn";
        format!(".function main () -> (i32)\n.local i32\ni32 {a}\ni32 {b}\n{body}")
    };
    gives(&sum(200, 40), 123);
    gives(&sum(200, 0), -1);
    fails(&sum(200, 3), "refused 3");
}
