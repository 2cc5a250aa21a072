// Shows the evidence that the address names. A pack is a script, since file:// allows no fetch.

const packs = new Map();

function addPack(name, base64) {
  packs.set(name, unpack(base64).then(recordsOf));
}

async function recordAt(address) {
  const [, name, place] = address.match(/^#([\w.~-]+)\/(.+)$/) ?? [];
  if (name && !packs.has(name)) {
    await new Promise((done) => document.head.append(h("script", { src: `${name}.js`, onload: done, onerror: done })));
  }
  return (await packs.get(name))?.find((record) => record.place === place);
}

async function drawCell() {
  const address = location.hash;
  const record = await recordAt(address);
  if (address !== location.hash) return; // the reader has moved on
  const cell = $("#cell");
  if (record) {
    fill(cell, escapedBlocks(record.evidence));
    cell.insertAdjacentHTML("afterbegin", record.verdict); // which the harness has escaped too
    addCopyButtons(cell);
  } else {
    fill(cell, h("h1", {}, "No such cell"), h("p", {}, "This site has no evidence at this address. Open a cell of a grid."));
  }
  document.title = `${$("h1").textContent} · arena`;
  cell.dataset.shown = address;
}

if ($("#cell")) {
  addEventListener("hashchange", () => drawCell().then(() => scrollTo(0, 0)));
  $(".skip").addEventListener("click", (event) => {
    event.preventDefault(); // the fragment names the cell
    $("#cell").focus();
  });
  drawCell();
}
