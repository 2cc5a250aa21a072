// Takes the harness's orders: a line of JSON in, and a line out. See arena/calls/driver.py.

import { isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";

import { allowNothingElse } from "../loopback.mjs";
import { reading } from "../readings.mjs";
import { isInstalled } from "../source/imports.mjs";
import { isCall, isFunction, lineOf, nameOf, nodesIn, ts } from "../source/syntax.mjs";
import { throughAnAdapter } from "./adapting.mjs";
import { Contained } from "./contained.mjs";
import { Frameworks } from "./frameworks.mjs";
import { MARK, keyOfAStart } from "./mark.mjs";
import { Marks } from "./marks.mjs";
import { Modules } from "./modules.mjs";
import { loaded } from "./packages.mjs";
import { Shortcut } from "./shortcut.mjs";
import { StandIns } from "./stand_ins.mjs";

const ANSWER = "\n\x1e"; // a logger may write straight to the file that answers go through

/** The project's running code. Each public method is an order, and steps go by number. */
class Driven {
  #marks = Marks.install({ disarms: true });
  #settings = this.#marks.settings;
  #frameworks = new Frameworks(this.#settings.adapters);
  #modules = new Modules(this.#settings, () => this.#modules.shortcut ?? this.#standIns);
  #standIns = new StandIns(this.#modules, this.#frameworks, this.#marks.setUps);
  #contained = new Contained(this.#settings.root, this.#marks);
  #steps = [];
  #site;

  constructor() {
    this.#marks.onAStandIn = () => this.#standIns.assumed.add("options");
  }

  /** Starts afresh, perhaps with a shortcut to a site, or with a control at one. */
  forget({ variables, site, shortcut, swaps }) {
    this.#site = { ...this.#settings.sites[site], id: site, file: this.#marks.fileOf(site) };
    this.#modules.forget(variables);
    this.#modules.shortcut =
      shortcut.length > 0
        ? new Shortcut(this.#site, this.#modules.code, this.#standIns)
        : undefined;
    this.#marks.swaps = Object.fromEntries(swaps);
    this.#marks.made.clear();
    this.#marks.starts.clear();
    this.#marks.setUps.clear();
    this.#standIns.forget();
    this.#hooks(site).reset?.(this.#loader(site));
    return {};
  }

  /** Imports a start's module. The answer has the `step` that runs the start. */
  async load(order) {
    const { start } = order;
    const file = join(this.#settings.root, start.file);
    const { shortcut } = this.#modules;
    const isSliced = shortcut && file === this.#site.file && start.line === this.#site.start;
    this.#standIns.model = order.model;
    const result = await this.#run(async () => {
      await this.#modules.start(file);
      if (isSliced && !start.name && !this.#marks.made.has(this.#site.id)) await shortcut.run();
    }, order);
    const runsAgain = async () =>
      void (await this.#modules.start(file, { isMain: start.is_main, again: true }));
    const step =
      isSliced && start.name ? () => shortcut.run() : start.name ? this.#calling(start) : runsAgain;
    return { ...result, step: this.#add(step ?? (() => {})) };
  }

  run(order) {
    return this.#run(this.#steps[order.step], order);
  }

  /** The steps that the last ones have made possible: functions to `call`, agents to `ask`. */
  further({ site, inner }) {
    const found = this.#modules.shortcut
      ? []
      : inner.map((each) => [each.name, this.#calling(each)]);
    const made = this.#marks.made.get(site);
    const ask = made && this.#hooks(site).asker?.(made, MARK, this.#loader(site));
    const call = Object.fromEntries(
      found.filter(([, step]) => step).map(([name, step]) => [name, this.#add(step)]),
    );
    return { call, ask: ask ? [this.#add(ask)] : [] };
  }

  /** The `step` that sends a subject through an adapter, or the `exception` in its way. */
  async adapt(order) {
    let step = null;
    const result = await this.#run(async () => {
      const { written, handed } = order;
      const exports =
        written && (await this.#modules.start(join(this.#settings.root, written.file)));
      const value = written ? exports[written.expression] : this.#marks.declared[handed]?.value;
      step = this.#add(await throughAnAdapter(order, value, this.#marks, this.#modules));
    }, order);
    return { ...result, step };
  }

  /** What a Zod object that was handed over makes of each value. */
  async read({ handed, values }) {
    const { schema, constants } = this.#marks.declared[handed];
    const readings = [];
    for (const value of values) readings.push(await reading(schema, JSON.stringify(value)));
    return { readings, constants };
  }

  /** The name of each input so far, as in arena/worker/inputs.py. */
  inputs() {
    const files = [...this.#modules.files, ...loaded.keys()].filter(isAbsolute);
    return {
      names: files.map((file) => `${isInstalled(file) ? "installed" : "file"} ${file}`),
      are_known: true,
    };
  }

  /** The step that calls a start on stand-ins, if the code has made that function by now. */
  #calling({ file, line, name }) {
    const { value, member } = this.#marks.starts.get(keyOfAStart({ file, line, name })) ?? {};
    if (!value) return undefined;
    const source = this.#modules.code.source(join(this.#settings.root, file));
    const isOnTheLine = (node) => isFunction(node) && lineOf(node) === line;
    const onTheLine = nodesIn(source).filter(isOnTheLine);
    const node =
      onTheLine.find((each) => name.endsWith(nameOf(each) || "\n")) ??
      onTheLine.findLast((each) => isCall(each.parent)) ??
      onTheLine[0];
    const given = () => this.#standIns.argumentsFor(node.parameters);
    if (!member) return () => value(...given());
    if (member === "constructor") return () => new value(...given());
    const owner = ts.isClassLike(node.parent) ? node.parent : node.parent.parent;
    const isOfAnInstance = typeof value === "function" && !member.startsWith("static ");
    let receiver;
    return () =>
      (receiver ??= isOfAnInstance ? this.#standIns.instance(value, owner) : value)[
        member.replace("static ", "")
      ](...given());
  }

  #hooks(site) {
    return this.#frameworks.of(this.#settings.sites[site].frameworks[0]);
  }

  /** How a hook imports one of the project's packages. */
  #loader(site) {
    return (specifier) => this.#modules.importIn(this.#marks.fileOf(site), specifier);
  }

  #add(step) {
    return this.#steps.push(step) - 1;
  }

  async #run(step, { seconds, most_requests: mostRequests }) {
    const { answered, assumed } = this.#standIns;
    answered.length = 0;
    this.#marks.toolRuns = [];
    this.#marks.redirect.requestsLeft = mostRequests;
    const withItsAnswer = async () => {
      const returned = await step();
      return answered.length > 0 ? { returned, written: answered } : returned;
    };
    const result = await this.#contained.run(withItsAnswer, seconds);
    return { ...result, tool_runs: this.#marks.toolRuns, assumed: [...assumed].sort() };
  }
}

const orders = createInterface({ input: process.stdin, crlfDelay: Infinity });
const write = process.stdout.write.bind(process.stdout);
const { exit } = process;
allowNothingElse(); // all that there is under --unconfined, and a quick refusal
const driven = new Driven();
try {
  for await (const line of orders) {
    const order = JSON.parse(line);
    write(`${ANSWER}${JSON.stringify(await driven[order.do](order))}\n`);
  }
} catch (error) {
  process._rawDebug(error);
  exit(1);
}
exit(0); // the harness is done, or dead
