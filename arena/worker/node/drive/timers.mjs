// Lets a step skip its waits. A timer is only run early when nothing else is going on, so no
// time-out can cut a request short.

import { syncBuiltinESMExports } from "node:module";
import promised from "node:timers/promises";

export const { setTimeout: realTimeout } = globalThis;

export class Timers {
  #pending = new Map(); // by the timer: `{ due, fire }`
  #intervals = [];
  #skipped = 0; // milliseconds

  install() {
    const { setInterval } = globalThis;
    globalThis.setTimeout = (callback, delay, ...given) => {
      const fire = () => callback(...given);
      const timer = realTimeout(fire, delay);
      this.#pending.set(timer, {
        due: performance.now() + this.#skipped + (Number(delay) || 0),
        fire,
      });
      return timer;
    };
    globalThis.setInterval = (...given) =>
      this.#intervals[this.#intervals.push(setInterval(...given)) - 1];
    promised.setTimeout = (delay, value) =>
      new Promise((resolve) => setTimeout(resolve, delay, value));
    setTimeout[Symbol.for("nodejs.util.promisify.custom")] = promised.setTimeout;
    syncBuiltinESMExports();
  }

  /** Runs the next timer that would keep the process alive, and says whether there was one. */
  skipAhead() {
    const [timer, next] = this.#awaited().toSorted(([, a], [, b]) => a.due - b.due)[0] ?? [];
    if (!timer) return false;
    this.#skipped = Math.max(this.#skipped, next.due - performance.now());
    clearTimeout(timer);
    queueMicrotask(next.fire);
    return true;
  }

  get areAwaited() {
    return this.#awaited().length > 0;
  }

  clear() {
    for (const [timer] of this.#awaited()) clearTimeout(timer);
    for (const each of this.#intervals.splice(0)) clearInterval(each);
  }

  #awaited() {
    for (const timer of [...this.#pending.keys()].filter((each) => each._destroyed))
      this.#pending.delete(timer);
    return [...this.#pending].filter(([timer]) => timer.hasRef());
  }
}
