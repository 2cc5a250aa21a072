// Preloaded into a user's MCP server: notes each tool that it registers, and changes nothing.
// It is CommonJS, since `--import` would send the server's own file through another loader.

const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

const { WATCH, watched } = require("./mcp_hooks.cjs");

const registrations = new WeakMap(); // by the SDK's record of a tool
const servers = new WeakSet();

/** Called with the SDK's class, as soon as a module has defined it. */
function watch({ prototype }) {
  for (const method of ["registerTool", "tool"].filter((name) => prototype[name])) {
    const original = prototype[method];
    prototype[method] = function (name, ...rest) {
      const result = original.call(this, name, ...rest);
      const tool = this._registeredTools?.[name];
      if (tool) {
        const given = method === "tool" ? rest.find((each) => typeof each === "object") : rest[0]?.inputSchema;
        registrations.set(tool, { given, held: tool.inputSchema, stack: new Error().stack });
        watchTheList(this);
      }
      return result;
    };
  }
}

/** Waits for the SDK's own list, since a tool may be renamed or changed until then. */
function watchTheList(server) {
  const handlers = server.server?._requestHandlers;
  const list = handlers?.get("tools/list");
  if (!list || servers.has(server)) return;
  servers.add(server);
  handlers.set("tools/list", async (...request) => {
    const result = await list(...request);
    for (const listed of result.tools ?? []) {
      await note(listed, server._registeredTools[listed.name]).catch(() => {}); // so it is not compared
    }
    return result;
  });
}

async function note(listed, tool) {
  const { writeDeclared } = await import("./mcp_declared.mjs");
  const { given, held, stack } = registrations.get(tool);
  writeDeclared(listed, tool.inputSchema === held ? given : tool.inputSchema, stack);
}

globalThis[Symbol.for(WATCH)] = watch;
if (isMainThread && Module.register) {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (source, file, ...rest) {
    return compile.call(this, watched(source, file), file, ...rest);
  };
  Module.register("./mcp_hooks.cjs", pathToFileURL(__filename));
}
