//! The most that a device can move and compute.

use anyhow::Result;
use half::f16;

use super::floats;
use crate::client::Client;
use crate::job::Element;
use crate::job::job;
use crate::timing::Timing;

const STEPS: usize = 256;
const CHAINS: usize = 8;

pub fn bandwidth(cl: &Client) -> Result<Timing> {
    let n = 4 * cl.side.pow(2);
    let x = floats(n, 1);
    let timing = job!(cl, "bandwidth").input(&x)?.over(&[n / 4]).expect(n, |i| x[i])?;
    Ok(timing.with_work(2 * size_of_val(&x[..]), "B"))
}

pub fn fp16(cl: &Client) -> Result<Timing> {
    cl.require("cl_khr_fp16")?;
    floating(cl, "half", f16::from_f64)
}

pub fn fp32(cl: &Client) -> Result<Timing> {
    floating(cl, "float", |x| x as f32)
}

pub fn fp64(cl: &Client) -> Result<Timing> {
    cl.require("cl_khr_fp64")?;
    floating(cl, "double", |x| x)
}

pub fn int32(cl: &Client) -> Result<Timing> {
    let (a, b) = (1664525, 1013904223);
    let chain = |start| (0..STEPS).fold(start, |x: u32, _| x.wrapping_mul(a).wrapping_add(b));
    arithmetic(cl, "uint", [a, b], "OP", |i| starts(i).map(chain).fold(0, u32::wrapping_add))
}

/// Each step takes x to 3 - x, which is exact in every type.
fn floating<T: Element>(cl: &Client, name: &str, from: fn(f64) -> T) -> Result<Timing> {
    let chain = |start| (0..STEPS).fold(f64::from(start), |x, _| 3.0 - x);
    arithmetic(cl, name, [-1.0, 3.0].map(from), "FLOP", |i| from(starts(i).map(chain).sum()))
}

fn starts(item: usize) -> impl Iterator<Item = u32> {
    (item..item + CHAINS).map(|start| start as u32 % 16)
}

fn arithmetic<T: Element>(
    cl: &Client,
    name: &str,
    factors: [T; 2],
    unit: &str,
    expected: impl Fn(usize) -> T,
) -> Result<Timing> {
    let n = cl.side.pow(2) / 16;
    let job = job!(cl, "arithmetic", &format!("-DT={name} -DSTEPS={STEPS}")).input(&factors)?;
    Ok(job.over(&[n]).expect(n, expected)?.with_work(2 * n * STEPS * CHAINS, unit))
}
