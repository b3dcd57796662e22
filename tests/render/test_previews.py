import pytest

from bot.render.answer import plain, spans
from bot.render.change import change_line
from bot.render.previews import PREVIEW_LENGTH, Previews
from bot.render.slack import mrkdwn
from tests.builders import change

LONG = "Added `<tides>` & more. " + "Berths are counted daily. " * 15 + "The `needle` is threaded."


@pytest.mark.parametrize("around", [[], ["tides"], ["Needle"], ["absent"]])
@pytest.mark.parametrize("limit", [PREVIEW_LENGTH, 120])
def test_a_preview_is_the_line_that_would_be_rendered_anew(limit, around):
    previews, note = Previews(), change(1, LONG)
    previews.line(note)
    kept, fresh = previews.line(note, limit, around), change_line(note, limit, around)
    assert (mrkdwn(kept), spans(kept), plain(kept)) == (mrkdwn(fresh), spans(fresh), plain(fresh))
