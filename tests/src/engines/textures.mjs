// Runs in the browser: loads textures with KTX2Loader, and draws each level at 1:1.

import * as THREE from "three";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

const renderer = new THREE.WebGLRenderer();

// The sampler decodes sRGB, so the shader encodes it again. A wrong colour space then shows.
const material = new THREE.ShaderMaterial({
  uniforms: { map: { value: null }, level: { value: 0 }, isSrgb: { value: false } },
  vertexShader: "void main() { gl_Position = vec4(position, 1.0); }",
  fragmentShader: `
    uniform sampler2D map;
    uniform int level;
    uniform bool isSrgb;
    void main() {
      vec4 texel = texelFetch(map, ivec2(gl_FragCoord.xy), level);
      gl_FragColor = isSrgb ? sRGBTransferOETF(texel) : texel;
    }`,
  blending: THREE.NoBlending,
});
const quad = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
quad.frustumCulled = false;

// Returns a loader that believes the GPU has only the format `target`, such as "astc".
function loaderFor(target) {
  const loader = new KTX2Loader().setWorkerLimit(1).detectSupport(renderer);
  for (const key of Object.keys(loader.workerConfig)) {
    loader.workerConfig[key] = key === `${target}Supported`;
  }
  return loader;
}

function drawLevel({ width, height }, level) {
  const target = new THREE.WebGLRenderTarget(width, height);
  const texels = new Uint8Array(4 * width * height);
  material.uniforms.level.value = level;
  renderer.setRenderTarget(target);
  renderer.render(quad, new THREE.Camera());
  renderer.readRenderTargetPixels(target, 0, 0, width, height, texels);
  target.dispose();
  return [...texels];
}

// Returns JSON with each job's GPU format, and the RGBA8 texels of all its levels.
export async function drawAll(jobs) {
  const loaders = {};
  const results = [];
  for (const { file, target, isSrgb } of jobs) {
    loaders[target] ??= loaderFor(target);
    const texture = await loaders[target].loadAsync(file);
    material.uniforms.map.value = texture;
    material.uniforms.isSrgb.value = isSrgb;
    const [format] = Object.entries(THREE).find(
      ([name, value]) => name.endsWith("Format") && value === texture.format,
    );
    results.push({ format, texels: texture.mipmaps.flatMap(drawLevel) });
  }
  return JSON.stringify(results);
}
