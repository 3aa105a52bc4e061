"""Reducing a word to its stem, so that "Cats" matches "cat", and "café" matches "cafe"."""

import re
import unicodedata
from functools import cache, lru_cache

from judging.text.languages import STEMMED_LANGUAGES

_LONGEST_WORD = 40
# The English list of stopwordsiso has words such as "computer" and "home", which are worth marking.
_ENGLISH_STOP_WORDS = frozenset(
    """a about after an and are as at be been before but by can could did do does for from had
    has have how i if in into is it its many me much my not of on or our s should so t than that
    the their then there these they this to was we were what when where which who whom why will
    with would you your""".split()  # noqa: SIM905
)
_ACCENTS = re.compile("[\u0300-\u036f]")
#: In these languages, a letter with an accent is another letter.
_ACCENTS_MAKE_LETTERS = frozenset({"da", "et", "fi", "no", "sv", "tr", "vi", "yo"})
# Writers of Hebrew and Arabic may leave out these vowel signs, and the stroke that widens a word.
_OPTIONAL_SIGNS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]")


@cache
def stop_words(language: str) -> frozenset[str]:
    """Return the words that are too common to highlight. Some languages have no such list."""
    if language == "en":
        return _ENGLISH_STOP_WORDS
    import stopwordsiso  # it is slow to load, and most commands do not need it

    return frozenset(_folded(word, language) for word in stopwordsiso.stopwords(language))


@lru_cache(maxsize=100_000)
def stems(word: str, language: str) -> tuple[str, ...]:
    """Return the word's stem, or nothing for a stop word.

    A word with accents may have a second stem, which it gets when it is typed without them.
    """
    word = _folded(word, language)
    if word in stop_words(language) or len(word) > _LONGEST_WORD:
        return ()
    spellings = dict.fromkeys((word, _without_accents(word, language)))
    found = (_without_accents(_stem(spelling, language), language) for spelling in spellings)
    return tuple(dict.fromkeys(filter(None, found)))


def _folded(word: str, language: str) -> str:
    word = unicodedata.normalize("NFKC", word)
    if language == "tr":
        word = word.replace("I", "\N{LATIN SMALL LETTER DOTLESS I}")
    return _OPTIONAL_SIGNS.sub("", word.replace("İ", "i").casefold())


def _without_accents(word: str, language: str) -> str:
    if word.isascii() or language in _ACCENTS_MAKE_LETTERS:
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


def _stem(word: str, language: str) -> str:
    if language not in STEMMED_LANGUAGES:
        return word
    import snowballstemmer  # it is slow to load, and most commands do not need it

    # A stemmer keeps state while it works, so threads cannot share a stemmer.
    return str(snowballstemmer.stemmer(STEMMED_LANGUAGES[language].lower()).stemWord(word))
