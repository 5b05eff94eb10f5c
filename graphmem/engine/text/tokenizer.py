"""Tokenizer: text to words, words to the terms under which they are indexed, and long text to parts."""

import threading

import Stemmer

from graphmem.core.normalisation import normalise
from graphmem.core.patterns import regex
from graphmem.engine.text.english import PLAIN_FORMS

# A longer note is indexed in overlapping parts of this size, which is about what a sentence embedder reads.
# Stored vectors follow the parts, so a change here needs every space re-embedded.
PART_CHARACTERS = 1_400
PART_OVERLAP = 200

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Kana, Thai, Lao, Burmese and Khmer put no space between words. Korean does, but joins particles to them.
_UNSPACED = f"{_HAN}\u3041-\u30fa\u30fc-\u30ff\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\uac00-\ud7a3"
# Python's \w leaves out combining marks, which are the vowels of the Indic scripts.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"(?:[^\W_{_UNSPACED}]+|[{_MARKS}]+)++"
# "don't", "C++" and "C#" are single words, and "Ana's" is "Ana".
_ENDING = r"(?:['’][tT]\b|(?:\+\+|[+#])(?![\w+#]))?"
_CLITIC = r"(?:['’](?:[sdm]|re|ve|ll)\b)?"
_WORD = regex(f"([{_UNSPACED}]|{_LETTERS}{_ENDING}){_CLITIC}")
_ASCII_WORD = regex(f"([A-Za-z0-9]++{_ENDING}){_CLITIC}")  # The same, at twice the speed
_UNSPACED_RUN = regex(f"[{_UNSPACED}]{{2,}}")
_SIGN = regex(f"[{_UNSPACED}]")
_LONE_SIGN = regex(f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])|(?<![{_UNSPACED}])[{_UNSPACED}](?![{_UNSPACED}])")
_HAN_RUN = regex(f"[{_HAN}]{{3,}}")  # Two characters alone are one word.
_ACCENTS = regex("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})
_COMPOUND = regex(r"(?<!\w)\w++(?:[-/.@:&]\w++)+|(?<!\w)[^\W_]++_\w+")
_SYMBOL = regex(rf"[^\w\s{_MARKS}{_UNSPACED}\ufe0f\u200d]")

_stemmers = threading.local()  # A stemmer holds state, so threads can't share one.


def normal(text: str) -> str:
    """`text` with look-alike forms, such as full-width letters and ligatures, made one."""
    return normalise("NFKC", text).replace("\u02bc", "’")  # Unicode counts that apostrophe as a letter.


def words(text: str) -> list[str]:
    """The words of a normal text, as written. In a script without spaces, each sign is a word."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def split(text: str) -> tuple[list[str], list[str]]:
    """Like `words`, with what stands before each word."""
    pieces = (_ASCII_WORD if text.isascii() else _WORD).split(text)
    return pieces[1::2], pieces[:-1:2]


def fold_word(word: str) -> str:
    """`word` without case or accents."""
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", normalise("NFKD", word.casefold()))
    return normalise("NFC", bare).translate(_UNDECOMPOSED)


def term(word: str) -> str:
    """What the forms of a word share: "Cafés" and "cafe" have one term, and so have "went" and "going"."""
    folded = fold_word(word)
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)  # No cache: it would keep forgotten words.
    stem: str = _stemmers.english.stemWord(PLAIN_FORMS.get(folded, folded))
    return stem


def joined(text: str) -> list[str]:
    """Terms that span words: literals such as "a/b", and pairs of signs in scripts without spaces."""
    # Few chunks hold a mark inside them, and finding those is quicker than the pattern.
    marked = " ".join([chunk for chunk in text.split() if not chunk[:-1].isalnum()])
    found = [fold_word(compound) for compound in _COMPOUND.findall(marked)]
    if not text.isascii():
        found += [run[i : i + 2] for run in _UNSPACED_RUN.findall(text) for i in range(len(run) - 1)]
    return found


def is_sign(word: str) -> bool:
    """Whether it is one sign of a script without spaces."""
    return _SIGN.match(word) is not None


def meaningful_signs(text: str) -> tuple[list[str], list[str]]:
    """The signs that are surely words by themselves, and the Chinese characters that may be."""
    return _LONE_SIGN.findall(text), [sign for run in _HAN_RUN.findall(text) for sign in run]


def symbols(text: str) -> list[str]:
    """The distinct punctuation marks and emoji of a text."""
    return _SYMBOL.findall("".join(sorted(set(text))))


def parts(text: str) -> list[str]:
    """`text` in overlapping pieces that are ranked apart, so that a long note is found by any of them."""
    pieces, start = [], 0
    while len(text) - start > PART_CHARACTERS:
        end = _word_edge(text, start + PART_CHARACTERS)
        pieces.append(text[start:end])
        start = _word_edge(text, end - PART_OVERLAP)
    return [*pieces, text[start:]]


def _word_edge(text: str, at: int) -> int:
    """The last start of a word shortly before `at`, or `at` where there is none."""
    near = at - PART_OVERLAP
    return max(text.rfind(" ", near, at), text.rfind("\n", near, at)) + 1 or at
