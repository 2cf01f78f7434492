//! Turns the records that kernels leave in a printf buffer into text.

use std::ffi::CString;
use std::io::{self, Write};

use half::f16;
use scoria_interface::{PrintfArgument, Program};

/// The largest width or precision. Larger ones are taken as this, to bound a record's text.
const WIDEST_FIELD: usize = 4096;

/// Prints `records` up to the first that is incomplete or names no format. The program's data lay
/// at `data_address` on the device.
pub fn print_records<'a>(
    program: &'a Program,
    data_address: u64,
    mut records: &'a [u8],
    out: &mut impl Write,
) -> io::Result<()> {
    let strings = Strings { bytes: &program.data.bytes, address: data_address };
    while let Some((text, values)) = next_record(program, &mut records) {
        print_record(text, &values, &strings, out)?;
    }
    Ok(())
}

fn next_record<'a>(
    program: &'a Program,
    records: &mut &'a [u8],
) -> Option<(&'a [u8], Vec<Value<'a>>)> {
    let index = u32::from_le_bytes(records.split_off(..4)?.try_into().ok()?);
    let format = program.printf_formats.get(index as usize)?;
    let values = format.arguments.iter().map(|&PrintfArgument { element_bytes, elements }| {
        let length = usize::from(element_bytes) * usize::from(elements);
        let bytes = &records.split_off(..length.next_multiple_of(4))?[..length];
        Some(Value { bytes, element_bytes: usize::from(element_bytes).clamp(1, 8) })
    });
    Some((format.text.split(|&byte| byte == 0).next()?, values.collect::<Option<_>>()?))
}

/// A conversion that is malformed, or has no argument left, is printed as it stands.
fn print_record<'a>(
    mut text: &'a [u8],
    mut values: &[Value<'a>],
    strings: &Strings,
    out: &mut impl Write,
) -> io::Result<()> {
    loop {
        out.write_all(take_while(&mut text, |byte| byte != b'%'))?;
        if text.split_off_first().is_none() {
            return Ok(());
        }
        if let Some(conversion) = Conversion::parse(&mut text, &mut values) {
            for (index, bits) in conversion.value.elements().enumerate() {
                out.write_all(if index == 0 { b"" } else { b"," })?;
                out.write_all(&conversion.apply(bits, strings))?;
            }
        } else {
            text = text.trim_prefix(b"%");
            out.write_all(b"%")?;
        }
    }
}

/// A scalar or vector argument. Its own type counts, whatever the format says it is.
#[derive(Clone, Copy)]
struct Value<'a> {
    bytes: &'a [u8],
    element_bytes: usize,
}

impl Value<'_> {
    fn elements(&self) -> impl Iterator<Item = u64> {
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |n, &byte| n << 8 | u64::from(byte));
        self.bytes.chunks(self.element_bytes).map(number)
    }
}

struct Strings<'a> {
    bytes: &'a [u8],
    address: u64,
}

impl Strings<'_> {
    fn at(&self, address: u64) -> CString {
        let mut rest = match self.bytes.get(address.wrapping_sub(self.address) as usize..) {
            _ if address == 0 => b"(null)",
            Some(rest) => rest,
            None => b"(not a literal)",
        };
        CString::new(take_while(&mut rest, |byte| byte != 0)).unwrap_or_default()
    }
}

struct Conversion<'a> {
    flags: &'a [u8],
    /// Negative to justify on the left.
    width: i32,
    /// Negative if there is none.
    precision: i32,
    /// The length modifier narrows an integer to this many bytes.
    integer_bytes: usize,
    specifier: u8,
    value: Value<'a>,
}

impl<'a> Conversion<'a> {
    /// Consumes what follows a `%`, and its arguments. On failure it consumes nothing.
    fn parse(text: &mut &'a [u8], values: &mut &[Value<'a>]) -> Option<Self> {
        let (mut rest, mut unused) = (*text, *values);
        let flags = take_while(&mut rest, |byte| b"-+ #0".contains(&byte));
        let width = field(&mut rest, &mut unused)?;
        let precision = if skip(&mut rest, b'.') { field(&mut rest, &mut unused)? } else { -1 };
        if skip(&mut rest, b'v') {
            take_while(&mut rest, |byte| byte.is_ascii_digit());
        }
        let integer_bytes = match take_while(&mut rest, |byte| b"hlzt".contains(&byte)) {
            b"hh" => 1,
            b"h" => 2,
            b"" | b"hl" => 4,
            _ => 8,
        };
        let specifier = *rest.split_off_first().filter(|c| b"diouxXfFeEgGaAcsp".contains(c))?;
        let value = *unused.split_off_first()?;
        (*text, *values) = (rest, unused);
        Some(Self { flags, width, precision, integer_bytes, specifier, value })
    }

    fn apply(&self, bits: u64, strings: &Strings) -> Vec<u8> {
        let length: &[u8] = if b"diouxX".contains(&self.specifier) { b"ll" } else { b"" };
        let format = [b"%", self.flags, b"*.*", length, &[self.specifier, 0]].concat();
        macro_rules! print_c {
            ($argument:expr) => {{
                let (format, argument) = (format.as_ptr().cast(), $argument);
                // SAFETY: `to_vec` passes a buffer with its size. The format ends in a null and has
                // one conversion, which takes two `int`s and then the type that its arm gives.
                to_vec(|buffer, size| unsafe {
                    super::c_library::snprintf(
                        buffer,
                        size,
                        format,
                        self.width,
                        self.precision,
                        argument,
                    )
                })
            }};
        }
        let spare_bits = 64 - 8 * self.integer_bytes.min(self.value.element_bytes);
        match self.specifier {
            b'd' | b'i' => print_c!((bits << spare_bits) as i64 >> spare_bits),
            b'o' | b'u' | b'x' | b'X' => print_c!(bits << spare_bits >> spare_bits),
            b'c' => print_c!(i32::from(bits as u8)),
            b'p' => print_c!(bits as *const libc::c_void),
            b's' => {
                let string = strings.at(bits);
                print_c!(string.as_ptr())
            }
            _ => print_c!(match self.value.element_bytes {
                2 => f16::from_bits(bits as u16).to_f64(),
                4 => f32::from_bits(bits as u32).into(),
                _ => f64::from_bits(bits),
            }),
        }
    }
}

