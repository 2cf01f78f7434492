//! Edits that only the built-in library needs.
