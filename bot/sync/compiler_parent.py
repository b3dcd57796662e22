"""The parent's side of the compiler's process, which is smaller for not importing asyncio."""

import asyncio

from msgspec import msgpack

from bot.errors import Unavailable
from bot.sync import compiler_child as compiler
from bot.sync.compiler_child import CompileResult, Work
from bot.sync.subprocesses import child_process

_DEADLINE = 600


async def compile_apart(work: Work) -> CompileResult:
    try:
        async with child_process(compiler.__name__) as process, asyncio.timeout(_DEADLINE):
            await _feed(process, work)
            output, _ = await process.communicate()
    except (TimeoutError, ConnectionError):
        output = b""
    if process.returncode or not output:
        raise Unavailable(f"The process that parses the notes ended with status {process.returncode}.")
    return msgpack.decode(output, type=CompileResult)


async def _feed(process: asyncio.subprocess.Process, work: Work) -> None:
    """File by file, letting go of each, so that no process holds all of upstream twice."""
    assert process.stdin
    while work.files:
        process.stdin.write(_frame(work.files.popitem()))
        await process.stdin.drain()
    process.stdin.write(_frame(None) + msgpack.encode(work))
    process.stdin.close()


def _frame(value: object) -> bytes:
    body = msgpack.encode(value)
    return len(body).to_bytes(4) + body
