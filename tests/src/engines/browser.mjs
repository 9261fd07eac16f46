// Has Chromium draw each job in jobs.json with the module that the command line names, and prints
// the results as JSON. It serves the current folder, the modules and three.js on localhost.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";

const modules = process.env.OXEL_NODE_MODULES;
if (!modules) {
  throw new Error("set OXEL_NODE_MODULES to a node_modules folder with three and playwright-core");
}
const { chromium } = createRequire(import.meta.url)(join(modules, "playwright-core"));

const imports = { three: "/three/build/three.module.js", "three/addons/": "/three/examples/jsm/" };
const html = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>`;

// The manual's code blocks make up a module, so that what it prints is what is tested.
const manual = await readFile(new URL("../../../docs/engines.md", import.meta.url), "utf8");
const recipes = [...manual.matchAll(/^```js$(.*?)^```$/gms)].map(([, code]) => code).join("");

function read(path) {
  if (path.endsWith(".mjs")) {
    return path === "/recipes.mjs" ? recipes : readFile(new URL(`.${path}`, import.meta.url));
  }
  return path === "/" ? html : readFile(join(path.startsWith("/three/") ? modules : ".", path));
}

const server = createServer(async (request, response) => {
  const path = decodeURI(new URL(request.url, "http://localhost").pathname);
  try {
    const body = await read(path);
    response.writeHead(200, {
      "content-type": path.endsWith("js") ? "text/javascript" : "text/html",
    });
    response.end(body);
  } catch {
    response.writeHead(404).end();
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");

const browser = await chromium.launch({
  executablePath: process.env.OXEL_CHROMIUM ?? "/usr/bin/chromium",
  args: [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
  ],
});
try {
  const page = await browser.newPage();
  page.on("console", (message) => console.error(message.text()));
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const jobs = JSON.parse(await readFile("jobs.json", "utf8"));
  const drawAll = async ([module, jobs]) => {
    const { draw } = await import(`/${module}`);
    const results = [];
    for (const job of jobs) {
      results.push(await draw(job).catch((error) => ({ error: String(error) })));
    }
    return JSON.stringify(results);
  };
  console.log(await page.evaluate(drawAll, [process.argv[2], jobs]));
} finally {
  await browser.close();
  server.close();
}
