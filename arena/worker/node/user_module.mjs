// Loads a user's TypeScript or JavaScript file, wherever it is and whatever kind of module it is.

import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { build } from "esbuild"; // tsx brings it

import { jsonSchemaOf } from "./schemas.mjs";

const HERE = dirname(fileURLToPath(import.meta.url));
const IMPORT_REQUIRE = 'import { createRequire as requireFrom } from "node:module";';
const loaded = new Map();

/**
 * Gives its `members`, the `files` and `packages` that it is made of, and its Zod's `converter`.
 * `sites` are folders with packages that neither the project nor this environment may have.
 */
export function loadModule({ file, env, sites = [] }) {
  Object.assign(process.env, env); // a client that is built on import insists on some key
  const key = JSON.stringify([file, sites]);
  if (!loaded.has(key)) loaded.set(key, load(inTheCopy(file), [HERE, ...sites]));
  return loaded.get(key);
}

/** As in arena/worker/user_code.py. */
function inTheCopy(file) {
  const [root, copy] = JSON.parse(process.env.ARENA_COPY ?? "[]");
  return root && file.startsWith(root + sep) ? copy + file.slice(root.length) : file;
}

async function load(file, pinned) {
  const { members, ...madeOf } = await run(file, pinned);
  const withCommonJs = { ...(isPlainObject(members.default) && members.default), ...members };
  return { members: withCommonJs, ...madeOf, converter: async (schema) => jsonSchemaOf(schema, file) };
}

function isPlainObject(value) {
  return value?.constructor === Object && !value._zod;
}

/**
 * Imports a file. The user's own files are joined into one module, and packages are imported where
 * they lie.
 */
async function run(file, pinned) {
  const contents = `export * as members from ${JSON.stringify(file)}`;
  const folder = dirname(file);
  const packages = new Set();
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: folder },
    absWorkingDir: folder,
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
    metafile: true,
    logLevel: "silent",
    plugins: [{ name: "packages", setup: (bundler) => leavePackagesOut(bundler, pinned, packages) }],
    define: {
      "import.meta.url": JSON.stringify(pathToFileURL(file).href),
      __dirname: JSON.stringify(folder),
    },
    banner: { js: `${IMPORT_REQUIRE} const require = requireFrom(${JSON.stringify(file)});` },
  });
  const joined = join(mkdtempSync(join(tmpdir(), "module-")), "joined.mjs");
  writeFileSync(joined, outputFiles[0].text);
  const { members } = await import(pathToFileURL(joined).href);
  const inputs = Object.keys(metafile.inputs).filter((name) => name !== "<stdin>");
  return { members, files: inputs.map((name) => resolve(folder, name)), packages: [...packages].sort() };
}

/** A package is the project's own if it has one, and otherwise the first `pinned` folder's. */
function leavePackagesOut(bundler, pinned, names) {
  // It raises wherever a web framework's bundler has not taken it out.
  bundler.onResolve({ filter: /^server-only$/ }, () => ({ path: "node:os", external: true }));
  bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
    if (pluginData) return undefined; // this plugin's own question
    const from = (folder) => bundler.resolve(path, { kind, resolveDir: folder, pluginData: true });
    let found = await from(resolveDir);
    for (const folder of pinned) {
      if (found.errors.length > 0) found = await from(folder);
    }
    if (found.errors.length > 0 || !found.path.includes(`${sep}node_modules${sep}`)) return undefined;
    names.add(path.match(/^(@[^/]+\/)?[^/]+/)[0]);
    const isRequired = kind === "require-call";
    return { path: isRequired ? found.path : pathToFileURL(found.path).href, external: true };
  });
}
