//! Scoria's tests through the ICD loader.
