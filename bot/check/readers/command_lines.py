"""Finds the flags and feature gates in scripts and containers' command lines, and which program gets them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Any

from bot.check.readers import programs
from bot.check.readers.cross_file import CrossFile
from bot.check.readers.fields import FLAGS, kept_value
from bot.check.readers.programs import OTHER
from bot.check.readers.shell import statements
from bot.check.readers.templates import PLACEHOLDER
from bot.check.readers.tree import Items, Mapping, Node, Scalar, scalars
from bot.check.usage import (
    GUARDED,
    NO_PROGRAM,
    SEPARATE_ETCD,
    UNNAMED,
    WITH_SUBCOMMANDS,
    FileLine,
    Inventory,
    Usage,
    UsageKind,
    setting_name,
)

API_VERSION = re.compile(r"(?:[a-z0-9.-]{1,253}/)?v\d[a-z0-9]{0,20}")
KIND = re.compile(r"[A-Z][A-Za-z0-9]{0,62}")
GATE_NAME = re.compile(r"[A-Z][A-Za-z0-9]{2,79}")
# The value is a boolean or stands for one. Base64 ends in `=` too, and an unknown gate's name is repeated.
_GATE = re.compile(
    rf"(?<![^\s,\"'=])(?:kube:)?({GATE_NAME.pattern}) ?= ?[\"']?((?i:true|false|[tf10]|yes|no|on|off)\b|[$%<{{]|__)"
)
# A word that holds nothing but gates, as in a paste of `A=true,B=false`.
_GATE_LIST = re.compile(r"(?:feature-gates=)?(?:(?=[A-Z0-9]*+[a-z])[A-Z][A-Za-z0-9]++=(?i:true|false),?)++")
_FLAG = re.compile(r"--([A-Za-z][\w.-]{0,99})(?:=|\s++|$)")
_ETCD_FLAG = re.compile(r"-{0,2}([a-z][a-z0-9-]{0,79})(?:=|$)")
_HAS_DASHES = re.compile(r"\A\s*+-|\A[^=]*?\s--")  # A variable may stand before the first flag.
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)\+?=")
_VARIABLE = re.compile(r"\$[({]?(\w++)")
# Variables whose names say that they hold flags, but not whose.
_ANY_PROGRAMS = re.compile(r"(?:(?:EXTRA|DAEMON|KUBE)_)?(?:ARGS|OPTS|OPTIONS|FLAGS|FEATURE_GATES)", re.I)
_SUBCOMMAND = re.compile(r"[a-z][a-z-]{1,30}")
# What may stand before a command: a prompt, a bullet or a keyword.
_PROMPT = re.compile(r"[$>%+*•-]|\S*[$#>]|export|then|do|else|if|RUN")
SHELLS = {"sh", "bash", "ash", "dash", "zsh", "powershell", "pwsh"}
# Programs whose own flags may come before the command that they run.
_LAUNCHERS = {
    *("sudo", "env", "exec", "nice", "ionice", "nohup", "timeout", "chroot", "nsenter", "ssh", "systemd-run"),
    *("docker", "podman", "nerdctl", "ctr", "go-runner", "kube-log-runner", "dumb-init", "tini", "setpriv", "flock"),
}
# Programs that take a component's name, and do not run it.
_SERVICE_TOOLS = {
    *("systemctl", "journalctl", "service", "apt", "apt-get", "yum", "dnf", "snap", "helm"),
    *("echo", "printf", "grep", "pgrep", "pkill", "minikube", "brew"),
    *("mv", "cp", "ln", "rm", "chmod", "chown", "install", "curl", "wget", "tar", "sed", "cat", "test", "[", "[["),
}
# After one of these, a component's name is an object's, even if a variable or an alias hides kubectl itself.
_KUBECTL_VERBS = {
    *("get", "describe", "logs", "rollout", "delete", "patch", "edit", "scale", "label", "annotate", "wait"),
    *("create", "set", "config", "top", "expose", "debug", "port-forward", "restart", "stop", "inspect"),
}
_VARIABLE_PART = re.compile(rf"{PLACEHOLDER}|[$<]|\{{[{{%]")
_DATA_FOLDERS = ("/var/", "/etc/", "/run/", "/mnt/", "/data/", "/host/", "/rootfs/")
_UNSTABLE_API = re.compile(r"(?<![\w./-])[a-z][a-z0-9.-]{0,80}/v\d{1,2}(?:alpha|beta)\d{1,2}\b")
_PLUGIN = re.compile(r"(?<![\w${(])[A-Z][A-Za-z0-9]{2,79}\b")  # No part of a variable's name.
_PLUGIN_FLAGS = ("--enable-admission-plugins", "--disable-admission-plugins", "--admission-control")
_TRUTH = dict.fromkeys(("true", "t", "1", "yes", "on"), "true")
_TRUTH |= dict.fromkeys(("false", "f", "0", "no", "off"), "false")
_MAX_QUOTING = 4


@dataclass(frozen=True, slots=True)
class CommandReader:
    """Records what the command lines of one file use."""

    inventory: Inventory
    file: str
    cross_file: CrossFile
    uncertainty: str = ""  # Given to every usage that is recorded.
    guarded: frozenset[int] = frozenset()  # Lines that a template renders only for some versions.
    quoting: int = 0  # How many quoted scripts, as of `sh -c`, are around the text.
    may_be_foreign: bool = False  # A gate with no program named may well be another program's.
    is_hcl: bool = False  # The tree is a block of Terraform's, whose nodes' images `TerraformPins` reads.

    def add(self, kind: UsageKind, name: str, line: int, uncertainty: str = "", **details: Any) -> None:
        """Records a usage on that line. `details` are further fields of `Usage`."""
        self.inventory.add(self.usage(kind, name, line, uncertainty, **details))

    def usage(self, kind: UsageKind, name: str, line: int, uncertainty: str = "", **details: Any) -> Usage:
        uncertainty = uncertainty or (GUARDED if line in self.guarded else self.uncertainty)
        return Usage(kind, name, FileLine(self.file, line), uncertainty=uncertainty, **details)

    def api(self, api_version: str, kind: str, line: int, uncertainty: str = "", **details: Any) -> None:
        if API_VERSION.fullmatch(api_version) and KIND.fullmatch(kind):
            name = f"{api_version} {kind}"
            self.add("api", name, line, uncertainty, api_version=api_version, object_kind=kind, **details)
        else:
            self.inventory.untyped.append(FileLine(self.file, line))

    def maybe_foreign(self) -> "CommandReader":
        return replace(self, may_be_foreign=True)

    def script(self, script: Scalar, owner: str = UNNAMED) -> None:
        """Reads a script, a unit or an environment file. Flags with no program before them are `owner`'s."""
        if self.quoting > _MAX_QUOTING or ("--" not in script.text and "=" not in script.text):
            return
        inner = replace(self, quoting=self.quoting + 1)
        variables: list[tuple[str, list[Scalar]]] = []  # Each name with the words of its value.
        users: dict[str, str] = {}  # By variable, the program whose command line has it.
        is_unit = "[Service]" in script.text or "ExecStart" in script.text  # Its own booleans look like gates.
        for words in _joined_statements(script):
            if not is_unit and owner != OTHER and all(_GATE_LIST.fullmatch(word.text) for word in words):
                for word in words:
                    self.gates(word, owner)
            elif command := _without_assignments(words, variables):
                program = inner.command(command, owner)
                _note_variables(command[1:], program, variables, users)
        for name, value in variables:
            user = users.get(name, owner if _ANY_PROGRAMS.fullmatch(name) else OTHER)
            inner.variable(name, value, user, foreign=users.get(name) == OTHER)

    def variable(self, name: str, value: Sequence[Scalar], user: str, foreign: bool = False) -> None:
        """Reads a variable that may hold flags, for the component that it is named after or else for its `user`.

        It is `foreign` if only other programs are seen to use it.
        """
        named = programs.by_setting(name) or (None if foreign else programs.by_variable(name))
        if name.upper().endswith("FEATURE_GATES") and "--" not in value[0].text:
            if named or user != OTHER:
                self.maybe_foreign().gates(value[0], named or user)
        elif any("--" in word.text for word in value):
            words = [word for part in value for statement in statements(part) for word in statement]
            self.maybe_foreign().arguments(words, named or user)

    def command(self, words: Sequence[Scalar], owner: str) -> str:
        """Reads one command, and returns whose it is. One that starts with a flag is `owner`'s."""
        program, start = _find_program(words, owner)
        if program == OTHER and _basename(words[0].text) in SHELLS | _LAUNCHERS:
            for before, word in pairwise(words):  # As in `bash -ec "kubelet --v=2"`.
                if before.text.startswith("-") and before.text.endswith("c") and " " in word.text:
                    self.script(word, OTHER)
                    return OTHER
        if _basename(words[0].text) == "etcd":
            for word in words:
                if word.text.startswith("-"):
                    self.etcd_flag(word.text, word.line, SEPARATE_ETCD)
        is_only_named = len(words) == 1 and not words[0].text.startswith("/")  # As an item of a shell's array is.
        self.arguments(words[start:], program, None if is_only_named else words[0].line)
        return program

    def arguments(self, words: Sequence[Scalar], component: str, line: int | None = None) -> None:
        """Reads a program's arguments. They are its whole command line if that is said to start on `line`."""
        subcommand: tuple[str, ...] = ()
        if component in WITH_SUBCOMMANDS:
            words = list(takewhile(lambda word: word.text != "--", words))  # The rest is a container's command.
            subcommand = _subcommand(words)
        names = set()
        for index, word in enumerate(words):
            if flag := _FLAG.match(word.text):
                value = _after(word, flag.end())
                if flag[0] == f"--{flag[1]}" and index + 1 < len(words):  # With no `=`, the next word is the value.
                    following = words[index + 1]
                    if not following.text.startswith("-") or programs.by_setting(flag[1]):
                        value = following
                names.add(setting_name(flag[1]))
                self.flag(flag[1], word.line, value, component, subcommand)
        if component == OTHER:
            self.inventory.other_programs += bool(names)
        elif component and line is not None and not self.uncertainty and _starts_it(words, names):
            self.add("command line", component, line, component=component, settings=frozenset(names))

    def flag(
        self, name: str, line: int, value: Scalar, component: str, subcommand: tuple[str, ...] = (), field: str = ""
    ) -> None:
        name = "--" + name.lstrip("-").replace("_", "-")
        if not _FLAG.fullmatch(name):
            return
        if component != OTHER:
            kept = kept_value(value.text.strip("\"'"), name in FLAGS)
            doubt = NO_PROGRAM if self.may_be_foreign and not component else ""
            self.add("flag", name, line, doubt, component=component, value=kept, subcommand=subcommand, as_field=field)
            if name == "--feature-gates":
                self.gates(value, component)
            elif name in _PLUGIN_FLAGS:
                for plugin in _PLUGIN.findall(value.text):
                    self.add("admission plugin", plugin, value.line)
            elif name == "--proxy-mode":
                self.proxy_mode(value)
            elif name == "--runtime-config":
                for api_version in _UNSTABLE_API.findall(value.text):
                    self.add("enabled api", api_version, value.line, api_version=api_version)
        elif name.endswith(("-arg", "-args")) and (target := programs.by_setting(name)):
            self.passed_on(value, target)  # As k3s and the EKS bootstrap script do.

    def etcd_flag(self, word: str, line: int, uncertainty: str) -> None:
        if name := etcd_flag_name(word):
            self.add("etcd flag", name, line, uncertainty)

    def proxy_mode(self, value: Scalar) -> None:
        if re.fullmatch(r"[a-z]{2,12}", value.text):
            self.add("proxy mode", value.text, value.line)

    def passed_on(self, value: Scalar, component: str) -> None:
        """Reads `--a=1 --b=2`, or one flag that may lack its dashes."""
        if not _HAS_DASHES.search(value.text):
            name = value.text.partition("=")[0]
            self.flag(name, value.line, _after(value, len(name) + 1), component)
        else:
            self.arguments([word for statement in statements(value) for word in statement], component)

    def gates(self, value: Scalar, component: str) -> None:
        """Reads `A=true,B=false`."""
        line, position = value.line, 0
        for gate in _GATE.finditer(value.text):
            line += value.spread and value.text.count("\n", position, gate.start())
            position = gate.start()
            self.gate(gate[1], gate[2], line, component)

    def gate(self, name: str, value: str, line: int, component: str) -> None:
        if GATE_NAME.fullmatch(name):
            uncertainty = NO_PROGRAM if self.may_be_foreign and not component else ""
            self.add("gate", name, line, uncertainty, component=component, value=_TRUTH.get(value.lower()))


