"""Read pages and send their forms as a browser without JavaScript does."""

import html
import re
from html.parser import HTMLParser

_NAME = re.compile(r"(?<![\w.@/:-])(?:#\d+\b|[a-z][a-z0-9]*(?:[_.@][a-z0-9]+)+\b(?![\w(]))")
# These hold SQL, values of rows, commands, and the names of settings.
_NOT_NAMES = re.compile(r"<(pre|code|script|head|title)\b.*?</\1>|<div class=\"scroll sample\".*?</div>", re.DOTALL)


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def links(markup):
    """Each link's address, by its text."""
    return {
        text_of(text): html.unescape(url) for url, text in re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', markup)
    }


def notice(response):
    found = re.search(r'<section role="status">(.*?)</section>', response.text, re.DOTALL)
    return text_of(found[1]) if found else None


class _Forms(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.forms, self._select = [], None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given["action"], {}))
        elif tag == "select":
            self._select = given["name"]
        elif tag == "option" and "selected" in given:
            self.forms[-1][1][self._select] = [given["value"]]
        elif tag == "input" and "name" in given and given.get("type") != "checkbox":
            self.forms[-1][1].setdefault(given["name"], []).append(given.get("value", ""))


def submit(server, page, **typed):
    """Send the last form that changes something on a page that was loaded earlier."""
    action, fields = [form for form in _Forms(page.text).forms if {"back", "was_severity"} & form[1].keys()][-1]
    return server.post(action, data=fields | typed, follow_redirects=True)


def names_not_found(server):
    """Return how many names the pages print, and those for which the catalog's search offers no link."""
    names = {name for _, page in server.pages() for name in _NAME.findall(text_of(_NOT_NAMES.sub(" ", page)))}
    answers = {name: server.get("/catalog", params={"q": name}).text for name in names}
    return len(names), sorted(
        name for name, page in answers.items() if not re.search(r'class="(name|title)"><a ', page)
    )
