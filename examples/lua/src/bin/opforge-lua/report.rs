//! Errors, on the standard error.

use std::io::Write;

use opforge_lua::Error;

pub fn report(prefix: &str, error: &Error) {
    _ = writeln!(std::io::stderr(), "{prefix}{}", describe(error));
}

pub fn describe(error: &Error) -> String {
    let traceback = match error {
        Error::Runtime {
            traceback: Some(traceback),
            ..
        } => format!("\n{traceback}"),
        _ => String::new(),
    };
    format!("{error}{traceback}")
}
