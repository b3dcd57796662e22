import asyncio
import json

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.builders import note, release
from tests.sources.pages import api_spec


async def test_a_search_answers_while_references_hang_and_an_upgrade_then_fetches_them(site, upstream):
    upstream.changelog(34, release("1.34.1", fixes=note(2, "Fixed a leak.")), release("1.34.0", fixes=note(1, "New.")))
    upstream.write("reference/1.34/swagger.json", api_spec("Kite"))
    answering = asyncio.Event()

    async def serve(request):
        if request.path.startswith("/reference/"):
            await answering.wait()
        return web.FileResponse(upstream.folder / request.path[1:])

    app = web.Application()
    app.router.add_get("/{name:.*}", serve)
    async with TestServer(app) as server:
        mirror = {"K8SNOTES_MIRROR": str(server.make_url("/"))}
        found = await site.run("search", "leak", "--json", **mirror)
        answering.set()
        assert json.loads(found.stdout)["total"] == 1
        assert "not all loaded" in found.stderr
        report = await site.run("upgrade", "1.34.0", "1.34.1", **mirror)
        assert (report.returncode, "not all loaded" in report.stderr) == (0, False)
        assert "references: 1.34" in (await site.run("status", **mirror)).stdout
