// The URL's fragment holds all of the page's state, so every view and every cell has a link.

const PLACE = ["arena", ...TARGET, "entry", "case", "repeat", "side"];

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function fragment(fields) {
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

/** `group` numbers a cell that stands for several trials, of which this is one. */
const linkTo = (trial, group) => fragment({ ...Object.fromEntries(PLACE.map((name) => [name, trial[name]])), group });

/** A link may leave out what it does not care about, such as the model. */
function trialAt(fields) {
  const stated = PLACE.filter((name) => fields[name] || name === "repeat");
  const found = trials.filter((trial) => agree(trial, fields, stated));
  return found.sort((one, other) => targetNumber(one) - targetNumber(other))[0];
}

function go(fields) {
  location.hash = fragment(fields);
}

/** The first thing that the address names and no trial has, in words. */
function whatIsMissing(fields) {
  const stated = PLACE.filter((name) => fields[name] && fields[name] !== ALL);
  const unknown = stated.find((name) => !trials.some((trial) => trial[name] === fields[name]));
  if (unknown) return `${unknown} “${fields[unknown]}”`;
  if (fields.entry && fields.case) return `trial with ${stated.map((name) => `${name} “${fields[name]}”`).join(", ")}`;
  const entries = Object.values(data.entries).flat();
  const { framework = ALL, left, right } = fields;
  if (framework !== ALL && !entries.some((entry) => entry.framework === framework)) return `framework “${framework}”`;
  const compared = [left, right].find((row) => row && !entries.some((entry) => entry.id === row.split(" · ")[0]));
  return compared && `entry “${compared}”`;
}

