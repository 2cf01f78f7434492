//! A message between the runtime and the compiler is refused, or survives being sent on.

#![no_main]

use scoria_interface::{Reply, Request, receive, send};

macro_rules! check {
    ($type:ty, $frame:expr) => {
        if let Ok(message) = receive::<$type>(&mut $frame) {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            send(&mut first, &message).unwrap();
            send(&mut second, &receive::<$type>(&mut &first[..]).unwrap()).unwrap();
            assert_eq!(first, second);
        }
    };
}

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let framed = [&(body.len() as u64).to_le_bytes(), body].concat();
    for frame in [body, &framed] {
        check!(Request, &*frame);
        check!(Reply, &*frame);
    }
});
