@group(0) @binding(0) var map: texture_2d_array<f32>;
@group(0) @binding(1) var trilinear: sampler;

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) image: u32,
}

// One triangle covers the viewport. The first row of a texture is at the top, where v is 0.
@vertex
fn vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) image: u32) -> Vertex {
    let uv = 2.0 * vec2f(f32(corner & 1u), f32(corner >> 1u));
    return Vertex(vec4f(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv, image);
}

// The images are numbered by layer, and then by level.
@fragment
fn fragment(vertex: Vertex) -> @location(0) vec4f {
    let levels = textureNumLevels(map);
    let level = f32(vertex.image % levels);
    return textureSampleLevel(map, trilinear, vertex.uv, vertex.image / levels, level);
}
