// The project's lines that a request came through, though promises have cut the stack in between.

import { createHook, executionAsyncResource } from "node:async_hooks";
import { relative, sep } from "node:path";

import { ownLines } from "../stack.mjs";

export const STACK_HEADER = "x-arena-stack"; // as in arena/worker/__init__.py
const MOST_FRAMES = 60;
const MOST_LINKS = 400;
const MADE_AT = Symbol("the stack that made it");

/** Has each promise and timer remember the stack that made it. V8 writes one out only if it is read. */
export function followCallers() {
  createHook({ init: (id, type, trigger, resource) => (resource[MADE_AT] = here()) }).enable();
}

/** The header's value: each `[file, line]` under one of the `roots`, from the inside out. */
export function callers(roots) {
  const awaiting = [];
  for (let link = here(); link; link = link.before) {
    const stack = String(link.stack);
    // An `async` frame only waits for the result. The search goes on for the line that asked.
    if (ownLines(stack.replace(/^\s*at async .*$/gm, "")).length > 0)
      return encoded([...ownLines(stack), ...awaiting], roots);
    if (awaiting.length === 0) awaiting.push(...ownLines(stack));
  }
  return encoded(awaiting, roots);
}

function here() {
  const before = executionAsyncResource()[MADE_AT];
  const link = before?.depth < MOST_LINKS ? { before, depth: before.depth + 1 } : { depth: 0 };
  const usual = Error.stackTraceLimit;
  Error.stackTraceLimit = MOST_FRAMES;
  Error.captureStackTrace(link);
  Error.stackTraceLimit = usual;
  return link;
}

/** The lines that lie under one of the roots, each with its path from there. */
export function under(roots, lines) {
  return lines.flatMap(([file, line]) => {
    const root = roots.find((each) => file.startsWith(each + sep));
    return root ? [[relative(root, file).replaceAll(sep, "/"), line]] : [];
  });
}

function encoded(lines, roots) {
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(under(roots, lines)).replace(/[^ -~]/g, escaped);
}
