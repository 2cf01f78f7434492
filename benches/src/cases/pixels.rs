//! Stencils and picture filters.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::{bytes, floats, sum};
use crate::client::Client;
use crate::job::job;
use crate::timing::Timing;

/// The places about `place` in a square grid, row by row, held within its edges.
fn window(place: usize, n: usize, reach: RangeInclusive<isize>) -> impl Iterator<Item = usize> {
    let step = move |from: usize, by| from.saturating_add_signed(by).min(n - 1);
    let row = move |dy| step(place / n, dy) * n;
    reach.clone().flat_map(move |dy| reach.clone().map(move |dx| row(dy) + step(place % n, dx)))
}

pub fn jacobi(cl: &Client) -> Result<Timing> {
    let (n, grid) = (cl.side, floats(cl.side.pow(2), 1));
    job!(cl, "jacobi").input(&grid)?.int(n)?.over(&[n, n]).expect(n * n, |i| {
        let inside = [i % n, i / n].iter().all(|place| (1..n - 1).contains(place));
        if inside {
            0.25 * (grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n])
        } else {
            grid[i]
        }
    })
}

pub fn convolution(cl: &Client) -> Result<Timing> {
    let n = cl.side;
    let (picture, weights) = (floats(n * n, 1), floats(25, 2));
    let job = job!(cl, "convolution").input(&picture)?.input(&weights)?.int(n)?.int(2)?;
    let filtered = |i| sum(window(i, n, -2..=2).zip(&weights).map(|(at, w)| w * picture[at]));
    job.over(&[n, n]).expect(n * n, filtered)
}

pub fn grey(cl: &Client) -> Result<Timing> {
    let n = cl.side.pow(2);
    let pixels = bytes(4 * n, 1);
    job!(cl, "grey").input(&pixels)?.over(&[n]).expect(n, |i| {
        let [red, green, blue] = [0, 1, 2].map(|channel| u32::from(pixels[4 * i + channel]));
        ((77 * red + 150 * green + 29 * blue) >> 8) as u8
    })
}

pub fn median(cl: &Client) -> Result<Timing> {
    let n = cl.side / 2;
    let picture = bytes(n * n, 1);
    job!(cl, "median").input(&picture)?.int(n)?.over(&[n, n]).expect(n * n, |i| {
        *window(i, n, -1..=1).map(|at| picture[at]).collect::<Vec<_>>().select_nth_unstable(4).1
    })
}

pub fn image_shift(cl: &Client) -> Result<Timing> {
    let n = cl.side;
    // Multiples of 4 average exactly, also where hardware filters in 8 bits.
    let pixels: Vec<u8> = bytes(4 * n * n, 1).into_iter().map(|byte| byte & !3).collect();
    let picture = cl.image(&pixels)?;
    job!(cl, "image_shift").memory(picture)?.over(&[n, n]).expect(n * n, |i| {
        let channels = window(i, n, 0..=1).flat_map(|at| &pixels[4 * at..][..4]);
        sum(channels.map(|&byte| f32::from(byte))) / (4.0 * 255.0)
    })
}
