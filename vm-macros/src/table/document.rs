//! A whole table, and its sections other than the rows.

use toml::de::DeTable;

use super::keys;
use super::row::{self, Row};
use super::section::Section;
use crate::diagnostic::{Diagnostics, pasted_character};
use crate::options::{OPTIONS_VARIABLE, Options};
use crate::text::Text;

/// A table, as written.
#[derive(Default)]
pub struct Table {
    pub name: Option<Text>,
    pub doc: String,
    pub host: Option<Text>,
    pub error: Option<Text>,
    pub env: Option<Text>,
    pub on_error: Option<Text>,
    pub exception: Option<Text>,
    pub variadic: Option<Text>,
    /// Each of these is its key, if that is `true`.
    pub catch_errors: Option<Text>,
    pub on_throw: Option<Text>,
    pub fibers: Option<Text>,
    pub debuggable: Option<Text>,
    pub self_test: bool,
    pub settings: Vec<Setting>,
    pub value_types: Vec<ValueType>,
    pub constants: Vec<(Text, Text)>,
    pub layouts: Vec<(Text, Vec<(Text, Text)>)>,
    pub facts: Facts,
    pub pools: Vec<Pool>,
    pub host_fields: Vec<(Text, Text)>,
    pub host_functions: Vec<HostFunction>,
    pub helpers: Option<Text>,
    pub rows: Vec<Row>,
}

/// An engine option.
pub struct Setting {
    /// It comes from [`OPTIONS_VARIABLE`].
    pub is_override: bool,
    pub key: Text,
    pub value: Text,
}

pub struct ValueType {
    pub name: Text,
    pub default: Option<Text>,
    pub samples: Vec<Text>,
    pub doc: String,
    pub variants: Option<Text>,
    pub derive: Option<Text>,
    /// Each of these is its key, if that is `true`.
    pub traced: Option<Text>,
    pub moves: Option<Text>,
    pub vector: Option<Text>,
}

#[derive(Default)]
pub struct Facts {
    pub caches: Vec<Text>,
    pub cache_epoch: Option<Text>,
    pub exclusive: Vec<Text>,
    pub unique: Vec<Text>,
    pub constant: Vec<Text>,
    pub steady: Vec<Text>,
    pub allocator: Option<Text>,
    pub rare: Vec<Text>,
    /// Host functions, each with its fields.
    pub changes: Vec<(Text, Vec<Text>)>,
}

pub struct Pool {
    pub name: Text,
    pub doc: String,
    pub element: Option<Text>,
}

pub struct HostFunction {
    pub name: Text,
    pub doc: String,
    pub signature: Option<Text>,
    pub effects: Option<Vec<Text>>,
}

/// `overrides` is the value of [`OPTIONS_VARIABLE`]. With `None`, the file is not TOML.
pub fn read(source: &str, overrides: &str, diagnostics: &mut Diagnostics) -> Option<Table> {
    let (document, errors) = DeTable::parse_recoverable(source);
    if !errors.is_empty() {
        report_syntax(source, &errors, diagnostics);
        return None;
    }
    let root = Section::root(source, document.get_ref());
    let all_known = root.allow(keys::ROOT, diagnostics);
    let mut table = Table::default();
    if let Some(machine) = root.section("machine", diagnostics) {
        table.read_machine(&machine, overrides, diagnostics);
    } else if all_known {
        diagnostics
            .error(0..0, "the table has no `[machine]`")
            .help("start it with `[machine]` and `name = \"Calc\"`");
    }
    table.read_declarations(&root, diagnostics);
    table.rows = row::read(&root.sections("op", diagnostics), diagnostics);
    if table.rows.is_empty() && diagnostics.count() == 0 {
        diagnostics
            .error(0..0, "the table has no opcodes")
            .help("add an `[op.NAME]` with `stack` and `semantics`");
    }
    Some(table)
}

/// Reports the first error of each line, since the others follow from it. So do the keys under a
/// header that is there twice.
fn report_syntax(source: &str, errors: &[toml::de::Error], diagnostics: &mut Diagnostics) {
    let mut lines = std::collections::HashSet::new();
    let mut repeated_until = 0;
    for error in errors {
        let span = error.span().unwrap_or(0..0);
        let at = source.floor_char_boundary(span.start);
        if at < repeated_until || !lines.insert(diagnostics.line(at)) {
            continue;
        }
        let start = source[..at].rfind('\n').map_or(0, |end| end + 1);
        let mut line = source[start..]
            .char_indices()
            .take_while(|&(_, character)| !"\n#".contains(character));
        match line
            .find_map(|(offset, character)| Some((start + offset, pasted_character(character)?)))
        {
            Some((offset, (message, help))) => {
                diagnostics.error(offset..offset + 1, message).help(help)
            }
            None if error.message() == "duplicate key" => {
                if source[start..].trim_start().starts_with('[') {
                    repeated_until = source[at..]
                        .find("\n[")
                        .map_or(source.len(), |end| at + end);
                }
                let key = source.get(span.clone()).unwrap_or_default();
                diagnostics.error(span, format!("`{key}` is defined twice"));
            }
            None => _ = diagnostics.error(span, error.message()),
        }
    }
}

