from io import BufferedReader, BytesIO

import pytest

from bot.text import decode, decode_lines

TEXT = "kubelet –old=“café”\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_the_encoding_changes_nothing(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT
    assert list(decode_lines(BufferedReader(BytesIO((TEXT * 2).encode(encoding))))) == [TEXT, TEXT]


def test_a_damaged_byte_spoils_only_itself():
    assert decode(TEXT.encode() + b"\x81") == TEXT + "\ufffd"
    assert decode(TEXT.encode("utf-16")[:-1]) == TEXT
