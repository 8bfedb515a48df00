//! What one call of the macro reads from the disk and the environment.

use std::path::{Path, PathBuf};
use std::{env, fs};

use quote::quote;

use crate::options::OPTIONS_VARIABLE;
use crate::pipeline::{self, Input};
use crate::shadow::Shadows;

/// The environment variable that names a directory for listings of the generated code.
const DUMP_VARIABLE: &str = "OPFORGE_DUMP";

/// The code for `machine!(arguments)` in the source file `caller`.
pub fn expand(arguments: &str, caller: Option<PathBuf>) -> String {
    proc_macro2::fallback::force();
    let refuse = |message| compile_errors(&[message]);
    let Ok(file) = syn::parse_str::<syn::LitStr>(arguments).map(|literal| literal.value()) else {
        return refuse(
            "expected the path of a table, as in `machine!(\"opcodes.toml\")`".to_owned(),
        );
    };
    let Some(path) = find(&file, caller.as_deref()) else {
        return refuse(format!(
            "can't find `{file}` beside the crate's Cargo.toml, or beside this file"
        ));
    };
    let shadows = Shadows::of_compilation(&path, caller.as_deref());
    let code =
        generate(&file, &path, shadows.as_ref()).unwrap_or_else(|errors| compile_errors(&errors));
    // rustc tells cargo of these, so that a change to any of them rebuilds the crate.
    let path = path.to_string_lossy();
    let tracking = quote! {
        const _: &[u8] = ::core::include_bytes!(#path);
        const _: [::core::option::Option<&str>; 2] = [::core::option_env!(#OPTIONS_VARIABLE), ::core::option_env!(#DUMP_VARIABLE)];
    };
    format!("{code} {tracking}")
}

/// After these errors, rustc does not blame the code that names the items that are missing.
fn compile_errors(errors: &[String]) -> String {
    quote!(#(::core::compile_error!(#errors);)*).to_string()
}

fn find(file: &str, caller: Option<&Path>) -> Option<PathBuf> {
    let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let beside_caller = caller.and_then(Path::parent).map(Path::to_owned);
    let path = package
        .into_iter()
        .chain(beside_caller)
        .map(|directory| directory.join(file))
        .find(|path| path.is_file())?;
    std::path::absolute(path).ok()
}

fn generate(file: &str, path: &Path, shadows: Option<&Shadows>) -> Result<String, Vec<String>> {
    let text =
        fs::read_to_string(path).map_err(|error| vec![format!("can't read `{file}`: {error}")])?;
    let overrides = env::var(OPTIONS_VARIABLE).unwrap_or_default();
    let dump = env::var_os(DUMP_VARIABLE)
        .filter(|directory| !directory.is_empty())
        .map(PathBuf::from);
    let directory = path.parent().unwrap_or(path);
    let expansion = pipeline::expand(Input {
        file,
        directory,
        text: &text,
        overrides: &overrides,
        wants_listing: dump.is_some(),
        shadows,
    })?;
    if expansion
        .shadows
        .iter()
        .any(|(path, text)| Shadows::write(path, text).is_err())
    {
        return generate(file, path, None);
    }
    if let (Some(directory), Some(listing)) = (dump, expansion.listing) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let listing_path = directory.join(format!(
            "{}-{stem}.rs",
            env::var("CARGO_CRATE_NAME").unwrap_or_default()
        ));
        let written =
            fs::create_dir_all(&directory).and_then(|()| fs::write(&listing_path, listing));
        written.map_err(|error| {
            vec![format!(
                "{DUMP_VARIABLE}: can't write `{}`: {error}",
                listing_path.display()
            )]
        })?;
    }
    Ok(expansion.code)
}
