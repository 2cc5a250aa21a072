// A Copy button above each block of code.

function addCopyButtons(within) {
  for (const block of within.querySelectorAll("pre")) {
    const frame = h("div.copyable", {}, copyButton("Copy", block.textContent));
    block.replaceWith(frame);
    frame.append(block);
  }
}

addCopyButtons(document);
