// Rewrites the project's modules so that their code comes to one site, past whatever fails or turns away.

import { declarationOf, importIn } from "../source/codebase.mjs";
import { around, edited, replacing } from "../source/edits.mjs";
import {
  ancestors,
  hasModifier,
  isCall,
  isFunction,
  nameOf,
  nodesIn,
  parse,
  rootOf,
  ts,
} from "../source/syntax.mjs";
import { MARK, STAND_IN, isAStandIn } from "./mark.mjs";
import { guard, guardsFor, isAPrompt, mayFail, sliceFor } from "./slice.mjs";
import { STEERS } from "./stand_ins.mjs";

/** It is also what the rewritten code knows as `__arenaRun`. */
export class Shortcut {
  /** Makes the site's call. It is set once the site's module has been loaded. */
  run = undefined;
  #nodes = []; // that the rewritten code names by number
  #rewritten = new Map();
  #site;
  #code;
  #standIns;

  /** `site` has its `id`, its whole path as `file`, and `is_in_a_tool`. */
  constructor(site, code, standIns) {
    this.#site = site;
    this.#code = code;
    this.#standIns = standIns;
  }

  /** The file's `text`, in which each statement may fail. The site's file also gets its slice. */
  rewrite(file) {
    if (!this.#rewritten.has(file)) {
      const source = withNothingPrivate(this.#code.source(file));
      const text = edited(
        source,
        source.statements.flatMap((each) => this.#guards(each)),
      );
      this.#rewritten.set(
        file,
        file === this.#site.file ? this.#withTheSlice(text, source) : { text },
      );
    }
    return this.#rewritten.get(file);
  }

  /** Takes the slice, with the class of the method that it is from. */
  keep(slice, Class, number) {
    this.run = () => slice.call(this.#receiver(Class, this.#nodes[number]));
  }

  /** A variable's value, or a stand-in if that fails. In place of its number, a package has its name. */
  orStandIn(number, evaluate) {
    return orElse(evaluate, () => this.standIn(number));
  }

  standIn(number) {
    const node = this.#nodes[number];
    if (node && STEERS.test(nameOf(node))) this.assume();
    return node ? this.#standIns.for(node) : this.#standIns.anything();
  }

  named(number) {
    const node = this.#nodes[number];
    return this.#standIns.named(node.text, node.getSourceFile().text);
  }

  /** An option of the site's call. One that fails is left out, but for the model and the prompt. */
  option(number, evaluate) {
    const node = this.#nodes[number];
    const key = nameOf(node);
    const prompt = key === "messages" ? [{ role: "user", content: MARK }] : MARK;
    if (isAPrompt(node)) return orElse(evaluate, () => prompt, canBeSent);
    if (ts.isExpression(node) && !ts.isSpreadElement(node))
      return orElse(evaluate, () => (STEERS.test(node.getText()) && this.assume()) || MARK);
    return orElse(
      evaluate,
      () => {
        if (!key || STEERS.test(key)) this.assume();
        if (!key) return []; // which spreads to nothing
        return /^model(Id)?$/.test(key) ? this.#standIns.named("model", "") : undefined;
      },
      (value) => !isAStandIn(value),
    );
  }

  /** Whether a statement ran to its end, and neither failed nor returned. */
  async passes(statement) {
    return (await statement().catch(() => undefined)) === this;
  }

  assume() {
    this.#standIns.assumed.add("options");
  }

  variable(name) {
    return this.#standIns.variable(name);
  }

  key(name) {
    return this.#standIns.key(name);
  }

  #numbered = (node) => this.#nodes.push(node) - 1;

  #guards(statement) {
    if (ts.isClassDeclaration(statement))
      return statement.members.flatMap((each) => this.#guardsInAClass(each));
    if (ts.isVariableStatement(statement)) {
      const isAProgram = (each) =>
        ts.isIdentifier(each.name) &&
        !hasModifier(statement, "Export") &&
        /^\(\s*async/.test(each.initializer?.getText());
      return statement.declarationList.declarations.some(isAProgram)
        ? [replacing(statement, ";")]
        : guardsFor(statement, this.#numbered);
    }
    if (ts.isExportAssignment(statement))
      return [guard(statement.expression, "orStandIn", this.#numbered(statement))];
    if (ts.isDeclarationStatement(statement) || statement.getText().startsWith("__arena__.start("))
      return [];
    return [
      runsTheProgram(statement) && ts.isSourceFile(statement.parent)
        ? replacing(statement, ";")
        : around(statement, "try {", "} catch {}"),
    ];
  }

  #guardsInAClass(member) {
    if (ts.isPropertyDeclaration(member) && mayFail(member.initializer))
      return [guard(member.initializer, "orStandIn", this.#numbered(member))];
    const statements = ts.isConstructorDeclaration(member) ? (member.body?.statements ?? []) : [];
    return statements
      .filter((each) => !each.getText().startsWith("super("))
      .flatMap((each) => this.#guards(each));
  }

  #withTheSlice(text, source) {
    const isItsMark = (node) =>
      isCall(node) && node.getText().startsWith(`__arena__.built(${this.#site.id},`);
    let call = nodesIn(source).find(
      (each) => isItsMark(each) && each.expression.getText() === "__arena__.built",
    );
    while (call.expression.getText() === "__arena__.built") call = call.arguments[1];
    const member = ancestors(call).findLast(ts.isClassElement);
    const owner = ts.isSourceFile(member?.parent.parent ?? call) ? nameOf(member.parent) : "";
    const star =
      ancestors(call).find(isFunction)?.asteriskToken && !this.#site.is_in_a_tool ? "*" : "";
    const pieces = [
      { text: `;__arenaRun.keep(async function${star} () {`, line: 1 },
      ...sliceFor(call, { isInATool: this.#site.is_in_a_tool, numbered: this.#numbered }),
      { text: `}, ${owner || "undefined"}, ${this.#numbered(member ?? call)});`, line: 1 },
    ];
    const added = pieces.flatMap((each) =>
      each.text.split("\n").map((_, index) => each.line + index),
    );
    const own = text.split("\n").length;
    return {
      text: [text, ...pieces.map((each) => each.text)].join("\n"),
      lineInTheSource: (line) => added[line - own - 1] ?? line,
    };
  }

  /** The `this` of a method. What its constructor did not set is a stand-in. */
  #receiver(Class, member) {
    if (!Class) return this.#standIns.anything(member.getSourceFile().text);
    if (hasModifier(member, "Static")) return Class;
    const owner = member.parent;
    const made = orElse(
      () => this.#standIns.instance(Class, owner),
      () => Object.create(Class.prototype),
    );
    const declared = (key) =>
      owner.members.find((each) => nameOf(each) === key && !each.questionToken);
    return new Proxy(made, {
      get: (own, key) =>
        own[key] ?? (declared(key) && (own[key] = this.#standIns.for(declared(key)))),
    });
  }
}

/** What `evaluate` gives, or else `fallback`, whether or not it gives a promise. */
function orElse(evaluate, fallback, isGood = () => true) {
  const checked = (value) => (isGood(value) ? value : fallback());
  try {
    const value = evaluate();
    return evaluate.constructor === Function ? checked(value) : value.then(checked, fallback);
  } catch {
    return fallback();
  }
}

function canBeSent(prompt) {
  const isAMessage = (each) => Boolean(each) && !each[STAND_IN];
  return Array.isArray(prompt)
    ? prompt.length > 0 && prompt.every(isAMessage)
    : Boolean(prompt) && !prompt[STAND_IN];
}

/** Whether a statement of a module calls the project's own functions, and does not just set things up. */
function runsTheProgram(statement) {
  const called = nodesIn(statement, isFunction).filter(ts.isCallExpression).map(rootOf);
  const isOwn = (name) =>
    ts.isIdentifier(name) &&
    declarationOf(name) &&
    !importIn(declarationOf(name)) &&
    isFunction(declarationOf(name));
  return called.some((each) => isFunction(each) || isOwn(each));
}

/** The slice of a method stands outside its class, where a `#member` could not be named. */
function withNothingPrivate(source) {
  const edits = nodesIn(source)
    .filter(ts.isPrivateIdentifier)
    .map((each) => replacing(each, `_private_${each.text.slice(1)}`));
  return edits.length > 0 ? parse(source.fileName, edited(source, edits)) : source;
}
