//! Whether this compilation can use shadows, and where they go. A macro is told none of it, so it reads rustc's arguments.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The environment variable that names a folder for them.
const FOLDER_VARIABLE: &str = "OPFORGE_SHADOWS";

/// As errors, these can't fail a row.
const HARMLESS_LINTS: &[&str] = &[
    "warnings",
    "unsafe_code",
    "unsafe-code",
    "missing_docs",
    "missing-docs",
];

pub struct Shadows {
    /// No other table or compilation has the same.
    pub folder: PathBuf,
    /// Whether rustc's lints may look at the rows. They must never fail a build.
    pub shows_lints: bool,
}

impl Shadows {
    /// There are none in an editor's own expansion, which can't read a file that it doesn't know.
    pub fn of_compilation(table: &Path, caller: Option<&Path>) -> Option<Self> {
        let words: Vec<_> = env::args_os()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        let values = |option| values(&words, option);
        values("--emit").next()?;
        // The crate may know this one by another name, or not at all.
        values("--extern").find(|name| name.starts_with("vm_macros="))?;
        let edition = values("--edition")
            .next()
            .filter(|edition| *edition >= "2021")?;
        let output = values("--out-dir").next()?;
        let parent = env::var_os(FOLDER_VARIABLE)
            .map_or_else(|| Path::new(output).join("tables"), PathBuf::from);
        let mut hasher = DefaultHasher::new();
        let unit = values("-C").find(|option| option.starts_with("metadata="));
        (table, output, unit).hash(&mut hasher);

        let root = words
            .iter()
            .find(|word| word.ends_with(".rs"))
            .map(Path::new);
        let sources: String = root
            .into_iter()
            .chain(caller)
            .flat_map(fs::read_to_string)
            .collect();
        let flagged = ["-D", "-F", "--deny", "--forbid"]
            .into_iter()
            .flat_map(values);
        let is_harmless =
            |lint: &str| lint.is_empty() || lint.contains("::") || HARMLESS_LINTS.contains(&lint);
        Some(Self {
            folder: std::path::absolute(parent)
                .ok()?
                .join(format!("{:08x}", hasher.finish() as u32)),
            // A token that lints can see has the crate's edition, and rows are in 2024's.
            shows_lints: edition == "2024"
                && !words[0].contains("clippy")
                && flagged.chain(denied_in(&sources)).all(is_harmless),
        })
    }

    /// The file is dated long ago, or cargo would take it for an edit. It is read-only, so that nobody takes it for the table.
    pub fn write(path: &Path, text: &str) -> io::Result<()> {
        use io::Write;
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        _ = fs::remove_file(path);
        let mut file = fs::File::create(path)?;
        file.write_all(text.as_bytes())?;
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))?;
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(cfg!(unix));
        file.set_permissions(permissions)
    }
}

/// What follows each `option`, in the same word or the next.
fn values<'a>(words: &'a [String], option: &'static str) -> impl Iterator<Item = &'a str> {
    words
        .iter()
        .enumerate()
        .filter_map(move |(position, word)| match word.strip_prefix(option)? {
            "" => words.get(position + 1).map(String::as_str),
            attached if option.starts_with("--") => attached.strip_prefix('='),
            attached => Some(attached),
        })
}

fn denied_in(source: &str) -> impl Iterator<Item = &str> {
    let lists = ["deny(", "forbid("]
        .into_iter()
        .flat_map(|level| source.split(level).skip(1));
    lists
        .flat_map(|rest| rest.split(')').take(1))
        .flat_map(|list| list.split(','))
        .map(str::trim)
}
