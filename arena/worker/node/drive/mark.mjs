// What marks a thing as arena's own, and not the user's.

export const SUBJECTS = ".arena-subjects.json"; // in the copy: what the scan read of each site's schemas
export const MARK = "stand-in"; // as in arena/worker/drive/stand_ins.py
export const STAND_IN = Symbol(MARK);

/**
 * What the marked code calls a start. It holds no word, since the harness ties a request to an
 * agent whose variable is named on a line of its stack, and `agent.ts` would name `agent`.
 */
export function keyOfAStart({ file, line, name }) {
  return Buffer.from(`${file}:${line}:${name}`).toString("hex");
}

export function isAStandIn(value) {
  return Boolean(value?.[STAND_IN]) || (typeof value === "string" && value.includes(MARK));
}

/** Whether a made-up object is anywhere in these plain objects and lists. */
export function holdsAStandIn(value, depth = 0) {
  if (value?.[STAND_IN]) return true;
  const isPlain = Array.isArray(value) || value?.constructor === Object;
  return (
    isPlain && depth < 10 && Object.values(value).some((each) => holdsAStandIn(each, depth + 1))
  );
}
