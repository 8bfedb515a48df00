//! `opcodes.schema.json`, which editors read. `OPFORGE_BLESS=1` renews it.

use serde_json::{Map, Value, json};

use super::errors;
use crate::options::Options;
use crate::table::keys::{self, Key, Shape};

/// A family can fill in any string, and an option can be a string too.
fn schema_of(shape: &Shape) -> Value {
    match shape {
        Shape::Text => json!({ "type": "string" }),
        Shape::Flag => {
            json!({ "anyOf": [{ "type": "boolean" }, { "type": "string", "pattern": "^(true|false)$" }] })
        }
        Shape::Count => json!({ "type": ["integer", "string"], "minimum": 0 }),
        Shape::OneOf(names) => {
            json!({ "anyOf": [{ "enum": names() }, { "type": "string", "pattern": "[{]" }] })
        }
        Shape::List(item) => json!({ "type": "array", "items": schema_of(item) }),
        Shape::Members => {
            json!({ "type": "array", "minItems": 1, "items": { "type": ["string", "number", "boolean", "object"] } })
        }
        Shape::Named(value) => {
            json!({ "type": "object", "additionalProperties": schema_of(value) })
        }
        Shape::Keys(keys) => {
            let property = |key: &Key| {
                let mut schema = match key.shape {
                    Shape::Flag if !Options::KEYS.contains(&key.name) => {
                        json!({ "type": "boolean" })
                    }
                    _ => schema_of(&key.shape),
                };
                schema["description"] = key.doc.into();
                (key.name.to_owned(), schema)
            };
            let properties: Map<_, _> = keys.iter().map(property).collect();
            json!({ "type": "object", "additionalProperties": false, "properties": properties })
        }
    }
}

#[test]
fn the_schema_is_that_of_the_keys() {
    let mut schema = schema_of(&Shape::Keys(keys::ROOT));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A table of opcodes for opforge".into();
    schema["required"] = json!(["machine", "op"]);
    schema["properties"]["machine"]["required"] = json!(["name"]);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/opcodes.schema.json");
    if std::env::var_os("OPFORGE_BLESS").is_some() {
        std::fs::write(path, format!("{schema:#}\n")).unwrap();
    }
    let written: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(written, schema);
}

/// Each key's path, with a value of its shape and one of another.
fn samples(path: &str, shape: &Shape, all: &mut Vec<(String, &'static str, &'static str)>) {
    match shape {
        Shape::Keys(keys) => keys
            .iter()
            .for_each(|key| samples(&format!("{path}.{}", key.name), &key.shape, all)),
        Shape::Named(value) => samples(&format!("{path}.x"), value, all),
        Shape::Text | Shape::OneOf(_) => all.push((path.into(), "'x'", "[]")),
        Shape::Flag => all.push((path.into(), "true", "[]")),
        Shape::Count => all.push((path.into(), "1", "[]")),
        Shape::List(_) | Shape::Members => all.push((path.into(), "['x']", "'x'")),
    }
}

#[test]
fn the_reader_takes_each_key_in_the_shape_that_the_schema_gives() {
    let mut all = Vec::new();
    samples("", &Shape::Keys(keys::ROOT), &mut all);
    assert!(all.len() > 50);
    // The `doc` of a type that is a word can be anything.
    for (path, right, wrong) in all.into_iter().filter(|(path, ..)| path != ".type.x.doc") {
        let is_refused = |value| {
            let errors = errors(&format!("{} = {value}", &path[1..]));
            errors
                .iter()
                .any(|error| error.contains(", found ") || error.contains("unknown key"))
        };
        assert!(!is_refused(right) && is_refused(wrong), "{path}");
    }
    let is_listed = |name: &&str| keys::MACHINE.iter().any(|key| key.name == *name);
    assert!(Options::KEYS.iter().all(is_listed));
}
