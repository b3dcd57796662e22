"""What the check reads from a text, in forms that are easy to compare."""

from bot.check.readers.files import File, read_files

POD = "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n"


def read(content, name="input", wanted=()):
    return read_files([File(name, content.encode() if isinstance(content, str) else content)], set(wanted))


def resources(content):
    return [(r.api_version, r.kind, r.place.line) for r in read(content).resources if not r.place.doubt]


def flags(content, name="input"):
    return [(f.component, f.name, f.place.line) for f in read(content, name).flags if not f.place.doubt]


def gates(content):
    return [(g.component, g.name, g.value, g.place.line) for g in read(content).gates if not g.place.doubt]
