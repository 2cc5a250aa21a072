// The search box. `FINDABLE` is the list that search.py makes.

const MOST_FOUND = 12;
const ROOT = document.currentScript.src;
const COMMON = new Set(
  `a an and any are as at be by can do does for from has have how i if in is it its my no not of on one or
  that the this to use was what when why with you your error invalid json model schema structured output`.split(/\s+/),
);

// A pasted error may still hold the escapes of the log that it came from.
const wordsOf = (text) => text.replace(/\\+(?:[nt]|u[\da-f]{4})/g, " ").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const pairsOf = (words) => words.slice(1).map((word, at) => `${words[at]} ${word}`);
const errorPairsOf = (text) => pairsOf(wordsOf(text.replaceAll("_", ""))); // a name stays one word
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const findable = FINDABLE.map((each) => ({
  ...each,
  isARule: each.address.includes("#"),
  spellings: [each.title, ...each.names].map((name) => wordsOf(name).join("")),
  byWorth: [each.words, each.names.join(" "), each.title].map(wordsOf),
  errors: each.errors.map((text) => distinct(text.split("…").flatMap(errorPairsOf))),
}));
const errorsWith = groupBy(findable.flatMap((each) => each.errors.flat()), (pair) => pair);
const rarity = (pairs) => sum(pairs.map((pair) => 1 / errorsWith.get(pair).length));

/** The rules whose error was pasted. Pairs of words are compared, and those that many errors share count for little. */
function byError(query) {
  const asked = new Set(errorPairsOf(query));
  const likeness = (pairs) => {
    const shared = pairs.filter((pair) => asked.has(pair));
    const share = rarity(shared) / rarity(pairs);
    const isAlike = shared.length >= Math.min(3, pairs.length) && shared.length > pairs.length / 3 && share > 0.6;
    const isAPart = asked.size > 1 && shared.length === asked.size;
    return isAlike || isAPart ? share + rarity(shared) / 100 : 0;
  };
  return findable.map((each) => [each, Math.max(0, ...each.errors.map(likeness))]);
}

/** What has the most of the words that are not common, if that is half of them. A whole name counts most. */
function byName(words) {
  const asked = distinct(words).filter((word) => !COMMON.has(word));
  const worthIn = ({ byWorth }) => (word) => {
    const isBegun = word === words.at(-1) && byWorth.flat().some((own) => own.startsWith(word));
    const worths = [1, 2, 3].filter((worth) => byWorth[worth - 1].includes(word));
    return worths.length ? worths.at(-1) + worths.length / 10 : isBegun ? 0.5 : 0;
  };
  const scored = findable.map((each) => {
    const worths = asked.map(worthIn(each)).filter(Boolean);
    const isNamed = each.spellings.includes(words.join(""));
    const isEnough = worths.length >= (each.isARule ? asked.length * 0.75 : asked.length / 2);
    const title = each.byWorth.at(-1);
    const shareOfTitle = title.filter((word) => asked.includes(word)).length / (title.length || 1);
    const points = (sum(worths) + shareOfTitle) / (each.isARule ? 4 : 1) + (isNamed ? 100 : 0);
    return { each, points, matched: isNamed ? asked.length : isEnough ? worths.length : -1 };
  });
  const most = Math.max(0, ...scored.map(({ matched }) => matched));
  return scored.map(({ each, points, matched }) => [each, matched === most ? points : 0]);
}

function found(query) {
  const best = (scored) => scored.filter(([, points]) => points).sort((a, b) => b[1] - a[1]).map(([each]) => each);
  const errors = best(byError(query));
  return (errors.length ? errors : best(byName(wordsOf(query)))).slice(0, MOST_FOUND);
}

function drawFound() {
  const query = $("#query").value.trim();
  const line = ({ title, address, aside }) => h("li", {}, h("a", { href: new URL(address, ROOT) }, title), h("small", {}, aside));
  const lines = query ? found(query).map(line) : [];
  const nothing = h("li", {}, "Nothing matches. Try the name of a type, a keyword, a framework or a provider, or paste a whole error.");
  fill($("#found"), query && !lines.length ? nothing : lines);
}

/** The query is kept with the page's place in the history, so that Back shows it again. */
function restoreQuery() {
  $("#query").value = history.state?.query ?? "";
  drawFound();
}

function moveFocus(event) {
  const stops = [$("#query"), ...$("#found").querySelectorAll("a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === "Enter" && event.target === stops[0]) {
    stops[1]?.click();
  }
}

$("#query").addEventListener("input", ({ target }) => {
  history.replaceState({ query: target.value }, "");
  drawFound();
});
$("search").addEventListener("keydown", moveFocus);
for (const event of ["pageshow", "popstate"]) addEventListener(event, restoreQuery);
$("search").hidden = false;
