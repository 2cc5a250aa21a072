// The globs of adapters and settings, in which `*` stands for any text.

export function matchesGlob(text, glob) {
  const parts = glob.split("*").map((part) => part.replace(/\W/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "i").test(text);
}
