//! A file that the command is asked to write. It is never a script or an input, and is neither made nor changed
//! until the result is there.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::exit::Problem;
use crate::scribe::{self, Scribe};

/// The files that have been read so far.
static INPUTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Keeps a script, an import or a saved run that is being read from being overwritten.
pub fn protect(path: &Path) {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
}

pub struct Destination {
    option: &'static str,
    path: PathBuf,
    target: Target,
}

enum Target {
    /// A device or a pipe is not regular, and cannot be emptied.
    Existing {
        file: File,
        is_regular: bool,
    },
    New,
    /// A new file, which this process will have lost the right to make.
    Delegated(Scribe),
}

impl Destination {
    /// Tries it before the run: a wrong path then costs no long wait, and a contained link can still be written about.
    pub fn open(option: &'static str, path: &Path, is_untrusted: bool) -> Result<Self, Problem> {
        if path == Path::new("-") {
            return Err(Problem::usage(format!("{option} needs the name of a file here, not -")));
        }
        let is_named_as_script =
            path.extension().is_some_and(|ending| ["js", "mjs", "cjs"].iter().any(|js| ending == *js));
        if (is_named_as_script && path.exists()) || is_input(path) {
            return Err(refusal(option, path));
        }
        let target = Target::open(path, is_untrusted).map_err(|error| unwritable(path, error))?;
        Ok(Self { option, path: path.into(), target })
    }

    /// Makes the file, or replaces what it holds.
    pub fn write(self, bytes: &[u8]) -> Result<(), Problem> {
        if is_input(&self.path) {
            return Err(refusal(self.option, &self.path));
        }
        let written = match self.target {
            Target::Existing { mut file, is_regular } => {
                let emptied = if is_regular { file.set_len(0) } else { Ok(()) };
                emptied.and_then(|()| file.write_all(bytes))
            }
            Target::New => scribe::create(&self.path, bytes),
            Target::Delegated(scribe) => scribe.write(bytes),
        };
        written.map_err(|error| unwritable(&self.path, error))
    }
}

impl Target {
    fn open(path: &Path, is_untrusted: bool) -> io::Result<Self> {
        match File::options().write(true).open(path) {
            Ok(file) => Ok(Self::Existing { is_regular: file.metadata()?.is_file(), file }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // Only making it shows that it can be made. It goes again at once, so no ending leaves it empty.
                File::create(path)?;
                scribe::remove(path)?;
                let is_contained = is_untrusted && cfg!(target_os = "linux");
                Ok(if is_contained { Self::Delegated(Scribe::start(path)?) } else { Self::New })
            }
            Err(error) => Err(error),
        }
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
