// The keys under which the providers' own requests hold a schema, or a list of tools.

export const HOLD_A_SCHEMA = [
  ...[
    "function",
    "json_schema",
    "jsonSchema",
    "format",
    "toolSpec",
    "structure",
    "json",
    "schemaDefinition",
  ],
  ...["schema", "parameters", "parametersJsonSchema", "inputSchema", "input_schema"],
];
export const HOLD_TOOLS = ["functionDeclarations", "function_declarations"];
/** An object with one of these is itself a JSON Schema. */
export const SIGNS_OF_A_SCHEMA = [
  "properties",
  "items",
  "anyOf",
  "oneOf",
  "allOf",
  "$ref",
  "additionalProperties",
];
