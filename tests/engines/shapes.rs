//! Programs that grow in one direction, each aimed at a pass that could be quadratic.
//! `benches/scaling.rs` measures them, and `scale.rs` checks their results.

pub struct Shape {
    pub name: &'static str,
    pub full_size: u32,
    /// A module that exports `run: (i32) -> i32`, and what `run(1)` gives.
    pub generate: fn(u32) -> (String, u32),
}

pub const SHAPES: [Shape; 6] = [
    Shape {
        name: "straight line",
        full_size: 400_000,
        generate: straight_line,
    },
    Shape {
        name: "locals across blocks",
        full_size: 40_000,
        generate: locals_across_blocks,
    },
    Shape {
        name: "nested loops",
        full_size: 40_000,
        generate: nested_loops,
    },
    Shape {
        name: "br_table targets",
        full_size: 40_000,
        generate: table_targets,
    },
    Shape {
        name: "deep operand stack",
        full_size: 40_000,
        generate: deep_operands,
    },
    Shape {
        name: "functions",
        full_size: 40_000,
        generate: functions,
    },
];

fn each(count: u32, text: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| text(index) + "\n").collect()
}

fn run(locals: u32, body: &str) -> String {
    let locals = " i32".repeat(locals as usize);
    format!("(func (export \"run\") (param i32) (result i32) (local{locals})\n{body})\n")
}

fn sum_below(count: u32) -> u32 {
    (0..count).fold(0, u32::wrapping_add)
}

fn straight_line(instructions: u32) -> (String, u32) {
    let steps = instructions / 4;
    let body = each(steps, |step| {
        format!("i32.const 31 i32.mul i32.const {step} i32.xor")
    });
    let result = (0..steps).fold(1, |hash: u32, step| hash.wrapping_mul(31) ^ step);
    (run(0, &format!("local.get 0 {body}")), result)
}

/// Each local is set in a block of its own, and all are live until the end.
fn locals_across_blocks(count: u32) -> (String, u32) {
    let sets = each(count, |n| {
        format!(
            "block local.get 0 i32.eqz br_if 0 i32.const {n} local.set {} end",
            n + 1
        )
    });
    let adds = each(count, |n| format!("local.get {} i32.add", n + 1));
    (
        run(count, &format!("{sets} i32.const 0 {adds}")),
        sum_below(count),
    )
}

fn nested_loops(depth: u32) -> (String, u32) {
    let opens = each(depth, |_| {
        "loop local.get 1 local.get 0 i32.add local.set 1".to_owned()
    });
    let closes = each(depth, |_| "local.get 0 i32.eqz br_if 0 end".to_owned());
    (run(1, &format!("{opens} {closes} local.get 1")), depth)
}

/// The jump leaves half of the blocks, and the end of each later one adds its number.
fn table_targets(count: u32) -> (String, u32) {
    let half = count / 2;
    let opens = "block\n".repeat(count as usize);
    let targets = each(count, |depth| depth.to_string());
    let closes = each(count, |n| {
        format!("end local.get 1 i32.const {n} i32.add local.set 1")
    });
    let jump = format!("local.get 0 i32.const {half} i32.mul br_table {targets}");
    let result = sum_below(count).wrapping_sub(sum_below(half));
    (
        run(1, &format!("{opens} {jump} {closes} local.get 1")),
        result,
    )
}

/// Each operand is a read of a local that a block then changes.
fn deep_operands(depth: u32) -> (String, u32) {
    let increment = "local.get 1 local.get 0 i32.add local.set 1";
    let pushes = each(depth, |_| {
        format!("local.get 1 block local.get 0 i32.eqz br_if 0 {increment} end")
    });
    let adds = "i32.add\n".repeat(depth as usize - 1);
    (run(1, &format!("{pushes} {adds}")), sum_below(depth))
}

fn functions(count: u32) -> (String, u32) {
    let callees = each(count, |n| {
        format!("(func (param i32) (result i32) local.get 0 i32.const {n} i32.add)")
    });
    let calls = each(count, |n| format!("call {n}"));
    (
        callees + &run(0, &format!("local.get 0 {calls}")),
        sum_below(count) + 1,
    )
}
