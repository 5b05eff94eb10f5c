import gzip
import json
import tracemalloc

import pytest

from graphmem.core.errors import InvalidInput
from graphmem.exchange.ingest.formats.logs.lookup import read_lookup
from graphmem.exchange.ingest.source import BLOCK_BYTES, Source

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
WESTERN = ["Hall", "Küche", "é", "21 °C", "€5", "ÉÈÀ", "“x”", "µg/m³", "Crème brûlée"]
OTHERS = ["厨房", "上の階", "😀", "🔑🔑", "Кухня", "Łazienka", "a→b", "ห้องครัว", "مطبخ", "रसोईघर", "રસોડું"]
NOISE = "".join(f"{n * 7919};-{n / 7:.2e};+{n % 9}%;|#\n" for n in range(60))


def texts(word):
    yield f"room\n{word}"
    yield f"time,room\n1,{word}\n"
    yield f"time,room\n12,{word}\n"
    yield json.dumps({"text": word}, ensure_ascii=False)
    yield "text\n" + f"{word}\n" * 60
    yield f"t;a;b;c\n{NOISE}{word}\n"


def decoded(path):
    source = Source("log", path)
    return "".join(source.pieces()), "\n".join(source.notices)


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_and_noisy_files_decode_as_they_were_written(write, encoding):
    for word in WESTERN if encoding == "cp1252" else WESTERN + OTHERS:
        for text in texts(word):
            if text.count("🔑") > 100 and encoding.startswith("utf-32-"):
                # With no mark and hardly a letter, it is refused, and not misread.
                with pytest.raises(InvalidInput, match="--encoding"):
                    decoded(write(text.encode(encoding)))
                continue
            found, warning = decoded(write(text.encode(encoding)))
            assert found == text
            assert bool(warning) == (encoding == "cp1252" and not word.isascii())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32-be"])
@pytest.mark.parametrize("shift", range(4))
def test_a_character_may_lie_across_the_end_of_the_sample(write, encoding, shift):
    text = "text\n" + "x" * shift + ("😀厨é" * 20 + "\n") * 2000
    assert decoded(write(text.encode(encoding))) == (text, "")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("at", [BLOCK_BYTES - 1, 5 * BLOCK_BYTES - 1, 5 * BLOCK_BYTES])
def test_the_first_accent_may_come_late(write, pack, encoding, at):
    text = ("1,Hall\n" * at)[: at - 4] + "\nCafé\n" + "2,Hall\n" * 30_000
    found, warning = decoded(write(pack(text.encode(encoding))))
    assert found == text
    assert ("Windows-1252, which gives 'Café'" in warning) == (encoding == "cp1252")


def test_looking_for_the_first_accent_takes_bounded_memory(write):
    source = Source("log", write(b"1,Hall\n" * 5_000_000 + b"2,Caf\xe9\n"))
    tracemalloc.start()
    try:
        next(source.lines())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (source.encoding, peak < 10_000_000) == ("cp1252", True)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Łazienka", "cp1250"),
        ("Кухня", "cp1251"),
        ("Baño", "cp1252"),
        ("台所、居間", "cp932"),
    ],
)
def test_a_common_code_page_is_found_and_a_warning_shows_its_first_word(read, word, encoding):
    result = read(
        (f"time,room\n1,Hall\n2,{word}\n" + "".join(f"{n},Hall\n" for n in range(3, 300))).encode(encoding)
    )
    assert result.observations[1]["location"] == word
    assert f"which gives '{word}'. If that is wrong, name its encoding with --encoding" in result.warnings


def test_a_lookup_file_has_the_warning_too(write):
    (warning,) = read_lookup(write("sensor,room\nd1,Кухня\n".encode("cp1251"))).warnings
    assert warning.endswith("'Кухня'. If that is wrong, save it as UTF-8")


def test_bytes_that_are_no_text_are_refused(read):
    with pytest.raises(InvalidInput, match="--encoding"):
        read(bytes(range(256)) * 4)


def test_utf_8_that_turns_into_something_else_is_refused(write):
    with pytest.raises(InvalidInput, match=r"isn't utf-8 throughout.*Caf\\xe9.*--encoding"):
        decoded(write("1,Küche\n".encode() * 50_000 + b"2,Caf\xe9\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_a_log_that_ends_inside_a_character_loses_only_that_line(read, encoding):
    result = read("time,room\n1,Küche\n2,厨房".encode(encoding)[:-1])
    assert [each["location"] for each in result.observations] == ["Küche"]
    assert "last line was left out" in result.warnings


def test_a_stray_nul_does_not_make_a_file_utf_16(write):
    text = "time,room\n1,Küche\n\0\0\0\0\0\n2,Hall\n"
    assert decoded(write(text.encode())) == (text, "")
