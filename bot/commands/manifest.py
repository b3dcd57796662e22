"""The Slack app's manifest."""

from typing import Any

FIND_NOTES = "find_notes"
CHECK_MESSAGE = "check_message"
REDIRECT_PATH = "/slack/oauth_redirect"

# What the bot needs each scope for. `doctor` quotes that when a token lacks one.
SCOPES = {
    "app_mentions:read": "answering a mention",
    "channels:read": "checking that it can post in a public channel, and following what happens to one",
    "chat:write": "posting digests, warnings and answers",
    "commands": "the slash command and the shortcuts",
    "files:read": "reading the snippet that someone asks it to check",
    "groups:read": "checking and following the private channels that it is in",
    "im:history": "reading direct messages to the bot",
    "im:read": "checking that it can post in a direct message",
    "usergroups:read": "finding the user group to ping from its handle",
    "users:read": "the time zone of whoever schedules a digest",
}
EVENTS = (
    "app_home_opened",
    "app_mention",
    "app_uninstalled",
    "channel_deleted",
    "channel_id_changed",
    "channel_left",
    "group_deleted",
    "group_left",
    "member_joined_channel",
    "member_left_channel",
    "message.im",
    "tokens_revoked",
)
_ORGANISATION_EVENTS = ("team_access_granted", "team_access_revoked")
SHORTCUTS = {
    FIND_NOTES: ("Find release notes", "Search Kubernetes release notes for this message"),
    CHECK_MESSAGE: ("Check for an upgrade", "Check this configuration against a Kubernetes upgrade"),
}


def manifest(url: str | None, *, install_at: str | None = None, rotate_tokens: bool = False) -> dict[str, Any]:
    """For signed HTTP requests to `url`, or for Socket Mode if there is none.

    `install_at` is the bot's address, for an app that workspaces and organisations install.
    """
    command = {
        "command": "/k8snotes",
        "description": "Search Kubernetes release notes, and see what an upgrade will break",
        "usage_hint": "cert rotation | upgrade 1.34 1.35 | help",
        "should_escape": True,  # A user group to ping then arrives with its id.
    }
    redirect = {"redirect_urls": [install_at + REDIRECT_PATH]} if install_at else {}
    events = EVENTS + _ORGANISATION_EVENTS if install_at else EVENTS
    request_url = {"request_url": url} if url else {}
    return {
        "display_information": {
            "name": "k8snotes",
            "description": "Kubernetes release notes, digests and upgrade warnings",
            "background_color": "#1d3f8f",
        },
        "features": {
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": "k8snotes", "always_online": True},
            "shortcuts": [
                {"name": name, "type": "message", "callback_id": callback, "description": description}
                for callback, (name, description) in SHORTCUTS.items()
            ],
            "slash_commands": [command | ({"url": url} if url else {})],
        },
        "oauth_config": {"scopes": {"bot": sorted(SCOPES)}} | redirect,
        "settings": {
            "event_subscriptions": request_url | {"bot_events": sorted(events)},
            "interactivity": {"is_enabled": True} | request_url,
            "org_deploy_enabled": install_at is not None,
            "socket_mode_enabled": url is None,
            "token_rotation_enabled": rotate_tokens,
        },
    }
