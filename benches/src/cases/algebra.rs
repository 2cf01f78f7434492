//! Dense and sparse linear algebra.

use anyhow::Result;

use super::{floats, sum, words};
use crate::client::Client;
use crate::job::Job;
use crate::job::job;
use crate::timing::Timing;

pub fn saxpy(cl: &Client) -> Result<Timing> {
    let n = cl.side.pow(2);
    let (x, y) = (floats(n, 1), floats(n, 2));
    let job = job!(cl, "saxpy").input(&x)?.input(&y)?.value(2.5f32)?;
    job.over(&[n]).expect(n, |i| 2.5 * x[i] + y[i])
}

pub fn matmul_plain(cl: &Client) -> Result<Timing> {
    matmul(job!(cl, "matmul_plain"), cl.side / 2)
}

pub fn matmul_tiled(cl: &Client) -> Result<Timing> {
    matmul(job!(cl, "matmul_tiled").in_groups(&[16, 16]), cl.side / 2)
}

fn matmul(job: Job, n: usize) -> Result<Timing> {
    let (a, b) = (floats(n * n, 1), floats(n * n, 2));
    let job = job.input(&a)?.input(&b)?.int(n)?.over(&[n, n]);
    job.expect(n * n, |i| sum((0..n).map(|k| a[i / n * n + k] * b[k * n + i % n])))
}

pub fn matvec(cl: &Client) -> Result<Timing> {
    let n = cl.side;
    let (matrix, x) = (floats(n * n, 1), floats(n, 2));
    let job = job!(cl, "matvec").input(&matrix)?.input(&x)?.int(n)?.over(&[n]);
    job.expect(n, |row| sum((0..n).map(|k| matrix[row * n + k] * x[k])))
}

pub fn sparse_matvec(cl: &Client) -> Result<Timing> {
    let rows = cl.side.pow(2) / 16;
    // Each row has 1 to 32 entries, in a band about the diagonal.
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for (row, length) in words(rows, 1).into_iter().enumerate() {
        let offsets = words(1 + length as usize % 32, row as u64);
        columns.extend(offsets.iter().map(|offset| (row as u32 + offset % 1024) % rows as u32));
        starts.push(columns.len() as u32);
    }
    let (values, x) = (floats(columns.len(), 2), floats(rows, 3));
    let job = job!(cl, "sparse_matvec").input(&starts)?.input(&columns)?.input(&values)?;
    job.input(&x)?.over(&[rows]).expect(rows, |row| {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        sum(entries.map(|k| values[k] * x[columns[k] as usize]))
    })
}

pub fn transpose(cl: &Client) -> Result<Timing> {
    let (n, matrix) = (cl.side, floats(cl.side.pow(2), 1));
    let job = job!(cl, "transpose").input(&matrix)?.int(n)?.over(&[n, n]).in_groups(&[16, 16]);
    job.expect(n * n, |i| matrix[i % n * n + i / n])
}
