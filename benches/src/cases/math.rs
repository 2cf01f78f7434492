//! Kernels that spend their time in the math built-ins.

use anyhow::Result;

use super::{floats, sum};
use crate::client::Client;
use crate::job::job;
use crate::timing::Timing;

pub fn exp_log(cl: &Client) -> Result<Timing> {
    let (n, x) = (cl.side.pow(2), floats(cl.side.pow(2), 1));
    let step = |x: f32, _| x.exp().ln_1p() - 0.5;
    job!(cl, "exp_log").input(&x)?.over(&[n]).expect(n, |i| (0..4).fold(x[i], step))
}

pub fn black_scholes(cl: &Client) -> Result<Timing> {
    let (n, rate, volatility) = (cl.side.pow(2), 0.02f32, 0.3f32);
    let above_one = |seed| floats(n, seed).into_iter().map(|x| 1.0 + 4.0 * x).collect::<Vec<_>>();
    let [prices, strikes, years] = [1, 2, 3].map(above_one);
    let normal = |d: f32| 1.0 / (1.0 + (-d * (1.5976 + 0.070566 * d * d)).exp());
    let job = job!(cl, "black_scholes").input(&prices)?.input(&strikes)?.input(&years)?;
    job.value(rate)?.value(volatility)?.over(&[n]).expect(n, |i| {
        let spread = volatility * years[i].sqrt();
        let d = ((prices[i] / strikes[i]).ln() + rate * years[i]) / spread + 0.5 * spread;
        prices[i] * normal(d) - strikes[i] * (-rate * years[i]).exp() * normal(d - spread)
    })
}

pub fn double_waves(cl: &Client) -> Result<Timing> {
    cl.require("cl_khr_fp64")?;
    let n = cl.side.pow(2) / 4;
    let x = floats(n, 1);
    job!(cl, "double_waves").input(&x)?.over(&[n]).expect(n, |i| {
        let t = 20.0 * f64::from(x[i]);
        (-0.1 * t).exp() * t.sin() + t.cos() / (1.0 + t).sqrt()
    })
}

pub fn nbody(cl: &Client) -> Result<Timing> {
    let n = (cl.side.pow(2) / 512).max(256);
    let bodies = floats(4 * n, 1);
    let job = job!(cl, "nbody").input(&bodies)?.int(n)?.over(&[n]);
    job.expect(4 * n, |i| {
        let own = &bodies[i - i % 4..];
        let pull = |other: &[f32]| {
            let d = [other[0] - own[0], other[1] - own[1], other[2] - own[2], 0.0];
            let squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
            d[i % 4] * other[3] / (squared * squared.sqrt())
        };
        sum(bodies.chunks(4).map(pull)) / n as f32
    })
}
