// Finds the expressions by which a project's code hands a model a type or a tool.

import { isSpread, partsOf } from "../source/flow.mjs";
import { bare, calleeName, callsIn, holds, isCall, ts } from "../source/syntax.mjs";
import { SIGNS_OF_A_BODY } from "./apis.mjs";

const MOST_HELPERS = 4; // between a site and the framework

/** A handover is `{ node, call, slot, subjects, frameworks, isDirect }`. The call takes the node. */
export class Handovers {
  #flow;
  #apis;
  #subjects;

  constructor(flow, apis, subjects) {
    this.#flow = flow;
    this.#apis = apis;
    this.#subjects = subjects;
  }

  in(sources) {
    const all = sources.flatMap(callsIn).flatMap((call) => [...this.#at(call)]);
    const firstLike = ({ node, call }) =>
      all.find((each) => each.node === node && each.call === call);
    return all.filter((each) => each === firstLike(each));
  }

  *#at(call) {
    const inherited = ts.isNewExpression(call) ? this.#flow.inheritedBy(call) : undefined;
    const all = inherited?.given ?? call.arguments ?? [];
    const spellings = all.length > 0 ? this.#apis.spellingsOf(call, inherited?.base) : [];
    const isOwn = !inherited && spellings.length > 0 && this.#flow.calledBy(call).length > 0;
    // A helper with the very name of a framework's call stands for it, however it passes things on.
    const mayBeMeant = (each) => !isOwn || (!each.isABody && /[a-z][A-Z]/.test(calleeName(call)));
    for (const spelling of spellings.filter(mayBeMeant)) {
      const given = all.filter((_, index) => index === (spelling.index ?? index));
      const encoded = spelling.isABody ? given.flatMap((each) => this.#encodedIn(each)) : [];
      for (const argument of [...given, ...encoded]) {
        yield* this.#along(argument, spelling.path, { ...spelling, call, helpers: Number(isOwn) });
      }
    }
  }

  /** The handovers at a path of members in an argument. */
  *#along(expression, path, given, above = []) {
    if (path.length === 0)
      return yield* given.isABody && !given.hasASign ? [] : this.#of(expression, given);
    for (const value of this.#flow.valuesOf(expression)) {
      if (above.includes(value.node)) continue;
      const hasASign =
        given.hasASign ||
        SIGNS_OF_A_BODY.some((key) => this.#flow.writtenIn(value.node, key).length > 0);
      const taken = { ...given, hasASign };
      if (ts.isParameter(value.node))
        yield* this.#atCallers({ ...value, path: [...value.path, ...path] }, taken);
      for (const { key, value: part, spreads } of partsOf(value.node) ?? mergedBy(value.node)) {
        if (spreads) yield* this.#along(part, path, taken, [...above, value.node]);
        else if (key === path[0] && !ts.isObjectLiteralElement(part))
          yield* this.#along(part, path.slice(1), taken);
      }
    }
  }

  /** What a helper of the user's only passes on is handed over where the helper is called. */
  *#of(node, taken) {
    const { call, slot, frameworks, helpers } = taken;
    const subjects = [];
    for (const subject of this.#subjects.in(node, slot)) {
      const isPassedOn = ts.isParameter(subject.node) && this.#callsOf(subject, taken).length > 0;
      if (isPassedOn) yield* this.#atCallers(subject, taken);
      if (isPassedOn && subject.node.initializer)
        subjects.push(...this.#subjects.in(subject.node.initializer, slot));
      else if (!isPassedOn) subjects.push(subject);
    }
    if (subjects.length > 0)
      yield { node, call, slot, subjects, frameworks, isDirect: helpers === 0 };
  }

  *#atCallers(value, taken) {
    const index = value.node.parent.parameters.indexOf(value.node);
    for (const call of this.#callsOf(value, taken)) {
      const argument = call.arguments?.[index];
      if (argument && !isSpread(argument))
        yield* this.#along(argument, value.path, { ...taken, call, helpers: taken.helpers + 1 });
    }
  }

  #callsOf({ node, path }, { helpers }) {
    const calls =
      helpers < MOST_HELPERS && !path.includes(undefined) ? this.#flow.callsOf(node.parent) : [];
    return calls.filter((each) => !holds(node.parent, each));
  }

  /** The request's body that an argument holds as JSON text, as that of `fetch` does. */
  #encodedIn(argument) {
    const texts = this.#flow
      .valuesOf(argument)
      .flatMap((each) => this.#flow.membersOf(each, "body"))
      .map((each) => bare(each.node));
    return texts
      .filter((each) => isCall(each) && calleeName(each) === "stringify")
      .flatMap((each) => each.arguments.slice(0, 1));
  }
}

/** A call that cannot be followed, such as `Object.assign`, is taken to pass its arguments on. */
function mergedBy(node) {
  const given = ts.isCallExpression(node) ? node.arguments : [];
  return given.map((value) => ({ value, spreads: true }));
}
