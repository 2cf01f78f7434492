//! What is timed. A case's name is its family and its function.

mod algebra;
mod builds;
mod cooperative;
mod host;
mod loops;
mod math;
mod peaks;
mod pixels;
mod shared;

use anyhow::Result;

use crate::client::Client;
use crate::timing::Timing;

pub struct Case {
    pub name: &'static str,
    pub kind: Kind,
    pub run: fn(&Client) -> Result<Timing>,
}

pub enum Kind {
    /// Runs with any local size, or none.
    Kernel,
    /// Has a local size of its own.
    GroupKernel,
    Other,
}

macro_rules! table {
    ($($family:literal $kind:ident $module:ident: $($case:ident)*;)*) => {
        [$($(Case {
            name: concat!($family, "/", stringify!($case)),
            kind: Kind::$kind,
            run: $module::$case,
        },)*)*]
    };
}

pub fn all() -> impl Iterator<Item = Case> {
    let cases = table! {
        "kernel" Kernel algebra: saxpy matmul_plain matvec sparse_matvec;
        "kernel" GroupKernel algebra: matmul_tiled transpose;
        "kernel" GroupKernel cooperative: reduction scan bitonic_sort fft histogram;
        "kernel" Kernel loops: mandelbrot collatz binary_search sha256;
        "kernel" Kernel math: exp_log black_scholes double_waves nbody;
        "kernel" Kernel pixels: jacobi convolution grey median image_shift;
        "peak" Other peaks: bandwidth fp16 fp32 fp64 int32;
        "host" Other builds: cold_build cold_il_build cached_build;
        "host" Other host: start_up launch_and_wait dependent_launches independent_launches
            replayed_launches marker_event buffer_life map small_write small_read large_write large_read
            rectangle_read image_read;
        "svm" Other shared: stream round_trip pointer_chase;
    };
    cases.into_iter()
}

/// The same pseudo-random words on every run.
fn words(count: usize, seed: u64) -> Vec<u32> {
    let mix = |index: u64| {
        let x = (index + (seed << 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((x ^ x >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
    };
    (0..count as u64).map(mix).collect()
}

/// From 0 up to 1.
fn floats(count: usize, seed: u64) -> Vec<f32> {
    words(count, seed).into_iter().map(|word| (word >> 8) as f32 / (1 << 24) as f32).collect()
}

fn bytes(count: usize, seed: u64) -> Vec<u8> {
    bytemuck::cast_slice(&words(count / 4, seed)).to_vec()
}

/// Adds in double precision.
fn sum(terms: impl Iterator<Item = f32>) -> f32 {
    terms.map(f64::from).sum::<f64>() as f32
}
