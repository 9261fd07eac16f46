// Runs in the browser: draws a texture in use, with three.js's own materials and lights.

import * as THREE from "three";
import { loadFile, readPixels, recipes, renderer } from "/stage.mjs";

const floats = { type: THREE.FloatType };

// Draws a plane that fills the view, bottom row first.
function drawPlane(material, { side, light = [0, 0, 1] }) {
  const sun = new THREE.DirectionalLight(0xffffff, Math.PI);
  sun.position.set(...light);
  const scene = new THREE.Scene().add(new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material), sun);
  const target = new THREE.WebGLRenderTarget(side, side, floats);
  renderer.setRenderTarget(target);
  renderer.render(scene, new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1));
  return readPixels(target);
}

// Draws the view in every direction, as a cube. With a material, the camera is at the centre of a
// sphere, so each pixel reflects the opposite direction.
function drawAround(scene, material, { side }) {
  if (material) {
    material.side = THREE.BackSide;
    scene.add(new THREE.Mesh(new THREE.SphereGeometry(1, 48, 24), material));
  }
  const target = new THREE.WebGLCubeRenderTarget(side, floats);
  new THREE.CubeCamera(0.1, 10, target).update(renderer, scene);
  return readPixels(target);
}

// Each way to put a sky in a scene or a material. The first three are the manual's.
const shows = {
  panorama: recipes.showPanorama,
  cube: recipes.showCube,
  prefiltered: (_, cube, material) => recipes.usePrefiltered(material, cube),
  mappingOnly(scene, texture) {
    texture.mapping = THREE.EquirectangularReflectionMapping;
    scene.background = texture;
  },
  flagsOnly(_, cube, material) {
    material.envMap = Object.assign(cube, { isRenderTargetTexture: true, isPMREMTexture: true });
  },
  background: (scene, background) => Object.assign(scene, { background }),
  environment: (scene, environment) => Object.assign(scene, { environment }),
  mappedEnvironment(scene, texture) {
    scene.environment = Object.assign(texture, { mapping: THREE.CubeReflectionMapping });
  },
  envMap: (_, envMap, material) => Object.assign(material, { envMap }),
};

function drawSky(texture, material, job) {
  const scene = new THREE.Scene();
  shows[job.show](scene, texture, material);
  return drawAround(scene, material, job);
}

const scenes = {
  cutOut: (map, job) => drawPlane(new THREE.MeshBasicMaterial({ map, alphaTest: 0.5 }), job),
  lit: (normalMap, job) => drawPlane(new THREE.MeshLambertMaterial({ normalMap }), job),
  sky: (texture, job) => drawSky(texture, null, job),
  mirror: (texture, job) => drawSky(texture, new THREE.MeshBasicMaterial(), job),
  metal(texture, job) {
    const material = new THREE.MeshStandardMaterial({ metalness: 1, roughness: job.roughness });
    return drawSky(texture, material, job);
  },
};

export async function draw(job) {
  const texture = await loadFile(job);
  const pixels = scenes[job.scene](texture, job);
  texture.dispose();
  return { pixels };
}
