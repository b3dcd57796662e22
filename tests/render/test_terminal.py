import io

from hypothesis import given
from markdown_it import MarkdownIt
from rich.console import Console

from bot.render.answer import Answer, Bullets, Heading, Text, code, link
from bot.render.terminal import to_markdown, to_terminal, to_text
from tests.render.test_slack import answers


def printed(answer):
    console = Console(file=io.StringIO())
    console.print(to_terminal(answer), soft_wrap=True)
    return console.file.getvalue()


@given(answers)
def test_no_escape_reaches_the_terminal(blocks):
    answer = Answer("", blocks)
    assert not {"\x1b", "\x9b", "\r", "\x07"} & set(printed(answer) + to_text(answer) + to_markdown(answer))


def test_a_pipe_keeps_the_source_and_rich_markup_stays_text():
    answer = Answer("", [Text(["[red]x[/red] ", link("#1", "https://k8s.io/1")])])
    assert to_text(answer) == "[red]x[/red] #1 <https://k8s.io/1>\n"
    assert printed(answer) == "[red]x[/red] #1\n"


def test_markdown_is_a_checklist_in_which_text_stays_text():
    answer = Answer("", [Heading("Urgent"), Bullets([["<img src=x> *a* @team ", code("a`b")]])])
    html = MarkdownIt().render(to_markdown(answer))
    assert "<h2>Urgent</h2>" in html
    assert "<li>[ ] &lt;img src=x&gt; *a* @\u200bteam <code>a`b</code></li>" in html
