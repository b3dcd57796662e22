"""What follows from each answer that Slack gives to a message."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.model.message import Message, Outcome, Post

PACE = 1.0  # Seconds between a channel's messages.
INSTALL_WAIT = 30.0  # Seconds between tries for a workspace whose token is refused.
MAX_UNCERTAIN_TRIES = 25  # About two and a half hours of attempts, any of which may have been a repeat.
MAX_AGE = 30 * 86_400  # Seconds. An older post fails at its next refusal.

UNREACHABLE = "unreachable"  # No connection was made, so nothing was posted.

_CHANNEL_UNUSABLE = {
    "access_denied", "channel_not_found", "ekm_access_denied", "is_archived", "messages_tab_disabled", "no_permission",
    "not_in_channel", "restricted_action", "restricted_action_read_only_channel",
    "restricted_action_thread_only_channel",
}  # fmt: skip
_THREAD_UNUSABLE = {
    "cannot_reply_to_message", "invalid_thread_ts", "restricted_action_non_threadable_channel",
    "restricted_action_thread_locked", "thread_not_found",
}  # fmt: skip
INSTALL_UNUSABLE = {
    "accesslimited", "account_inactive", "app_access_restricted", "enterprise_is_restricted", "invalid_auth",
    "missing_scope", "not_allowed_token_type", "not_authed", "team_access_not_granted", "token_expired",
    "token_revoked", "two_factor_setup_required",
}  # fmt: skip
TOKEN_ENDED = {"account_inactive", "invalid_auth", "token_revoked"}
TOO_LONG = {"attachment_payload_limit_exceeded", "msg_blocks_too_long", "msg_too_long"}
BAD_FORM = TOO_LONG | {
    "invalid_arg_name", "invalid_arguments", "invalid_array_arg", "invalid_blocks", "invalid_blocks_format",
    "invalid_charset", "invalid_form_data", "invalid_metadata_format", "invalid_metadata_schema", "invalid_post_type",
    "markdown_text_conflict", "metadata_must_be_sent_from_app", "metadata_too_large", "missing_post_type", "no_text",
    "team_not_found", "too_many_attachments",
}  # fmt: skip
_RATE_LIMITED = {"rate_limited", "ratelimited"}
_TRANSIENT = {
    "message_limit_exceeded", "org_login_required", "request_timeout", "service_unavailable", "team_added_to_org",
    UNREACHABLE,
}  # fmt: skip


class Reply(NamedTuple):
    error: str = ""
    timestamp: str | None = None  # Of the message that was posted.
    retry_after: float | None = None


def conclude(post: Post, reply: Reply, now: float, simpler: Sequence[Message] = ()) -> Outcome:
    """`simpler` is another form of the message, for when Slack refuses this one."""
    error = reply.error
    if not error:
        thread = None if post.flat else post.thread or reply.timestamp
        return Outcome(_continuing(replace(post, thread=thread), post.messages[1:]), PACE)
    if error in _THREAD_UNUSABLE and post.thread:
        return Outcome(replace(post, thread=None, flat=True), PACE, error)
    if error in BAD_FORM or error in _THREAD_UNUSABLE:
        if simpler:
            return Outcome(_continuing(post, (*simpler, *post.messages[1:])), PACE, error)
        # Its thread still goes out. The id differs because the thread may fail too.
        refused = replace(post, id=f"{post.id}-{len(post.messages)}", messages=post.messages[:1])
        return Outcome(_continuing(post, post.messages[1:]), PACE, error, failed=refused)
    waiting = _waiting(replace(post, tries=post.tries + 1), reply)
    if now - post.queued > MAX_AGE or (waiting.rest and waiting.rest.uncertain_tries >= MAX_UNCERTAIN_TRIES):
        return replace(waiting, rest=None, failed=post)
    return waiting


def _continuing(post: Post, messages: tuple[Message, ...]) -> Post | None:
    return replace(post, messages=messages, tries=0, uncertain_tries=0) if messages else None


def _waiting(post: Post, reply: Reply) -> Outcome:
    error = reply.error
    if error in _CHANNEL_UNUSABLE:
        return Outcome(post, 5 * _backoff(post.tries, 60), error, "channel")
    if error in INSTALL_UNUSABLE:
        return Outcome(post, INSTALL_WAIT, error, "workspace")
    if error in _RATE_LIMITED or error in _TRANSIENT:
        delay = _backoff(post.tries, 60)
    else:  # A timeout, a lost connection, a server error, or one that Slack has not documented.
        post = replace(post, uncertain_tries=post.uncertain_tries + 1)
        delay = _backoff(post.uncertain_tries, 900)
    if reply.retry_after is not None:
        return Outcome(post, max(PACE, reply.retry_after), error, "workspace")
    return Outcome(post, delay, error, "workspace" if error in _RATE_LIMITED else None)


def _backoff(attempts: int, longest: float) -> float:
    return min(longest, PACE * 1.5 ** min(attempts - 1, 30))