def _starts_it(arguments: Sequence[Scalar], flags: set[str]) -> bool:
    """Neither `kubelet --version` nor a sentence such as "kubelet will restart" shows how a component runs."""
    if flags:
        return flags.isdisjoint(("version", "help")) or len(flags) > 1
    return not arguments or (bool(_VARIABLE_PART.match(arguments[0].text)) and "/" not in arguments[0].text)


def etcd_flag_name(word: str) -> str | None:
    """With two dashes and no value. etcd also takes a flag with one dash, and kubeadm names it with none."""
    flag = _ETCD_FLAG.match(word)
    return f"--{flag[1]}" if flag else None


def _joined_statements(script: Scalar) -> list[list[Scalar]]:
    """People paste one flag on each line with no backslashes, so such a line continues the one before."""
    joined: list[list[Scalar]] = []
    for words in statements(script):
        if joined and words[0].text.startswith("--"):
            joined[-1] += words
        else:
            joined.append(words)
    return joined


def _note_variables(
    arguments: list[Scalar], program: str, variables: list[tuple[str, list[Scalar]]], users: dict[str, str]
) -> None:
    """Adds to `users` the variables that the program is given, and to `variables` those that `echo` writes out."""
    for word in arguments:
        if (written := _ASSIGNMENT.match(word.text)) and programs.by_setting(written[1]):
            variables.append((written[1], [_after(word, written.end())]))
        for name in _VARIABLE.findall(word.text):
            if users.get(name, OTHER) == OTHER:
                users[name] = program


