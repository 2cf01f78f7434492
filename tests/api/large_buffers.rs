//! Buffers past 2 GiB take code with 64-bit offsets.

use scoria_tests::prelude::*;

const SOURCE: &str = "
    kernel void write(global uchar *bytes, uint near_top) {
        uint i = near_top + get_global_id(0);
        bytes[i] = get_global_id(0);
        bytes[(1UL << 32) + 64 + get_global_id(0)] = 100 + get_global_id(0);
    }
    kernel void read(global const uchar *bytes, global uchar *out, ulong start) {
        out[get_global_id(0)] = bytes[start + get_global_id(0)];
    }";

#[test]
fn indices_reach_past_4_gib_and_wrap_where_their_type_does() {
    in_child(|| {
        let cl = Session::open(DeviceKind::Cpu);
        let size = (1 << 32) + 4096;
        let large = create!(clCreateBuffer(cl.context.get(), 0, size, null_mut())).unwrap() as u64;
        cl.launch(&cl.kernel(SOURCE, "write"), &[&large, &(u32::MAX - 4)], &[32], &[]);
        let read = |start: u64, count| {
            let out = cl.zeroed::<u8>(count);
            cl.launch(&cl.kernel(SOURCE, "read"), &[&large, &out, &start], &[count], &[]);
            cl.read(&out)
        };
        assert_eq!(read((1 << 32) - 5, 5), Vec::from_iter(0..5));
        assert_eq!(read(0, 27), Vec::from_iter(5..32));
        assert_eq!(read((1 << 32) + 64, 32), Vec::from_iter(100..132));
    });
}

#[test]
#[ignore = "needs a GPU with 32 GiB"]
fn a_kernel_fills_and_sums_16_gib() {
    const WORDS: u64 = 1 << 32;
    const ITEMS: u64 = 1 << 20;
    Child::new().on(DeviceKind::Vulkan, |cl| {
        let source = "
            kernel void fill(global uint *x) { x[get_global_id(0)] = get_global_id(0); }
            kernel void sum(global const uint *x, ulong count, global ulong *sums) {
                ulong sum = 0;
                for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) sum += x[i];
                sums[get_global_id(0)] = sum;
            }";
        let (queue, size) = (scoria_tests::commands::Queue(cl.queue.get()), 4 * WORDS as usize);
        let large = create!(clCreateBuffer(cl.context.get(), 0, size, null_mut())).unwrap();
        let sum = || {
            let sums = cl.zeroed::<u64>(ITEMS as usize);
            cl.launch(&cl.kernel(source, "sum"), &[&large, &WORDS, &sums], &[ITEMS as usize], &[]);
            cl.read(&sums).into_iter().sum::<u64>()
        };
        cl.launch(&cl.kernel(source, "fill"), &[&large], &[WORDS as usize], &[]);
        assert_eq!(sum(), (WORDS - 1) * (WORDS / 2));
        let mut last = [0; 4];
        queue.read(large, size - 4, &mut last, &[]).unwrap();
        queue.fill(large, &[3, 0, 0, 0], 0..size / 2, &[]).unwrap();
        queue.copy(large, 0..size / 2, large, size / 2, &[]).unwrap();
        assert_eq!((sum(), last), (3 * WORDS, [255; 4]));
        queue.fill(large, &[1, 0, 0, 0, 4, 0, 0, 0], 0..size, &[]).unwrap();
        assert_eq!(sum(), 5 * WORDS / 2);
    });
}
