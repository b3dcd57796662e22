"""`k8snotes scan`. The Kubernetes client and httpx are slow to import, so they wait until they are needed."""

import asyncio
import sys
from typing import Annotated

import msgspec
import typer

from bot.check.verdict import EXIT_STATUS
from bot.commands.command import Result
from bot.commands.judging import judge_scan
from bot.commands.receive import OlderScan, receive
from bot.errors import BadInput, clipped
from bot.model.chosen import ChosenVersion
from bot.model.inventory import ClusterInventory
from bot.model.version import parse_version
from bot.notifications.watches import parse_name
from bot.render.answer import notice
from bot.render.check import scan_answer
from bot.render.cluster import judgement_json
from bot.render.terminal import to_markdown
from bot.render.ticket import ticket
from bot.render.watches import watch_json
from bot.reports.cluster import ignoring
from bot.reports.plan import Scan, Upstream, plan_cluster
from bot.reports.scan_sources import unverified_reasons
from bot.settings import Settings, load_settings
from handlers.cli.gating import (
    AsFormat,
    FailOn,
    Format,
    Ignore,
    chosen_format,
    exit_with_verdict,
    failure_in_job_summary,
    print_report,
)
from handlers.cli.options import Team, channel_option
from handlers.cli.session import AsJson, checked_store, context_from, load_context, print_either, progress_bar, warn
from handlers.cli.workspace import workspace_of


def scan(
    context: Annotated[str | None, typer.Option(metavar="NAME", help="The kubeconfig's context.")] = None,
    to: Annotated[str | None, typer.Option(metavar="VERSION", help="The target; by default, the next minor.")] = None,
    helm: Annotated[bool, typer.Option("--helm", help="Read Helm releases too, in Secrets and ConfigMaps.")] = False,
    fail_on: Annotated[FailOn, typer.Option(help="Exit with 1 on a finding this bad or worse.")] = FailOn.BREAKS,
    ignore: Ignore = None,
    as_json: AsJson = False,
    as_format: AsFormat = None,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="Print the steps as a checklist.")] = False,
    inventory: Annotated[bool, typer.Option("--inventory", help="Print exactly what would be sent.")] = False,
    send: Annotated[
        str | None, typer.Option(metavar="URL", help="Post it to the bot, with K8SNOTES_CLUSTER_TOKEN.")
    ] = None,
    watch: Annotated[str | None, typer.Option(metavar="NAME", help="Store it for this cluster of --channel.")] = None,
    channel: Annotated[str | None, channel_option("The Slack channel's id, for --watch.")] = None,
    team: Team = None,
) -> None:
    """Check a live cluster against an upgrade, or report it to the bot. It only reads."""
    modes = inventory + (send is not None) + (watch is not None)
    if modes > 1:
        raise BadInput("Choose one of --inventory, --send and --watch.")
    if modes and (to is not None or ignore or as_format or fail_on != FailOn.BREAKS):
        raise BadInput("--inventory, --send and --watch judge nothing: drop --to, --fail-on, --ignore and --format.")
    if as_markdown and (modes or as_json or as_format):
        raise BadInput("--markdown does not go with --json, --format, --inventory, --send or --watch.")
    form = chosen_format(as_format, as_json)
    if (watch is None) != (channel is None) or (team and not channel):
        raise BadInput("--watch and --channel go together, as in: k8snotes scan --watch prod --channel C012AB3CD")
    if to is not None and parse_version(to) is None:
        raise BadInput(f"“{clipped(to)}” is not a Kubernetes version such as 1.34 or 1.34.2.")
    if not modes:
        with failure_in_job_summary(form):
            _judge(_read(context, helm), to, ignore or [], fail_on, None if as_markdown else form)
        return
    if send is not None:
        cluster = _send(send, context, helm, as_json)
    elif watch is not None and channel is not None:
        name, settings = parse_name(watch), load_settings()
        cluster = _to_send(context, helm)
        asyncio.run(_store(cluster, name, channel, team, settings, as_json))
    else:
        cluster = _to_send(context, helm)
        sys.stdout.buffer.write(msgspec.json.encode(cluster) + b"\n")
    _fail_if_unverified(cluster)


def _read(context: str | None, helm: bool) -> ClusterInventory:
    from bot.cluster.api import Api
    from bot.cluster.scanner import scan_cluster

    api = Api(context)  # A login plugin may prompt, so it runs before the bar does.
    with progress_bar("Scanning") as show:
        return scan_cluster(api, helm, lambda what, done, total: show(f"Reading {what}", done, total))


def _to_send(context: str | None, helm: bool) -> ClusterInventory:
    from bot.cluster.tally import fitted

    found = fitted(_read(context, helm))
    for each in found.unread:
        warn(f"Not read: {each.resource} ({each.reason}).")
    return found


def _fail_if_unverified(cluster: ClusterInventory) -> None:
    """What was read has been handed over, but a Job or a pipeline should try again."""
    if reasons := unverified_reasons(cluster):
        warn(f"Unverified: {' '.join(reasons)}")
        raise typer.Exit(EXIT_STATUS["unverified"])


def _judge(cluster: ClusterInventory, to: str | None, ignore: list[str], fail_on: FailOn, form: Format | None) -> None:
    """With no `form`, it prints the ticket."""
    context = load_context(str(cluster.effective_release))
    whole, target = judge_scan(cluster, to, context)
    judgement = ignoring(whole, ignore)
    if form is None:
        upstream = Upstream(context.catalog, context.freshness, context.now)
        running = ChosenVersion(judgement.start, cluster.provider)
        plan = plan_cluster(upstream, running, target.version, Scan(cluster, ignored=ignore))
        sys.stdout.write(to_markdown(ticket(plan)))
    else:
        print_report(Result(lambda: scan_answer(judgement, target), lambda: [judgement_json(judgement)]), form)
    if form != Format.TEXT:  # A pipeline may look only at the findings.
        for sentence in (*judgement.unverified, *judgement.unseen):
            warn(sentence)
    exit_with_verdict(judgement.verdict, fail_on.fails(finding.severity for finding in judgement.findings))


def _send(address: str, context: str | None, helm: bool, as_json: bool) -> ClusterInventory:
    import httpx

    from bot.cluster.sending import TOKEN, inventory_url, send

    url, secret = inventory_url(address), load_settings().cluster_token
    token = secret.get_secret_value().strip() if secret else ""
    if not TOKEN.fullmatch(token):
        raise BadInput("Set K8SNOTES_CLUSTER_TOKEN to the k8sn_ token that /k8snotes connect NAME shows in Slack.")
    found = _to_send(context, helm)
    with httpx.Client() as client:
        said = send(client, url, token, msgspec.json.encode(found))
    print_either(notice(said), {"summary": said}, as_json)
    return found


async def _store(
    cluster: ClusterInventory, name: str, channel: str, team: str | None, settings: Settings, as_json: bool
) -> None:
    async with checked_store(settings.data) as store:
        owner = await workspace_of(store, settings, channel, team), channel, name
        try:
            stored = await receive(store, owner, cluster, await context_from(store, settings.data))
        except OlderScan as ignored:  # Two runs overlapped, which is no fault of this one.
            warn(str(ignored))
            return
    said = f"Stored the inventory of {ChosenVersion.of(stored)} in {channel}."
    print_either(notice(said), watch_json(stored), as_json)
