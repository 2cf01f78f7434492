//! The tests' own safety net: a real fault in the use of Vulkan must fail a test.
#![cfg(unix)]

use ash::vk;
use scoria_tests::prelude::*;

#[test]
fn a_missing_barrier_fails_the_test_that_leaves_it_out() {
    let outcome = Child::new().outcome(|| record_two_racing_writes().unwrap());
    assert!(outcome.status.unwrap().success(), "{outcome:?}");
    let complaint = outcome.verdict().err().unwrap_or_default();
    assert_eq!(complaint.contains("SYNC-HAZARD-WRITE"), scoria_tests::validating(), "{complaint}");
}

fn record_two_racing_writes() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: each handle is live and of this device, and the racing commands are never submitted.
    unsafe {
        let entry = ash::Entry::load()?;
        let instance = entry.create_instance(&Default::default(), None)?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let wish = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device =
            instance.create_device(instance.enumerate_physical_devices()?[0], &wish, None)?;

        let wish =
            vk::BufferCreateInfo::default().size(64).usage(vk::BufferUsageFlags::TRANSFER_DST);
        let buffer = device.create_buffer(&wish, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let wish = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(needs.memory_type_bits.trailing_zeros());
        device.bind_buffer_memory(buffer, device.allocate_memory(&wish, None)?, 0)?;

        let pool = device.create_command_pool(&Default::default(), None)?;
        let wish =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&wish)?[0];
        device.begin_command_buffer(commands, &Default::default())?;
        device.cmd_fill_buffer(commands, buffer, 0, 64, 1);
        device.cmd_fill_buffer(commands, buffer, 0, 64, 2);
        // Its threads outlive this function, so the driver must stay loaded.
        std::mem::forget(entry);
    }
    Ok(())
}
