//! A Vulkan program with no window, whose frames tour what the recorder must follow.
#![expect(unsafe_code, unsafe_op_in_unsafe_fn, reason = "Vulkan is a foreign interface")]

pub mod gpu;
mod stage;

use ash::vk::{self, BufferUsageFlags as BufferUse, ImageLayout as Layout, ImageUsageFlags as Use};
use gpu::*;
use stage::*;

const DRAWN: Layout = Layout::COLOR_ATTACHMENT_OPTIMAL;
const TESTED: Layout = Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
const SAMPLED: Layout = Layout::SHADER_READ_ONLY_OPTIMAL;

/// Draws four frames, of which the last needs what fragsim lacks.
pub fn run() {
    unsafe {
        let stage = Stage::new();
        subpasses(&stage);
        submissions(&stage);
        let [color, depth] = dynamic_rendering(&stage);
        unsupported(&stage, color, depth);
    }
}

fn clear_color(float32: [f32; 4]) -> vk::ClearValue {
    vk::ClearValue { color: vk::ClearColorValue { float32 } }
}

fn clear_depth(depth: f32) -> vk::ClearValue {
    vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 } }
}

fn texels(count: u32, seed: u32) -> Vec<u32> {
    (0..count).map(|at| (at + seed).wrapping_mul(0x9e37_79b9) | 0xff00_0000).collect()
}

unsafe fn upload_texture(Stage { gpu, texture, .. }: &Stage, buffer: vk::CommandBuffer) {
    // Its rows are padded.
    let row = TEXTURE_SIDE + 3;
    let source = gpu.buffer(BufferUse::TRANSFER_SRC, &texels(row * TEXTURE_SIDE, 0));
    let regions = [vk::BufferImageCopy2::default()
        .buffer_row_length(row)
        .image_subresource(level(0))
        .image_extent(area(0, 0, TEXTURE_SIDE, TEXTURE_SIDE).extent.into())];
    let copy = vk::CopyBufferToImageInfo2::default().src_buffer(source).dst_image(texture.handle);
    let corner = |side: u32| vk::Offset3D { x: side as i32, y: side as i32, z: 1 };
    let blit = vk::ImageBlit {
        src_subresource: level(0),
        src_offsets: [Default::default(), corner(TEXTURE_SIDE)],
        dst_subresource: level(1),
        dst_offsets: [corner(TEXTURE_SIDE / 2).z(0), vk::Offset3D::default().z(1)],
    };
    let (image, layout) = (texture.handle, Layout::GENERAL);
    gpu.barrier(buffer, &[(*texture, Layout::UNDEFINED, layout)]);
    gpu.device.cmd_copy_buffer_to_image2(buffer, &copy.dst_image_layout(layout).regions(&regions));
    gpu.barrier(buffer, &[]);
    gpu.device.cmd_blit_image(buffer, image, layout, image, layout, &[blit], vk::Filter::LINEAR);
    gpu.barrier(buffer, &[(*texture, layout, SAMPLED)]);
}

/// Its attachments are the handed image, depth and the target.
unsafe fn two_subpasses(device: &ash::Device) -> (vk::RenderPass, vk::Framebuffer) {
    use vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store};
    let attachment = |format, load, store, last| {
        let it = vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1);
        it.load_op(load).store_op(store).stencil_load_op(Load::DONT_CARE).final_layout(last)
    };
    let attachments = [
        attachment(COLOR, Load::CLEAR, Store::DONT_CARE, SAMPLED),
        attachment(DEPTH, Load::CLEAR, Store::STORE, TESTED),
        attachment(COLOR, Load::DONT_CARE, Store::STORE, DRAWN),
    ];
    let [handed, depth, input, target] = [(0, DRAWN), (1, TESTED), (0, SAMPLED), (2, DRAWN)]
        .map(|(attachment, layout)| [vk::AttachmentReference { attachment, layout }]);
    let subpasses = [
        vk::SubpassDescription::default()
            .color_attachments(&handed)
            .depth_stencil_attachment(&depth[0]),
        vk::SubpassDescription::default().color_attachments(&target).input_attachments(&input),
    ];
    let dependencies = [vk::SubpassDependency::default()
        .dst_subpass(1)
        .src_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
        .dst_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_access_mask(vk::AccessFlags::INPUT_ATTACHMENT_READ)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    let pass = device.create_render_pass(&info.dependencies(&dependencies), None).unwrap();

    let image = |usage, formats| {
        let it = vk::FramebufferAttachmentImageInfo::default().usage(usage).view_formats(formats);
        it.width(SIDE).height(SIDE).layer_count(1)
    };
    let images = [
        image(Use::COLOR_ATTACHMENT | Use::INPUT_ATTACHMENT, &[COLOR]),
        image(Use::DEPTH_STENCIL_ATTACHMENT, &[DEPTH]),
        image(Use::COLOR_ATTACHMENT | Use::TRANSFER_SRC | Use::TRANSFER_DST, &[COLOR]),
    ];
    let mut images =
        vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&images);
    let info = vk::FramebufferCreateInfo::default().flags(vk::FramebufferCreateFlags::IMAGELESS);
    let info = info.render_pass(pass).attachment_count(3).width(SIDE).height(SIDE).layers(1);
    (pass, device.create_framebuffer(&info.push_next(&mut images), None).unwrap())
}

