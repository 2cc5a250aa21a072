// Reads what packing.py writes.

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** Each column holds a field's distinct values, and which of them each record has. */
function recordsOf(columns) {
  const records = (Object.values(columns)[0]?.[1] ?? []).map((_, number) => ({ number }));
  for (const [name, [values, picks]] of Object.entries(columns)) {
    for (const record of records) record[name] = values[picks[record.number]];
  }
  return records;
}
