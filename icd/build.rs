//! Linker options for the driver.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // Threads and handles outlive a `dlclose`, and the loader exports the same names as we do.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete,-Bsymbolic");
    }
}
