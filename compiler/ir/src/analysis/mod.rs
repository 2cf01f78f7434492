//! Facts about a function, computed from it and stale once it changes.

mod cfg;
mod dominators;
mod loops;
mod origins;
mod telling_inputs;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::Loops;
pub use origins::Origins;
pub use telling_inputs::telling_words;
