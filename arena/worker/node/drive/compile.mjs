// Turns one of the project's files into a function, whatever its language and its kind of module.

import { compileFunction } from "node:vm";

import { optionsFor } from "../source/imports.mjs";
import { parse, ts } from "../source/syntax.mjs";
import { noteSourceMap } from "../stack.mjs";
import { rewritten } from "./rewritten.mjs";

/** What a compiled file is called with, in this order. */
const GIVEN = [
  "exports",
  "require",
  "module",
  "__filename",
  "__dirname",
  "__arenaMeta",
  "__arenaRun",
];

/**
 * Gives `run`, whether it `isAModule` of ES's kind, and what it `imports`.
 * `lineInTheSource` is for a text that has more lines than the file.
 */
export function compile(file, text, lineInTheSource) {
  const {
    experimentalDecorators,
    emitDecoratorMetadata,
    useDefineForClassFields,
    jsxImportSource,
  } = optionsFor(file);
  const compilerOptions = {
    ...{ experimentalDecorators, emitDecoratorMetadata, useDefineForClassFields, jsxImportSource },
    module: ts.ModuleKind.CommonJS,
    target: ts.ScriptTarget.ES2022,
    jsx: ts.JsxEmit.ReactJSX,
    esModuleInterop: true,
    sourceMap: true,
  };
  const fileName = file.replace(/\.[cm]([jt]s)$/, ".$1"); // whose ending would decide the kind
  const source = rewritten(parse(file, text));
  const { outputText, sourceMapText } = ts.transpileModule(source, { fileName, compilerOptions });
  noteSourceMap(file, JSON.parse(sourceMapText), lineInTheSource);
  const body = outputText.replace(/^#!.*/, "");
  const isAModule = body.includes('Object.defineProperty(exports, "__esModule"');
  const found = isAModule
    ? body.matchAll(/^(?:(?:const|var) \w+ = )?(?:\w+\()?require\("(.*?)"\)/gm)
    : [];
  const imports = [...found].map(([, specifier]) => specifier);
  return { run: asAFunction(body, file), isAModule, imports };
}

function asAFunction(body, filename) {
  // Inside a function of its own, the code may declare `require` or `__dirname` again.
  const wrapped = (kind) =>
    compileFunction(`return (${kind} () {${body}\n}).call(exports)`, GIVEN, { filename });
  try {
    return wrapped("function");
  } catch {
    return wrapped("async function"); // for an `await` outside any function
  }
}
