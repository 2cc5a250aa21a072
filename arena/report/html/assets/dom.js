// Elements are built from text, never from markup, so nothing in a run can become code.

const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const $ = (selector) => document.querySelector(selector);

function printable(text) {
  const escape = (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replace(UNPRINTABLE, escape);
}

function nodes(children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  return shown.map((child) => (child instanceof Node ? child : printable(child)));
}

/** h("a.chip", {href}, "text", ...): `on…` attributes are listeners, and empty ones are left out. */
function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value || value === 0) element.setAttribute(key, value === true ? "" : printable(value));
  }
  element.append(...nodes(children));
  return element;
}

function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/** The one exception: blocks that the harness has already escaped. */
function escapedBlocks(html) {
  const element = h("div.prose");
  element.innerHTML = html ?? "";
  return element;
}

function copyButton(words, text) {
  async function onclick({ target }) {
    try {
      await navigator.clipboard.writeText(text);
      fill(target, "Copied");
    } catch {
      prompt("Copy this:", text);
    }
  }
  return h("button", { type: "button", onclick }, words);
}

const openFolds = new Set();

/** Stays as the reader left it when the page is drawn again. */
function fold(name, summary, ...content) {
  const ontoggle = ({ target }) => (target.open ? openFolds.add(name) : openFolds.delete(name));
  return h("details", { open: openFolds.has(name), ontoggle }, h("summary", {}, summary), content);
}

const distinct = (values) => [...new Set(values)];
const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
const breakable = (call) => call.split(/(?<=[(=.])/).map((piece) => [piece, h("wbr")]);
const spaced = (name) => name.replaceAll("_", " ");

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Neighbours that share a key. */
function runsOf(items, keyOf) {
  const runs = [];
  for (const item of items) {
    if (runs.length && keyOf(runs.at(-1)[0]) === keyOf(item)) runs.at(-1).push(item);
    else runs.push([item]);
  }
  return runs;
}

function showTip({ target }) {
  const tip = $("#tip");
  const source = target.closest?.("[data-tip]");
  tip.hidden = !source;
  if (!source) return;
  const [first, ...rest] = source.getAttribute("aria-label").split("\n");
  fill(tip, h("b", {}, first), rest.map((line) => h("div", {}, line)));
  const box = source.getBoundingClientRect();
  const widest = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const above = box.top - tip.offsetHeight - 8;
  tip.style.left = `${Math.max(8, Math.min(box.left + (box.width - tip.offsetWidth) / 2, widest))}px`;
  tip.style.top = `${above > 0 ? above : box.bottom + 8}px`;
}
