// A hook on Node's imports: the adapter and its framework get the packages that the project has.

const WORKER = new URL("./", import.meta.url).href;
const ENVIRONMENT = new URL("../", import.meta.url).href;
let own;

/** `project` is the URL of a file in the project, and `packages` are the names to take from it. */
export function initialize({ project, packages }) {
  own = { project, packages };
}

export function resolve(specifier, context, next) {
  const importer = context.parentURL ?? "";
  const isPinned = importer.startsWith(ENVIRONMENT) && !importer.startsWith(WORKER);
  const isOwn = own.packages.some((name) => `${specifier}/`.startsWith(`${name}/`));
  return next(specifier, isPinned && isOwn ? { ...context, parentURL: own.project } : context);
}
