// Loads the project's own files, and forgets them again. Its packages stay loaded.

import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseEnv } from "node:util";

import { Codebase } from "../source/codebase.mjs";
import { foldersAbove } from "../source/imports.mjs";
import { compile } from "./compile.mjs";
import { imported, lazily, load, required } from "./packages.mjs";

const TASK = fileURLToPath(new URL("../task.ts", import.meta.url));
// As web frameworks and `dotenv` read them. The first to have a variable wins.
const VARIABLE_FILES = [".env.development.local", ".env.local", ".env.development", ".env"];

export class Modules {
  /** With one, `rewrite(file)` gives the text to run, and a package that fails gives a stand-in. */
  shortcut = undefined;
  files = new Set(); // that were ever loaded
  variablesInFiles = new Set(); // the names in the `.env` files that were read
  #loaded = new Map();
  #compiled = new Map();
  #variables = { ...process.env };
  #root;
  #helper;
  #user;

  /** `helper` gives what the compiled code knows as `__arenaRun`. */
  constructor({ root, original }, helper) {
    const inTheCopy = (folder) =>
      (folder + sep).startsWith(original + sep) ? join(root, relative(original, folder)) : folder;
    this.code = new Codebase([], inTheCopy);
    this.#root = root;
    this.#helper = helper;
  }

  forget(variables) {
    this.#loaded.clear();
    this.variablesInFiles.clear();
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, this.#variables, variables);
  }

  /** Imports a file as a program's first, from the folder of its package.json. */
  async start(file, { isMain = false, again = false } = {}) {
    const folders = foldersAbove(file).filter((each) => (each + sep).startsWith(this.#root + sep));
    process.chdir(folders.find((each) => existsSync(join(each, "package.json"))) ?? this.#root);
    for (const each of folders.flatMap((folder) =>
      VARIABLE_FILES.map((name) => join(folder, name)),
    )) {
      for (const [name, value] of Object.entries(parseEnv(this.code.text(each)))) {
        process.env[name] ||= value;
        this.variablesInFiles.add(name);
      }
    }
    process.argv = [process.execPath, isMain ? file : this.#root];
    if (again) this.#loaded.delete(file);
    return this.#import(file, isMain);
  }

  /** Imports an adapter's code, which gets the packages that the project's file `user` has. */
  async adapter(folder, user) {
    this.#user = user;
    return { code: await this.#import(join(folder, "adapter.ts")), task: await this.#import(TASK) };
  }

  /** What an import in a file gives, once that file has been loaded. */
  importIn(importer, specifier) {
    return this.#require(specifier, importer, true);
  }

  /** Loads what a file imports before the file, since any of those may await. */
  async #import(file, isMain = false) {
    if (this.#loaded.has(file)) return this.#loaded.get(file).exports;
    const module = this.#begin(file);
    try {
      for (const specifier of this.#compile(file).imports) await this.#preload(specifier, file);
      await this.#run(module, isMain);
    } catch (error) {
      this.#loaded.delete(file);
      throw error;
    }
    return module.exports;
  }

  async #preload(specifier, importer) {
    const file = this.#ownFile(specifier, importer);
    await (file
      ? this.#import(file)
      : load(specifier, this.#isArenas(importer) ? this.#user : importer));
  }

  #require(specifier, importer, isAnImport) {
    const file = this.#ownFile(specifier, importer);
    if (!file && !isAnImport) return this.#package(specifier, importer, required);
    if (!file) return lazily(() => this.#package(specifier, importer, imported));
    if (!this.#loaded.has(file)) this.#run(this.#begin(file), false);
    return this.#loaded.get(file).exports;
  }

  #ownFile(specifier, importer) {
    return specifier === "./arena/task.ts" ? TASK : this.code.ownFile(specifier, importer);
  }

  #package(specifier, importer, give) {
    const { shortcut } = this;
    if (this.#isArenas(importer)) return give(specifier, this.#user);
    return shortcut
      ? shortcut.orStandIn(specifier, () => give(specifier, importer))
      : give(specifier, importer);
  }

  #isArenas(file) {
    return file === TASK || existsSync(join(dirname(file), "adapter.toml"));
  }

  #begin(file) {
    this.files.add(file);
    return this.#loaded.set(file, { filename: file, exports: {} }).get(file);
  }

  #run(module, isMain) {
    const file = module.filename;
    const { run, isAModule } = this.#compile(file);
    const require = (specifier) => this.#require(specifier, file, isAModule);
    require.main = isMain && module;
    const meta = {
      url: pathToFileURL(file).href,
      filename: file,
      dirname: dirname(file),
      main: isMain,
      env: process.env,
      load: async (specifier) => {
        await this.#preload(specifier, file);
        const exports = this.#require(specifier, file, true);
        return exports?.__esModule ? exports : { ...exports, default: exports };
      },
    };
    return run(module.exports, require, module, file, dirname(file), meta, this.#helper());
  }

  #compile(file) {
    const plain = { text: this.code.text(file) };
    if (file.endsWith(".json"))
      return { imports: [], run: (_, __, module) => (module.exports = JSON.parse(plain.text)) };
    const { text, lineInTheSource } =
      this.shortcut && !this.#isArenas(file) ? this.shortcut.rewrite(file) : plain;
    if (this.#compiled.get(file)?.text !== text)
      this.#compiled.set(file, { text, ...compile(file, text, lineInTheSource) });
    return this.#compiled.get(file);
  }
}
