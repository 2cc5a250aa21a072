// A project's files, each parsed when it is first needed, and what the names in them refer to.

import { ownFile } from "./imports.mjs";
import {
  ancestors,
  bare,
  fileOf,
  hasModifier,
  isAssignment,
  isCall,
  nameOf,
  parse,
  remembered,
  ts,
  valueOf,
  variablesOf,
} from "./syntax.mjs";

const IMPORT = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;
const DEFAULT_IMPORT =
  /\b(?:import|const) ([\w$]+)(?:, \{[^}]*\})? (?:from |= require\()["']([^"'\n]+)/g;

export class Codebase {
  text = remembered((file) => ts.sys.readFile(file) ?? "");
  source = remembered((file) => parse(file, this.text(file)));
  /** The parsed files that have a word. */
  sourcesWith = remembered((word) => {
    const whole = new RegExp(`(?<![\\w$])${word.replace(/\W/g, "\\$&")}(?![\\w$])`);
    return this.files
      .filter((file) => this.text(file).includes(word) && whole.test(this.text(file)))
      .map(this.source);
  });
  /** All that a file imports, as it is written there. */
  specifiersIn = remembered((file) =>
    [...this.text(file).matchAll(IMPORT)].map(([, specifier]) => specifier),
  );
  #imported = new Map();
  #relocate;

  /** `files` are those in which to search for the uses of a name. `relocate` is as for `ownFile`. */
  constructor(files = [], relocate = undefined) {
    this.files = files;
    this.#relocate = relocate;
  }

  /** The project's file that an import names, if it is one. */
  ownFile(specifier, importer) {
    const key = `${specifier}\n${importer}`;
    if (!this.#imported.has(key))
      this.#imported.set(key, ownFile(specifier, importer, this.#relocate));
    return this.#imported.get(key);
  }

  /** The file, and all of the project's that it imports, however indirectly. */
  reachOf(file) {
    const found = new Set([file]);
    for (const each of found) {
      for (const specifier of this.specifiersIn(each))
        found.add(this.ownFile(specifier, each) ?? file);
    }
    return found;
  }

  /**
   * What an identifier refers to, past any imports: a `node` of the project's, which for a whole
   * module is its file, or else the `specifier` of a package and the `name` that it exports.
   */
  meaningOf(identifier) {
    const declaration = declarationOf(identifier);
    const imported = declaration && importIn(declaration);
    return imported ? this.#through(imported, fileOf(identifier)) : { node: declaration };
  }

  /** The other names that a file's function may go by: as it is renamed, or as the default export. */
  aliasesOf(name, source) {
    const renaming = new RegExp(
      `\\b${name.replace(/\W/g, "\\$&")}(?: as |: )([\\w$]+)(?=\\s*[,}])`,
      "g",
    );
    const renamed = name
      ? this.sourcesWith(name).flatMap((each) => [...each.text.matchAll(renaming)])
      : [];
    const defaults = /\bdefault\b|module\.exports/.test(source.text) ? this.#defaultImports() : [];
    const own = defaults.filter(
      (each) => this.ownFile(each.specifier, each.file) === source.fileName,
    );
    return [...renamed.map(([, alias]) => alias), ...own.map((each) => each.alias)];
  }

  #defaultImports = remembered(() =>
    this.files.flatMap((file) =>
      [...this.text(file).matchAll(DEFAULT_IMPORT)].map(([, alias, specifier]) => ({
        file,
        alias,
        specifier,
      })),
    ),
  );

  /** What a file exports under a name, in the form that `meaningOf` gives. */
  exportOf(source, name, seen = new Set()) {
    if (seen.has(source)) return {};
    const through = (from, its) =>
      this.#through({ specifier: from.text, name: its }, source.fileName, seen.add(source));
    for (const statement of source.statements) {
      const { exportClause: clause, moduleSpecifier: from } = statement;
      const listed =
        ts.isExportDeclaration(statement) &&
        clause?.elements?.find((each) => nameOf(each) === name);
      const local = listed && (listed.propertyName ?? listed.name);
      if (local) return from ? through(from, local.text) : this.meaningOf(local);
      if (clause && nameOf(clause) === name) return through(from, "*");
      if (name === "default" && ts.isExportAssignment(statement))
        return { node: statement.expression };
      if (name === "default" && hasModifier(statement, "Default")) return { node: statement };
    }
    const whole = assignedAtTheTop(source, "module.exports");
    const member = whole?.properties?.find((each) => nameOf(each) === name);
    const found =
      assignedAtTheTop(source, `exports.${name}`) ??
      assignedAtTheTop(source, `module.exports.${name}`) ??
      (member && valueOf(member)) ??
      (name === "default" ? whole : undefined) ??
      declaredIn(source).findLast((each) => nameOf(each) === name && !importIn(each));
    if (found) return { node: found };
    const starred = source.statements.filter(
      (each) => ts.isExportDeclaration(each) && !each.exportClause,
    );
    return (
      starred.map((each) => through(each.moduleSpecifier, name)).find((each) => each.node) ?? {}
    );
  }

  #through({ specifier, name }, importer, seen) {
    const file = this.ownFile(specifier, importer);
    if (!file) return { specifier, name };
    if (file.endsWith(".json")) return { node: this.source(file).statements[0]?.expression };
    const source = this.source(file);
    if (name !== "*") return this.exportOf(source, name, seen);
    const whole = assignedAtTheTop(source, "module.exports");
    return { node: whole && !whole.properties ? whole : source };
  }
}

/** The value that one of a file's own statements assigns, as CommonJS does to export it. */
function assignedAtTheTop(source, target) {
  const expressions = source.statements
    .filter(ts.isExpressionStatement)
    .map((each) => each.expression);
  return expressions.findLast((each) => isAssignment(each) && each.left.getText() === target)
    ?.right;
}

/** The declaration of the name in the nearest scope that has one. */
export function declarationOf(identifier) {
  const isAType =
    ts.isTypeReferenceNode(identifier.parent) || ts.isHeritageClause(identifier.parent.parent);
  for (const scope of ancestors(identifier)) {
    const named = declaredIn(scope).filter((each) => nameOf(each) === identifier.text);
    // A schema and its type often share a name, and so do a function's overloads.
    if (named.length > 0)
      return named.findLast((each) => onlyDeclaresAType(each) === isAType) ?? named[0];
  }
  return undefined;
}

function onlyDeclaresAType(node) {
  return ts.isTypeAliasDeclaration(node) || ts.isInterfaceDeclaration(node);
}

const declaredIn = remembered((scope) => {
  if (scope.statements) return scope.statements.flatMap(declaredBy);
  const variables = scope.parameters ??
    scope.initializer?.declarations ?? [scope.variableDeclaration];
  return variables.filter(Boolean).flatMap(variablesOf);
});

/** The declaration of each name that a statement brings into its scope. */
export function declaredBy(statement) {
  if (ts.isVariableStatement(statement))
    return statement.declarationList.declarations.flatMap(variablesOf);
  if (!ts.isImportDeclaration(statement)) return statement.name ? [statement] : [];
  const { importClause: clause } = statement;
  return [clause, ...(clause?.namedBindings?.elements ?? [clause?.namedBindings])].filter(
    (each) => each?.name,
  );
}

/** The `specifier` and the exported `name`, if the declaration is an import or a `require`. */
export function importIn(declaration) {
  const own = (declaration.propertyName ?? declaration.name)?.text;
  const statement = ancestors(declaration).find(ts.isImportDeclaration);
  if (statement) {
    const name = ts.isImportClause(declaration)
      ? "default"
      : ts.isNamespaceImport(declaration)
        ? "*"
        : own;
    return { specifier: statement.moduleSpecifier.text, name };
  }
  const isAMember = ts.isBindingElement(declaration);
  const call = bare(valueOf(isAMember ? declaration.parent.parent : declaration));
  const specifier =
    isCall(call) &&
    /^(require|import)$/.test(call.expression.getText()) &&
    call.arguments?.[0]?.text;
  return specifier ? { specifier, name: isAMember ? own : "*" } : undefined;
}
