//! The modules in `tests/cases`, each of which states its own outcome.

use std::fs;
use std::path::Path;

use opforge::ErrorKind;

use crate::support::{Guest, module, on_every_engine};

#[test]
fn each_case_gives_what_its_first_line_says() {
    let mut cases = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "wat") {
            let text = fs::read_to_string(&path).unwrap();
            let expected = text
                .lines()
                .next()
                .unwrap()
                .strip_prefix(";; expect: ")
                .unwrap();
            cases.push((path, expected.to_owned(), module(&text)));
        }
    }
    assert!(cases.len() >= 16);

    on_every_engine(|config| {
        for (path, expected, module) in &cases {
            let Guest {
                mut store,
                instance,
            } = Guest::new(&config, module);
            let found = match store.call_values(instance.func("run").unwrap(), &[]) {
                Ok(results) => results[0].to_string(),
                Err(error) if error.kind() == ErrorKind::Trap && expected == "trap" => continue,
                Err(error) => error.to_string(),
            };
            assert_eq!(&found, expected, "{}", path.display());
        }
    });
}
