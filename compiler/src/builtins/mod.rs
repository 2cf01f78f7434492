//! Links the built-in library into a program.
