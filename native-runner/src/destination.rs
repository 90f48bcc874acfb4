//! A file that the command is asked to write. It is never a script, and keeps what it held until the result is there.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::exit::Problem;
use crate::input::Input;

/// The files that scripts have imported so far.
static IMPORTED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Keeps a file that a script imports from being overwritten.
pub fn protect(path: &Path) {
    IMPORTED.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
}

pub struct Destination {
    option: &'static str,
    path: PathBuf,
    file: File,
    /// A device or a pipe cannot be emptied.
    is_regular: bool,
}

impl Destination {
    /// Opens it before the run: a wrong path then costs no long wait, and a contained link can still be written about.
    pub fn open(option: &'static str, path: &Path, input: &Input) -> Result<Self, Problem> {
        if path == Path::new("-") {
            return Err(Problem::usage(format!("{option} needs the name of a file here, not -")));
        }
        let is_named_as_script =
            path.extension().is_some_and(|ending| ["js", "mjs", "cjs"].iter().any(|js| ending == *js));
        if (is_named_as_script && path.exists())
            || input.sources.iter().any(|source| is_same(path, source.name.as_ref()))
        {
            return Err(refusal(option, path));
        }
        let open = || {
            let file = File::options().write(true).create(true).truncate(false).open(path)?;
            Ok(Self { option, path: path.into(), is_regular: file.metadata()?.is_file(), file })
        };
        open().map_err(|error| unwritable(path, error))
    }

    /// Replaces what the file holds.
    pub fn write(mut self, bytes: &[u8]) -> Result<(), Problem> {
        if IMPORTED.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|module| is_same(&self.path, module)) {
            return Err(refusal(self.option, &self.path));
        }
        let emptied = if self.is_regular { self.file.set_len(0) } else { Ok(()) };
        emptied.and_then(|()| self.file.write_all(bytes)).map_err(|error| unwritable(&self.path, error))
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn refusal(option: &str, path: &Path) -> Problem {
    Problem::usage(format!("{option} would overwrite the script {}", path.display()))
}

fn unwritable(path: &Path, error: io::Error) -> Problem {
    Problem::usage(format!("cannot write {}: {error}", path.display()))
}
