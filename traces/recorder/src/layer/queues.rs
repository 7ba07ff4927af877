//! Submissions and presents. Each batch of a call is passed on by itself.

use super::capture::Batch;
use super::chain::{self, Allocator, slice};
use super::{Device, lock};
use crate::program::Op;
use crate::schedule::Ordering;
use crate::translate::Picture;
use crate::{Supported, refuse};
use ash::vk;

/// The fence goes with the last batch.
fn each_batch<Info>(
    infos: &[Info],
    fence: vk::Fence,
    mut submit: impl FnMut(&Info, vk::Fence) -> vk::Result,
) -> vk::Result {
    let fences = (1..).map(|count| if count == infos.len() { fence } else { vk::Fence::null() });
    let mut results = infos.iter().zip(fences).map(|(info, fence)| submit(info, fence));
    results.find(|&result| result != vk::Result::SUCCESS).unwrap_or(vk::Result::SUCCESS)
}

unsafe fn batch(queue: vk::Queue, info: &vk::SubmitInfo) -> Batch {
    let values =
        chain::find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
    let points = |semaphores: &[vk::Semaphore], values: &[u64]| {
        semaphores.iter().copied().zip(values.iter().copied()).collect()
    };
    let protected = chain::find::<vk::ProtectedSubmitInfo>(info.p_next);
    let ordering = Ordering {
        queue,
        waits: points(
            slice(info.p_wait_semaphores, info.wait_semaphore_count),
            slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count),
        ),
        signals: points(
            slice(info.p_signal_semaphores, info.signal_semaphore_count),
            slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count),
        ),
    };
    Batch {
        ordering,
        buffers: slice(info.p_command_buffers, info.command_buffer_count).into(),
        presented: None,
        supported: supported(protected.is_some_and(|it| it.protected_submit != 0), info.p_next),
    }
}

unsafe fn batch2(queue: vk::Queue, info: &vk::SubmitInfo2) -> Batch {
    let points = |first: *const vk::SemaphoreSubmitInfo, count| {
        slice(first, count).iter().map(|it| (it.semaphore, it.value)).collect()
    };
    let buffers = slice(info.p_command_buffer_infos, info.command_buffer_info_count);
    let ordering = Ordering {
        queue,
        waits: points(info.p_wait_semaphore_infos, info.wait_semaphore_info_count),
        signals: points(info.p_signal_semaphore_infos, info.signal_semaphore_info_count),
    };
    Batch {
        ordering,
        buffers: buffers.iter().map(|it| it.command_buffer).collect(),
        presented: None,
        supported: supported(info.flags.contains(vk::SubmitFlags::PROTECTED), info.p_next),
    }
}

unsafe fn supported(is_protected: bool, chain: *const std::ffi::c_void) -> Supported {
    refuse([(is_protected, "protected memory")]).and(chain::known(chain))
}

impl Device {
    /// The picture is copied by a batch that takes the present's semaphores and signals them again.
    unsafe fn present(&self, queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
        let swapchains =
            &self.objects().swapchains.get(&*info.p_swapchains).map(|it| it.images.clone());
        let image = swapchains.as_ref().and_then(|images| images.get(&*info.p_image_indices));
        let picture = Picture { image: image.copied().unwrap_or_default(), level: 0, layer: 0 };
        let ordering = Ordering { queue, ..Default::default() };
        let batch =
            Batch { ordering, buffers: Vec::new(), presented: Some(picture), supported: Ok(()) };
        self.submit(batch, |buffers| {
            if buffers.is_empty() {
                return vk::Result::SUCCESS;
            }
            let semaphores = slice(info.p_wait_semaphores, info.wait_semaphore_count);
            let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; semaphores.len()];
            let copy = vk::SubmitInfo::default()
                .wait_semaphores(semaphores)
                .wait_dst_stage_mask(&stages)
                .command_buffers(buffers)
                .signal_semaphores(semaphores);
            (self.calls.fp_v1_0().queue_submit)(queue, 1, &copy, vk::Fence::null())
        })
    }

    fn label(&self, queue: vk::Queue, op: Op) {
        lock(&self.capture).labels.entry(queue).or_default().follow(&op);
    }
}

hooks! { HOOKS: |device, next|
    vkQueueSubmit(
        queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo, fence: vk::Fence
    ) -> vk::Result {
        if count == 0 {
            return next(queue, count, infos, fence);
        }
        each_batch(slice(infos, count), fence, |info, fence| {
            device.submit(batch(queue, info), |buffers| {
                next(queue, 1, &info.command_buffers(buffers), fence)
            })
        })
    }
    vkQueueSubmit2(
        queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo2, fence: vk::Fence
    ) -> vk::Result {
        if count == 0 {
            return next(queue, count, infos, fence);
        }
        each_batch(slice(infos, count), fence, |info, fence| {
            device.submit(batch2(queue, info), |buffers| {
                if buffers.len() == info.command_buffer_info_count as usize {
                    return next(queue, 1, info, fence);
                }
                let buffers = Vec::from_iter(
                    buffers
                        .iter()
                        .map(|&it| vk::CommandBufferSubmitInfo::default().command_buffer(it)),
                );
                // The signals must wait for the recorder's copies too.
                let signals =
                    slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count);
                let signals = Vec::from_iter(
                    signals.iter().map(|it| it.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)),
                );
                next(
                    queue,
                    1,
                    &info.command_buffer_infos(&buffers).signal_semaphore_infos(&signals),
                    fence,
                )
            })
        })
    }
    vkQueuePresent(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
        match device.present(queue, info) {
            vk::Result::SUCCESS => next(queue, info),
            error => error,
        }
    }
    vkQueueBeginDebugUtilsLabel(queue: vk::Queue, label: &vk::DebugUtilsLabelEXT) {
        device.label(queue, Op::OpenLabel(chain::text(label.p_label_name)));
        next(queue, label);
    }
    vkQueueEndDebugUtilsLabel(queue: vk::Queue) {
        device.label(queue, Op::CloseLabel);
        next(queue);
    }
    vkGetDeviceQueue(handle: vk::Device, family: u32, index: u32, queue: *mut vk::Queue) {
        next(handle, family, index, queue);
        device.objects().queue_families.insert(*queue, family);
    }
    vkGetDeviceQueue2(handle: vk::Device, info: &vk::DeviceQueueInfo2, queue: *mut vk::Queue) {
        next(handle, info, queue);
        device.objects().queue_families.insert(*queue, info.queue_family_index);
    }
    vkCreateSemaphore(
        handle: vk::Device, info: &vk::SemaphoreCreateInfo, allocator: Allocator,
        created: *mut vk::Semaphore
    ) -> vk::Result {
        let result = next(handle, info, allocator, created);
        if let Some(kind) = chain::find::<vk::SemaphoreTypeCreateInfo>(info.p_next)
            && kind.semaphore_type == vk::SemaphoreType::TIMELINE
            && result == vk::Result::SUCCESS
        {
            lock(&device.capture).schedule.timelines.insert(*created, kind.initial_value);
        }
        result
    }
    vkSignalSemaphore(handle: vk::Device, info: &vk::SemaphoreSignalInfo) -> vk::Result {
        let result = next(handle, info);
        device.catch_up();
        result
    }
    vkDestroySemaphore(handle: vk::Device, semaphore: vk::Semaphore, allocator: Allocator) {
        lock(&device.capture).schedule.timelines.remove(&semaphore);
        next(handle, semaphore, allocator);
    }
}
