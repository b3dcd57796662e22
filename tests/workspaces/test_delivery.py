import asyncio
from contextlib import asynccontextmanager

from bot.slack.sender import SENDERS, deliver
from bot.store import leases, outbox
from tests.servers import eventually

HELLO = [[{"text": "Hello", "blocks": []}]]


@asynccontextmanager
async def delivering(runtime):
    sending = asyncio.create_task(deliver(runtime.store, runtime.slack, runtime.stopping, runtime.workspaces))
    try:
        yield
    finally:
        sending.cancel()
        await asyncio.wait([sending])


async def test_each_post_carries_its_own_token_and_a_revoked_one_stops_no_other(install, runtime, slack, caplog):
    await install("T1", "T2", "T3")
    slack.tokens = {token: team for token, team in slack.tokens.items() if team != "T1"}
    for team in ("T0", "T1", "T2", "T3"):
        await outbox.enqueue(runtime.store, team, f"C{team}", HELLO)
    async with delivering(runtime):
        await eventually(lambda: len(slack.posts) == 2 and "T0 wait for a token" in caplog.text)
    assert {post["channel"]: slack.tokens[post["token"]] for post in slack.posts} == {"CT2": "T2", "CT3": "T3"}
    assert {queue.team for queue in await outbox.queues(runtime.store)} >= {"T0", "T1"}


async def test_a_workspace_whose_calls_hang_delays_no_other(install, runtime, slack):
    await install("T1", "T2")

    async def hang(args):
        await asyncio.sleep(0 if args["channel"] == "CSMALL" else 60)

    slack.trouble["chat.postMessage"] = [hang] * 100
    for number in range(300):
        await outbox.enqueue(runtime.store, "T1", f"C{number}", HELLO)
    await outbox.enqueue(runtime.store, "T2", "CSMALL", HELLO)
    async with delivering(runtime):
        await eventually(lambda: slack.posted("CSMALL"))
    assert sum(method == "chat.postMessage" for method, _, _ in slack.calls) <= SENDERS + 1


async def test_every_part_of_a_long_line_gets_a_turn(store):
    for number in range(4500):
        await outbox.enqueue(store, "T2" if number == 3000 else "T1", f"C{number}", HELLO)
    claims = [claim for turn in range(3) for claim in await leases.claim(store, 64, 2, turn)]
    assert [claim.team for claim in claims] == ["T1", "T1", "T2"]
