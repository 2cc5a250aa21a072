// Sends a type or a tool of the user's through an adapter's entry, with the project's own packages.

import { isSchema } from "../schemas.mjs";
import { trivialType } from "./declared.mjs";

/** The step that does so. With no `value`, a trivial type goes instead. */
export async function throughAnAdapter(
  { adapter, task: message, slot, site },
  value,
  marks,
  modules,
) {
  const file = marks.fileOf(site);
  const { code, task } = await modules.adapter(marks.settings.adapters[adapter].folder, file);
  const subject =
    value ?? (slot === "tool" ? { name: "trivial", schema: trivialType(file) } : trivialType(file));
  const [found] = marks.declarations.in(slot === "tool" ? [subject] : subject, slot);
  if (message.handed && !isSchema(found.schema))
    throw new TypeError("the entry takes Zod, and the code has a schema");
  const named = marks.declared.find((each) => each.value === value) ?? found;
  const schema = marks.asJson(found.schema, site);
  const own =
    slot === "tool"
      ? { tools: [{ ...message.tools[0], name: named.names[0], description: "A tool.", schema }] }
      : { schema };
  return () => {
    marks.tell(site, [named]);
    return code[message.call](task.readTask({ ...message, ...own }, marks.toolRuns, found.schema));
  };
}
