"""What the check of a Next.js project costs: against checking its types, and when repeated."""

import json
import subprocess
import sys
from pathlib import Path

from timing import command, ratios

ARENA = Path(sys.executable).with_name("arena")
ROUTES = 5  # each with two calls
COMPILERS = {"5.9": "npm:typescript@5.9.3", "7": "npm:typescript@7.1.2"}  # the second is native
PACKAGES = {
    "next": "16.5.3",
    "react": "19.3.1",
    "react-dom": "19.3.1",
    "@types/node": "22",
    "@types/react": "19",
    "ai": "6.0.347",
    "@ai-sdk/openai": "3.0.141",
    "@ai-sdk/anthropic": "3.0.146",
    "zod": "4.6.7",
    **{f"typescript-{name}": package for name, package in COMPILERS.items()},
}
OPTIONS = {
    **dict.fromkeys(("strict", "skipLibCheck", "noEmit", "esModuleInterop"), True),
    "target": "ES2022",
    "module": "esnext",
    "moduleResolution": "bundler",
    "jsx": "react-jsx",
    "paths": {"@/*": ["./*"]},
}
MODELS = """
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";

export const models = [openai("gpt-4.1"), anthropic("claude-sonnet-4-6")];
"""
ROUTE = """
import { Output, generateText, tool } from "ai";
import { NextResponse } from "next/server";
import { z } from "zod";

import { models } from "@/models";

const Order = z.object({
  status: z.enum(["open", "paid"]),
  lines: z.array(z.object({ sku: z.string(), count: z.number() })),
  note: z.string().nullable(),
});
const stock = tool({
  description: "Counts what is in stock.",
  inputSchema: z.object({ sku: z.string() }),
  execute: async () => 0,
});

export async function POST(request: Request) {
  const { text } = await request.json();
  const { output } = await generateText({
    model: models[NUMBER % 2],
    prompt: text,
    tools: { stock },
    output: Output.object({ schema: Order }),
  });
  return NextResponse.json(output);
}
"""


def of_ten_calls(folder: Path) -> tuple[dict[str, list[float]], list[float]]:
    """Against each release of `tsc --noEmit`, and against a repeat."""
    files = {f"app/desk{n}/route.ts": ROUTE.replace("NUMBER", str(n)) for n in range(ROUTES)}
    files |= {
        "models.ts": MODELS,
        "next-env.d.ts": '/// <reference types="next" />\n',
        "app/page.tsx": "export default function Page() { return <h1>Orders</h1>; }\n",
        "package.json": json.dumps({"private": True, "dependencies": PACKAGES}),
        "tsconfig.json": json.dumps({"compilerOptions": OPTIONS}),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts"], cwd=folder, check=True)
    fresh, cached = (command(ARENA, "check", *flags, cwd=folder) for flags in (["--no-cache"], []))
    cached()
    tsc = {name: f"node_modules/typescript-{name}/bin/tsc" for name in COMPILERS}
    against = {
        n: ratios(fresh, command("node", p, "--noEmit", cwd=folder), 5) for n, p in tsc.items()
    }
    return against, ratios(fresh, cached, 3)