/// Frame 0: an upload, a blit, a secondary command buffer and an input attachment.
unsafe fn subpasses(stage: &Stage) {
    let (gpu, device) = (&stage.gpu, &stage.gpu.device);
    let (pass, framebuffer) = two_subpasses(device);
    let look = |color, index| Look { color, subpass: Some((pass, index)), ..Look::default() };
    let textured = stage.pipeline(look("texture(picture, uv) * dynamic", 0));
    let lit = stage.pipeline(look("subpassLoad(earlier).bgra * inlined", 1));
    let secondary = gpu.record(Some(pass), |buffer| {
        stage.bind(buffer, textured, 1);
        gpu.labelled(buffer, c"near", || stage.quad(buffer, [-0.75, -0.75, 1.0, 0.3]));
        stage.bind(buffer, textured, 2);
        gpu.labelled(buffer, c"far", || stage.quad(buffer, [-0.25, -0.25, 1.0, 0.6]));
        stage.quad(buffer, [0.5, -0.75, 0.25, 0.6]);
    });
    gpu.run(gpu.record(None, |buffer| {
        upload_texture(stage, buffer);
        let views = [stage.handed.view, stage.depth.view, stage.target.view];
        let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
        let clears = [clear_color([0.3, 0.2, 0.1, 1.0]), clear_depth(1.0)];
        let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
        let begin =
            begin.render_area(area(0, 0, SIDE, SIDE)).clear_values(&clears).push_next(&mut views);
        gpu.labelled(buffer, c"deferred", || {
            device.cmd_begin_render_pass(
                buffer,
                &begin,
                vk::SubpassContents::SECONDARY_COMMAND_BUFFERS,
            );
            device.cmd_execute_commands(buffer, &[secondary]);
            device.cmd_next_subpass(buffer, vk::SubpassContents::INLINE);
            stage.bind(buffer, lit, 0);
            gpu.labelled(buffer, c"light", || stage.quad(buffer, [-1.0, -1.0, 2.0, 0.0]));
            device.cmd_end_render_pass(buffer);
        });
        stage.read_back(buffer);
    }));
}

