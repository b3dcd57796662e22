"""`connect` and `disconnect`: the token with which a cluster sends its inventory.

A new token, and the commands that install the sender.

Storing an inventory, whether a cluster sent it or a pipeline gave it.
"""

import hashlib
import secrets
from shlex import quote

from msgspec.structs import replace

from bot.commands import channels
from bot.commands.command import Command
from bot.commands.context import Caller, Context
from bot.errors import BadInput, Failure
from bot.model.chosen import ChosenVersion
from bot.model.connection import ClusterConnection
from bot.model.inventory import ClusterInventory
from bot.model.version import TypedVersion
from bot.model.watch import MAX_WATCHES, Watch, is_pattern, matching
from bot.notifications import watches as watch_edits
from bot.notifications.warnings import WarningPlanner
from bot.notifications.watches import Cluster, WatchRequest, parse_name
from bot.render.answer import Answer, Aside, Block, Span, Text, bold, code, notice
from bot.render.fleet import few
from bot.render.thread import to_thread
from bot.store import inventories, outbox, watches
from bot.store.connection import Store
from bot.text import some


class TokenEnded(Failure):
    """It was revoked while the inventory was on its way."""


def hashed(token: str) -> str:
    """A token is 256 random bits, so a fast hash with no salt is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


async def receive(
    store: Store, owner: tuple[str, str, str], inventory: ClusterInventory, context: Context, token_hash: str = ""
) -> Watch:
    """Replaces the inventory and sets the watch's version, in one step."""
    team, channel, name = owner
    request = WatchRequest((Cluster(name, TypedVersion(inventory.release, False, inventory.provider)),))
    planner = WarningPlanner(context.catalog, context.snapshot.ledger, context.now)
    stored = inventories.inventory_write(store, team, channel, name, inventory)
    while True:
        read, linked = await watches.load(store, team, channel), await inventories.load(store, team, channel)
        link = linked.links.get(name, ClusterConnection())
        if token_hash and link.token_hash != token_hash:
            raise TokenEnded
        fleet = watch_edits.with_request(read.fleet, request, context.catalog, context.now)
        if fleet.shared:
            watch_edits.check_shared_names(read.fleet, fleet, (await watches.visible_watches(store, team, channel))[1])
        watch = watch_edits.find_watch(fleet, name)
        standing = link.standing and replace(link.standing, generation="")
        links = linked.links | {name: replace(link, received=context.now, standing=standing, excused=False)}
        writes = watches.writes(store, fleet, planner.starting(read.fleet, fleet, read.positions))
        writes += [*inventories.writes(store, linked, links), stored]
        guards = watches.guards_for(store, read) + inventories.guards_for(store, linked)
        first = notice(f"{ChosenVersion.of(watch)} has been scanned. See ", code(f"/k8snotes upgrade {name}"), ".")
        threads = [] if link.received else [to_thread(first)]
        if await outbox.enqueue(store, team, channel, threads, guards=guards, writes=writes):
            return watch


_NAME = "k8snotes-scan"  # Of the namespace, the Secret and the CronJob in deploy/scan.
_UNKNOWN_ADDRESS = "https://k8snotes.example.com"


def install_commands(token: str, address: str) -> list[str]:
    kubectl = f"kubectl -n {_NAME}"
    values = f"--from-literal=K8SNOTES_URL={quote(address)} --from-literal=K8SNOTES_CLUSTER_TOKEN={token}"
    return [
        "kubectl apply -k deploy/scan",
        f"{kubectl} delete --ignore-not-found secret/{_NAME} job/first",
        f"{kubectl} create secret generic {_NAME} {values}",
        f"{kubectl} create job first --from=cronjob/{_NAME}",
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
    reach = ". It scans daily, only reads, and sends names but no values: "
    rest = [code("k8snotes scan --inventory"), " shows what. ", code("deploy/scan-helm"), " also reads Helm releases. "]
    blocks.append(Aside([setup, reach, rest, code(f"disconnect {name}"), " ends the token."]))
    return Answer(f"The token for {name}", blocks, private=True)


# `connect timeout` is an incident, unless a cluster is watched by that name.
_OF_NETWORKS = {
    *("timeout", "timeouts", "refused", "reset", "error", "errors", "failed", "fails", "failure", "hangs", "slow"),
    *("retry", "proxy", "etcd", "apiserver", "kubelet", "webhook", "websocket", "socket", "tls", "http", "grpc"),
}


async def _connect(rest: str, context: Context) -> Answer:
    caller = channels.editor_of(context)
    name = _named(rest, "connect")
    watched = {watch.name for watch in context.watches}
    if name not in watched:
        await channels.check_access(caller.slack, caller.store, caller.team, caller.channel)
    token = f"k8sn_{secrets.token_hex(32)}"
    while True:
        read = await inventories.load(caller.store, caller.team, caller.channel)
        known = watched | set(read.links)
        if name not in known and len(known) >= MAX_WATCHES:
            raise BadInput(f"A channel can watch or connect {MAX_WATCHES} clusters. Unwatch or disconnect one first.")
        old = read.links.get(name, ClusterConnection())
        deed = f"issued {'a new' if old.token_hash else 'a'} token for the cluster {name}"
        if await _save(caller, read, read.links | {name: replace(old, token_hash=hashed(token))}, deed):
            return connected_answer(name, token, context.public_url, replaced=bool(old.token_hash))


async def _disconnect(rest: str, context: Context) -> Answer:
    caller = channels.editor_of(context)
    name = rest.lower()[:100] if is_pattern(rest) else _named(rest, "disconnect")
    while True:
        read = await inventories.load(caller.store, caller.team, caller.channel)
        connected = [each for each, link in read.links.items() if link.token_hash]
        if not (ending := matching(name, connected)):
            others = f" Connected here: {some(connected, 20)}." if connected else ""
            raise BadInput(f"{name} has no token here, so nothing was changed.{others}")
        links = dict(read.links)
        for each in ending:
            if (old := links.pop(each)).received:
                links[each] = replace(old, token_hash="", excused=True)
        if await _save(caller, read, links, f"ended the token of {few(ending)}"):
            kept = [" Its watch and its last inventory stay until ", code(f"unwatch {name}"), "."]
            remove = [" To remove its sender: ", code("kubectl delete -k deploy/scan")]
            return notice(f"The token of {few(ending)} has ended.", kept if links.keys() & ending else "", remove)


async def _save(caller: Caller, read: inventories.Record, links: dict[str, ClusterConnection], deed: str) -> bool:
    """The channel hears who did it, as with a watch."""
    store, news = caller.store, notice(Span("Someone", "user", caller.user), f" {deed}.")
    guards, writes = inventories.guards_for(store, read), inventories.writes(store, read, links)
    return await outbox.enqueue(store, read.team, read.channel, [to_thread(news)], guards=guards, writes=writes)


def _named(rest: str, verb: str) -> str:
    if not rest:
        raise BadInput(f"Name the cluster, as in: {verb} prod")
    return parse_name(rest)


def _fits(rest: str, context: Context) -> bool:
    return len(rest.split()) <= 1 and (rest.lower() not in _OF_NETWORKS or context.cluster(rest) is not None)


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
