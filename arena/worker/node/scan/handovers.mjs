// Finds the expressions by which a project's code hands a model a type or a tool.

import { isSpread } from "../source/flow.mjs";
import {
  bare,
  calleeName,
  callsIn,
  holds,
  isCall,
  nameOf,
  ts,
  valueOf,
} from "../source/syntax.mjs";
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
    const byNode = new Map();
    for (const call of sources.flatMap(callsIn)) {
      for (const found of this.#at(call)) {
        if (!byNode.has(found.node)) byNode.set(found.node, found);
      }
    }
    return [...byNode.values()];
  }

  *#at(call) {
    const spellings = call.arguments?.length > 0 ? this.#apis.spellingsOf(call) : [];
    const isOwn = spellings.length > 0 && this.#flow.calledBy(call).length > 0;
    // A helper with the very name of a framework's call stands for it, however it passes things on.
    const mayBeMeant = (each) => !isOwn || (!each.isABody && /[a-z][A-Z]/.test(calleeName(call)));
    for (const spelling of spellings.filter(mayBeMeant)) {
      const given =
        spelling.index === undefined
          ? call.arguments
          : call.arguments.slice(spelling.index, spelling.index + 1);
      for (const argument of spelling.isABody
        ? given.flatMap((each) => [each, ...this.#encodedIn(each)])
        : given) {
        yield* this.#along(argument, spelling.path, { ...spelling, call, helpers: Number(isOwn) });
      }
    }
  }

  /** The handovers at a path of members in an argument. */
  *#along(expression, path, given) {
    if (path.length === 0)
      return yield* given.isABody && !given.hasASign ? [] : this.#of(expression, given);
    for (const value of this.#flow.valuesOf(expression)) {
      const hasASign =
        given.hasASign ||
        SIGNS_OF_A_BODY.some((key) => this.#flow.writtenIn(value.node, key).length > 0);
      const taken = { ...given, hasASign };
      if (ts.isParameter(value.node))
        yield* this.#atCallers({ ...value, path: [...value.path, ...path] }, taken);
      for (const member of ts.isObjectLiteralExpression(value.node) ? value.node.properties : []) {
        if (isSpread(member)) yield* this.#along(member.expression, path, taken);
        else if (nameOf(member) === path[0] && !member.body)
          yield* this.#along(valueOf(member), path.slice(1), taken);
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
