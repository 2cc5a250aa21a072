// The JSON Schema of a schema that the user wrote with Zod, or with another Standard Schema library.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export function isZod(value) {
  return value?.["~standard"]?.vendor === "zod" || Boolean(value?._def?.typeName);
}

export function isSchema(value) {
  return isZod(value) || typeof value?.["~standard"]?.jsonSchema?.input === "function";
}

/** What the schema takes as its input. `file` is the user's, and finds their release of Zod. */
export function jsonSchemaOf(schema, file) {
  if (schema._zod) {
    // A second copy of Zod may have a registry of its own, so each schema is asked for its notes.
    const metadata = { get: (each) => each.meta?.(), has: () => false, _idmap: new Map() };
    const options = { io: "input", unrepresentable: "any", metadata };
    return { ...zodBeside(file).toJSONSchema(schema, options) };
  }
  if (isZod(schema)) {
    const options = { pipeStrategy: "input", removeAdditionalStrategy: "strict", postProcess };
    return require("zod-to-json-schema").zodToJsonSchema(schema, options);
  }
  return schema["~standard"].jsonSchema.input({ target: "draft-2020-12" });
}

/** A plain object of Zod 3's drops other members. It is no map, which `true` would say. */
function postProcess(converted, { unknownKeys }) {
  if (unknownKeys === "strip" && converted?.additionalProperties === true)
    delete converted.additionalProperties;
  return converted;
}

/** Zod 4 describes its own schemas, so the user's release must do it, if they have one. */
function zodBeside(file) {
  try {
    return createRequire(file)("zod/v4/core");
  } catch {
    return require("zod/v4/core");
  }
}
