//! A file that the command is asked to write. It is never a script or an input, and keeps what it held until the result is there.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::exit::Problem;

/// The files that have been read so far.
static INPUTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Keeps a script, an import or a saved run that is being read from being overwritten.
pub fn protect(path: &Path) {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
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
    pub fn open(option: &'static str, path: &Path) -> Result<Self, Problem> {
        if path == Path::new("-") {
            return Err(Problem::usage(format!("{option} needs the name of a file here, not -")));
        }
        let is_named_as_script =
            path.extension().is_some_and(|ending| ["js", "mjs", "cjs"].iter().any(|js| ending == *js));
        if (is_named_as_script && path.exists()) || is_input(path) {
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
        if is_input(&self.path) {
            return Err(refusal(self.option, &self.path));
        }
        let emptied = if self.is_regular { self.file.set_len(0) } else { Ok(()) };
        emptied.and_then(|()| self.file.write_all(bytes)).map_err(|error| unwritable(&self.path, error))
    }
}

fn is_input(path: &Path) -> bool {
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    path.canonicalize()
        .is_ok_and(|path| inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == path)))
}

fn refusal(option: &str, path: &Path) -> Problem {
    Problem::usage(format!("{option} would overwrite the input {}", path.display()))
}

fn unwritable(path: &Path, error: io::Error) -> Problem {
    Problem::usage(format!("cannot write {}: {error}", path.display()))
}