def _without_assignments(words: list[Scalar], variables: list[tuple[str, list[Scalar]]]) -> list[Scalar]:
    """The command of a statement, if it has one. What it assigns is added to `variables`."""
    for index, word in enumerate(words):
        assignment = _ASSIGNMENT.match(word.text)
        if assignment is None:
            if word.text.startswith("--") or not _PROMPT.fullmatch(word.text[:80]):
                return words[index:]
            continue
        name, value = assignment[1], _after(word, assignment.end())
        if name.startswith("Exec"):  # A unit's `ExecStart=-/usr/bin/kubelet`, with systemd's prefixes.
            return [_after(value, len(value.text) - len(value.text.lstrip("-@+!:"))), *words[index + 1 :]]
        if name == "Environment" and (assignment := _ASSIGNMENT.match(value.text)):
            name, value = assignment[1], _after(value, assignment.end())
        if index + 1 < len(words) and words[index + 1].text.startswith("-"):  # An environment file needs no quotes.
            variables.append((name, [value, *words[index + 1 :]]))
            break
        variables.append((name, [value]))
    return []


def _find_program(words: Sequence[Scalar], owner: str) -> tuple[str, int]:
    """Whose command it is, and where its arguments start."""
    first = _basename(words[0].text)
    if words[0].text.startswith("-"):
        return owner, 0
    if first in _SERVICE_TOOLS:
        return OTHER, 1
    for index, word in enumerate(words):
        following = words[index + 1].text if index + 1 < len(words) else ""
        if word.text.startswith("-"):
            if first not in _LAUNCHERS:
                break
        elif _basename(word.text) in _SERVICE_TOOLS or word.text in _KUBECTL_VERBS:
            break
        elif _basename(word.text) == "hyperkube":
            return programs.by_path(following) or programs.by_short_name(following) or OTHER, index + 2
        elif (component := programs.by_command(word.text)) and (index == 0 or _is_run(component, words, index)):
            return component, index + 1
    return OTHER, 1


