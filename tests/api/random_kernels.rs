//! Seeded random kernels whose results are fully defined, compared between devices.
//!
//! `SCORIA_FUZZ_SEEDS=100..900` chooses the seeds, and `SCORIA_FUZZ_PEER` names the vendors folder
//! of another platform to compare with. A kernel that fails is saved in the form of a kernel test.

mod expressions;
mod statements;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use scoria_tests::prelude::*;

use self::statements::{OUT_WORDS_PER_ITEM, Sample};

const DEFAULT_SEEDS: Range<u64> = 0..6;
/// The sum of the checksums of the default seeds on PoCL 7.1. It catches what both devices get
/// wrong in the same way.
const DEFAULT_SUM: u32 = 0x3380_bbea;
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

#[test]
fn all_devices_agree() {
    let seeds = chosen_seeds().unwrap_or(DEFAULT_SEEDS);
    let peer = env::var("SCORIA_FUZZ_PEER").ok();
    let peer =
        peer.as_deref().map(|folder| [("SCORIA_DEVICES", "cpu"), ("OCL_ICD_VENDORS", folder)]);
    let (mut sum, mut failures) = (0u32, Vec::new());
    for first in seeds.clone().step_by(SEEDS_PER_PROCESS) {
        let batch = first..seeds.end.min(first + SEEDS_PER_PROCESS as u64);
        let setups = SETUPS.iter().chain(&peer);
        let results: Vec<_> =
            setups.map(|setup| (setup, checksums(setup, batch.clone()))).collect();
        for (index, seed) in batch.enumerate() {
            let mut groups = HashMap::<_, Vec<_>>::new();
            for (setup, checksums) in &results {
                groups
                    .entry(checksums[index].clone())
                    .or_default()
                    .push(setup.map(|(_, value)| value).join(" "));
            }
            if let [Ok(checksum)] = groups.keys().collect::<Vec<_>>()[..] {
                sum = sum.wrapping_add(*checksum);
            } else {
                let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random_{seed}.cl"));
                fs::write(&file, Sample::new(seed).source).unwrap();
                eprintln!("{}: {groups:x?}", file.display());
                failures.push(seed);
            }
        }
    }
    assert!(failures.is_empty(), "the results differ for the seeds {failures:?}");
    assert!(seeds != DEFAULT_SEEDS || sum == DEFAULT_SUM, "the checksums add up to {sum:#x}");
}
