// Runs a script on MicroPython's WebAssembly build, whose small integers have 31 bits as a board's do.
// usage: node wasm.mjs micropython.mjs SCRIPT [ARGUMENT ...]
// It has its own file system, so MICROPYPATH's folders and any argument that is a path are copied in.
// It collects garbage only between calls from JavaScript: a script that leaves a generator named `steps`
// has it run to its end, and a `gc.collect()` takes effect at the next `yield`.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [module, script, ...rest] = process.argv.slice(2);
const { loadMicroPython } = await import(pathToFileURL(module));
const micropython = await loadMicroPython({ heapsize: 16 << 20 });

function copyIn(path) {
  if (statSync(path).isDirectory()) {
    for (const name of readdirSync(path)) if (name !== "__pycache__") copyIn(join(path, name));
  } else {
    micropython.FS.mkdirTree(dirname(path));
    micropython.FS.writeFile(path, readFileSync(path));
  }
  return path;
}

const folders = (process.env.MICROPYPATH ?? "").split(":").filter(existsSync).map((path) => copyIn(resolve(path)));
const argv = [script, ...rest].map((word) => (existsSync(word) ? copyIn(resolve(word)) : word));
try {
  micropython.runPython(`import sys; sys.path[:0] = ${JSON.stringify(folders)}; sys.argv[:] = ${JSON.stringify(argv)}`);
  micropython.runPython(readFileSync(script, "utf8"));
  micropython.runPython("steps = globals().get('steps', iter(()))");
  const step = () => micropython.runPython("busy = any(True for _ in steps)");
  do step(); while (micropython.globals.get("busy"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
