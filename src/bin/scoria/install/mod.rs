//! `scoria install` and `scoria uninstall`.
//!
//! Each build gets a folder of its own, and the loader is then pointed at it in one step. So no
//! program ever meets half an installation.

mod release;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::{self, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::release::{COMMAND, Release};

#[derive(clap::Args)]
pub struct Places {
    /// Where the files go [default: /usr/local for root, or else ~/.local; Program Files on Windows]
    #[arg(long, value_name = "FOLDER")]
    prefix: Option<PathBuf>,
    /// Where the loader looks for .icd files [default: /etc/OpenCL/vendors for root, or else
    /// PREFIX/etc/OpenCL/vendors]
    #[cfg(unix)]
    #[arg(long, value_name = "FOLDER")]
    vendors_dir: Option<PathBuf>,
}

impl Places {
    /// An installed command stays with the installation that it is part of.
    fn prefix(&self) -> Result<PathBuf> {
        let own = Release::own()?;
        let is_installed =
            |prefix: &&path::Path| own.folder.parent() == Some(&system::home(prefix));
        let installed = own.folder.ancestors().find(is_installed).map(PathBuf::from);
        let prefix = self.prefix.clone().or(installed).or_else(system::usual_prefix);
        Ok(path::absolute(prefix.context("there is no home folder; give --prefix")?)?)
    }
}

pub fn install(places: &Places) -> Result<()> {
    let prefix = places.prefix()?;
    let (home, registry) = (system::home(&prefix), system::Registry::open(places, &prefix)?);
    let release = Release::own()?.copy_into(&home)?;
    let command = release.folder.join(COMMAND);
    let status = Command::new(&command).arg("check").status();
    let status = status.with_context(|| format!("cannot run {}", command.display()))?;
    ensure!(status.success(), "the driver does not work, and has not been registered");

    registry.register(&release)?;
    for old in Release::all_in(&home).filter(|old| old.folder != release.folder) {
        old.remove_or_warn();
    }
    println!("Installed in {}", release.folder.display());

    let mut listing = Command::new(command);
    registry.advise(&mut listing);
    let names = String::from_utf8(listing.arg("platforms").output()?.stdout)?;
    match names.lines().collect::<Vec<_>>()[..] {
        ["Scoria", next, ..] => println!(
            "Scoria is now the first platform, ahead of {next}, and many programs take the first.\n{}",
            system::TO_YIELD
        ),
        ref all if all.contains(&"Scoria") => {}
        _ => println!("No OpenCL loader shows Scoria yet. {}", system::TO_GET_A_LOADER),
    }
    Ok(())
}

pub fn uninstall(places: &Places) -> Result<()> {
    let prefix = places.prefix()?;
    let home = system::home(&prefix);
    if !home.exists() {
        println!("Scoria is not installed in {}", prefix.display());
        return Ok(());
    }
    system::unregister(&prefix)?;
    Release::all_in(&home).for_each(|release| release.remove_or_warn());
    // It stays if it holds anything of someone else's.
    _ = std::fs::remove_dir(&home);
    println!("Removed from {}", prefix.display());
    Ok(())
}

pub use self::release::own_library;
