//! A profile has two users. vm-core refuses any text or reads what it would write, and the macro
//! is steered by any bytes without ever failing.

use std::fs;

use vm_core::Profile;

use crate::table;

const TABLE: &str = include_str!("../seeds/table/loops.toml");

pub fn check(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input.profile"), bytes).unwrap();
    let errors = table::generate(TABLE, folder.path(), "profile=input.profile");
    assert!(errors.is_empty(), "{errors:?}");

    let Ok(mut profile) = String::from_utf8_lossy(bytes).parse::<Profile>() else {
        return false;
    };
    let written = profile.to_string();
    let reread: Profile = written.parse().unwrap();
    assert_eq!(reread.to_string(), written);
    profile.merge(&reread).expect("it is of the same machine");
    assert!(!profile.summary(5).is_empty());
    true
}
