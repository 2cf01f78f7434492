//! On the CPU, buffers past 2 GiB take code with 64-bit offsets. Only a few pages are touched.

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
