"""Upstream at its live addresses, behind a mock transport."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import httpx

from bot.model import layout
from bot.model.catalog import Catalog
from bot.model.packing import unpack
from bot.sources.fetch import open_origin
from bot.sources.table import SOURCES, Round, live_address
from bot.store.catalogs import RedisCatalogs
from bot.sync.run import sync
from tests.builders import note, release
from tests.sources.pages import later_file


class Clock(datetime):
    ahead = timedelta()

    @classmethod
    def now(cls, tz=UTC):
        return datetime.now(tz) + cls.ahead


class Live:
    def __init__(self, store, minors):
        self.catalogs = RedisCatalogs(store)
        self.asked = []  # Of GitHub: when, and the address.
        self.allowance = float("inf")
        self.later = asyncio.Event()  # Until it is set, the references do not answer.
        self.later.set()
        self.files = {}
        self.write(layout.LISTING, "".join(f"- CHANGELOG-1.{minor}.md\n" for minor in minors))
        self.write(layout.INDEX, json.dumps({"v1.2.0": ""}))
        for minor in minors:
            self.write(layout.changelog_name(minor), release(f"1.{minor}.0", fixes=note(minor, f"Added knob {minor}.")))
        self._slow = set()
        for source in SOURCES:
            for minor in minors:
                if source.round is Round.LATER and minor >= source.since:
                    name = source.name.format(minor=minor)
                    self.write(name, later_file(name))
                    self._slow.add(live_address(name))

    def write(self, name, text):
        self.files[live_address(name)] = text

    def origin(self):
        return open_origin(None, httpx.MockTransport(self._reply))

    async def sync(self, **options):
        async with self.origin() as origin:
            await sync(self.catalogs, origin, **options)
        return (await self.catalogs.read_head()).freshness

    async def catalog(self):
        stored = await self.catalogs.read_packed()
        return stored and unpack(stored.catalog, Catalog)

    def times_asked(self, name):
        return [address for _, address in self.asked].count(live_address(name))

    async def _reply(self, request):
        address = str(request.url)
        if request.url.host == "raw.githubusercontent.com":
            self.allowance -= 1
            if self.allowance < 0:
                return httpx.Response(429, headers={"Retry-After": "3600"})
            self.asked.append((Clock.now(), address))
        if address in self._slow:
            await self.later.wait()
        return httpx.Response(200, text=self.files[address]) if address in self.files else httpx.Response(404)
