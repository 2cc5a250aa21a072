// Puts calls to `__arena__` into the project's copy. drive/marks.mjs has what they do.

import { rmSync, writeFileSync } from "node:fs";

import { keyOfAStart } from "../drive/mark.mjs";
import { around, edited } from "../source/edits.mjs";
import { ancestors, hasModifier, holds, isFunction, nameOf, ts } from "../source/syntax.mjs";

// So that a command which checks types still passes.
const TYPES = `
declare var __arena__: {
  handed<T>(site: number, value: T): T;
  built<T>(site: number, value: T): T;
  caught(error: unknown): void;
  setUp<T>(name: string, value: T): T;
  wrapper<T>(wrap: T, mayRaiseLater: boolean): T;
  start<T>(key: string, value: T, member?: string): T;
};
`;

export class Marking {
  #edits = new Map(); // by the parsed file
  #handed = [];

  site(id, { node, call }) {
    const needsAKey = ts.isShorthandPropertyAssignment(node.parent) && !this.#handed.includes(node);
    const key = needsAKey ? `${node.text}: ` : "";
    this.#add(node, `${key}__arena__.handed(${id}, `);
    this.#add(call, `__arena__.built(${id}, `);
    this.#handed.push(node);
    for (const { catchClause } of ancestors(call).filter((each) => each.catchClause)) {
      const [name, first] = [
        nameOf(catchClause.variableDeclaration ?? {}),
        catchClause.block.statements[0],
      ];
      if (name && first) this.#add(first, `__arena__.caught(${name});`, "");
    }
  }

  /** Marks the making of an object that serves all calls, and that a function may be handed. */
  setUp(call, name) {
    this.#add(call, `__arena__.setUp(${JSON.stringify(name)}, `);
  }

  /** Marks the call that makes a tool or a format. The sites must have been marked. */
  wrapper(call) {
    const attempt = ancestors(call).find(ts.isTryStatement);
    const mayBeCaught = attempt && !this.#handed.some((each) => holds(attempt.tryBlock, each));
    const [opening, closing] = ts.isNewExpression(call) ? "()" : ["", ""];
    this.#add(call.expression, `${opening}__arena__.wrapper(`, `, ${!mayBeCaught})${closing}`);
  }

  /** Marks a function, so that it can be called though nothing exports it. */
  start(node, described) {
    const opening = `__arena__.start("${keyOfAStart(described)}", `;
    const member = `, ${JSON.stringify(nameOf(node) || "constructor")})`;
    const holder = node.parent;
    if (!isFunction(node)) return;
    if (ts.isFunctionDeclaration(node)) {
      if (node.name) this.#add(node, "", `;${opening}${nameOf(node)});`);
    } else if (ts.isExpression(node) && !ts.isPropertyDeclaration(holder)) this.#add(node, opening);
    else if (ts.isObjectLiteralExpression(holder)) this.#add(holder, opening, member);
    else this.#method(ts.isClassLike(holder) ? node : holder, opening);
  }

  /** Writes each marked file at the place that `inTheCopy` gives for it. */
  write(inTheCopy) {
    for (const [source, edits] of this.#edits) {
      const file = inTheCopy(source.fileName);
      if (!file) continue;
      rmSync(file, { force: true }); // a large file is a link to the user's own
      writeFileSync(file, edited(source, edits) + (/\.[cm]?tsx?$/.test(file) ? TYPES : ""));
    }
  }

  #method(member, opening) {
    const owner = member.parent;
    const name = JSON.stringify(
      `${hasModifier(member, "Static") ? "static " : ""}${nameOf(member) || "constructor"}`,
    );
    if (ts.isClassDeclaration(owner) && owner.name)
      this.#add(owner, "", `;${opening}${nameOf(owner)}, ${name});`);
  }

  #add(node, opening, closing) {
    const source = node.getSourceFile();
    this.#edits.set(source, [...(this.#edits.get(source) ?? []), around(node, opening, closing)]);
  }
}
