//! Files that appear in a folder together, or not at all.

use crate::io::{InFile, Result};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const PREFIX: &str = ".pellicle-partial-";

/// A hidden folder on the same disk as the destination. Dropping it removes what it holds.
pub(crate) struct Staging<'a> {
    destination: &'a Path,
    hidden: TempDir,
    is_new: bool,
}

impl<'a> Staging<'a> {
    pub fn new(destination: &'a Path) -> Result<Self> {
        let is_new = !destination.is_dir();
        let home = destination.parent().filter(|_| is_new).unwrap_or(destination);
        fs::create_dir_all(home).in_file(destination)?;
        Ok(Self { destination, hidden: hidden_in(home).in_file(destination)?, is_new })
    }

    /// Fails if the destination could not be made or written to, and leaves no trace.
    pub fn probe(destination: &Path) -> Result<()> {
        let home = destination.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        hidden_in(home).map(drop).in_file(destination)
    }

    /// Removes what killed runs have left in a folder, to which no other run may be writing.
    pub fn sweep(folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX) {
                // What stays does no harm.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// Where to write the file of this name.
    pub fn path(&self, name: &str) -> PathBuf {
        self.hidden.path().join(name)
    }

    /// Puts the `new` files in place of the `old`.
    ///
    /// A new folder appears in one step. In an existing one the old files leave in reverse order
    /// and then the new ones arrive in order, so the last name is there only beside a whole set.
    /// If a step fails, the earlier ones are undone.
    pub fn commit(mut self, old: &[String], new: &[String]) -> Result<()> {
        if self.is_new {
            fs::rename(self.hidden.path(), self.destination).in_file(self.destination)?;
            self.hidden.disable_cleanup(true);
            return Ok(());
        }
        let departures = old
            .iter()
            .rev()
            .map(|name| [self.destination.join(name), self.path(&format!("old-{name}"))]);
        let arrivals = new.iter().map(|name| [self.path(name), self.destination.join(name)]);
        let moves: Vec<_> = departures.chain(arrivals).collect();
        for (done, [from, to]) in moves.iter().enumerate() {
            if let Err(error) = fs::rename(from, to) {
                let undone =
                    moves[..done].iter().rev().try_for_each(|[from, to]| fs::rename(to, from));
                self.hidden.disable_cleanup(undone.is_err());
                return Err(error).in_file(self.destination);
            }
        }
        Ok(())
    }
}

/// An error leaves out the hidden folder's name, which means nothing to the user.
fn hidden_in(home: &Path) -> std::io::Result<TempDir> {
    let hidden = tempfile::Builder::new().prefix(PREFIX).tempdir_in(home);
    hidden.map_err(|error| error.kind().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_commit_puts_the_old_files_back() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a"), "old").unwrap();
        let staging = Staging::new(folder.path()).unwrap();
        fs::write(staging.path("a"), "new").unwrap();
        assert!(staging.commit(&["a".into()], &["a".into(), "never written".into()]).is_err());
        assert_eq!(fs::read_to_string(folder.path().join("a")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
