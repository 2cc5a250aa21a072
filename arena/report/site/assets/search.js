// Searches the home page's own links, so there is no index to fetch.
const MOST_FOUND = 8;
const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const links = [...document.querySelectorAll("[data-search], #ranking > :not(details) a")];
const box = document.getElementById("query");

// A word counts most in a title, and for less where it only begins a word.
function score(link, asked) {
  const title = wordsOf(link.textContent);
  const all = [...title, ...wordsOf(link.dataset.search ?? "")];
  const worth = (word) =>
    title.includes(word) ? 4 : all.includes(word) ? 3 : all.some((own) => own.startsWith(word)) ? 2 : 0;
  return asked.reduce((sum, word) => sum + worth(word), 0);
}

function item(...children) {
  const element = document.createElement("li");
  element.append(...children);
  return element;
}

function search() {
  const asked = wordsOf(box.value);
  const found = links
    .map((link) => ({ link, points: score(link, asked) }))
    .filter(({ points }) => points)
    .sort((a, b) => b.points - a.points)
    .slice(0, MOST_FOUND)
    .map(({ link }) => {
      const aside = document.createElement("small");
      aside.textContent = link.dataset.search ?? "";
      return item(link.cloneNode(true), aside);
    });
  if (asked.length && !found.length) found.push(item("Nothing by that name was measured."));
  document.getElementById("found").replaceChildren(...found);
}

box.addEventListener("input", search);
box.addEventListener("keydown", (event) => {
  if (event.key === "Enter") document.querySelector("#found a")?.click();
});
document.querySelector("search").hidden = false;
