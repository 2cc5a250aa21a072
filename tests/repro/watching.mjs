// Loaded before a TypeScript script. It leaves what the script did in a .json beside it, and logs
// each value as the worker's encoder would, so that it can be compared with the trial's.

import { writeFileSync } from "node:fs";
import { Server } from "node:http";

import { allowNothingElse } from "../../arena/worker/node/loopback.mjs";

const seen = { requests: [], exception: null, blocked: allowNothingElse() };
const { emit } = Server.prototype;
Server.prototype.emit = function (event, request, ...rest) {
  if (event === "request") {
    const record = [request.url, ""];
    const { push } = request;
    request.push = (piece) => {
      record[1] += piece ?? "";
      return push.call(request, piece);
    };
    seen.requests.push(record);
  }
  return emit.call(this, event, request, ...rest);
};

const { log } = console;
const spelled = (_, value) => (value === Infinity ? "@Infinity@" : value);
console.log = (label, value) =>
  log(label, (JSON.stringify(value, spelled) ?? "null").replaceAll('"@Infinity@"', "Infinity"));
process.on("uncaughtExceptionMonitor", (error) => (seen.exception = error.name));
process.on("exit", () => writeFileSync(process.argv[1].replace(/mts$/, "json"), JSON.stringify(seen)));
