"""The bot's memory, child included, under the costliest snippets: `python -m benchmarks.check_memory MIRROR`."""

import asyncio
import json
import sys
import time
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from benchmarks.check import manifests
from benchmarks.harness import PROGRAM, Server, installation
from benchmarks.serving import memory_samples
from bot.commands.check_dialog import CHECK_DIALOG, Pending, Snippet

_LIMIT_MIB = 450
_RESOURCE = """\
resource "kubernetes_manifest" "web" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "web-${var.stage}", labels = { app = "web" } }
    spec       = { replicas = 3, template = { spec = { containers = [{ name = "web", args = ["--port=80"] }] } } }
  }
}
"""
_POD = "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n"
_ITEM = '{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}},\n'
# By file name: how each starts, what it repeats, and how it ends.
_INPUTS = {
    "manifests.yaml": ("", manifests(5).decode() + "---\n", ""),
    "list.json": ('{"apiVersion": "v1", "kind": "List", "items": [\n', _ITEM, "{}]}"),
    "resources.tf": ("", _RESOURCE, ""),
    "one-block.tf": ("locals {\n  a = [", "1,", "]\n}\n"),
    "numbers.json": ("[", "10,", "1]"),
    "keys.yaml": (_POD, "  - {image: ab}\n", ""),
    "findings.yaml": (_POD, "  - imagePul: a\n", ""),
    "template.yaml": ("{{ if .a }}\n", "- a: {{ .b }}\n", ""),
    "flags.sh": ("", "kubelet --feature-gates=PodIndexLabel=true\n", ""),
    "words.sh": ("echo --a", " bc", ""),
}
# The file's name and MiB, how many of them a message has, and how many people check it at once.
_CASES = [
    ("resources.tf", 0.06, 1, 1),  # So short a text is checked in the serving process.
    ("numbers.json", 4, 10, 1),
    ("numbers.json", 4, 10, 40),
    ("resources.tf", 1.5, 1, 1),
    *((name, 4, 1, 1) for name in _INPUTS),
]


def _content(name: str, mib: float) -> bytes:
    start, repeated, end = (part.encode() for part in _INPUTS[name])
    return start + repeated * ((int(mib * 2**20) - len(start) - len(end)) // len(repeated)) + end


async def _submit(bot: Server, snippets: tuple[Snippet, ...], user: str) -> None:
    values = {name: {name: {"value": version}} for name, version in (("from", "1.34"), ("to", "1.35"))}
    view = {"type": "modal", "callback_id": CHECK_DIALOG, "state": {"values": values}}
    view["private_metadata"] = Pending("C1", snippets=snippets).encode()
    payload = {"type": "view_submission", "team": {"id": "T1"}, "user": {"id": user}, "view": view}
    await bot.post({"payload": json.dumps(payload)})


async def main(mirror: Path) -> None:
    content = b""
    answers: dict[str, str] = {}  # The first line of each, by who asked.

    async def answer_as_slack(request: web.BaseRequest) -> web.Response:
        if request.path == "/snippet":
            return web.Response(body=content)
        if request.path == "/chat.postEphemeral":
            message = await request.json()
            answers[message["user"]] = message["text"]
        return web.json_response({"ok": True, "team_id": "T1", "user_id": "UBOT", "bot_id": "B1"})

    async with RawTestServer(answer_as_slack) as slack, installation(mirror) as site:
        bot = await site.start(PROGRAM, "serve", SLACK_API_URL=str(slack.make_url("/")))
        await bot.answers("/readyz")
        await bot.ask("upgrade 1.24 1.34")  # Its tables take memory too.
        for name, mib, files, people in _CASES:
            content, started = _content(name, mib), time.monotonic()
            snippets = (Snippet(name, str(slack.make_url("/snippet"))),) * files
            answers.clear()
            with memory_samples(bot.process.pid) as megabytes:
                await asyncio.gather(*(_submit(bot, snippets, f"U{person}") for person in range(people)))
                while len(answers) < people and bot.process.poll() is None:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
            peak, seconds = max(megabytes) * 1e6 / 2**20, time.monotonic() - started
            print(f"{people} at once, {files} of {name}, {mib} MiB: {peak:.0f} MiB of {_LIMIT_MIB}, {seconds:.0f} s")
            print(*(f"  {answer[:110]}" for answer in set(answers.values())), sep="\n", flush=True)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).resolve()))
