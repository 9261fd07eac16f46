// Runs Khronos's glTF validator on each model on the command line, and prints its errors as JSON.

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const validator = createRequire(import.meta.url)(
  join(process.env.OXEL_NODE_MODULES, "gltf-validator"),
);

const errors = [];
for (const file of process.argv.slice(2)) {
  const read = async (path) => new Uint8Array(await readFile(path));
  const { issues } = await validator.validateBytes(await read(file), {
    externalResourceFunction: (uri) => read(join(dirname(file), decodeURIComponent(uri))),
    maxIssues: 0,
  });
  const own = issues.messages.filter(({ severity }) => severity === 0);
  errors.push(own.map(({ code, pointer }) => `${code} at ${pointer}`));
}
console.log(JSON.stringify(errors));
