// Has Tint, the compiler of Chromium's WebGPU, check every .wgsl file in a folder.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "webgpu";

const gpu = create(["backend=null"]);
const adapter = await gpu.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: ["subgroups"] });
device.pushErrorScope("validation");
let failures = 0;
for (const name of readdirSync(process.argv[2])) {
  const code = readFileSync(join(process.argv[2], name), "utf8");
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  for (const { type, lineNum, message } of messages) {
    console.error(`${name}:${lineNum}: ${type}: ${message}\n    ${code.split("\n")[lineNum - 1]}`);
  }
  failures += messages.length;
}
device.destroy();
process.exit(failures ? 1 : 0);
