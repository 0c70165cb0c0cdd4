//! Output files that appear whole or not at all.
//!
//! Bytes gather in a file with no name, so even a killed run leaves nothing behind. `commit` copies
//! them next to the destination and renames the copy over it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use same_file::Handle;

use crate::exit::bad_input;

pub struct OutputFile {
    /// As the user wrote it, for messages.
    path: PathBuf,
    destination: Destination,
    spool: BufWriter<File>,
}

enum Destination {
    File {
        folder: PathBuf,
        path: PathBuf,
    },
    /// A pipe or a device such as `/dev/null`, which must be written to and never replaced.
    Stream,
    /// The file that one of the program's own streams is redirected to.
    StandardOutput,
    StandardError,
}

impl OutputFile {
    /// Checks that `path` can be written, and leaves it untouched until [`commit`](Self::commit).
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        Self::prepare(path).with_context(|| cannot_write(path)).map_err(bad_input)
    }

    fn prepare(path: &Path) -> anyhow::Result<Self> {
        let destination = destination(path)?;
        let spool = match &destination {
            Destination::File { folder, .. } => tempfile::tempfile_in(folder)?,
            _ => tempfile::tempfile()?,
        };
        Ok(Self { path: path.to_owned(), destination, spool: BufWriter::new(spool) })
    }

    pub fn commit(mut self) -> anyhow::Result<()> {
        self.deliver().with_context(|| cannot_write(&self.path))
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", cannot_write(&self.path)))
    }

    fn deliver(&mut self) -> io::Result<()> {
        self.spool.rewind()?;
        let spool = self.spool.get_mut();
        let (folder, path) = match &self.destination {
            Destination::File { folder, path } => (folder, path),
            Destination::Stream => {
                return io::copy(spool, &mut File::options().append(true).open(&self.path)?)
                    .map(drop);
            }
            Destination::StandardOutput => return io::copy(spool, &mut io::stdout()).map(drop),
            Destination::StandardError => return io::copy(spool, &mut io::stderr()).map(drop),
        };
        // Made by hand, since a temporary file's own permissions would shut other users out.
        let mut copy = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(path) {
            copy.as_file().set_permissions(old.permissions())?;
        }
        io::copy(spool, copy.as_file_mut())?;
        copy.as_file().sync_all()?;
        copy.persist(path)?;
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.spool.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.spool.flush().map_err(|error| self.named(error))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn destination(path: &Path) -> anyhow::Result<Destination> {
    ensure!(path != Path::new("-"), "standard output carries the results; name a file");
    let names_a_folder = path.is_dir() || path.to_string_lossy().ends_with(path::is_separator);
    ensure!(!names_a_folder, "it names a folder; add a file name");
    let is_stream = |stream: io::Result<Handle>| {
        stream.is_ok_and(|stream| Handle::from_path(path).is_ok_and(|file| file == stream))
    };
    match fs::metadata(path) {
        Ok(old) if !old.is_file() => return Ok(Destination::Stream),
        Ok(_) if is_stream(Handle::stdin()) => bail!("it is the standard input; name another file"),
        Ok(_) if is_stream(Handle::stdout()) => return Ok(Destination::StandardOutput),
        Ok(_) if is_stream(Handle::stderr()) => return Ok(Destination::StandardError),
        Ok(_) if path.starts_with("/dev/fd") || path.starts_with("/proc") => {
            return Ok(Destination::Stream);
        }
        Ok(old) if old.permissions().readonly() => bail!("it is read-only; name another file"),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
        _ => {}
    }
    let path = resolve(path).context("its folder does not exist; create it first")?;
    let folder = path.parent().unwrap_or(&path).to_owned();
    Ok(Destination::File { folder, path })
}

/// The absolute path, through any symbolic links, of a file that need not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let path = path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    })
}

/// Whether writing to one path would replace what is at the other.
pub fn same_file(a: &Path, b: &Path) -> bool {
    let stream = fs::metadata(a).is_ok_and(|found| !found.is_file());
    !stream && resolve(a).is_some_and(|a| Some(a) == resolve(b))
}
