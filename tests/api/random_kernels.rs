//! Seeded random kernels whose results are fully defined, compared between devices.
//!
//! `SCORIA_FUZZ_SEEDS=100..900` chooses the seeds. `SCORIA_FUZZ_PEERS` lists the vendors folders of
//! other platforms, as `PATH` does; they have faults too, so one that agrees is enough. A kernel
//! that fails is saved in the form of a kernel test.

mod expressions;
mod statements;

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use scoria_tests::prelude::*;

use self::statements::{OUT_WORDS_PER_ITEM, Sample};

const DEFAULT_SEEDS: Range<u64> = 0..6;
/// The sum of the checksums of the default seeds on Intel's CPU runtime. It catches what both devices get
/// wrong in the same way.
const DEFAULT_SUM: u32 = 0x5be2_2bb2;
const SEEDS_PER_PROCESS: usize = 10;

const SETUPS: [[(&str, &str); 2]; 4] = [
    [("SCORIA_DEVICES", "cpu"), ("SCORIA_CPU_ISA", "")],
    [("SCORIA_DEVICES", "cpu"), ("SCORIA_CPU_ISA", "sse2")],
    [("SCORIA_DEVICES", "vulkan"), ("SCORIA_VULKAN_DISABLE", "")],
    [("SCORIA_DEVICES", "vulkan"), ("SCORIA_VULKAN_DISABLE", "all")],
];

fn chosen_seeds() -> Option<Range<u64>> {
    let text = env::var("SCORIA_FUZZ_SEEDS").ok()?;
    let (first, end) = text.split_once("..").expect("the seeds are written FIRST..END");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

fn print_checksums() {
    let cl = Session::open(DeviceKind::named(&env::var("SCORIA_DEVICES").unwrap()));
    let noise = (0..1024).scan(1u32, |x, _| {
        *x = x.wrapping_mul(1664525).wrapping_add(1013904223);
        Some(*x)
    });
    let input = cl.buffer(&noise.collect::<Vec<_>>());
    for seed in chosen_seeds().unwrap() {
        let Sample { source, options, items, group } = Sample::new(seed);
        let kernel = opencl3::kernel::Kernel::create(&cl.build(&source, options), "test").unwrap();
        let out = cl.zeroed::<u32>(items * OUT_WORDS_PER_ITEM);
        cl.launch(&kernel, &[&out, &input], &[items], &[group]);
        let weighted =
            cl.read(&out).into_iter().zip((1..).step_by(2)).map(|(x, w)| x.wrapping_mul(w));
        println!("\nchecksum {seed} {}", weighted.fold(0, u32::wrapping_add));
    }
}

/// The checksum of each seed, or why there is none.
fn checksums(settings: &[(&str, &str)], seeds: Range<u64>) -> Vec<Result<u32, String>> {
    let mut child = Child::new();
    child.env("SCORIA_FUZZ_SEEDS", format!("{seeds:?}"));
    for (name, value) in settings.iter().filter(|(_, value)| !value.is_empty()) {
        child.env(name, value);
    }
    let outcome = child.outcome(print_checksums);
    match outcome.verdict() {
        Ok(()) => {
            let lines = outcome.stdout.lines().filter(|line| line.starts_with("checksum"));
            lines.map(|line| Ok(line.rsplit(' ').next().unwrap().parse().unwrap())).collect()
        }
        Err(report) if seeds.end - seeds.start == 1 => vec![Err(report)],
        Err(_) => seeds.flat_map(|seed| checksums(settings, seed..seed + 1)).collect(),
    }
}

/// The checksum on which all setups and a peer agree, or what each gave.
fn verdict(seed: u64, mut results: Vec<(String, Result<u32, String>)>) -> Result<u32, String> {
    let first = results[0].1.clone();
    let is_unanimous = results.iter().all(|(_, result)| *result == first);
    let is_confirmed = env::var_os("SCORIA_FUZZ_PEERS").is_none_or(|folders| {
        env::split_paths(&folders).any(|folder| {
            let folder = folder.to_str().unwrap();
            let settings = [("SCORIA_DEVICES", "cpu"), ("OCL_ICD_VENDORS", folder)];
            let result = checksums(&settings, seed..seed + 1).remove(0);
            results.push((folder.into(), result.clone()));
            result == first
        })
    });
    first.ok().filter(|_| is_unanimous && is_confirmed).ok_or(format!("{results:x?}"))
}

#[test]
fn all_devices_agree() {
    let seeds = chosen_seeds().unwrap_or(DEFAULT_SEEDS);
    let (mut sum, mut failures) = (0u32, Vec::new());
    for first in seeds.clone().step_by(SEEDS_PER_PROCESS) {
        let batch = first..seeds.end.min(first + SEEDS_PER_PROCESS as u64);
        let all = SETUPS.map(|setup| (setup, checksums(&setup, batch.clone())));
        for (index, seed) in batch.enumerate() {
            let results = all.iter().map(|(setup, checksums)| {
                (setup.map(|(_, value)| value).join(" "), checksums[index].clone())
            });
            match verdict(seed, results.collect()) {
                Ok(checksum) => sum = sum.wrapping_add(checksum),
                Err(report) => {
                    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{seed}.cl"));
                    fs::write(&file, Sample::new(seed).source).unwrap();
                    eprintln!("{}: {report}", file.display());
                    failures.push(seed);
                }
            }
        }
    }
    assert!(failures.is_empty(), "the results differ for the seeds {failures:?}");
    assert!(seeds != DEFAULT_SEEDS || sum == DEFAULT_SUM, "the checksums add up to {sum:#x}");
}
