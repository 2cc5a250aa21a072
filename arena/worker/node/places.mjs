// The line on which the user wrote each part of a schema, by the pointer into its JSON Schema.

const DEEPEST = 8;

/** `lines` is by a field's names, as source/fields.mjs gives it. */
export function places(schema, lines) {
  const found = {};
  const queue = [[schema, "", []]];
  const seen = new Set();
  for (const [node, pointer, path] of queue) {
    if (Object(node) !== node || seen.has(pointer) || path.length > DEEPEST) continue;
    seen.add(pointer);
    const isAField = pointer === "" || pointer.split("/").at(-2) === "properties";
    if (isAField && lines[path.join(".")]) found[pointer] = lines[path.join(".")];
    for (const [name, member] of Object.entries(node.properties ?? {})) {
      queue.push([
        member,
        `${pointer}/properties/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`,
        [...path, name],
      ]);
    }
    for (const key of ["items", "additionalProperties"])
      queue.push([node[key], `${pointer}/${key}`, path]);
    for (const key of ["anyOf", "oneOf", "allOf", "prefixItems"].filter((each) =>
      Array.isArray(node[each]),
    )) {
      queue.push(...node[key].map((each, index) => [each, `${pointer}/${key}/${index}`, path]));
    }
    const target = String(node.$ref).match(/^#(\/.*)/)?.[1];
    if (target)
      queue.push([
        target
          .split("/")
          .slice(1)
          .reduce((at, key) => at?.[key], schema),
        target,
        path,
      ]);
  }
  return found;
}
