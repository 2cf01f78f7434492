//! `SCORIA_CHECK=bounds`.

use scoria_tests::prelude::*;

const SOURCE: &str = "__attribute__((noinline)) uint peek(global const uint *from, int at) {
    return from[at];
}
kernel void probe(global uint *out, global const uint *in, local uint *shared, int way, int at) {
    uint own[5] = {1, 2, 3, 4, in[0]};
    local uint tile[6];
    if (get_global_id(1) != 2 || get_global_id(0) != 3) return;
    if (way == 0) out[at] = 9;
    if (way == 1) out[0] = peek(in, at);
    if (way == 2) shared[at] = 1;
    if (way == 3) out[0] = own[at];
    if (way == 4) atomic_inc(&tile[at]);
    if (way == 5) vstore4((uint4)(in[1]), 0, out + at);
    if (way == 6) out[0] = (at & 1 ? out : in)[at];
    out[1] = shared[0] + tile[0];
}";

/// A way, the last index that is in bounds, one that is not, and the report.
const PROBES: [(i32, i32, i32, &str); 7] = [
    (0, 63, 64, "line 8: work-item (3, 2, 0) writes 4 bytes at offset 256 of out, which has 256"),
    (1, 0, -1, "line 2: work-item (3, 2, 0) reads 4 bytes at offset -4 of in, which has 256"),
    (2, 9, 10, "line 10: work-item (3, 2, 0) writes 4 bytes at offset 40 of shared, which has 40"),
    (
        3,
        4,
        5,
        "line 11: work-item (3, 2, 0) reads 4 bytes at offset 20 of a variable, which has 20",
    ),
    (
        4,
        5,
        6,
        "line 12: work-item (3, 2, 0) writes 4 bytes at offset 24 of a variable, which has 24",
    ),
    (5, 60, 61, "line 13: work-item (3, 2, 0) writes"),
    (6, 63, 1 << 28, "line 14: work-item (3, 2, 0) reads 4 bytes"),
];

#[test]
fn an_access_out_of_range_fails_its_command_and_is_described() {
    for kind in DeviceKind::under_test() {
        let outcome = Child::new().env("SCORIA_CHECK", "bounds").on(kind, |cl| {
            let kernel = cl.kernel(SOURCE, "probe");
            let (out, input) = (cl.zeroed::<u32>(64), cl.zeroed::<u32>(64));
            let launch = |way: i32, at: i32| {
                cl.launch(&kernel, &[&out, &input, &Local(40), &way, &at], &[8, 4], &[4, 4])
            };
            for (way, good, bad, _) in PROBES {
                launch(way, good).wait().unwrap();
                let event = launch(way, bad);
                assert_eq!(cl!(clFinish(cl.queue.get())), CL_OUT_OF_RESOURCES, "way {way}");
                assert_eq!(event.command_execution_status().unwrap().0, CL_OUT_OF_RESOURCES);
            }
            assert_eq!(cl.read(&input), [0; 64], "the context works, and no write has strayed");
        });
        let lines: Vec<_> =
            outcome.stderr.lines().filter(|line| line.starts_with("scoria")).collect();
        assert_eq!(lines.len(), PROBES.len(), "{}", outcome.stderr);
        for (line, (.., report)) in lines.into_iter().zip(PROBES) {
            assert!(line.starts_with(&format!("scoria: kernel probe, {report}")), "{line}");
        }
    }
}
