//! Seeded random kernels whose results are fully defined, compared between devices.
//!
//! `SCORIA_FUZZ_SEEDS=100..900` chooses the seeds. `SCORIA_FUZZ_PEERS` lists the vendors folders of
//! other platforms, as `PATH` does; they have faults too, so one that agrees is enough. A kernel
//! that fails is saved in the form of a kernel test.

mod expressions;
mod sample;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use scoria_tests::prelude::*;
use scoria_tests::words::{checksum, input};

use self::sample::{OUT_WORDS_PER_ITEM, Sample};

const DEFAULT_SEEDS: Range<u64> = 10..30;
/// The sum of the checksums of the default seeds on Intel's CPU runtime. It catches what both devices get
/// wrong in the same way.
const DEFAULT_SUM: u32 = 0x856d_46b5;
const SEEDS_PER_PROCESS: u64 = 20;
const PEER_DEADLINE: Duration = Duration::from_secs(30);

type Setup = [(&'static str, &'static str); 2];

/// The pairs take turns, a process each.
const SETUPS: [[Setup; 2]; 2] = [
    [
        [("SCORIA_DEVICES", "cpu"), ("SCORIA_CPU_ISA", "")],
        [("SCORIA_DEVICES", "vulkan"), ("SCORIA_VULKAN_DISABLE", "")],
    ],
    [
        [("SCORIA_DEVICES", "cpu"), ("SCORIA_CPU_ISA", "sse2")],
        [("SCORIA_DEVICES", "vulkan"), ("SCORIA_VULKAN_DISABLE", "all")],
    ],
];

fn chosen_seeds() -> Option<Range<u64>> {
    let text = env::var("SCORIA_FUZZ_SEEDS").ok()?;
    let (first, end) = text.split_once("..").expect("the seeds are written FIRST..END");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

fn print_checksums() {
    let cl = Session::open(DeviceKind::named(&env::var("SCORIA_DEVICES").unwrap()));
    let input = cl.buffer(&input());
    let samples: Vec<_> = chosen_seeds().unwrap().map(|seed| (seed, Sample::new(seed))).collect();
    // Starting a build takes PoCL longer than a kernel does, so those with one set of options share it.
    let build = |options: &str| {
        let alike = samples.iter().filter(|(_, sample)| sample.options == options);
        let source: String = alike.map(|(seed, sample)| sample.with_suffix(*seed)).collect();
        // This makes peers quicker, and right more often.
        cl.build(&source, &format!("{options} -cl-opt-disable"))
    };
    let mut programs = HashMap::new();
    for &(seed, Sample { options, items, group, .. }) in &samples {
        let program = programs.entry(options).or_insert_with(|| build(options));
        let kernel = opencl3::kernel::Kernel::create(program, &format!("test_{seed}")).unwrap();
        let out = cl.zeroed::<u32>(items * OUT_WORDS_PER_ITEM);
        cl.launch(&kernel, &[&out, &input], &[items], &[group]);
        println!("\nchecksum {seed} {}", checksum(&cl.read(&out)));
    }
}

/// The checksum of each seed, or why there is none.
fn checksums(settings: &[(&str, &str)], seeds: Range<u64>) -> Vec<Result<u32, String>> {
    let mut child = Child::new();
    child.env("SCORIA_FUZZ_SEEDS", format!("{seeds:?}"));
    for (name, value) in settings.iter().filter(|(_, value)| !value.is_empty()) {
        child.env(name, value);
    }
    if settings.iter().any(|(name, _)| *name == "OCL_ICD_VENDORS") {
        // PoCL's usual method crashes or hangs on a third of the kernels.
        child.env("POCL_WORK_GROUP_METHOD", "cbs").deadline(PEER_DEADLINE);
    }
    let outcome = child.outcome(print_checksums);
    let lines = outcome.stdout.lines().filter(|line| line.starts_with("checksum"));
    let mut found: Vec<_> =
        lines.map(|line| Ok(line.rsplit(' ').next().unwrap().parse().unwrap())).collect();
    if let Err(report) = outcome.verdict() {
        // A fault that is found only afterwards is laid on the last seed.
        found.truncate(seeds.clone().count() - 1);
        found.push(Err(report));
        let rest = seeds.start + found.len() as u64..seeds.end;
        if !rest.is_empty() {
            found.extend(checksums(settings, rest));
        }
    }
    found
}

/// What each setup or peer gave for one seed.
type Answers = Vec<(String, Result<u32, String>)>;

/// The checksum on which both setups agree, and a peer if there are any.
fn agreed(answers: &Answers, has_peers: bool) -> Option<u32> {
    let [(_, Ok(first)), (_, Ok(second)), peers @ ..] = &answers[..] else { return None };
    let is_confirmed = !has_peers || peers.iter().any(|(_, answer)| *answer == Ok(*first));
    (first == second && is_confirmed).then_some(*first)
}

/// The first peer runs every seed, and the others those that it leaves in doubt.
fn answers(setups: &[Setup; 2], peers: &[String], seeds: Range<u64>) -> Vec<Answers> {
    let mut all = vec![Answers::new(); seeds.clone().count()];
    let mut ask = |name: &str, setup: &[_]| {
        let given = all.iter_mut().zip(checksums(setup, seeds.clone()));
        given.for_each(|(answers, checksum)| answers.push((name.into(), checksum)));
    };
    let peer = |folder| [("SCORIA_DEVICES", "cpu"), ("OCL_ICD_VENDORS", folder)];
    setups.iter().for_each(|setup| ask(&setup.map(|(_, value)| value).join(" "), setup));
    peers.iter().take(1).for_each(|folder| ask(folder, &peer(folder)));
    for (seed, answers) in seeds.zip(&mut all) {
        for folder in peers.iter().skip(1) {
            if agreed(answers, true).is_none() {
                eprintln!("seed {seed} is in doubt: {answers:x?}");
                answers.push((folder.clone(), checksums(&peer(folder), seed..seed + 1).remove(0)));
            }
        }
    }
    all
}

#[test]
fn all_devices_agree() {
    let seeds = chosen_seeds().unwrap_or(DEFAULT_SEEDS);
    let peers = env::var_os("SCORIA_FUZZ_PEERS");
    let peers = peers.iter().flat_map(env::split_paths);
    let peers: Vec<_> = peers.map(|folder| folder.display().to_string()).collect();
    let (mut sum, mut failures) = (0u32, Vec::new());
    for first in seeds.clone().step_by(SEEDS_PER_PROCESS as usize) {
        let batch = first..seeds.end.min(first + SEEDS_PER_PROCESS);
        let setups = &SETUPS[(first / SEEDS_PER_PROCESS) as usize % SETUPS.len()];
        for (seed, answers) in batch.clone().zip(answers(setups, &peers, batch)) {
            match agreed(&answers, !peers.is_empty()) {
                Some(checksum) => sum = sum.wrapping_add(checksum),
                None => {
                    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{seed}.cl"));
                    fs::write(&file, Sample::new(seed).source).unwrap();
                    eprintln!("{}: {answers:x?}", file.display());
                    failures.push(seed);
                }
            }
        }
    }
    assert!(failures.is_empty(), "the results differ for the seeds {failures:?}");
    assert!(seeds != DEFAULT_SEEDS || sum == DEFAULT_SUM, "the checksums add up to {sum:#x}");
}