def _subcommand(words: Sequence[Scalar]) -> tuple[str, ...]:
    """The first words that are neither flags nor their values: `delete pod run` of `-n web delete pod run`."""
    texts = ["", *(word.text for word in words)]
    plain = (text for before, text in pairwise(texts) if text[:1] != "-" and (before[:1] != "-" or "=" in before))
    return tuple(takewhile(_SUBCOMMAND.fullmatch, plain))[:3]


def _is_run(component: str, words: Sequence[Scalar], index: int) -> bool:
    """Whether a component's name inside a line is the program that runs, as after `sudo` or in the output of `ps`."""
    before, word = words[index - 1].text, words[index].text
    is_value = before == "-v" or (_FLAG.fullmatch(before) and "=" not in before and "/" not in word)
    is_folder = word.startswith(_DATA_FOLDERS) and "bin" not in word  # As `/var/lib/kubelet` is.
    if is_value or is_folder or index + 1 == len(words):
        return False
    if words[index + 1].text.startswith("$") and ("/" in word or _basename(words[0].text) in _LAUNCHERS):
        return True  # Any function of a script may be given a component's name and then a variable.
    return component in WITH_SUBCOMMANDS or words[index + 1].text.startswith("-")


def _basename(path: str) -> str:
    return path.rpartition("/")[2]


