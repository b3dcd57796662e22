"""What the check reads from a text, in forms that are easy to compare."""

from bot.check.readers.files import File, read_files

POD = "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n"


def read(content, name="input", wanted=()):
    return read_files([File(name, content.encode() if isinstance(content, str) else content)], set(wanted))


def resources(content):
    return [(r.api_version, r.object_kind, r.line) for r in read(content).of("api") if not r.uncertainty]


def flags(content, name="input"):
    return [(f.component, f.name, f.line) for f in read(content, name).of("flag") if not f.uncertainty]


def gates(content):
    return [(g.component, g.name, g.enabled, g.line) for g in read(content).of("gate") if not g.uncertainty]
