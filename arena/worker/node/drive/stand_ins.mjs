// Made-up values for what the project's code is given: by their types, or else their names and uses.

import { declarationOf, importIn } from "../source/codebase.mjs";
import { fileOf, nameOf, ts } from "../source/syntax.mjs";
import { MARK, STAND_IN } from "./mark.mjs";

/** A made-up value with such a name counts as an assumption, since it could change the request. */
export const STEERS =
  /model|provider|llm|strict|mode\b|support|schema|format|tool|client|reasoning|thinking/i;
const DEEPEST = 5;
const NAMES_A_MODEL = /(model|deployment)_?(id|name|slug)?$/i;
const NAMES_A_NUMBER =
  /^(max|min|num|n$|top_?[kp])|(count|limit|size|index|depth|breadth|temperature|tokens|timeout|retries|steps|attempts)$/i;
const NAMES_A_FLAG =
  /^(is|has|use|should|enable|disable|include|allow)[A-Z_]|^(stream|debug|verbose|strict)$/;
const NAMES_A_CONVERSATION = /(messages|history|conversation)$/i;
const ANSWERS_A_REQUEST = ["json", "send", "write", "end", "text", "status"];
const { StringKeyword, NumberKeyword, BooleanKeyword, UndefinedKeyword, NullKeyword } =
  ts.SyntaxKind;

export class StandIns {
  model = ""; // that stands in for a value which names one
  assumed = new Set();
  answered = []; // what a route's handler gave to its stand-in for a response
  #testedKeys = new Set();
  #modules;
  #frameworks;
  #setUps;

  constructor(modules, frameworks, setUps) {
    this.#setUps = setUps;
    this.#modules = modules;
    this.#frameworks = frameworks;
  }

  /** The arguments for a function. One that has a default keeps it. */
  argumentsFor(parameters = [], depth = 0) {
    const given = parameters.filter((each) => nameOf(each) !== "this" && !each.dotDotDotToken);
    return given.map((each) =>
      each.initializer || each.questionToken ? undefined : this.for(each, depth),
    );
  }

