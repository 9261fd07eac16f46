// Runs in the browser: draws a texture's levels side by side and its layers in rows, at 1:1.

import * as THREE from "three";
import { loadFile, readPixels, renderer } from "/stage.mjs";

const uniforms = { map: { value: null }, level: { value: 0 }, layer: { value: 0 } };

function quadFor(sampler, coordinates) {
  const material = new THREE.ShaderMaterial({
    uniforms,
    vertexShader: "out vec2 at; void main() { at = uv; gl_Position = vec4(position, 1.0); }",
    fragmentShader: `
      in vec2 at;
      uniform ${sampler} map;
      uniform float level, layer;
      void main() { gl_FragColor = textureLod(map, ${coordinates}, level); }`,
    blending: THREE.NoBlending,
  });
  const quad = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
  quad.frustumCulled = false;
  return quad;
}
const single = quadFor("sampler2D", "at");
const layered = quadFor("sampler2DArray", "vec3(at, layer)");
renderer.autoClear = false;

// Returns the name of the GPU's format, and the sampled values. The job gives each level's size.
export async function draw(job) {
  const { sizes, layers } = job;
  const texture = await loadFile(job);
  const width = sizes.reduce((sum, [width]) => sum + width, 0);
  const top = sizes[0][1];
  const options = { type: THREE.FloatType, depthBuffer: false };
  const target = new THREE.WebGLRenderTarget(width, layers * top, options);
  uniforms.map.value = texture;
  for (let layer = 0; layer < layers; layer++) {
    let left = 0;
    for (const [level, [width, height]] of sizes.entries()) {
      uniforms.level.value = level;
      uniforms.layer.value = layer;
      target.viewport.set(left, layer * top, width, height);
      renderer.setRenderTarget(target);
      renderer.render(layers > 1 ? layered : single, new THREE.Camera());
      left += width;
    }
  }
  const [format] = Object.entries(THREE).find(
    ([name, value]) => name.endsWith("Format") && value === texture.format,
  ) ?? ["none"];
  // A texture that fails to bind would otherwise be drawn as this one.
  texture.dispose();
  return { format, pixels: readPixels(target) };
}
