//! Any text is a table that becomes well-formed Rust, or gets errors that each name a place.

use std::path::Path;

use generator::{Input, expand};

pub fn check(bytes: &[u8]) -> bool {
    // A table can name a profile by any path, and a fuzzer must not wander through the disk.
    let text = String::from_utf8_lossy(bytes);
    let errors = generate(&text, Path::new("."), "profile=");
    for error in &errors {
        let place = error.strip_prefix("opcodes.toml:").unwrap_or_default();
        assert!(
            place.starts_with(|c: char| c.is_ascii_digit()),
            "no place in: {error}"
        );
    }
    errors.is_empty()
}

/// Runs the whole macro, and gives its errors.
pub(crate) fn generate(text: &str, directory: &Path, overrides: &str) -> Vec<String> {
    let input = Input {
        file: "opcodes.toml",
        directory,
        text,
        overrides,
        wants_listing: false,
        shadows: None,
    };
    match expand(input) {
        Ok(expansion) => {
            syn::parse_file(&expansion.code).expect("the generated code is Rust");
            Vec::new()
        }
        Err(errors) => {
            assert!(!errors.is_empty());
            errors
        }
    }
}
