//! SPIR-V modules. The translation must end, without a panic, in text of a proportionate size.

#![no_main]

use scoria_interface::{Il, Isa, Options, Target, TargetKind};

const OPTIONAL: [&str; 3] = ["cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_extended_atomics"];

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    let Ok(sizes) = scoria_il::inspect(module) else { return };
    // The header's word for the producer means nothing, so it chooses the rest.
    let [choices, value, ..] = module[8..] else { return };
    let is_chosen = |bit: u8| choices >> bit & 1 == 1;
    let constants = sizes.keys().filter(|_| is_chosen(0)).map(|&id| (id, value as i8 as u64));
    let il = Il { module: module.to_vec().into(), constants: constants.collect() };
    let options = Options::parse(if is_chosen(4) { "-cl-fast-relaxed-math" } else { "" }, false);
    let sub_groups = (!is_chosen(5)).then_some(8);
    let target = Target::new(TargetKind::Cpu, Isa::Avx2.arithmetic(), sub_groups, OPTIONAL);
    match scoria_il::translate(&il, &options.unwrap(), &target) {
        Ok(text) => assert!(text.len() <= (17 << 20) + 128 * module.len()),
        Err(failure) => assert!(failure.log.starts_with("error: ")),
    }
});
