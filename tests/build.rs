//! Makes cargo notice a new file in `api/`, which no source names.

fn main() {
    println!("cargo::rerun-if-changed=api");
}
