// Runs one step of the user's code, with limits on its time, its waits and its output.

import { Server } from "node:net";
import { sep } from "node:path";
import { PassThrough } from "node:stream";

import { ownLines } from "../stack.mjs";
import { under } from "./callers.mjs";
import { MARK } from "./mark.mjs";
import { drained, flattened } from "./returned.mjs";
import { Timers, realTimeout } from "./timers.mjs";

const KEPT_LETTERS = 16 * 1024; // from the end of what a step prints
const MOST_SKIPS = 200;
// In turns of the event loop, of a millisecond or more, in which nothing was going on.
const QUIET = { ended: 2, waiting: 10, stuck: 300 };
const AT_WORK = /Req|Connect|Process|Immediate/; // among the kinds of Node's active resources

export class Contained {
  #timers = new Timers();
  #printed = { stdout: "", stderr: "" };
  #ending; // of the step that runs: `{ returned }` or `{ error }`
  #root;
  #marks;
  #redirect;

  constructor(root, marks) {
    this.#root = root;
    this.#marks = marks;
    this.#redirect = marks.redirect;
    this.#timers.install();
    for (const name of Object.keys(this.#printed)) {
      process[name].write = (text, ...rest) => {
        this.#printed[name] = (this.#printed[name] + text).slice(-KEPT_LETTERS);
        rest.find((each) => typeof each === "function")?.();
        return true;
      };
    }
    const log = console.error;
    console.error = (...said) => {
      for (const each of said.filter((one) => one instanceof Error)) marks.caught(each); // as a stream that fails does
      log(...said);
    };
    process.on("uncaughtException", (error) => this.#fail(error));
    process.exit = (status) => {
      throw this.#fail(new Exit(status));
    };
    Server.prototype.listen = function () {
      return this; // so that the module goes on, and its handlers can be called
    };
  }

  /** Runs a step, and gives its `returned`, `exception` or `stopped`, and its `printed`. */
  async run(step, seconds) {
    const printed = Object.assign(this.#printed, { stdout: "", stderr: "" });
    const ending = (this.#ending = {});
    const typed = new PassThrough(); // the user types one line
    Object.defineProperty(process, "stdin", { value: typed, configurable: true });
    realTimeout(() => typed.write(`${MARK}\n`), 0);
    this.#redirect.underWay.clear();
    this.#marks.expectARequest();
    (async () => flattened(await drained(await step())))().then(
      (returned) => (ending.returned = returned),
      (error) => ending === this.#ending && this.#fail(error),
    );
    const stopped = await this.#settled(ending, performance.now() + seconds * 1000);
    this.#timers.clear();
    const { error, returned } = ending;
    const hasFailed = "error" in ending && !(error instanceof Exit && !error.status);
    const caught = this.#marks.errorInPlaceOfARequest;
    const result =
      caught || hasFailed ? this.#described(caught ?? error) : stopped ? { stopped } : { returned };
    return { ...result, printed: { ...printed } };
  }

  #fail(error) {
    if (this.#ending && !("error" in this.#ending)) this.#ending.error = error;
    return error;
  }

  /** Waits until the step and all that it started are done. Gives the reason, if it was stopped. */
  async #settled(ending, deadline) {
    for (let quiet = 0, skips = 0; ; quiet += 1) {
      await new Promise((resolve) => realTimeout(resolve, 1));
      const hasEnded = "error" in ending || "returned" in ending;
      if (this.#redirect.requestsLeft < 0) return "requests";
      if (performance.now() > deadline) return "time";
      if (
        this.#redirect.underWay.size > 0 ||
        process.getActiveResourcesInfo().some((each) => AT_WORK.test(each))
      )
        quiet = 0;
      const maySkip = skips < MOST_SKIPS && !("error" in ending) && this.#timers.areAwaited;
      if (maySkip && quiet >= (skips > 0 || hasEnded ? QUIET.ended : QUIET.waiting)) {
        this.#timers.skipAhead();
        [quiet, skips] = [0, skips + 1];
      } else if (hasEnded && quiet >= QUIET.ended) return undefined;
      else if (quiet >= QUIET.stuck) return "input";
    }
  }

  /** The fields of `arena.model.Raised`, and whether the project's own code raised it. */
  #described(error) {
    const chain = new Set();
    for (let link = error; link && !chain.has(link); link = link.cause) chain.add(link);
    const thrownAt = (link) => ownLines(String(link.stack).match(/^\s+at .*\d\)?$/m)?.[0]);
    const isOwn = [...chain].some((link) => thrownAt(link).length > 0);
    const lines = under([this.#root], ownLines(error?.stack)).reverse();
    const message = String(error?.message ?? error)
      .replace(/\nRequire stack:[^]*/, "")
      .replaceAll(this.#root + sep, "");
    const exception = {
      name: String(error?.name ?? "Error"),
      // JavaScript's own words do not say which value was of the wrong type.
      message:
        message.slice(0, 2000) +
        (isOwn && error instanceof TypeError ? `, perhaps of a ${MARK}` : ""),
      traceback: lines.map((each) => each.join(":")).join("\n"),
      causes: [...chain]
        .flatMap((link) => [link.name, link.code])
        .filter((each) => typeof each === "string"),
    };
    return { exception, raised_by_the_project: isOwn };
  }
}

class Exit extends Error {
  name = "process.exit";

  constructor(status) {
    super(`status ${status}`);
    this.status = status;
  }
}
