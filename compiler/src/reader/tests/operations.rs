//! LLVM is the oracle. An operation on constants is read and evaluated as it stands, and again
//! once LLVM has folded it: both must store the same bytes.

use fastrand::Rng;
use scoria_interface::KernelInfo;
use scoria_ir::Space;
use scoria_ir::evaluator::Machine;

use super::{build, kernel};
use crate::llvm::{Context, Module};
use crate::pipeline::decode;
use crate::reader::read;

const WIDTHS: [u32; 11] = [1, 3, 8, 16, 24, 32, 33, 64, 65, 128, 200];
const FLOATS: [(&str, u32); 3] = [("half", 16), ("float", 32), ("double", 64)];
const ROUNDS: usize = 24;

fn run(kernel: &KernelInfo) -> Machine {
    let argument_block = vec![0; kernel.block_bytes as usize];
    let mut machine = Machine { argument_block, ..Machine::default() };
    machine.run(&decode(&kernel.ir).unwrap());
    machine
}

/// Each case is an operation, and the type of its result. One that folds to poison is left out.
fn agree(cases: impl IntoIterator<Item = (String, String)>) {
    let context = Context::new();
    for (operation, ty) in cases {
        let body = format!("%r = {operation}\nstore {ty} %r, ptr addrspace(1) %out");
        let module = Module::parse_text(&context, &kernel("ptr addrspace(1) %out", &body));
        let module = module.unwrap_or_else(|why| panic!("{why}"));
        let unfolded = read(&module, Vec::new(), false).unwrap_or_else(|why| panic!("{why}"));
        module.run_passes("function(instsimplify)", None).unwrap();
        let text = module.to_string();
        assert!(!text.contains("%r ="), "LLVM did not fold {operation}");
        if !text.contains("poison") {
            let folded = read(&module, Vec::new(), false).unwrap();
            assert_eq!(run(&unfolded.kernels[0]), run(&folded.kernels[0]), "{operation}\n{text}");
        }
    }
}

/// A constant with long runs of equal bits, which is where carries and rounding go wrong.
fn integer(rng: &mut Rng, bits: u32) -> String {
    let (mut bit, patience) = (rng.bool(), [2, 8, 64][rng.usize(..3)]);
    let mut digit = |count: u32| {
        let value = (0..count).fold(0, |digit, _| {
            bit ^= rng.u8(..patience) == 0;
            digit * 2 + u32::from(bit)
        });
        char::from_digit(value, 16).unwrap()
    };
    let digits = (0..bits.div_ceil(4)).rev().map(|place| digit((bits - 4 * place).min(4)));
    format!("u0x{}", digits.collect::<String>())
}

fn float(rng: &mut Rng, (name, bits): (&str, u32)) -> String {
    let constant = match rng.bool() {
        true => integer(rng, bits),
        // Near one, where a number has both a whole part and a fraction.
        false => {
            let x = f64::from(rng.i32(-600..600)) / 8.0 * [1.0, 0.0625, 1e7][rng.usize(..3)];
            match bits {
                16 => half::f16::from_f64(x).to_bits().to_string(),
                32 => (x as f32).to_bits().to_string(),
                _ => x.to_bits().to_string(),
            }
        }
    };
    format!("{name} bitcast (i{bits} {constant} to {name})")
}

fn for_each_width(case: impl Fn(&mut Rng, u32) -> Vec<(String, String)>) {
    let rng = &mut Rng::with_seed(1);
    agree(WIDTHS.repeat(ROUNDS / 4).into_iter().flat_map(|bits| case(rng, bits)));
}

#[test]
fn operators_at_every_width() {
    for_each_width(|rng, bits| {
        let (ty, x, y) = (format!("i{bits}"), integer(rng, bits), integer(rng, bits));
        let amount = rng.u32(..bits);
        let mut cases = Vec::new();
        for op in ["add", "sub", "mul", "and", "or", "xor", "udiv", "urem", "sdiv", "srem"] {
            cases.push((format!("{op} {ty} {x}, {y}"), ty.clone()));
        }
        for op in ["shl", "lshr", "ashr"] {
            cases.push((format!("{op} {ty} {x}, {amount}"), ty.clone()));
        }
        for test in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
            cases
                .push((format!("icmp {test} {ty} {x}, {}", [&x, &y][rng.usize(..2)]), "i1".into()));
        }
        for wider in WIDTHS.into_iter().filter(|&wider| wider > bits) {
            let op = ["zext", "sext"][rng.usize(..2)];
            cases.push((format!("{op} {ty} {x} to i{wider}"), format!("i{wider}")));
            cases.push((format!("trunc i{wider} {} to {ty}", integer(rng, wider)), ty.clone()));
        }
        cases
    });
}

