//! `scoria cache`.

use anyhow::{Context, Result};
use scoria_cl::cache;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Action {
    /// Say where it is and how full
    #[default]
    Show,
    /// Remove every entry; running programs are not disturbed
    Clear,
}

pub fn run(action: Action) -> Result<()> {
    let Some(store) = cache::store() else {
        println!("The cache is off");
        return Ok(());
    };
    let folder = store.folder.display();
    if let Action::Clear = action {
        store.trim(0).with_context(|| format!("cannot clear {folder}"))?;
    }
    let entries = store.entries().with_context(|| format!("cannot read {folder}"))?;
    let used = entries.iter().map(|entry| entry.bytes).sum::<u64>() as f64 / f64::from(1 << 20);
    println!("{folder}\n{} entries, {used:.1} of {} MiB", entries.len(), store.capacity >> 20);
    Ok(())
}