  /** A value for a declaration: a parameter, a variable or a member. */
  for(declaration, depth = 0) {
    const name = nameOf(declaration);
    const text = declaration.getSourceFile().text;
    if (this.#setUps.has(name)) return this.#setUps.get(name);
    const typed =
      declaration.type && depth < DEEPEST ? this.#ofType(declaration.type, name, depth) : undefined;
    if (typed !== undefined) return typed;
    return name ? this.named(name, text) : this.#object("", text);
  }

  /** An instance of one of the project's classes. */
  instance(Class, node, depth = 0) {
    return new Class(
      ...this.argumentsFor(node.members.find(ts.isConstructorDeclaration)?.parameters, depth + 1),
    );
  }

  /** A value by its name, and by how the text of a file uses that name. */
  named(name, text) {
    const word = `(?<![\\w$])${name.replace(/\W/g, "\\$&")}`;
    const isUsed = (pattern) => new RegExp(pattern).test(text);
    const members = [...text.matchAll(new RegExp(`${word}[?!]?\\.(\\w+)`, "g"))].map(
      ([, member]) => member,
    );
    const others = members.filter((each) => !(each in String.prototype));
    if (this.#setUps.has(name)) return this.#setUps.get(name);
    if (/^_?(req|request)$/.test(name)) return this.#request(text);
    if (/signal$/i.test(name)) return new AbortController().signal;
    if (NAMES_A_CONVERSATION.test(name)) return [this.#message()];
    if (isUsed(`${word}(\\?\\.)?(<[^()]*>)?\\(`)) return this.#function(name, text);
    if (
      others.some((each) => !(each in Array.prototype)) ||
      isUsed(`\\}\\s*=\\s*([\\w.]*\\.)?${word}\\b`)
    )
      return this.#object(name, text);
    if (others.length > 0 || isUsed(`of ([\\w.]*\\.)?${word}\\b`)) return [this.#item(name, text)];
    if (NAMES_A_FLAG.test(name)) return this.#steering(name, false);
    return NAMES_A_NUMBER.test(name) ? 1 : this.#text(name);
  }

  /** A value that can be called, and that has any member. */
  anything(text = "") {
    return this.#proxy(function () {}, text, {}, true);
  }

  /** A variable of the environment that the code needs, or a stand-in where it has no value. */
  variable(name) {
    return process.env[name] || this.#text(name);
  }

  /** A key that the code tests. Only a `.env` file can tell which of several the user has. */
  key(name) {
    const own = [...this.#modules.variablesInFiles].filter((each) => each.endsWith("_KEY"));
    if (own.length > 0) return own.includes(name) ? process.env[name] : undefined;
    if (this.#testedKeys.add(name).size > 1) this.assumed.add("provider");
    return process.env[name];
  }

  /** Starts afresh, as the project's modules do. */
  forget() {
    this.assumed.clear();
    this.#testedKeys.clear();
  }

  #ofType(type, name, depth) {
    const inner = (node, called = name) => this.#ofType(node, called, depth + 1);
    const text = type.getSourceFile().text;
    if (depth > DEEPEST) return undefined;
    if (type.kind === StringKeyword) return this.#text(name);
    if (type.kind === NumberKeyword) return 1;
    if (type.kind === BooleanKeyword) return this.#steering(name, false);
    if (ts.isLiteralTypeNode(type))
      return this.#steering(name, ts.isStringLiteral(type.literal) ? type.literal.text : undefined);
    if (ts.isUnionTypeNode(type))
      return inner(
        type.types.find(
          (each) => ![UndefinedKeyword, NullKeyword].includes((each.literal ?? each).kind),
        ),
      );
    if (ts.isFunctionTypeNode(type)) return this.#function(name, text);
    if (type.members)
      return ts.isEnumDeclaration(type) ? undefined : this.#object(name, text, type.members, depth);
    const referred = type.typeName?.getText();
    const item =
      type.elementType ?? (/Array$/.test(referred) ? type.typeArguments?.[0] : undefined);
    if (item)
      return NAMES_A_CONVERSATION.test(name)
        ? [this.#message()]
        : [inner(item, "item") ?? this.#item(name, text)];
    if (/^(Promise|Readonly|Partial|Required|Pick|Omit)$/.test(referred))
      return inner(type.typeArguments[0]);
    if (/^(Next\w*)?Request$/.test(referred)) return this.#request(text);
    if (referred === "Date") return new Date(0);
    return referred && ts.isIdentifier(type.typeName)
      ? this.#ofNamedType(type.typeName, name, depth)
      : undefined;
  }

  #ofNamedType(typeName, name, depth) {
    const { node } = this.#modules.code.meaningOf(typeName);
    if (node && (ts.isTypeAliasDeclaration(node) || ts.isInterfaceDeclaration(node)))
      return this.#ofType(node.type ?? node, name, depth + 1);
    try {
      if (node && ts.isClassLike(node))
        return this.instance(
          this.#modules.importIn(fileOf(node), fileOf(node))[nameOf(node)],
          node,
          depth,
        );
      if (!STEERS.test(`${name} ${typeName.text}`) && !/^(open)?ai|anthropic|groq/i.test(name))
        return undefined;
      // A model or a client, of a class that a package has.
      const { specifier, name: exported } = importIn(declarationOf(typeName));
      const load = (each) => this.#modules.importIn(fileOf(typeName), each);
      const made =
        this.#frameworks.first("standIn", typeName.text, this.model, load) ??
        new (load(specifier)[exported])({});
      this.assumed.add("provider").add("options");
      return made;
    } catch {
      return undefined; // its name and its uses may still tell
    }
  }

  #text(name) {
    if (NAMES_A_MODEL.test(name)) {
      this.assumed.add("model");
      return this.model;
    }
    if (/key$/i.test(name)) return MARK;
    return this.#steering(name, /(url|uri|endpoint)$/i.test(name) ? `https://${MARK}.test` : MARK);
  }

  #steering(name, value) {
    if (STEERS.test(name)) this.assumed.add("options");
    return value;
  }

  #message() {
    return { id: MARK, role: "user", content: MARK, parts: [{ type: "text", text: MARK }] };
  }

  #item(name, text) {
    const [, used] =
      text.match(new RegExp(`${name.replace(/\W/g, "")}\\??\\.\\w+\\(\\s*(?:async )?\\(?(\\w+)`)) ??
      [];
    return this.named(used ?? name.replace(/s$/, ""), text);
  }

  #function(name, text) {
    return this.#proxy((...given) => {
      if (ANSWERS_A_REQUEST.includes(name)) this.answered.push(...given);
      return this.#object(name, text);
    }, text);
  }

  #object(name, text, members = [], depth = 0) {
    const own = {};
    for (const member of members.filter(nameOf)) {
      const get = () =>
        member.questionToken
          ? undefined
          : ts.isMethodSignature(member)
            ? this.#function(nameOf(member), text)
            : this.for(member, depth + 1);
      Object.defineProperty(own, nameOf(member), {
        get,
        enumerable: !member.questionToken,
        configurable: true,
      });
    }
    return this.#proxy(own, text, { toJSON: () => (members.length > 0 ? { ...own } : MARK) });
  }

  #request(text) {
    const url = new URL(`https://${MARK}.test/`);
    const headers = this.#proxy({ get: () => MARK }, text);
    const json = async () => this.#object("body", text);
    const real = {
      url: url.href,
      nextUrl: url,
      method: "POST",
      headers,
      json,
      text: async () => "{}",
      formData: async () => headers,
    };
    return this.#proxy(real, text);
  }

  /** The object, with a stand-in for each member that it lacks. */
  #proxy(target, text, more = {}, isAnything = false) {
    const made = { ...more, then: undefined, [STAND_IN]: true, [Symbol.toPrimitive]: () => MARK };
    made[Symbol.iterator] = () => [this.#object("item", text)].values();
    const calls = isAnything
      ? { apply: () => this.anything(text), construct: () => this.anything(text) }
      : {};
    return new Proxy(target, {
      ...calls,
      get: (own, key) => {
        if (Object.hasOwn(made, key)) return made[key];
        if (typeof key === "symbol") return undefined;
        if (isAnything && !text && !(key in own)) return (made[key] = this.anything());
        return (made[key] =
          key in own ? own[key] : hasADefault(key, text) ? undefined : this.named(key, text));
      },
      set: (own, key, value) => Reflect.set(made, key, value),
    });
  }
}

/** Whether the code has a value of its own for a member that is missing. That is then the best one. */
function hasADefault(key, text) {
  const word = key.replace(/\W/g, "");
  return new RegExp(
    `(\\.${word}\\s*(\\?\\?|\\|\\|)|[{,]\\s*${word}\\s*=(?![=>]))(?!\\s*(\\[\\]|""|''))`,
  ).test(text);
}
