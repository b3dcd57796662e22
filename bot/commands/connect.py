"""`connect` and `disconnect`: the token with which a cluster sends its inventory."""

import hashlib
import secrets
from shlex import quote

from msgspec.structs import replace

from bot.commands import channels
from bot.commands.command import Command, LookupContext
from bot.commands.context import Caller, Context
from bot.errors import BadInput
from bot.model.connection import ClusterConnection
from bot.model.watch import MAX_WATCHES, is_pattern, matching
from bot.notifications.watches import parse_name
from bot.render.answer import Answer, Aside, Block, Span, Text, bold, code, notice
from bot.render.thread import to_thread
from bot.store import inventories, outbox
from bot.text import few, some

_SENDER = "k8snotes-scan"  # The name of the namespace, the Secret and the CronJob in deploy/scan.
_UNKNOWN_ADDRESS = "https://k8snotes.example.com"

# `connect timeout` is a search about an incident, unless a cluster is watched by that name.
_NETWORK_WORDS = {
    *("timeout", "timeouts", "refused", "reset", "error", "errors", "failed", "fails", "failure", "hangs", "slow"),
    *("retry", "proxy", "etcd", "apiserver", "kubelet", "webhook", "websocket", "socket", "tls", "http", "grpc"),
}


def hashed(token: str) -> str:
    """A token is 256 random bits, so a fast hash with no salt is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def install_commands(token: str, address: str) -> list[str]:
    kubectl = f"kubectl -n {_SENDER}"
    values = f"--from-literal=K8SNOTES_URL={quote(address)} --from-literal=K8SNOTES_CLUSTER_TOKEN={token}"
    return [
        "kubectl apply -k deploy/scan",
        f"{kubectl} delete --ignore-not-found secret/{_SENDER} job/first",
        f"{kubectl} create secret generic {_SENDER} {values}",
        f"{kubectl} create job first --from=cronjob/{_SENDER}",
    ]


def connected_answer(name: str, token: str, address: str | None, replaced: bool) -> Answer:
    ended = " The token before it has ended." if replaced else ""
    blocks: list[Block] = [
        Text([bold(f"The token for {name}"), f" is shown once, and only to you.{ended} Against that cluster, run:"]),
        Text(Span("\n".join(install_commands(token, address or _UNKNOWN_ADDRESS)), "pre")),
    ]
    if address is None:
        blocks.append(Text("⚠️ Put in the bot's own address: its operator has not set K8SNOTES_PUBLIC_URL."))
    setup = ["Run them in a checkout of k8snotes, with your image named in ", code("deploy/scan/kustomization.yaml")]
    reach = ". The token serves that one cluster. The sender scans daily, only reads, and sends names but no values: "
    rest = [code("k8snotes scan --inventory"), " shows what. ", code("deploy/scan-helm"), " also reads Helm releases. "]
    blocks.append(Aside([setup, reach, rest, code(f"disconnect {name}"), " ends the token."]))
    return Answer(f"The token for {name}", blocks, private=True)


async def _connect(rest: str, context: Context) -> Answer:
    caller = channels.editor_of(context)
    name = _named(rest, "connect")
    watched = {watch.name for watch in context.watches}
    if name not in watched:
        await channels.check_access(caller.slack, caller.store, caller.team, caller.channel)
    token = f"k8sn_{secrets.token_hex(32)}"
    while True:
        read = await inventories.load(caller.store, caller.team, caller.channel)
        known = watched | set(read.connections)
        if name not in known and len(known) >= MAX_WATCHES:
            raise BadInput(f"A channel can watch or connect {MAX_WATCHES} clusters. Unwatch or disconnect one first.")
        old = read.connections.get(name, ClusterConnection())
        action = f"issued {'a new' if old.token_hash else 'a'} token for the cluster {name}"
        new = replace(old, token_hash=hashed(token), cluster_id="")  # A rebuilt cluster may use the new token.
        if await _save(caller, read, read.connections | {name: new}, action):
            return connected_answer(name, token, context.public_url, replaced=bool(old.token_hash))


async def _disconnect(rest: str, context: Context) -> Answer:
    caller = channels.editor_of(context)
    name = rest.lower()[:100] if is_pattern(rest) else _named(rest, "disconnect")
    while True:
        read = await inventories.load(caller.store, caller.team, caller.channel)
        connected = [each for each, connection in read.connections.items() if connection.token_hash]
        if not (ending := matching(name, connected)):
            others = f" Connected here: {some(connected, 20)}." if connected else ""
            raise BadInput(f"{name} has no token here, so nothing was changed.{others}")
        connections = dict(read.connections)
        for each in ending:
            if (old := connections.pop(each)).scanned:
                connections[each] = replace(old, token_hash="", skip_stale_warning=True)
        if await _save(caller, read, connections, f"ended the token of {few(ending)}"):
            kept = [" Its watch and its last inventory stay until ", code(f"unwatch {name}"), "."]
            remove = [" To remove its sender: ", code("kubectl delete -k deploy/scan")]
            return notice(f"The token of {few(ending)} has ended.", kept if connections.keys() & ending else "", remove)


async def _save(
    caller: Caller, read: inventories.ChannelConnections, connections: dict[str, ClusterConnection], action: str
) -> bool:
    """The channel hears who did it, as with a watch."""
    store, news = caller.store, notice(Span("Someone", "user", caller.user), f" {action}.")
    guards, writes = inventories.guards_for(store, read), inventories.writes(store, read, connections)
    return await outbox.enqueue(store, read.team, read.channel, [to_thread(news)], guards=guards, writes=writes)


def _named(rest: str, verb: str) -> str:
    if not rest:
        raise BadInput(f"Name the cluster, as in: {verb} prod")
    return parse_name(rest)


def _fits(rest: str, context: LookupContext) -> bool:
    return len(rest.split()) <= 1 and (rest.lower() not in _NETWORK_WORDS or context.cluster(rest) is not None)


COMMANDS = (
    Command(
        "connect",
        "connect prod",
        "Lets that cluster send what it uses, so that reports and warnings name what breaks in it",
        _connect,
        _fits,
        slow=True,
    ),
    Command("disconnect", "disconnect prod", "Ends that cluster's token", _disconnect, _fits),
)
