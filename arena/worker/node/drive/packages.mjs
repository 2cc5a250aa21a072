// The project's installed packages, as its own files import them.

import { createRequire } from "node:module";
import { isAbsolute } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isModuleNamespaceObject } from "node:util/types";

// A web framework's bundler takes these out of the code for a server.
const ONLY_FOR_A_BUNDLER =
  /^(server-only|client-only)$|\.(css|scss|svg|png|jpe?g|webp|md|txt|html)(\?.*)?$/;

/** By the file of each package that was imported: its exports, or the `error` that it raised. */
export const loaded = new Map();

/** Imports a package. If that fails, only a use of it does, since a file may need none of it here. */
export async function load(specifier, importer) {
  let file;
  try {
    if (ONLY_FOR_A_BUNDLER.test(specifier)) return;
    file = fileFor(specifier, importer);
    if (loaded.has(file)) return;
    const isAModule = !file.endsWith(".json") && isAbsolute(file);
    const exports = isAModule ? await import(pathToFileURL(file).href) : undefined;
    // Node finds only some of the names that CommonJS exports.
    loaded.set(file, { exports: createRequire(importer).cache[file]?.exports ?? exports });
  } catch (error) {
    if (file) loaded.set(file, { error });
  }
}

/** What an `import` of the package gives, in the form that TypeScript's CommonJS expects. */
export function imported(specifier, importer) {
  if (ONLY_FOR_A_BUNDLER.test(specifier)) return { __esModule: true, default: "" };
  const file = fileFor(specifier, importer);
  if (loaded.get(file)?.error) throw loaded.get(file).error;
  const exports = loaded.get(file)?.exports ?? createRequire(importer)(file);
  if (isModuleNamespaceObject(exports) || exports?.__esModule) return exports;
  return new Proxy(
    { default: exports },
    {
      get: (own, key) => (key === "default" ? exports : exports[key]),
      ownKeys: () => Object.keys(exports),
      getOwnPropertyDescriptor: (own, key) => ({
        value: exports[key],
        enumerable: true,
        configurable: true,
      }),
    },
  );
}

/** What a `require` of the package gives. */
export function required(specifier, importer) {
  return ONLY_FOR_A_BUNDLER.test(specifier) ? {} : createRequire(importer)(specifier);
}

/** A module that `give` is asked for when it is first used. */
export function lazily(give) {
  let exports;
  const given = () => (exports ??= give());
  return new Proxy(
    {},
    {
      get: (own, key) => key === "__esModule" || (key === "then" ? undefined : given()[key]),
      ownKeys: () => Object.keys(given()),
      getOwnPropertyDescriptor: (own, key) => ({
        get: () => given()[key],
        enumerable: true,
        configurable: true,
      }),
    },
  );
}

/** The file that `import` takes, as the package's own imports do. So there is one copy of each. */
function fileFor(specifier, importer) {
  const require = createRequire(importer);
  try {
    const url = import.meta.resolve(specifier, pathToFileURL(importer));
    return require.resolve(url.startsWith("file:") ? fileURLToPath(url) : url);
  } catch {
    return require.resolve(specifier); // which adds an ending as bundlers do, or says what is missing
  }
}
