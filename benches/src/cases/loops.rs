//! Divergent loops and integer work.

use std::iter::successors;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::words;
use crate::client::Client;
use crate::job::job;
use crate::timing::Timing;

pub fn mandelbrot(cl: &Client) -> Result<Timing> {
    const LIMIT: usize = 256;
    let n = cl.side;
    let job = job!(cl, "mandelbrot").int(n)?.int(LIMIT)?.over(&[n, n]).chaotic();
    job.expect(n * n, |i| {
        let scale = |place: usize| 3.0 * place as f32 / n as f32;
        let (cx, cy) = (scale(i % n) - 2.0, scale(i / n) - 1.5);
        let next = |&(x, y): &(f32, f32)| Some((x * x - y * y + cx, 2.0 * x * y + cy));
        let orbit = successors(Some((0.0, 0.0)), next).take(LIMIT);
        orbit.take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32
    })
}

pub fn collatz(cl: &Client) -> Result<Timing> {
    let n = cl.side.pow(2) / 8;
    let next = |&x: &u64| Some(if x % 2 == 1 { 3 * x + 1 } else { x / 2 });
    let steps = |i| successors(Some(i as u64 + 1), next).take_while(|&x| x != 1).count() as u32;
    job!(cl, "collatz").over(&[n]).expect(n, steps)
}

pub fn binary_search(cl: &Client) -> Result<Timing> {
    let n = cl.side.pow(2) / 8;
    let (mut sorted, keys) = (words(n, 1), words(n, 2));
    sorted.sort_unstable();
    let job = job!(cl, "binary_search").input(&sorted)?.input(&keys)?.int(n)?;
    job.over(&[n]).expect(n, |i| sorted.partition_point(|&value| value < keys[i]) as u32)
}

pub fn sha256(cl: &Client) -> Result<Timing> {
    let n = cl.side.pow(2) / 16;
    let messages = words(8 * n, 1);
    job!(cl, "sha256").input(&messages)?.over(&[n]).expect(n, |i| {
        let message: Vec<_> = messages[8 * i..][..8].iter().flat_map(|w| w.to_be_bytes()).collect();
        let digest = Sha256::digest(message);
        u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]])
    })
}