/// Frame 1: over the last frame's colour and depth, with data that changes between submissions.
unsafe fn submissions(stage: &Stage) {
    let (gpu, device) = (&stage.gpu, &stage.gpu.device);
    // The uniforms lie deep in a large buffer, and another buffer shares their memory.
    let (memory, offset) = (gpu.memory(1 << 22), 1 << 21);
    let whole = gpu.buffer_in(memory, 0, 1 << 22, BufferUse::TRANSFER_DST);
    let uniforms = gpu.buffer_in(memory, offset, 256, BufferUse::UNIFORM_BUFFER);
    let linear = square(COLOR, 1, Use::SAMPLED).tiling(vk::ImageTiling::LINEAR);
    let linear = gpu.image(linear.initial_layout(Layout::PREINITIALIZED));
    let pipeline =
        stage.pipeline(Look { color: "pushed + texture(pushed_picture, uv)", ..Look::default() });
    let column = |buffer, x: i32| {
        stage.draw_over(buffer, area(x, 4, 10, 56), || {
            stage.bind(buffer, pipeline, 0);
            device.cmd_set_scissor_with_count(buffer, &[area(x, 4, 10, 56)]);
            stage.push(buffer, uniforms, stage.sampled(linear, Layout::GENERAL));
            stage.quad(buffer, [-1.0, -1.0, 2.0, 0.5]);
        });
    };

    gpu.write(memory, offset, &[0.5f32, 0.0, 0.0, 1.0]);
    gpu.write(linear.memory, 0, &[0x40_0000u32]);
    gpu.run(gpu.record(None, |buffer| {
        gpu.barrier(buffer, &[(linear, Layout::PREINITIALIZED, Layout::GENERAL)]);
        column(buffer, 2);
    }));
    gpu.write(memory, offset, &[0.0f32, 0.5, 0.0, 1.0]);
    gpu.write(linear.memory, 0, &[0xc0_0000u32]);
    gpu.run(gpu.record(None, |buffer| {
        column(buffer, 18);
        gpu.barrier(buffer, &[]);
        device.cmd_update_buffer(
            buffer,
            whole,
            offset,
            bytemuck::cast_slice(&[0.9f32, 0.9, 0.0, 1.0]),
        );
        column(buffer, 34);
    }));

    // The last batch waits for another thread, which changes its data first.
    let mut timeline =
        vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let semaphore =
        device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut timeline), None);
    let semaphores = [semaphore.unwrap()];
    let buffers = [gpu.record(None, |buffer| {
        column(buffer, 50);
        stage.read_back(buffer);
    })];
    let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
    let batch = vk::SubmitInfo::default()
        .wait_semaphores(&semaphores)
        .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
    device
        .queue_submit(
            gpu.queue,
            &[batch.command_buffers(&buffers).push_next(&mut values)],
            vk::Fence::null(),
        )
        .unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| unsafe {
            gpu.write(memory, offset, &[0.9f32, 0.1, 0.1, 1.0]);
            device
                .signal_semaphore(
                    &vk::SemaphoreSignalInfo::default().semaphore(semaphores[0]).value(1),
                )
                .unwrap();
        });
    });
    device.queue_wait_idle(gpu.queue).unwrap();
}

unsafe fn begin_multisampled(stage: &Stage, buffer: vk::CommandBuffer, [color, depth]: [Image; 2]) {
    let colors = [vk::RenderingAttachmentInfo::default()
        .image_view(color.view)
        .image_layout(DRAWN)
        .resolve_mode(vk::ResolveModeFlags::AVERAGE)
        .resolve_image_view(stage.target.view)
        .resolve_image_layout(DRAWN)];
    let depth = vk::RenderingAttachmentInfo::default()
        .image_view(depth.view)
        .image_layout(TESTED)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .store_op(vk::AttachmentStoreOp::DONT_CARE)
        .clear_value(clear_depth(1.0));
    let info = vk::RenderingInfo::default().render_area(area(0, 0, SIDE, SIDE)).layer_count(1);
    stage
        .gpu
        .device
        .cmd_begin_rendering(buffer, &info.color_attachments(&colors).depth_attachment(&depth));
}

