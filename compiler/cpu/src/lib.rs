//! Scoria's CPU back end.
