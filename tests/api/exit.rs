//! Exiting with work in flight.

use std::time::Duration;

use scoria_tests::prelude::*;

#[test]
fn a_process_may_exit_while_its_first_kernel_starts() {
    // Mesa's cache would spare lavapipe the compilation that the exit is to meet.
    let mut child = Child::new();
    child.env("MESA_SHADER_CACHE_DISABLE", "true");
    for pause in ["0", "3", "12"] {
        child.env("PAUSE_MS", pause).on_each_device(|cl| {
            let source = "kernel void spin(global float *x) {
                float a = x[get_global_id(0)];
                for (int i = 0; i < 200; i++) a = a * a + 1 / (a + i);
                x[get_global_id(0)] = a;
            }";
            let (kernel, numbers) = (cl.kernel(source, "spin"), cl.zeroed::<f32>(1 << 16));
            cl.launch(&kernel, &[&numbers], &[1 << 16], &[]);
            cl.queue.flush().unwrap();
            let pause = std::env::var("PAUSE_MS").unwrap().parse().unwrap();
            std::thread::sleep(Duration::from_millis(pause));
            std::process::exit(0);
        });
    }
}
