//! The math functions keep to the specification's bounds, on seeded arguments of every size.
//!
//! The reference is `libm` in doubles. That is far more exact than a float, and within an ULP for
//! a double, which the library's margins absorb.

use std::f64::consts::{FRAC_PI_2, PI};

use bytemuck::Pod;
use libm::*;
use scoria_tests::prelude::*;

const SAMPLES: usize = 2048;

/// An expression in `x`, `y` and the integer `n`, its bound in ULP, and its true value.
type Case = (&'static str, f64, fn(f64, f64, i32) -> f64);

const ACCURATE: &[Case] = &[
    ("acos(x)", 4.0, |x, _, _| acos(x)),
    ("acosh(x)", 4.0, |x, _, _| if x < 1.0 { f64::NAN } else { acosh(x) }),
    ("acospi(x)", 5.0, |x, _, _| acos(x) / PI),
    ("asin(x)", 4.0, |x, _, _| asin(x)),
    ("asinh(x)", 4.0, |x, _, _| asinh(x)),
    ("asinpi(x)", 5.0, |x, _, _| asin(x) / PI),
    ("atan(x)", 5.0, |x, _, _| atan(x)),
    ("atan2(y, x)", 6.0, |x, y, _| atan2(y, x)),
    ("atan2pi(y, x)", 6.0, |x, y, _| atan2(y, x) / PI),
    ("atanh(x)", 5.0, |x, _, _| atanh(x)),
    ("atanpi(x)", 5.0, |x, _, _| atan(x) / PI),
    ("cbrt(x)", 2.0, |x, _, _| cbrt(x)),
    ("cos(x)", 4.0, |x, _, _| cos(x)),
    ("cosh(x)", 4.0, |x, _, _| cosh(x)),
    ("cospi(x)", 4.0, |x, _, _| cospi(x)),
    ("erf(x)", 16.0, |x, _, _| erf(x)),
    ("erfc(x)", 16.0, |x, _, _| erfc(x)),
    ("exp(x)", 3.0, |x, _, _| exp(x)),
    ("exp10(x)", 3.0, |x, _, _| pow(10.0, x)),
    ("exp2(x)", 3.0, |x, _, _| exp2(x)),
    ("expm1(x)", 3.0, |x, _, _| expm1(x)),
    ("fmod(x, y)", 0.0, |x, y, _| fmod(x, y)),
    ("hypot(x, y)", 4.0, |x, y, _| hypot(x, y)),
    ("ldexp(x, n)", 0.5, |x, _, n| ldexp(x, n)),
    ("log(x)", 3.0, |x, _, _| log(x)),
    ("log10(x)", 3.0, |x, _, _| log10(x)),
    ("log1p(x)", 2.0, |x, _, _| log1p(x)),
    ("log2(x)", 3.0, |x, _, _| log2(x)),
    ("pow(x, y)", 16.0, |x, y, _| pow(x, y)),
    ("pown(x, n)", 16.0, |x, _, n| pow(x, n.into())),
    ("remainder(x, y)", 0.0, |x, y, _| remainder(x, y)),
    ("rootn(x, 3)", 16.0, |x, _, _| cbrt(x)),
    ("round(x)", 0.0, |x, _, _| round(x)),
    ("rsqrt(x)", 2.0, |x, _, _| 1.0 / sqrt(x)),
    ("sin(x)", 4.0, |x, _, _| sin(x)),
    ("n & 1 ? sin(x) : cos(x)", 4.0, |x, _, n| if n & 1 == 1 { sin(x) } else { cos(x) }),
    ("sinh(x)", 4.0, |x, _, _| sinh(x)),
    ("sinpi(x)", 4.0, |x, _, _| sinpi(x)),
    ("sqrt(x)", 3.0, |x, _, _| sqrt(x)),
    ("tan(x)", 5.0, |x, _, _| tan(x)),
    ("tanh(x)", 5.0, |x, _, _| tanh(x)),
    ("tanpi(x)", 6.0, |x, _, _| sinpi(x) / cospi(x)),
    ("tgamma(x)", 16.0, |x, _, _| tgamma(x)),
    ("x / y", 2.5, |x, y, _| x / y),
];

/// For modest, positive arguments. The sums turn a bound on the absolute error into one in ULP.
const FAST: &[Case] = &[
    ("exp(x)", 19.0, |x, _, _| exp(x)),
    ("log(x) + 8", 3.0, |x, _, _| log(x) + 8.0),
    ("pow(x, y)", 8192.0, |x, y, _| pow(x, y)),
    ("sin(x) + 3", 2048.0, |x, _, _| sin(x) + 3.0),
    ("native_cos(x) + 3", 2048.0, |x, _, _| cos(x) + 3.0),
    ("native_exp2(-x)", 19.0, |x, _, _| exp2(-x)),
    ("native_divide(x, y)", 4.0, |x, y, _| x / y),
    ("half_log10(x)", 8192.0, |x, _, _| log10(x)),
    ("half_powr(x, y)", 8192.0, |x, y, _| pow(x, y)),
    ("half_tan(x)", 8192.0, |x, _, _| tan(x)),
];

fn sinpi(x: f64) -> f64 {
    let turn = remainder(x, 2.0);
    let near = if turn.abs() > 0.5 { copysign(1.0, turn) - turn } else { turn };
    if near == 0.0 { copysign(0.0, x) } else { sin(PI * near) }
}

fn cospi(x: f64) -> f64 {
    let turn = remainder(x, 2.0).abs();
    if turn < 0.25 { cos(PI * turn) } else { sin(PI * (0.5 - turn)) }
}

trait Real: Pod + Into<f64> {
    const NAME: &str;
    const DIGITS: i32;
    const MAX_EXPONENT: i32;
    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    const NAME: &str = "float";
    const DIGITS: i32 = 24;
    const MAX_EXPONENT: i32 = 127;
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const NAME: &str = "double";
    const DIGITS: i32 = 53;
    const MAX_EXPONENT: i32 = 1023;
    fn nearest(value: f64) -> Self {
        value
    }
}

fn any_argument<T: Real>(random: &mut fastrand::Rng) -> f64 {
    let (fraction, range) = (random.f64(), T::MAX_EXPONENT);
    let magnitude = match random.u32(..8) {
        0 => random.choice([0.0, 0.5, 1.0, 2.0, 3.0, f64::INFINITY, f64::NAN]).unwrap(),
        1 | 2 => ldexp(1.0 + fraction, random.i32(-range - T::DIGITS..=range)),
        3 => f64::from(random.u32(..) >> random.u32(..32)) * FRAC_PI_2,
        4 => 1.0 + ldexp(fraction - 0.5, -random.i32(0..T::DIGITS)),
        5 => fraction * 1.1 * f64::from(range),
        _ => ldexp(fraction, random.i32(0..6)),
    };
    if random.bool() { magnitude } else { -magnitude }
}

fn error_in_ulp<T: Real>(found: f64, exact: f64) -> f64 {
    let rounded: f64 = T::nearest(exact).into();
    if found.to_bits() == rounded.to_bits() || (found.is_nan() && exact.is_nan()) {
        return 0.0;
    }
    if exact == 0.0 || !exact.is_finite() || found.is_nan() {
        return f64::INFINITY;
    }
    ldexp((found - exact).abs(), T::DIGITS - 1 - ilogb(exact).max(1 - T::MAX_EXPONENT))
}

fn measure<T: Real>(
    cl: &Session,
    cases: &[Case],
    options: &str,
    argument: fn(&mut fastrand::Rng) -> f64,
) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = || Vec::from_iter((0..SAMPLES).map(|_| T::nearest(argument(&mut random))));
    let (xs, ys) = (draw(), draw());
    let ns = Vec::from_iter((0..SAMPLES).map(|_| random.i32(..) >> random.u32(..32)));
    let kernels = cases.iter().enumerate().map(|(index, (expression, ..))| {
        format!(
            "kernel void k{index}(global T *out, global T *xs, global T *ys, global int *ns) {{
               size_t i = get_global_id(0);
               T x = xs[i], y = ys[i];
               int n = ns[i];
               out[i] = {expression};
             }}\n"
        )
    });
    let program = cl.build(&String::from_iter(kernels), &format!("-DT={} {options}", T::NAME));
    let (out, x, y, n) = (cl.zeroed::<T>(SAMPLES), cl.buffer(&xs), cl.buffer(&ys), cl.buffer(&ns));

    // A Vulkan device may flush denormals.
    let smallest = if cl.kind == DeviceKind::Cpu { 0.0 } else { ldexp(1.0, 1 - T::MAX_EXPONENT) };
    let is_denormal = |value: &f64| *value != 0.0 && value.abs() < smallest;
    let mut failures = Vec::new();
    for (index, &(expression, bound, reference)) in cases.iter().enumerate() {
        let kernel = opencl3::kernel::Kernel::create(&program, &format!("k{index}")).unwrap();
        cl.launch(&kernel, &[&out, &x, &y, &n], &[SAMPLES], &[]);
        failures.extend(cl.read(&out).into_iter().enumerate().find_map(|(i, found)| {
            let (x, y, n, found): (f64, f64, _, f64) =
                (xs[i].into(), ys[i].into(), ns[i], found.into());
            let exact = reference(x, y, n);
            let error = error_in_ulp::<T>(found, exact);
            (error > bound && ![x, y, exact].iter().any(is_denormal)).then(|| {
                format!(
                    "{expression} at x={x:e} y={y:e} n={n}: {found:e} for {exact:e}, {error} ULP"
                )
            })
        }));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The CPU takes other paths where it has no `fma`.
fn on_each_device_and_sse2(body: fn(&Session)) {
    on_each_device(body);
    Child::new().env("SCORIA_CPU_ISA", "sse2").on(DeviceKind::Cpu, body);
}

#[test]
fn floats_keep_their_bounds() {
    on_each_device_and_sse2(|cl| measure::<f32>(cl, ACCURATE, "", any_argument::<f32>));
}

#[test]
fn doubles_keep_their_bounds() {
    on_each_device_and_sse2(|cl| measure::<f64>(cl, ACCURATE, "", any_argument::<f64>));
}

#[test]
fn fast_math_keeps_its_looser_bounds() {
    on_each_device_and_sse2(|cl| {
        measure::<f32>(cl, FAST, "-cl-fast-relaxed-math", |random| 0.125 + 3.0 * random.f64());
    });
}

/// PyOpenCL's tests ask this much, which is less than two steps between floats near pi / 2.
#[test]
fn atan_is_close_in_absolute_terms() {
    on_each_device(|cl| {
        let source = "kernel void k(global float *x) { x += get_global_id(0); *x = atan(*x); }";
        let xs = Vec::from_iter((0..SAMPLES).map(|i| 20.0 * i as f32 / SAMPLES as f32 - 10.0));
        let buffer = cl.buffer(&xs);
        cl.launch(&cl.kernel(source, "k"), &[&buffer], &[SAMPLES], &[]);
        for (x, found) in xs.into_iter().zip(cl.read(&buffer)) {
            let error = (found - atan(x.into()) as f32).abs();
            assert!(error <= 2e-7, "atan({x}) is off by {error}");
        }
    });
}