/// Frame 2: multisampling, clears inside a pass, and indirect and multiple draws.
unsafe fn dynamic_rendering(stage: &Stage) -> [Image; 2] {
    let (gpu, device) = (&stage.gpu, &stage.gpu.device);
    let targets = [(COLOR, Use::COLOR_ATTACHMENT), (DEPTH, Use::DEPTH_STENCIL_ATTACHMENT)].map(
        |(format, usage)| {
            gpu.image(square(format, SIDE, usage).samples(vk::SampleCountFlags::TYPE_4))
        },
    );
    let color = "mix(tint, texture(picture, uv), 0.25)";
    let pipeline = stage.pipeline(Look { color, is_multisampled: true, ..Look::default() });
    // Three indexed draws, of which the count allows two. Both are set by commands of the frame.
    let records: [[u32; 5]; 3] = [[4, 2, 2, 0, 0], [4, 1, 2, 4, 2], [4, 3, 2, 4, 0]];
    let source = gpu.buffer(BufferUse::TRANSFER_SRC, &records);
    let indirect = gpu.buffer(BufferUse::INDIRECT_BUFFER | BufferUse::TRANSFER_DST, &[0u32; 16]);
    gpu.run(gpu.record(None, |buffer| {
        let clear = |color, rect| {
            let it = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR);
            let rect = vk::ClearRect::default().rect(rect).layer_count(1);
            device.cmd_clear_attachments(buffer, &[it.clear_value(clear_color(color))], &[rect]);
        };
        device.cmd_copy_buffer(
            buffer,
            source,
            indirect,
            &[vk::BufferCopy::default().dst_offset(4).size(60)],
        );
        device.cmd_fill_buffer(buffer, indirect, 0, 4, 2);
        gpu.barrier(
            buffer,
            &[(targets[0], Layout::UNDEFINED, DRAWN), (targets[1], Layout::UNDEFINED, TESTED)],
        );
        begin_multisampled(stage, buffer, targets);
        clear([0.0, 0.2, 0.4, 1.0], area(0, 0, SIDE, SIDE));
        stage.bind(buffer, pipeline, 0);
        stage.place(buffer, [-0.9, -0.9, 0.55, 0.5]);
        device.cmd_draw_indexed_indirect_count(buffer, indirect, 4, indirect, 0, 3, 20);
        clear([1.0, 0.6, 0.0, 1.0], area(12, 12, 40, 8));
        stage.place(buffer, [-0.5, -0.6, 1.3, 0.7]);
        let draws =
            [0, 4].map(|first_vertex| vk::MultiDrawInfoEXT { first_vertex, vertex_count: 3 });
        (gpu.multi_draw.fp().cmd_draw_multi_ext)(buffer, 2, draws.as_ptr(), 1, 0, 8);
        device.cmd_set_rasterizer_discard_enable(buffer, true);
        stage.quad(buffer, [-1.0, -1.0, 2.0, 0.0]);
        device.cmd_end_rendering(buffer);
        stage.read_back(buffer);
    }));
    targets
}

/// A compute shader that does nothing.
#[rustfmt::skip]
const EMPTY_COMPUTE: &[u32] = &[
    0x0723_0203, 0x0001_0000, 0, 5, 0,
    2 << 16 | 17, 1,                                      // OpCapability Shader
    3 << 16 | 14, 0, 1,                                   // OpMemoryModel Logical GLSL450
    5 << 16 | 15, 5, 1, u32::from_le_bytes(*b"main"), 0,  // OpEntryPoint GLCompute %1
    6 << 16 | 16, 1, 17, 1, 1, 1,                         // OpExecutionMode %1 LocalSize
    2 << 16 | 19, 2,                                      // %2 = OpTypeVoid
    3 << 16 | 33, 3, 2,                                   // %3 = OpTypeFunction %2
    5 << 16 | 54, 2, 1, 0, 3,                             // %1 = OpFunction
    2 << 16 | 248, 4, 1 << 16 | 253, 1 << 16 | 56,        // OpLabel, OpReturn, OpFunctionEnd
];

/// Frame 3: a dispatch, a logic operation, and samples left by the frame before.
unsafe fn unsupported(stage: &Stage, color: Image, depth: Image) {
    let (gpu, device) = (&stage.gpu, &stage.gpu.device);
    let shader = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
    let compute = vk::ComputePipelineCreateInfo::default().layout(stage.layout);
    let compute = compute.stage(shader.module(gpu.module_of(EMPTY_COMPUTE)).name(c"main"));
    let compute = device.create_compute_pipelines(Default::default(), &[compute], None).unwrap()[0];
    let look =
        |logic_op| Look { color: "tint", is_multisampled: true, logic_op, ..Look::default() };
    let [plain, inverting] = [None, Some(vk::LogicOp::INVERT)].map(|op| stage.pipeline(look(op)));
    gpu.run(gpu.record(None, |buffer| {
        device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, compute);
        device.cmd_dispatch(buffer, 1, 1, 1);
        gpu.barrier(buffer, &[]);
        begin_multisampled(stage, buffer, [color, depth]);
        stage.bind(buffer, plain, 0);
        stage.quad(buffer, [-0.5, -0.5, 1.0, 0.5]);
        stage.bind(buffer, inverting, 0);
        gpu.labelled(buffer, c"cursor", || stage.quad(buffer, [0.0, 0.0, 0.25, 0.1]));
        device.cmd_end_rendering(buffer);
        stage.read_back(buffer);
    }));
}
