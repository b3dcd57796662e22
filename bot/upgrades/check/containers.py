"""A container's command line, whether it names its program or leaves that to the image."""

from bot.upgrades.check import programs
from bot.upgrades.check.commands import Commands
from bot.upgrades.check.outline import PLACEHOLDER
from bot.upgrades.check.programs import OTHER
from bot.upgrades.check.tree import Items, Mapping, Node, Scalar, scalars


def read_container(container: Mapping, owner: str, commands: Commands) -> None:
    """`owner` gets the flags of a container that names no program at all."""
    image, name = _image(container.get("image")), container.text("name")
    if image and PLACEHOLDER not in image.rpartition("/")[2].partition(":")[0]:
        owner = programs.by_path(image) or OTHER
    elif image or name:
        owner = programs.by_path(name) or OTHER
    command, args = container.get("command"), container.get("args")
    if isinstance(command, Scalar) or (command is None and isinstance(args, Scalar)):
        for script in scalars(command) + scalars(args):
            commands.script(script, owner)
        return
    words = [word for word in scalars(command) + scalars(args) if word.text]
    if not words:
        return
    first = words[0]
    if " " in first.text.strip() and not first.text.startswith("-"):
        for word in words:
            commands.script(word, owner)
        return
    if command is None and owner != OTHER and not programs.by_path(first.text):
        words.insert(0, Scalar(owner, first.line) if owner else Scalar("-", first.line))  # The image's entrypoint.
    elif command is None and image.rpartition("/")[2].startswith("hyperkube"):
        words.insert(0, Scalar("hyperkube", first.line))
    elif command is None and not first.text.startswith("/") and image and not programs.by_path(image):
        words.insert(0, Scalar("-", first.line))
    program = commands.command(words, owner)
    environment = container.get("env")
    for variable in environment.items if isinstance(environment, Items) and program != OTHER else ():
        if isinstance(variable, Mapping) and (value := scalars(variable.get("value"))):
            commands.variable(variable.text("name"), value, program)


def _image(node: Node | None) -> str:
    if isinstance(node, Mapping):  # As a chart's values give it.
        return node.text("repository") or node.text("name")
    return node.text if isinstance(node, Scalar) else ""
