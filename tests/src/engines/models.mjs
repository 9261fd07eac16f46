// Runs in the browser: loads glTF models, and draws each under the same lights from the same side.

import * as THREE from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

const renderer = new THREE.WebGLRenderer({ alpha: true });
const room = new THREE.PMREMGenerator(renderer).fromScene(new RoomEnvironment(), 0.04, 0.1, 100, {
  size: 64,
});
const loader = new GLTFLoader().setKTX2Loader(new KTX2Loader().detectSupport(renderer));

function render(model, side) {
  const scene = new THREE.Scene();
  scene.environment = room.texture;
  scene.environmentIntensity = 0.4;
  const sun = new THREE.DirectionalLight(0xffffff, 1.5);
  sun.position.set(1, 1, 2);
  scene.add(model, sun);

  const { center, radius } = new THREE.Box3()
    .setFromObject(model)
    .getBoundingSphere(new THREE.Sphere());
  const camera = new THREE.PerspectiveCamera(40, 1, radius, 5 * radius);
  camera.position
    .set(0.3, 0.3, 1)
    .setLength(2.4 * radius)
    .add(center);
  camera.lookAt(center);

  renderer.setSize(side, side);
  renderer.render(scene, camera);
  const gl = renderer.getContext();
  const pixels = new Uint8Array(4 * side * side);
  gl.readPixels(0, 0, side, side, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return pixels.toBase64();
}

// Returns the RGBA8 pixels, bottom row first, and how many compressed textures the materials have.
// A job may name a material's map to draw without.
export async function draw({ file, side, without }) {
  const { scene } = await loader.loadAsync(file);
  const compressed = new Set();
  scene.traverse(({ material = {} }) => {
    if (without) {
      material[without] = null;
    }
    for (const map of Object.values(material).filter((value) => value?.isCompressedTexture)) {
      compressed.add(map.source);
    }
  });
  return { compressed: compressed.size, pixels: render(scene, side) };
}
