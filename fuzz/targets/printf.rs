//! Any format, with any arguments and any buffer that a kernel may leave, gives bounded text.

#![no_main]

use scoria_interface::{PrintfArgument, PrintfFormat, Program};

const DATA_ADDRESS: u64 = 0x100;

/// The widest field, or the longest double with the most decimals.
const LONGEST_ELEMENT: usize = 4096 + 400;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(4, |&byte| byte == 0xFE);
    let [text, types, data, records] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let argument = |byte: &u8| PrintfArgument { element_bytes: byte & 15, elements: byte >> 3 };
    let arguments: Vec<_> = types.iter().map(argument).collect();
    let mut program = Program::default();
    program.data.bytes = data.to_vec();
    program.printf_formats.push(PrintfFormat { text: text.to_vec(), arguments });

    let (records, mut out) = ([&[0; 4], records].concat(), Vec::new());
    scoria_cl::kernel::print_records(&program, DATA_ADDRESS, &records, &mut out).unwrap();
    assert!(out.len() <= records.len() * (text.len() + data.len() + LONGEST_ELEMENT));
});
