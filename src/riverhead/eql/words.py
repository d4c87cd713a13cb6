"""Build the query for bare words, which people type as they see them printed."""

from collections.abc import Iterable

from riverhead.eql.tree import And, Or, Query, compare

# Only a word with such a sign is looked for in more fields, or `orders` would find every column of that table.
_FIELDS_BY_SIGN = {".": ("id", "path"), "@": ("owners",), "/": ("path",)}


def words_query(words: Iterable[str], *, in_ids: bool = False) -> Query:
    def query(word: str) -> Query:
        more = (name for sign, names in _FIELDS_BY_SIGN.items() if sign in word for name in names)
        fields = dict.fromkeys(["name", "description", *["id"] * in_ids, *more])
        return Or(tuple(compare(name, word, "contains") for name in fields))

    return And(parts) if (parts := tuple(map(query, words))) else True
