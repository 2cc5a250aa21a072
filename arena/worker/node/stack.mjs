// The lines of the user's own source in a stack trace, even where a build of it is what runs.

import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const HARNESS = fileURLToPath(new URL("./", import.meta.url));
// The path is in brackets after a function's name, and may have brackets of its own.
const FRAME = /^\s*at (?:async )?(?:[^(/]*? \()?((?:file:\/\/|\/|[A-Z]:\\).*?):(\d+):(\d+)\)?$/gm;
const maps = new Map(); // by the file that ran: its source map and that map's URL, or null

/** Each `[file, line]` outside packages and arena, from the inside out. */
export function ownLines(stack) {
  const frames = [...String(stack).matchAll(FRAME)].map(([, file, ...place]) => [
    asPath(file),
    ...place,
  ]);
  return frames
    .filter(([file]) => isOwn(file))
    .map(([file, line, column]) => inTheSource(file, Number(line), Number(column)))
    .filter(([file]) => isOwn(file));
}

/** Says how a file that was compiled in memory maps to its source. `payload` is a source map. */
export function noteSourceMap(file, payload, lineInTheSource) {
  const map = new SourceMap({ ...payload, sources: [pathToFileURL(file).href] });
  maps.set(file, { map, url: pathToFileURL(file), lineInTheSource });
}

function isOwn(file) {
  return !file.includes(`${sep}node_modules${sep}`) && !file.startsWith(HARNESS);
}

function asPath(location) {
  return location.startsWith("file:") ? fileURLToPath(location) : location;
}

function inTheSource(file, line, column) {
  if (!maps.has(file)) maps.set(file, mapOnDisk(file));
  const { map, url, lineInTheSource = (number) => number } = maps.get(file) ?? {};
  const entry = map?.findEntry(line - 1, column - 1);
  if (!entry?.originalSource) return [file, line];
  return [asPath(new URL(entry.originalSource, url).href), lineInTheSource(entry.originalLine + 1)];
}

function mapOnDisk(file) {
  try {
    const [, named] = readFileSync(file, "utf8").match(/^\/\/# sourceMappingURL=(.+)\s*$/m);
    const [, inline] = named.match(/^data:.*?;base64,(.*)/) ?? [];
    const url = inline ? pathToFileURL(file) : new URL(named, pathToFileURL(file));
    const text = inline ? Buffer.from(inline, "base64") : readFileSync(url);
    return { map: new SourceMap(JSON.parse(text)), url };
  } catch {
    return null; // it is its own source, as far as can be told
  }
}
