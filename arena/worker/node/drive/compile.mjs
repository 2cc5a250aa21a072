// Turns one of the project's files into a function, whatever its language and its kind of module.

import { compileFunction } from "node:vm";

import { optionsFor } from "../source/imports.mjs";
import { ts } from "../source/syntax.mjs";
import { noteSourceMap } from "../stack.mjs";

/** What a compiled file is called with, in this order. */
export const GIVEN = [
  "exports",
  "require",
  "module",
  "__filename",
  "__dirname",
  "__arenaMeta",
  "__arenaRun",
];
const DYNAMIC_IMPORT = /Promise\.resolve\(\)\.then\(\(\) => __importStar\(require\((.*?)\)\)\)/g; // as it is compiled
// A variable that the code insists on, or that names a model, and that has no fallback.
const NEEDED_VARIABLE =
  /\bprocess\.env\.(\w*(?:MODEL|DEPLOYMENT)\w*\b(?=!?\s*[,;)}\n])|\w+(?=!(?!=)| as string))(?!\s*\)?\s*(\?|\|\||&&|\{))/g;
// A key by which code may choose its provider.
const TESTED_KEY =
  /\bprocess\.env\.(\w+_KEY)(?=\s*(\?(?![?.])|&&))|(?<=(?:if|Boolean) ?\(|!!)process\.env\.(\w+_KEY)\b/g;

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
  const source = text
    .replace(NEEDED_VARIABLE, '__arenaRun.variable("$1")')
    .replace(TESTED_KEY, '__arenaRun.key("$1$3")');
  const { outputText, sourceMapText } = ts.transpileModule(source, { fileName, compilerOptions });
  noteSourceMap(file, JSON.parse(sourceMapText), lineInTheSource);
  const body = outputText
    .replace(/^#!.*/, "")
    .replaceAll("import.meta", "__arenaMeta")
    .replace(DYNAMIC_IMPORT, "require.later($1)");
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