#[test]
fn integer_intrinsics_at_every_width() {
    for_each_width(|rng, bits| {
        let ty = format!("i{bits}");
        let [x, y, z] = [(); 3].map(|()| format!("{ty} {}", integer(rng, bits)));
        let mut cases = Vec::new();
        let mut add = |names: &str, result: &str, args: String| {
            for name in names.split(' ') {
                cases.push((format!("call {result} @llvm.{name}({args})"), result.to_owned()));
            }
        };
        add("ctpop bitreverse", &ty, x.clone());
        add("ctlz cttz abs", &ty, format!("{x}, i1 false"));
        add("umin umax smin smax uadd.sat sadd.sat usub.sat ssub.sat", &ty, format!("{x}, {y}"));
        add("fshl fshr", &ty, format!("{x}, {y}, {z}"));
        add("scmp ucmp", "i8", format!("{x}, {y}"));
        for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
            add(&format!("{name}.with.overflow"), &format!("{{{ty}, i1}}"), format!("{x}, {y}"));
        }
        if bits % 16 == 0 {
            add("bswap", &ty, x.clone());
        }
        for name in ["add", "mul", "and", "or", "xor", "umin", "smax"] {
            add(&format!("vector.reduce.{name}"), &ty, format!("<3 x {ty}> <{x}, {y}, {z}>"));
        }
        cases
    });
}

#[test]
fn vectors_change_shape() {
    for_each_width(|rng, bits| {
        let (lane, ty) = (format!("i{bits}"), format!("<4 x i{bits}>"));
        let lanes = [(); 4].map(|()| format!("{lane} {}", integer(rng, bits)));
        let (x, whole) = (format!("{ty} <{}>", lanes.join(", ")), format!("i{}", 4 * bits));
        let pair = "{<2 x float>, <2 x i32>}";
        vec![
            (format!("bitcast {x} to {whole}"), whole),
            (format!("shufflevector {x}, {x}, <4 x i32> <i32 7, i32 0, i32 2, i32 2>"), ty.clone()),
            (format!("insertelement {x}, {}, i32 3", lanes[0]), ty.clone()),
            (format!("select <4 x i1> <i1 0, i1 1, i1 1, i1 0>, {x}, {ty} zeroinitializer"), ty),
            (format!("call {pair} @llvm.frexp(<2 x float> <float 3.0, float 96.0>)"), pair.into()),
        ]
    });
}

#[test]
fn float_intrinsics_in_every_format() {
    let rng = &mut Rng::with_seed(2);
    for format @ (ty, bits) in FLOATS.repeat(4 * ROUNDS) {
        let (x, y) = (float(rng, format), float(rng, format));
        let reach = [16, 40, 300, 2200, i32::MAX][rng.usize(..5)];
        let mut cases = vec![(
            format!("call i1 @llvm.is.fpclass({x}, i32 {})", rng.u32(..1024)),
            "i1".to_owned(),
        )];
        for (name, width) in [("fptosi", 8), ("fptoui", 24), ("fptosi", 32), ("fptoui", 64)] {
            cases.push((format!("call i{width} @llvm.{name}.sat({x})"), format!("i{width}")));
        }
        // Which NaN comes out, and the exponent of an infinity, are not fixed.
        let is_finite = |x: &str| {
            let text = kernel("", &format!("store {x}, ptr addrspace(1) null"));
            let machine = run(&build(&text, "verify").unwrap().kernels[0]);
            let top = [1, 2].map(|back| machine.byte(Space::Global, u64::from(bits / 8 - back)));
            let exponent = [0x7c00, 0x7f80, 0x7ff0][bits.ilog2() as usize - 4];
            u16::from_be_bytes(top) & exponent != exponent
        };
        if is_finite(&x) && is_finite(&y) {
            let ldexp = format!("ldexp({x}, i32 {})", rng.i32(-reach..reach));
            let calls = [
                format!("round({x})"),
                format!("minimum({x}, {y})"),
                format!("maximum({x}, {y})"),
                ldexp,
            ];
            cases.extend(calls.map(|call| (format!("call {ty} @llvm.{call}"), ty.to_owned())));
            cases.push((format!("call {{{ty}, i32}} @llvm.frexp({x})"), format!("{{{ty}, i32}}")));
        }
        agree(cases);
    }
}

#[test]
fn a_double_rounds_once_on_its_way_to_half() {
    let ties = (0x3ff0_0200_0000_0000u64..).step_by(1 << 42).take(4);
    let near = ties.flat_map(|tie| [tie - 1, tie, tie + 1]);
    agree(near.map(|bits| (format!("fptrunc double {bits:#x} to half"), "half".into())));
}

#[test]
fn transfers_of_every_length_and_alignment() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..20 * ROUNDS {
        let (alignment, length) = (1 << rng.u32(..5), rng.u64(..300));
        let [to, from] = [(); 2].map(|()| 1024 + alignment * rng.u64(..8));
        let kind = ["memmove", "memcpy", "memset"][rng.usize(..3)];
        let from = if kind == "memcpy" { from + 1024 } else { from };
        let place = |at| {
            format!("ptr addrspace(1) align {alignment} inttoptr (i64 {at} to ptr addrspace(1))")
        };
        let source = if kind == "memset" { "i8 77".into() } else { place(from) };
        let count = if rng.bool() { "%length".into() } else { length.to_string() };
        let body = format!(
            "%length = add i64 %zero, {length}\ncall void @llvm.{kind}({}, {source}, i64 {count}, i1 0)",
            place(to)
        );
        let machine = run(&build(&kernel("i64 %zero", &body), "verify").unwrap().kernels[0]);
        let old =
            |at| if kind == "memset" { 77 } else { Machine::default().byte(Space::Global, at) };
        let expected = (0..length).map(|i| ((Space::Global as u8, to + i), old(from + i)));
        assert_eq!(machine.memory, expected.collect(), "{body}");
    }
}
