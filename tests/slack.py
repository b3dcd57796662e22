"""The one Slack stand-in: the Web API, response addresses and Socket Mode, with Slack's limits."""

import asyncio
import itertools
import json
import time
from base64 import b64encode
from collections import defaultdict

from aiohttp import web

from tests.slack_limits import message_faults, view_faults

BOT_TOKEN, APP_TOKEN, SECRET = "xoxb-local", "xapp-local", "local-signing-secret"
CLIENT_ID, CLIENT_SECRET = "1.2", "local-client-secret"
TEAM, BOT_USER = "T1", "UBOT"


class Slack:
    """Runs on the test's event loop, so a test must not block while a process talks to it.

    `trouble[method]` lists what goes wrong with the next calls: an HTTP status, the name of an error,
    "drop" (the connection closes, and nothing is posted), "lose-reply" (it closes after posting), None (nothing),
    or an async function of the arguments that returns one of those.
    """

    def __init__(self):
        self.calls = []  # Method, arguments and time of every call, failed ones too.
        self.posts = []  # Each has its `ts`.
        self.ephemerals = []
        self.views = []
        self.replies = defaultdict(list)  # By the last part of the response address.
        self.refused = []  # Faults found in what was sent.
        self.trouble = defaultdict(list)
        self.retry_after = 1
        self.channels = defaultdict(dict)  # What differs from a public channel that the bot is in.
        self.groups = [{"id": "S1", "handle": "oncall"}, {"id": "S012AB3CD", "handle": "platform"}]
        self.time_zone = "UTC"
        self.scopes = None  # If set, the `x-oauth-scopes` header.
        self.tokens = {BOT_TOKEN: TEAM}  # Those that are valid, each with its workspace or organisation.
        self.organisations = {}  # The workspaces of each.
        self.token_life = None  # Seconds, with token rotation.
        self.people = {}  # What `users.info` adds.
        self._refresh_tokens = {}
        self.sockets = []
        self._acks = {}
        self._triggers = set()
        self._numbers = itertools.count(1)

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_post("/respond/{name}", self._respond)
        app.router.add_get("/socket", self._socket)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"{self.url}/api/"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def posted(self, channel):
        return [post for post in self.posts if post["channel"] == channel]

    async def envelope(self, kind, payload):
        """Sends a payload over the newest socket, and returns that of the ack."""
        name = f"envelope-{next(self._numbers)}"
        self._acks[name] = asyncio.get_running_loop().create_future()
        envelope = {"envelope_id": name, "type": kind, "payload": payload, "accepts_response_payload": True}
        await self.sockets[-1].send_json(envelope)
        return await asyncio.wait_for(self._acks[name], 10)

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        self.sockets.append(socket)
        async for frame in socket:
            if len(frame.data.encode()) > 20_480:
                self.refused.append("an ack of over 20,480 bytes")
                break
            ack = frame.json()
            self._acks[ack["envelope_id"]].set_result(ack.get("payload"))
        self.sockets.remove(socket)
        return socket

    async def _respond(self, request):
        message, replies = await request.json(), self.replies[request.match_info["name"]]
        faults = [] if message.get("delete_original") else message_faults(message)
        if faults := faults + ["over 5 replies"] * (len(replies) >= 5):
            self.refused += faults
            return web.Response(status=400, text="invalid_blocks")
        replies.append(message)
        return web.Response(text="ok")

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.can_read_body
        args = dict(request.query) | (await request.json() if is_json else dict(await request.post()))
        args |= {key: json.loads(args[key]) for key in ("blocks", "view") if isinstance(args.get(key), str)}
        self.calls.append((method, args, time.monotonic()))
        trouble = self.trouble[method].pop(0) if self.trouble[method] else None
        if callable(trouble):
            trouble = await trouble(args)
        if isinstance(trouble, int):
            error = "ratelimited" if trouble == 429 else "service_unavailable"
            headers = {"Retry-After": str(self.retry_after)} if trouble == 429 else {}
            return web.json_response({"ok": False, "error": error}, status=trouble, headers=headers)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or args.get("token")
        if method == "oauth.v2.access":
            valid = token == "Basic " + b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        else:
            valid = token == APP_TOKEN if method == "apps.connections.open" else token in self.tokens
        if not valid:
            trouble = "invalid_auth"
        args = args | {"token": token}
        result = self._answer(method, args) if trouble in (None, "lose-reply") else trouble
        if trouble in ("drop", "lose-reply") and request.transport:
            request.transport.abort()
        body = {"ok": False, "error": result} if isinstance(result, str) else {"ok": True} | result
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(self.scopes)} if self.scopes else {})

    def _answer(self, method, args):
        """The reply's fields, or the name of an error."""
        handler = getattr(self, "_" + method.replace(".", "_").lower(), None)
        return handler(args) if handler else "unknown_method"

    def _channel(self, name):
        usual = {"is_channel": True, "is_member": True, "is_private": False, "is_archived": False, "members": ["U1"]}
        channel = {"id": name, "name": name.lower()} | usual | self.channels[name]
        hidden = channel.get("deleted") or (channel["is_private"] and not channel["is_member"])
        return None if hidden else channel

    def _refusal(self, args):
        channel = self._channel(args["channel"])
        if channel is None:
            return "channel_not_found"
        if error := channel.get("error") or "is_archived" * channel["is_archived"]:
            return error
        if not channel["is_member"]:
            return "not_in_channel"
        faults = message_faults(args)
        self.refused += faults
        return ("msg_blocks_too_long" if faults == ["too long"] else "invalid_blocks") if faults else None

    def _auth_test(self, args):
        return {
            "url": self.url,
            "team": "Ops",
            "team_id": self.tokens[args["token"]],
            "user": "k8snotes",
            "user_id": BOT_USER,
            "bot_id": "B1",
        }

    def _oauth_v2_access(self, args):
        """A code is the id of the workspace or organisation that installs."""
        name = args.get("code") or self._refresh_tokens.pop(args["refresh_token"], None)
        if name is None:
            return "invalid_refresh_token"
        token, org_wide = f"xoxb-{name}-{next(self._numbers)}", name in self.organisations
        self.tokens[token] = name
        granted = {"access_token": token, "token_type": "bot", "bot_user_id": BOT_USER, "authed_user": {"id": "U1"}}
        granted |= {
            "enterprise" if org_wide else "team": {"id": name, "name": "Ops"},
            "is_enterprise_install": org_wide,
        }
        if self.token_life:
            self._refresh_tokens[f"xoxe-{token}"] = name
            granted |= {"refresh_token": f"xoxe-{token}", "expires_in": self.token_life}
        return granted

    def _auth_teams_list(self, args):
        return {"teams": [{"id": team} for team in self.organisations[self.tokens[args["token"]]]]}

    def _apps_connections_open(self, _):
        return {"url": self.url.replace("http", "ws") + "/socket"}

    def _users_info(self, args):
        return {"user": {"id": args["user"], "tz": self.time_zone} | self.people.get(args["user"], {})}

    def _usergroups_list(self, _):
        return {"usergroups": self.groups}

    def _users_conversations(self, args):
        channels = filter(None, map(self._channel, list(self.channels)))
        return {"channels": [channel for channel in channels if args.get("user") in channel["members"]]}

    def _conversations_info(self, args):
        channel = self._channel(args["channel"])
        return {"channel": channel} if channel else "channel_not_found"

    def _conversations_members(self, args):
        channel = self._channel(args["channel"])
        return {"members": channel["members"]} if channel else "channel_not_found"

    def _chat_postmessage(self, args):
        if error := self._refusal(args):
            return error
        self.posts.append(args | {"ts": f"1700000000.{next(self._numbers):06}"})
        return {"channel": args["channel"], "ts": self.posts[-1]["ts"], "message": {}}

    def _chat_postephemeral(self, args):
        if error := self._refusal(args):
            return error
        self.ephemerals.append(args)
        return {"message_ts": f"1700000000.{next(self._numbers):06}"}

    def _views_publish(self, args):
        if faults := view_faults(args["view"]):
            self.refused += faults
            return "invalid_arguments"
        self.views.append(args["view"] | {"id": args.get("view_id", f"V{next(self._numbers)}")})
        return {"view": self.views[-1]}

    _views_update = _views_publish

    def _views_open(self, args):
        if args["trigger_id"] in self._triggers:
            return "exchanged_trigger_id"
        self._triggers.add(args["trigger_id"])
        return self._views_publish(args)
