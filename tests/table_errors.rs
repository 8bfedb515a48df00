//! What rustc and a panic say of a row, in a crate of a user's. It runs cargo.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TABLE: &str = r#"[machine]
name = "Calc"

# Neither "quotes nor é nor a 'tick confuse rustc.
[op."mask_{digits}"]
each.digits = ["f"]
stack = "a: i32 -- i32"
semantics = "a & 0x{digits}"

[op.work]
stack = "unused: i32, a: i32 -- i32"
semantics = '''
let b = unsafe { a.unchecked_add(0) };
ROW
'''

[op.halt]
stack = "a: i32 --"
semantics = "if a < 0 { trap(\"negative\") } ret(a)"

[op.push]
imm = "value: i32"
stack = "-- i32"
semantics = "value"
"#;

const MAIN: &str = r#"
vm_macros::machine!("opcodes.toml");

#[allow(dead_code)]
fn describe(number: i32) -> String {
    number.to_string()
}

fn main() {
    let unit = vm_core::Unit::<Calc>::assemble("push 1 \n push 7 \n work \n halt").unwrap();
    let mut vm = vm_core::Vm::<Calc>::new((), &vm_core::Config::new()).unwrap();
    let main = vm.load(&unit).unwrap().find("main").unwrap();
    eprintln!("result {}", vm.call::<(), i32>(main, ()).unwrap());
}
"#;

struct Crate(PathBuf);

impl Crate {
    fn new() -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("table-errors");
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let [core, macros] = ["vm-core", "vm-macros"].map(|name| root.join(name));
        let manifest = format!(
            "[workspace]\n[package]\nname = 'table-errors'\nedition = '2024'\n[profile.dev]\ndebug = false\n[dependencies]\n\
            vm-core = {{ path = {core:?}, default-features = false, features = ['std'] }}\nvm-macros.path = {macros:?}\n"
        );
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        Self(folder)
    }

    fn write(&self, attributes: &str, row: &str) -> &Self {
        fs::write(
            self.0.join("opcodes.toml"),
            TABLE.replace("ROW", row).replace('\n', "\r\n"),
        )
        .unwrap();
        fs::write(self.0.join("src/main.rs"), format!("{attributes}{MAIN}")).unwrap();
        self
    }

    /// Requires cargo or the program to say all of `expected`, and gives what they say.
    #[track_caller]
    fn says(&self, variables: &[(&str, &Path)], expected: &[&str]) -> String {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["run", "--offline", "--color=never", "--target-dir"])
            .arg(self.0.join("../.."));
        let output = cargo
            .current_dir(&self.0)
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(expected.iter().all(|part| text.contains(part)), "{text}");
        text
    }
}

#[test]
fn rustc_points_into_the_table() {
    let user = Crate::new();
    let error = [
        "opcodes.toml:14:5\n",
        "14 |     describe(b)\n   |     ^^^^^^^^^^^ expected `i32`, found `String`",
    ];
    user.write("", "    describe(b)").says(&[], &error);
    user.write("#![deny(unused)]", "    describe(b)")
        .says(&[], &error);
    let no_folder = [("OPFORGE_SHADOWS", &*user.0.join("Cargo.toml"))];
    user.write("", "describe(b)").says(
        &no_folder,
        &["src/main.rs:2:1", "`opcodes_toml_line_13_work`"],
    );

    let warning = [
        "warning: unused variable: `spare`",
        "opcodes.toml:14:5\n",
        "14 | let spare = b; a",
        "1 warning",
        "result 7",
    ];
    user.write(
        "#![forbid(unsafe_code)] #![deny(warnings)]",
        "let spare = b; a",
    )
    .says(&[], &warning);
    assert!(!user.says(&[], &warning).contains("Compiling"));
    let strict = user.write(
        "#![forbid(unused_variables, unused_braces)]",
        "let spare = b; a",
    );
    assert!(!strict.says(&[], &["result 7"]).contains("warning"));

    let row = "describe(b).parse::<bool>().unwrap() as i32";
    user.write("", row)
        .says(&[], &["panicked at ", "opcodes.toml:14:29:"]);
    user.write("#![deny(unused)]", row)
        .says(&[], &["panicked at ", "opcodes.toml:13:1:"]);
}