def _after(word: Scalar, offset: int) -> Scalar:
    return Scalar(word.text[offset:], word.line_at(offset), word.spread)


def read_container(container: Mapping, owner: str, commands: CommandReader) -> None:
    """`owner` gets the flags of a container that names no program at all."""
    image = _image(container.get("image"))
    if program := program_of_image(container):
        # An own build such as `kube-apiserver-fips` counts if the container has the component's name too.
        named = programs.by_path(container.text("name")) or programs.by_short_name(container.text("name"))
        owner = named if program == OTHER and named and named in _basename(image) else program
    elif image or container.text("name"):  # A template or a patch leaves the image open.
        owner, commands = _by_container_name(container.text("name"), image), commands.maybe_foreign()
        image = image if "hyperkube" in image else ""
    command, args = container.get("command"), container.get("args")
    words = [word for word in scalars(command) + scalars(args) if word.text]
    if not words:
        return
    first = words[0]
    is_script = isinstance(command or args, Scalar) or (" " in first.text.strip() and not first.text.startswith("-"))
    if is_script:
        for script in words:
            commands.script(script, owner)
        return
    if command is None and (entrypoint := _entrypoint(image, owner, first.text)):
        words.insert(0, Scalar(entrypoint, first.line))
    program = commands.command(words, owner)
    environment = container.get("env")
    for variable in environment.items if isinstance(environment, Items) and program != OTHER else ():
        if isinstance(variable, Mapping) and (value := scalars(variable.get("value"))):
            commands.variable(variable.text("name"), value, program)


def program_of_image(holder: Mapping) -> str | None:
    """None if there is no image, or a template chooses its name. No real name has capitals, as `@IMAGE@` has."""
    image = _image(holder.get("image"))
    name = _basename(image).partition(":")[0]
    if not name.islower() or _VARIABLE_PART.search(name):
        return None
    return programs.by_path(image) or OTHER


def _by_container_name(name: str, image: str) -> str:
    """A name that has nothing of a component's in it, such as `manager`, is another program's."""
    named = programs.by_path(name) or programs.by_path(_VARIABLE_PART.split(image.rpartition("/")[2])[0].rstrip("-"))
    if named or name.endswith("cloud-controller-manager"):
        return named or "cloud-controller-manager"
    may_be_component = "kube" in (name + image).lower() or programs.by_short_name(name) or _VARIABLE_PART.search(name)
    return UNNAMED if may_be_component or not name else OTHER


def _entrypoint(image: str, owner: str, first_argument: str) -> str | None:
    """What the image is taken to run; None if the arguments start with a program of their own."""
    if first_argument.startswith("/") or (programs.by_path(first_argument) and (owner != OTHER or not image)):
        return None
    if image.rpartition("/")[2].startswith("hyperkube"):
        return "hyperkube"
    if _basename(image).partition(":")[0] == "etcd" and first_argument.startswith("-"):
        return "etcd"
    if owner == OTHER:
        return None if first_argument in SHELLS else "-"  # A leading flag gives the whole command to `owner`.
    return owner or None


def _image(node: Node | None) -> str:
    if isinstance(node, Mapping):  # As a chart's values give it.
        return node.text("repository") or node.text("name")
    return node.text if isinstance(node, Scalar) else ""
