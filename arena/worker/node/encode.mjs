// A value as the harness reads it, as in arena/worker/encode.py.

/** JSON text, in which NaN and Infinity stay what they are. */
export function encode(value) {
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (value instanceof Set) return encode([...value]);
  if (value instanceof Map) return encode(Object.fromEntries(value));
  if (Array.isArray(value)) return `[${value.map(encode).join(", ")}]`;
  if (value === null || typeof value !== "object" || typeof value.toJSON === "function") {
    return JSON.stringify(value) ?? "null";
  }
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}: ${encode(member)}`).join(", ")}}`;
}
