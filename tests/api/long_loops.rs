//! Lavapipe 22 ends loops after 65,535 iterations and says nothing.

use scoria_tests::prelude::*;

#[test]
fn a_long_loop_gives_its_result_or_fails_the_command() {
    on_each_device(|cl| {
        let source = "kernel void churn(global uint *x, uint rounds) {
            uint a = x[0];
            for (uint i = 0; i < rounds; i++) a = (a ^ a >> 7) * 31 + i;
            x[0] = a;
        }";
        let kernel = cl.kernel(source, "churn");
        for (rounds, may_fail) in [(60_000u32, false), (3_000_000, true)] {
            let word = cl.buffer(&[1u32]);
            let event = cl.launch(&kernel, &[&word, &rounds], &[1], &[]);
            if event.wait().is_ok() {
                let step = |a: u32, i| (a ^ a >> 7).wrapping_mul(31).wrapping_add(i);
                assert_eq!(cl.read(&word), [(0..rounds).fold(1, step)]);
            } else {
                let status = event.command_execution_status().unwrap().0;
                assert!(may_fail && status == CL_OUT_OF_RESOURCES, "{rounds} rounds: {status}");
            }
        }
    });
}
