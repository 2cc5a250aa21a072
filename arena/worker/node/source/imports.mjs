// Finds the file of the project's own that an import names, as the project's bundler would.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";

import { ts } from "./syntax.mjs";

const LIKE_A_BUNDLER = {
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  allowJs: true,
  resolveJsonModule: true,
  jsx: ts.JsxEmit.ReactJSX,
  preserveSymlinks: true,
  noDtsResolution: true,
};
const OUTSIDE_PACKAGES = {
  fileExists: (file) => !isInstalled(file) && ts.sys.fileExists(file),
  directoryExists: (folder) => !isInstalled(folder + sep) && ts.sys.directoryExists(folder),
  readFile: ts.sys.readFile,
};
const optionsByConfig = new Map();

export function isInstalled(file) {
  return file.includes(`${sep}node_modules${sep}`);
}

export function packageName(specifier) {
  return specifier.match(/^(@[^/]+\/)?[^/]*/)[0];
}

/** The folder that a file is in, and each one above that. */
export function foldersAbove(file) {
  const folder = dirname(file);
  return folder === file ? [] : [folder, ...foldersAbove(folder)];
}

/** The compiler's options in the nearest tsconfig.json or jsconfig.json. */
export function optionsFor(file) {
  const names = ["tsconfig.json", "jsconfig.json"];
  const config = foldersAbove(file)
    .flatMap((at) => names.map((name) => join(at, name)))
    .find(existsSync);
  if (config && !optionsByConfig.has(config)) optionsByConfig.set(config, optionsIn(config));
  return optionsByConfig.get(config) ?? {};
}

function optionsIn(config) {
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const read = (file) => ts.getParsedCommandLineOfConfigFile(file, {}, host);
  const own = read(config);
  // A file that only refers to others leaves the aliases to them.
  const others = (own?.projectReferences ?? []).map((each) =>
    read(ts.resolveProjectReferencePath(each)),
  );
  return [own, ...others].find((each) => each?.options.paths)?.options ?? own?.options;
}

/**
 * The file that `specifier` names in `importer`, or undefined for an installed package.
 * `relocate` is given the real folder of a workspace's package, and may name a copy of it.
 */
export function ownFile(specifier, importer, relocate = (folder) => folder) {
  const found = resolved(specifier, importer);
  if (found || specifier.startsWith(".")) return found;
  const name = packageName(specifier);
  const link = foldersAbove(importer)
    .map((at) => join(at, "node_modules", name))
    .find(existsSync);
  if (!link || isInstalled(realpathSync(link))) return undefined;
  // A workspace's package is taken from its source, since its build may be old or absent.
  const manifest = join(relocate(realpathSync(link)), "package.json");
  const inside = specifier.slice(name.length);
  const exported = resolved(specifier, manifest) ?? resolved(`.${inside}`, manifest);
  const isBuilt = /\/(dist|build|lib)\/.*\.[cm]?js$/.test(
    exported?.slice(dirname(manifest).length),
  );
  return exported && !isBuilt ? exported : (resolved(`./src${inside}`, manifest) ?? exported);
}

function resolved(specifier, importer) {
  const options = { ...optionsFor(importer), ...LIKE_A_BUNDLER };
  const { resolvedModule } = ts.resolveModuleName(specifier, importer, options, OUTSIDE_PACKAGES);
  return resolvedModule && resolve(resolvedModule.resolvedFileName);
}
