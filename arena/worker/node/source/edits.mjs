// Changes to a file's text that leave every line with its number.

/** An edit that puts text around a node. Of two edits around one node, the first goes outside. */
export function around(node, opening, closing = ")") {
  return { start: node.getStart(), end: node.end, opening, closing };
}

/** An edit that puts other text in a node's place. No other edit may lie inside it. */
export function replacing(node, text) {
  const breaks = node.getText().replace(/[^\n]/g, "");
  return { ...around(node, text, breaks), replaces: true };
}

/** The text of a node, or of a whole file, with these edits. */
export function edited(node, edits) {
  const text = node.getSourceFile().text;
  const open = []; // the edits that have begun, the innermost last
  let position = node.parent ? node.getStart() : 0;
  let result = "";

  function copyUpTo(end) {
    result += text.slice(position, end);
    position = end;
  }

  function closeUpTo(end) {
    while (open.at(-1)?.end <= end) {
      const edit = open.pop();
      copyUpTo(edit.end);
      result += edit.closing;
    }
    copyUpTo(end);
  }

  for (const edit of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    closeUpTo(edit.start);
    result += edit.opening;
    if (edit.replaces) position = edit.end;
    open.push(edit);
  }
  closeUpTo(node.end);
  return result;
}
