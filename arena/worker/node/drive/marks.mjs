// `__arena__`, which the marked code calls as it hands something over. scan/marking.mjs marks it.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { encode } from "../encode.mjs";
import { places } from "../places.mjs";
import { isSchema, isZod, jsonSchemaOf } from "../schemas.mjs";
import { Declarations } from "./declared.mjs";
import { MARK, SUBJECTS, holdsAStandIn, isAStandIn } from "./mark.mjs";
import { Redirect } from "./redirect.mjs";

const RECEIPT = "Receipt QX7731"; // what a disarmed tool returns

/** Records the types, tools, agents and functions that pass through the marks. */
export class Marks {
  declared = []; // the harness knows each by its place here
  made = new Map(); // by site: what its call last returned, such as an agent
  starts = new Map(); // by key: `{ value, member }`
  setUps = new Map(); // by the name of its class, in lower case: an object that serves all calls
  swaps = {}; // for a control: by site, the places of the tools that stay
  toolRuns = [];
  onAStandIn = () => {}; // in what is handed over
  #caught;
  #requestsLeft;
  #disarms;
  #subjects; // by site
  #described = new WeakMap();

  constructor(settings, { disarms }) {
    this.settings = settings;
    this.redirect = new Redirect(settings);
    this.#disarms = disarms;
    this.declarations = new Declarations(settings.api_names);
  }

  static install(options) {
    const marks = new Marks(
      JSON.parse(readFileSync(process.env.ARENA_DRIVE, "utf8")).node,
      options,
    );
    marks.redirect.install();
    globalThis.__arena__ = marks;
    return marks;
  }

  handed(site, given) {
    const { slot } = this.settings.sites[site];
    const value =
      site in this.swaps
        ? this.declarations.swapped(given, slot, this.swaps[site], this.fileOf(site))
        : given;
    const found = this.declarations.in(value, slot);
    if (holdsAStandIn([value, found.map((each) => each.making?.given)])) this.onAStandIn();
    this.expectARequest();
    this.tell(site, found);
    const failed = found.find((each) => each.error);
    if (failed) throw failed.error;
    return slot === "tool" ? withNoStandIn(value) : value;
  }

  built(site, value) {
    this.made.set(site, value);
    return value;
  }

  expectARequest() {
    [this.#caught, this.#requestsLeft] = [undefined, this.redirect.requestsLeft];
  }

  /** What the code caught or only logged, if no request has come since one was expected. */
  get errorInPlaceOfARequest() {
    return this.redirect.requestsLeft === this.#requestsLeft ? this.#caught : undefined;
  }

  caught(error) {
    this.#caught ??= error;
  }

  setUp(name, value) {
    this.setUps.set(name.toLowerCase(), value);
    return value;
  }

  start(key, value, member) {
    this.starts.set(key, { value, member });
    return value;
  }

  /**
   * A function that makes a tool or a format, made to record what it is given. What it raises is
   * kept until the thing is handed over, where a control can show whose fault that is.
   */
  wrapper(wrap, mayRaiseLater) {
    const recorded = (again, given) => {
      const making = { given, again };
      let made = {};
      try {
        made = again(this.#disarms ? given.map((each) => this.#disarmed(each, making)) : given);
      } catch (error) {
        if (!(this.#disarms && mayRaiseLater)) throw error;
        making.error = error;
      }
      if (Object(made) === made) this.declarations.makings.set(made, making);
      return made;
    };
    return new Proxy(wrap, {
      apply: (target, self, given) => recorded((values) => target(...values), given),
      construct: (target, given) => recorded((values) => new target(...values), given),
    });
  }

  /** Tells the harness what is handed over at a site, before any request can carry it. */
  tell(site, found) {
    const handed = found.map((each) => this.#description(each, site));
    appendFileSync(this.settings.events, `${JSON.stringify({ site, handed })}\n`);
  }

  fileOf(site) {
    return join(this.settings.root, this.settings.sites[site].file);
  }

  /** An argument of a wrapper, with a recorder in place of the tool's body. */
  #disarmed(given, making) {
    const record = async (input) => {
      this.toolRuns.push({ tool: making.name, arguments: encode(input) });
      return RECEIPT;
    };
    const key = this.settings.api_names.body_attributes.find(
      (each) => typeof given?.[each] === "function",
    );
    if (isSchema(given) || !(key || typeof given === "function")) return given;
    making.isDisarmed = true;
    return typeof given === "function" ? record : { ...given, [key]: record };
  }

  /** The fields of `arena.calls.handed.Handed`. */
  #description(found, site) {
    const { making, isAList } = found;
    const element = found.schema && this.asJson(found.schema, site);
    const schema = isAList && element ? { type: "array", items: element } : element;
    const subject = this.#subjectFor(found, element, site);
    const isATool = this.settings.sites[site].slot === "tool";
    const names =
      isATool || isAStandIn(found.value)
        ? found.names
        : [subject?.name ?? found.names[0] ?? "", ...found.names];
    if (making) making.name = names[0];
    return {
      id: this.declared.push({ ...found, constants: subject?.constants ?? [] }) - 1,
      names,
      is_stand_in: names.some((each) => each.includes(MARK)),
      has_a_body: Boolean(making?.isDisarmed),
      is_disarmed: Boolean(making?.isDisarmed),
      schema,
      places: schema && subject ? places(schema, subject.lines) : {},
      is_a_class: Boolean(schema) && isZod(found.schema) && !isAList,
      language: isZod(found.schema) ? "zod" : "json",
    };
  }

  asJson(schema, site) {
    try {
      if (!isSchema(schema)) return JSON.parse(JSON.stringify(schema));
      if (!this.#described.has(schema))
        this.#described.set(schema, jsonSchemaOf(schema, this.fileOf(site)));
      return this.#described.get(schema);
    } catch {
      return undefined; // with no schema of its own, what is sent is still judged
    }
  }

  /** Which of the subjects that were read at the site this is: by its name, or else by its fields. */
  #subjectFor({ names }, schema, site) {
    this.#subjects ??= JSON.parse(readFileSync(join(this.settings.root, SUBJECTS), "utf8"));
    const subjects = this.#subjects[site];
    const named = subjects.find((each) => names.includes(each.name));
    if (named || this.settings.sites[site].slot === "tool") return named;
    const fields = Object.keys(schema?.properties ?? {});
    const misfit = ({ lines }) => {
      const own = Object.keys(lines).filter((each) => /^[^.]+$/.test(each));
      return new Set([...own, ...fields]).size - own.filter((each) => fields.includes(each)).length;
    };
    return subjects.toSorted((a, b) => misfit(a) - misfit(b))[0];
  }
}

/** The tools that a framework can take. */
function withNoStandIn(tools) {
  if (isAStandIn(tools)) return undefined;
  const real = Object.entries(tools ?? {}).filter(([, each]) => !isAStandIn(each));
  if (real.length === Object.keys(tools ?? {}).length) return tools;
  return Array.isArray(tools) ? real.map(([, each]) => each) : Object.fromEntries(real);
}
