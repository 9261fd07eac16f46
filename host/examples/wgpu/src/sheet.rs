//! Draws a texture's levels from left to right and its layers from top to bottom, at 1:1.

use crate::texture::Result;

/// Draws `texture` into a new texture of `format`.
pub fn draw(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    texture: &wgpu::Texture,
    format: wgpu::TextureFormat,
) -> wgpu::Texture {
    let shader = device.create_shader_module(wgpu::include_wgsl!("sheet.wgsl"));
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &shader,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module: &shader,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let view = texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..Default::default()
    });
    let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    });
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[
            wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::TextureView(&view),
            },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
        ],
    });

    let levels = Vec::from_iter(
        (0..texture.mip_level_count())
            .map(|level| texture.size().mip_level_size(level, texture.dimension())),
    );
    let sheet = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: levels.iter().map(|level| level.width).sum(),
            height: texture.height() * texture.depth_or_array_layers(),
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &sheet.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    let mut image = 0;
    for layer in 0..texture.depth_or_array_layers() {
        let top = (layer * texture.height()) as f32;
        let mut left = 0.0;
        for level in &levels {
            pass.set_viewport(left, top, level.width as f32, level.height as f32, 0.0, 1.0);
            pass.draw(0..3, image..image + 1);
            left += level.width as f32;
            image += 1;
        }
    }
    drop(pass);
    queue.submit([encoder.finish()]);
    sheet
}

/// Returns the texels of `sheet`, row by row.
pub fn read(device: &wgpu::Device, queue: &wgpu::Queue, sheet: &wgpu::Texture) -> Result<Vec<u8>> {
    let row = sheet.width() * sheet.format().block_copy_size(None).ok_or("not a colour format")?;
    let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(pitch) * u64::from(sheet.height()),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    let target = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    encoder.copy_texture_to_buffer(sheet.as_image_copy(), target, sheet.size());
    queue.submit([encoder.finish()]);

    // If the mapping fails, `get_mapped_range` says so.
    buffer.map_async(wgpu::MapMode::Read, .., |_| ());
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let bytes = buffer.get_mapped_range(..)?;
    Ok(bytes.chunks(pitch as usize).flat_map(|padded| &padded[..row as usize]).copied().collect())
}
