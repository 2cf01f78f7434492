//! A program binary is refused, or holds exactly what its bytes say.

#![no_main]

use scoria_interface::Container;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    // No fuzzer finds a checksum, so each input is also tried under a right one.
    let sealed = [body, blake3::hash(body).as_bytes()].concat();
    for bytes in [body, &sealed] {
        if let Ok(container) = Container::read(bytes) {
            assert_eq!(container.write(), bytes);
        }
    }
});
