//! Kernels whose work-items work together, through local memory and barriers.

use std::f64::consts::TAU;

use anyhow::Result;

use super::{bytes, floats, sum, words};
use crate::client::Client;
use crate::job::job;
use crate::timing::Timing;

const GROUP: usize = 256;

pub fn reduction(cl: &Client) -> Result<Timing> {
    let (n, x) = (cl.side.pow(2), floats(cl.side.pow(2), 1));
    let groups = n / GROUP / 16;
    let job = job!(cl, "reduction").input(&x)?.int(n)?.local_words(GROUP)?;
    let partial = |group| sum(x.chunks(GROUP).skip(group).step_by(groups).flatten().copied());
    job.over(&[groups * GROUP]).in_groups(&[GROUP]).expect(groups, partial)
}

pub fn scan(cl: &Client) -> Result<Timing> {
    let (n, x) = (cl.side.pow(2), words(cl.side.pow(2), 1));
    let job = job!(cl, "scan").input(&x)?.local_words(GROUP)?.over(&[n]).in_groups(&[GROUP]);
    job.expect(n, |i| x[i - i % GROUP..=i].iter().copied().fold(0, u32::wrapping_add))
}

pub fn bitonic_sort(cl: &Client) -> Result<Timing> {
    let n = cl.side.pow(2) / 4;
    let keys = words(n, 1);
    let job = job!(cl, "bitonic_sort").input(&keys)?.local_words(GROUP)?;
    job.over(&[n])
        .in_groups(&[GROUP])
        .expect(n, |i| *keys[i - i % GROUP..][..GROUP].to_vec().select_nth_unstable(i % GROUP).1)
}

pub fn fft(cl: &Client) -> Result<Timing> {
    const POINTS: usize = 256;
    let n = cl.side.pow(2) / 4;
    let parts = floats(2 * n, 1);
    let job = job!(cl, "fft").input(&parts)?.over(&[n / 2]).in_groups(&[POINTS / 2]);
    job.expect(2 * n, |i| {
        let frequency = i / 2 % POINTS;
        let points = parts[i - i % (2 * POINTS)..].chunks(2).take(POINTS);
        sum(points.enumerate().map(|(k, z)| {
            let (sin, cos) = (-TAU * (k * frequency) as f64 / POINTS as f64).sin_cos();
            let (sin, cos) = (sin as f32, cos as f32);
            [z[0] * cos - z[1] * sin, z[0] * sin + z[1] * cos][i % 2]
        }))
    })
}

pub fn histogram(cl: &Client) -> Result<Timing> {
    let (n, data) = (cl.side.pow(2), bytes(cl.side.pow(2), 1));
    let mut bins = [0u32; 256];
    data.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
    let job = job!(cl, "histogram").input(&data)?.int(n)?.accumulating();
    job.over(&[n / 64]).in_groups(&[bins.len()]).expect(bins.len(), |bin| bins[bin])
}
