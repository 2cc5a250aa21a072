// A hook on Node's imports: the module that defines the MCP SDK's server hands it to mcp_preload.cjs.

const WATCH = "arena.mcp.watch";
const IN_THE_SDK = /[/\\]@modelcontextprotocol[/\\]/;
const DEFINES_THE_SERVER = /^(export )?class McpServer\b|^var McpServer = class\b/m;

function watched(source, file) {
  if (!IN_THE_SDK.test(file) || !DEFINES_THE_SERVER.test(source)) return source;
  return `${source}\n;globalThis[Symbol.for("${WATCH}")]?.(McpServer);`;
}

async function load(url, context, next) {
  const loaded = await next(url, context);
  if (loaded.format !== "module" || !IN_THE_SDK.test(url)) return loaded;
  return { ...loaded, source: watched(Buffer.from(loaded.source).toString(), url) };
}

module.exports = { WATCH, load, watched };
