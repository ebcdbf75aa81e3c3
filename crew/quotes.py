"""The one check of a model's quote against the text that it claims to be from."""

MIN_QUOTE_BYTES = 10  # two words, or four Chinese characters. A shorter quote is a whole line
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def stands_in(quote: str, text: str) -> bool:
    """Whether the quote is a piece of the text, but for spacing, case and typography."""
    piece = unquoted(quote)
    if len(piece.encode()) >= MIN_QUOTE_BYTES:
        return piece in plain(text)
    return bool(piece) and any(piece == unquoted(line) for line in text.splitlines())


def unquoted(quote: str) -> str:
    """Return the plain quote, without the marks that a model puts around it."""
    return plain(quote).strip("\"'` ")


def plain(text: str) -> str:
    from unicodedata import normalize  # here, since every prompt's hook imports this module

    return " ".join(normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())