impl Table {
    fn read_machine(&mut self, machine: &Section, overrides: &str, diagnostics: &mut Diagnostics) {
        machine.allow(keys::MACHINE, diagnostics);
        self.name = machine.required("name", "Calc", diagnostics);
        self.doc = machine.doc(diagnostics);
        self.host = machine.text("host", diagnostics);
        self.error = machine.text("error", diagnostics);
        self.env = machine.text("env", diagnostics);
        self.on_error = machine.text("on-error", diagnostics);
        self.exception = machine.text("exception", diagnostics);
        self.variadic = machine.text("variadic", diagnostics);
        self.catch_errors = machine.switch("catch-errors", diagnostics);
        self.on_throw = machine.switch("on-throw", diagnostics);
        self.fibers = machine.switch("fibers", diagnostics);
        self.debuggable = machine.switch("debuggable", diagnostics);
        self.self_test = machine.flag("self-test", diagnostics).unwrap_or(true);
        for (key, value) in machine
            .entries()
            .filter(|(key, _)| Options::KEYS.contains(&&**key))
        {
            self.settings
                .extend(machine.scalar(value, diagnostics).map(|value| Setting {
                    is_override: false,
                    key,
                    value,
                }));
        }
        for pair in overrides.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let [key, value] = [key, value].map(|text| Text::at(text.trim(), machine.name.span()));
            if Options::KEYS.contains(&&*key) {
                self.settings.retain(|setting| *setting.key != *key);
                self.settings.push(Setting {
                    is_override: true,
                    key,
                    value,
                });
            } else {
                diagnostics.unknown(
                    &key,
                    &format!("{OPTIONS_VARIABLE} key"),
                    Options::KEYS.iter().copied(),
                );
            }
        }
    }

    fn read_declarations(&mut self, root: &Section, diagnostics: &mut Diagnostics) {
        for section in root.sections("type", diagnostics) {
            section.allow(keys::TYPE, diagnostics);
            let vector = section.switch("vector", diagnostics);
            self.value_types.push(ValueType {
                default: match vector {
                    Some(_) => section.text("default", diagnostics),
                    None => {
                        section.required("default", &format!("{}::NIL", section.name), diagnostics)
                    }
                },
                samples: section.texts("samples", diagnostics).unwrap_or_default(),
                // It has always been free to be anything.
                doc: if section.has("variants") || vector.is_some() {
                    section.doc(diagnostics)
                } else {
                    String::new()
                },
                variants: section.text("variants", diagnostics),
                derive: section.text("derive", diagnostics),
                traced: section.switch("traced", diagnostics),
                moves: section.switch("moves", diagnostics),
                vector,
                name: section.name,
            });
        }
        if let Some(section) = root.section("const", diagnostics) {
            self.constants = section.pairs(diagnostics);
        }
        for section in root.sections("layout", diagnostics) {
            self.layouts
                .push((section.name.clone(), section.pairs(diagnostics)));
        }
        if let Some(section) = root.section("facts", diagnostics) {
            section.allow(keys::FACTS, diagnostics);
            let [caches, exclusive, unique, constant, steady, rare] = [
                "caches",
                "exclusive",
                "unique",
                "constant",
                "steady",
                "rare",
            ]
            .map(|key| section.texts(key, diagnostics).unwrap_or_default());
            let changes = section.section("changes", diagnostics).map(|changes| {
                let fields = |(name, _): (Text, _)| {
                    let fields = changes.texts(&name, diagnostics).unwrap_or_default();
                    (name, fields)
                };
                changes.entries().map(fields).collect()
            });
            self.facts = Facts {
                allocator: section.text("allocator", diagnostics),
                constant,
                steady,
                rare,
                changes: changes.unwrap_or_default(),
                caches,
                cache_epoch: section.text("cache-epoch", diagnostics),
                exclusive,
                unique,
            };
        }
        for section in root.sections("pool", diagnostics) {
            section.allow(keys::POOL, diagnostics);
            let (doc, element) = (section.doc(diagnostics), section.text("type", diagnostics));
            self.pools.push(Pool {
                name: section.name,
                doc,
                element,
            });
        }
        if let Some(host) = root.section("host", diagnostics) {
            host.allow(keys::HOST, diagnostics);
            if let Some(fields) = host.section("fields", diagnostics) {
                self.host_fields = fields.pairs(diagnostics);
            }
            for section in host.sections("fn", diagnostics) {
                section.allow(keys::HOST_FUNCTION, diagnostics);
                self.host_functions.push(HostFunction {
                    doc: section.doc(diagnostics),
                    signature: section.required("signature", "(value: i32) -> i32", diagnostics),
                    effects: section.texts("effects", diagnostics),
                    name: section.name,
                });
            }
        }
        if let Some(helpers) = root.section("helpers", diagnostics) {
            helpers.allow(keys::HELPERS, diagnostics);
            self.helpers = helpers.required(
                "code",
                "fn twice(x: i32) -> i32 { x.wrapping_mul(2) }",
                diagnostics,
            );
        }
    }
}
