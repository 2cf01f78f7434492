//! Kernels are compiled for what is known of their launches. No result may depend on that.

use scoria_tests::commands::sub_buffer;
use scoria_tests::prelude::*;

/// With its arguments known, the loop unrolls and each function of `k` has a constant operand.
const BLUR: &str =
    "kernel void blur(global float *out, global const float *in, int radius, int n) {
    int x = get_global_id(0);
    float sum = 0, total = 0;
    for (int k = -radius; k <= radius; k++) {
        float weight = exp(-k * k / (float)n) + native_sin(k * 0.7f) * rsqrt(k + 9.0f);
        sum += weight * in[(x + k + n) % n] + (int)(k * 1e10f) % 3;
        total += weight + native_log(get_global_size(0) + 0.5f * k);
    }
    out[x] = sum / total + sqrt((float)n) + x / (float)radius;
}";

fn blur(cl: &Session, kernel: &opencl3::kernel::Kernel, radius: i32, n: usize) -> Vec<u32> {
    let input: Vec<_> = (0..n).map(|i| (i as f32).sin()).collect();
    let (input, out) = (cl.buffer(&input), cl.zeroed::<u32>(n));
    cl.launch(kernel, &[&out, &input, &radius, &(n as i32)], &[n], &[]);
    cl.read(&out)
}

#[test]
fn known_arguments_change_no_bit() {
    for kind in DeviceKind::under_test() {
        let [never, always] = ["never", "always"].map(|when| {
            let mut child = Child::new();
            let outcome =
                child.env("SCORIA_SPECIALIZE", when).env("SCORIA_LOG", "debug").on(kind, |cl| {
                    let kernel = cl.kernel(BLUR, "blur");
                    for (radius, n) in [(1, 37), (3, 64), (2, 64), (1, 37), (5, 100), (4, 9)] {
                        println!("bits {:x?}", blur(cl, &kernel, radius, n));
                    }
                });
            let bits = outcome.stdout.lines().filter(|line| line.contains("bits ["));
            (
                bits.map(String::from).collect::<Vec<_>>(),
                outcome.stderr.matches("specialised").count(),
            )
        });
        assert!(never.0.len() == 6 && never.1 == 0 && always.1 >= 4, "{never:?} {always:?}");
        assert_eq!(never.0, always.0);
    }
}

#[test]
#[cfg(unix)]
fn a_hot_kernel_is_specialised_for_the_arguments_that_stay() {
    let mut child = Child::new();
    let outcome = child.env("SCORIA_LOG", "debug").on(DeviceKind::Cpu, |cl| {
        let source = "kernel void mix(global uint *out, uint steady, uint moving) {
            out[get_global_id(0)] = get_global_id(0) % steady + 1000 / moving;
        }";
        let (kernel, out) = (cl.kernel(source, "mix"), cl.zeroed::<u32>(4096));
        let check = |steady: u32, moving: u32| {
            cl.launch(&kernel, &[&out, &steady, &moving], &[4096], &[]);
            assert!(cl.read(&out).into_iter().eq((0..4096).map(|i| i % steady + 1000 / moving)));
        };
        let log = || std::fs::read_to_string("/proc/self/fd/2").unwrap();
        (1..).take_while(|_| !log().contains("specialised")).for_each(|moving| check(7, moving));
        [(7, 3), (8, 3), (7, 4)].into_iter().for_each(|(steady, moving)| check(steady, moving));
    });
    let known = "specialised mix for [KnownWord { offset: 8, value: 7 }]";
    assert!(outcome.stderr.contains(known), "{}", outcome.stderr);
}

#[test]
fn a_buffer_may_be_given_twice_or_overlap_another() {
    on_each_device(|cl| {
        let source = "kernel void pile(global uint *sum, int at, global const uint *terms, int n) {
            for (int k = 0; k < n; k++) sum[at] += terms[k];
        }";
        let kernel = cl.kernel(source, "pile");
        let origin = cl.device.mem_base_addr_align().unwrap() as usize / 8;
        let (first, ones) = (origin / 4, vec![1u32; origin / 4 + 20]);
        let (sum, terms) = (cl.buffer(&ones), cl.buffer(&ones));
        let part = sub_buffer(terms.get(), 0, origin..origin + 80).unwrap();
        let at = first as i32 + 12;

        cl.launch(&kernel, &[&sum, &at, &part, &20], &[1], &[]);
        assert_eq!(cl.read(&sum)[first + 12], 21);
        // The thirteenth term is the sum itself, which doubles it.
        cl.launch(&kernel, &[&terms, &at, &part, &20], &[1], &[]);
        assert_eq!(cl.read(&terms)[first + 12], 2 * 13 + 7);
        cl.launch(&kernel, &[&part, &5, &part, &10], &[1], &[]);
        assert_eq!(cl.read(&terms)[first + 5], 2 * 6 + 4);
    });
}
