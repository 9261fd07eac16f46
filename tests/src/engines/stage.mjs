// Runs in the browser: the renderer, the manual's recipes, and the ways to load a file.

import * as THREE from "three";
import { DDSLoader } from "three/addons/loaders/DDSLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

export const renderer = new THREE.WebGLRenderer();
renderer.setClearColor(0, 0);
globalThis.renderer = renderer;
export const recipes = await import("/recipes.mjs");

// Returns a loader that believes the GPU has only the format `target`, such as "astc".
function loaderFor(target) {
  const loader = new KTX2Loader().setWorkerLimit(1).detectSupport(renderer);
  for (const key of Object.keys(loader.workerConfig)) {
    loader.workerConfig[key] = key === `${target}Supported`;
  }
  return loader;
}
const limited = {};

// Loads `file` with the recipe that `load` names. With "bare", three.js's loader gets no help.
export async function loadFile({ file, load, argument }) {
  if (load === "bare") {
    return (file.endsWith(".dds") ? new DDSLoader() : recipes.ktx2).loadAsync(file);
  }
  if (load === "transcode") {
    limited[argument] ??= loaderFor(argument);
    return limited[argument].loadAsync(file);
  }
  return recipes[load](file, argument);
}

// Returns the floats of a render target, with the faces of a cube one after another.
export function readPixels(target) {
  const { width, height } = target;
  const faces = target.isWebGLCubeRenderTarget ? 6 : 1;
  const length = 4 * width * height;
  const floats = new Float32Array(faces * length);
  for (let face = 0; face < faces; face++) {
    const part = floats.subarray(face * length, (face + 1) * length);
    renderer.readRenderTargetPixels(target, 0, 0, width, height, part, face);
  }
  target.dispose();
  return new Uint8Array(floats.buffer).toBase64();
}