/// A width or precision: digits, or a `*` that takes an argument as in C.
fn field(text: &mut &[u8], values: &mut &[Value]) -> Option<i32> {
    let widest = WIDEST_FIELD as i32;
    if skip(text, b'*') {
        return Some((values.split_off_first()?.elements().next()? as i32).clamp(-widest, widest));
    }
    let digits = take_while(text, |byte| byte.is_ascii_digit());
    Some(digits.iter().fold(0, |n, digit| (n * 10 + i32::from(digit - b'0')).min(widest)))
}

/// Calls `snprintf` with a buffer and its size, again with a larger one if need be.
fn to_vec(snprintf: impl Fn(*mut libc::c_char, usize) -> i32) -> Vec<u8> {
    let mut bytes = vec![0_u8; 64];
    loop {
        let length = snprintf(bytes.as_mut_ptr().cast(), bytes.len()).max(0) as usize;
        if length < bytes.len() {
            bytes.truncate(length);
            return bytes;
        }
        bytes.resize(length + 1, 0);
    }
}

fn take_while<'a>(text: &mut &'a [u8], keep: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|&&byte| keep(byte)).count());
    taken
}

fn skip(text: &mut &[u8], byte: u8) -> bool {
    text.strip_prefix(&[byte]).map(|rest| *text = rest).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use scoria_interface::PrintfFormat;

    use super::*;

    const DATA: u64 = 0x1000;

    /// Prints one record. Each argument is its element size and its elements.
    fn printed(text: &str, arguments: &[(u8, &[u64])]) -> String {
        let mut program = Program::default();
        program.data.bytes = b"ab\0hello\0".to_vec();
        let mut format = PrintfFormat { text: text.into(), arguments: Vec::new() };
        let mut record = vec![0; 4];
        for &(element_bytes, elements) in arguments {
            format.arguments.push(PrintfArgument { element_bytes, elements: elements.len() as u8 });
            for element in elements {
                record.extend(&element.to_le_bytes()[..element_bytes.into()]);
            }
            record.resize(record.len().next_multiple_of(4), 0xAA);
        }
        program.printf_formats.push(format);
        record.extend([0xFF; 8]);
        let mut out = Vec::new();
        print_records(&program, DATA, &record, &mut out).unwrap();
        String::from_utf8_lossy_owned(out)
    }

    #[test]
    fn integers_follow_their_length_modifiers() {
        let minus_one: (u8, &[u64]) = (4, &[u64::MAX]);
        assert_eq!(printed("%d %u %hhx %hu", &[minus_one; 4]), "-1 4294967295 ff 65535");
        assert_eq!(printed("%ld|%-+4d|", &[(8, &[1 << 40]), (4, &[7])]), "1099511627776|+7  |");
        assert_eq!(printed("%*d%c", &[(4, &[3]), (4, &[5]), (4, &[65])]), "  5A");
    }

    #[test]
    fn vectors_print_each_element() {
        assert_eq!(printed("%#v3hhx %d", &[(1, &[1, 2, 255]), (4, &[9])]), "0x1,0x2,0xff 9");
        let floats = [1.5_f32, -2.0].map(|x| x.to_bits().into());
        assert_eq!(printed("%5.2v2hlf", &[(4, &floats)]), " 1.50,-2.00");
        assert_eq!(printed("%v2hg %a", &[(2, &[0x3C00, 0x7C00]), (8, &[1 << 62])]), "1,inf 0x1p+1");
    }

    #[test]
    fn strings_come_only_from_the_programs_data() {
        assert_eq!(printed("%s|%4.2s", &[(8, &[DATA]), (8, &[DATA + 3])]), "ab|  he");
        assert_eq!(printed("%s %s", &[(8, &[0]), (8, &[8])]), "(null) (not a literal)");
    }

    #[test]
    fn malformed_conversions_are_printed_as_they_stand() {
        assert_eq!(printed("100%% %n %d %d %", &[(4, &[1])]), "100% %n 1 %d %");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn any_format_gives_bounded_text(
            pieces in prop::collection::vec(
                prop::sample::select("% % % - 0 # * . 99999999999 v4 h l s n d f p c".split(' ').collect::<Vec<_>>()),
                0..24,
            ),
            bits: [u64; 2],
        ) {
            let text = printed(&pieces.concat(), &[(8, &bits[..1]), (4, &bits), (2, &bits[1..])]);
            prop_assert!(text.len() < 5 * (WIDEST_FIELD + 400));
        }
    }
}
