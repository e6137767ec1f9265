"""What an element's tag and attributes say about the text in it."""

import re
from functools import lru_cache
from typing import Any

# Fewer words are the term that opens the card.
MIN_HOVER_CARD_WORDS = 5
MAX_CLASS_CHARACTERS = 1000

HEADING_TAGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_PERIPHERAL_TAGS = frozenset(
    ("aside", "nav", "footer", "form", "dialog", "figure", "noscript", "button")
)
_PERIPHERAL_ROLES = frozenset(
    ("complementary", "navigation", "contentinfo", "dialog", "alertdialog", "tooltip")
)
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
# Classes that describe state or taxonomy, such as "has-sidebar" and WordPress's "tag-cookies".
_DESCRIPTIVE_CLASS = re.compile(
    r"""(?<!\S)(?:(?:has|with|no|is|tag|category|section|tone)[-_]\S+
    |comments?[-_](?:open|closed|on|off|enabled|disabled)(?!\S))|--comment(?!\S)""",
    re.VERBOSE,
)
# Such as Tailwind's "hover:underline".
_STYLE_VARIANT = re.compile(r"(?<!\S)[^\s:]+:\S+")
_PERIPHERAL_NAME = re.compile(
    r"""\b(?:related\w*|recommend\w*|recirc\w*|promo\w*
    |newsletters?|signup|sign\ up|subscribe|share|sharing|sharedaddy|sidebar|footer|caption|credits?
    |byline|bio|author\w*|cookies?|consent|gdpr|privacy|modal|popup|tooltip|hovercard|teasers?
    |trending|most\ (?:read|popular|viewed)|read\ next|outbrain|taboola|advert\w*|sponsor\w*
    |breadcrumbs?|pagination|page\ links|tags|gallery|slideshow|carousel|donat\w+|disclaimer
    |copyright|toolbar|menu|timestamp|gating|regwall)\b""",
    re.VERBOSE,
)
_HIDDEN_CLASS = re.compile(
    r"sr-only|visually-?_?hidden|screen-?reader|a11y-(?:hidden|only|text)|offscreen"
    r"|(?<!\S)(?:hidden|d-none)(?!\S)(?!.*\b(?:md|lg|sm|xl)[:-])",
    re.IGNORECASE,
)
_HOVER_CARD_CLASS = re.compile(r"tooltip|pop-?over|pop-?up|hover|rollover|card", re.IGNORECASE)
_HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden|clip:\s*rect\(\s*[01]", re.I)
_COMMENT_NAME = re.compile(r"\b(?:comments?|commentlist|disqus|replies|responses)\b")


@lru_cache(maxsize=4096)
def _split_names(names: str) -> str:
    return _WORD_BOUNDARY.sub(" ", _DESCRIPTIVE_CLASS.sub("", names[:MAX_CLASS_CHARACTERS])).lower()


def get_name_words(element: Any) -> str:
    """Return the lower-case words of the element's classes and id that name its function."""
    words = _split_names(element.get("class", ""))
    if element_id := element.get("id"):
        id_words = _split_names(element_id)
        heading = element[0] if len(element) and element[0].tag in HEADING_TAGS else element
        # The id of a heading, or of its section, is usually made from the heading's text.
        is_slug = heading.tag in HEADING_TAGS and (
            heading is element
            or (" " in id_words and _split_names(heading.text_content().strip()) == id_words)
        )
        return words if is_slug else f"{words} {id_words}"
    return words


@lru_cache(maxsize=4096)
def _is_peripheral_name(words: str) -> bool:
    return bool(_PERIPHERAL_NAME.search(words) or _COMMENT_NAME.search(words))


@lru_cache(maxsize=4096)
def _is_hidden_class(class_names: str) -> bool:
    return bool(_HIDDEN_CLASS.search(class_names, 0, MAX_CLASS_CHARACTERS))


def is_hidden_element(attributes: dict[str, str]) -> bool:
    return (
        "hidden" in attributes
        or "popover" in attributes
        or attributes.get("role") == "tooltip"
        or _is_hidden_class(attributes.get("class", ""))
        or ("style" in attributes and bool(_HIDDEN_STYLE.search(attributes["style"])))
    )


def _is_declared_comment(element: Any) -> bool:
    has_comment_type = element.get("itemtype", "").endswith("/Comment")
    return has_comment_type or "comment" in (element.get("role"), element.get("itemprop"))


def is_comment_element(element: Any) -> bool:
    return _is_declared_comment(element) or bool(_COMMENT_NAME.search(get_name_words(element)))


def is_peripheral_element(element: Any, attributes: dict[str, str]) -> bool:
    # Content management systems wrap a quotation or an embedded post in a <figure>.
    if element.tag == "figure" and element.find(".//blockquote") is not None:
        return False
    return element.tag in _PERIPHERAL_TAGS or (
        bool(attributes)
        and (
            attributes.get("role") in _PERIPHERAL_ROLES
            or attributes.get("itemprop") in ("author", "caption")
            or _is_declared_comment(element)
            or _is_peripheral_name(get_name_words(element))
        )
    )


def is_inline_extra(element: Any, attributes: dict[str, str]) -> bool:
    """Return whether the inline `element` is a caption, or a card that a style sheet hides."""
    if element.tag != "span" or not attributes:
        return False
    class_names = _STYLE_VARIANT.sub("", attributes.get("class", "").lower())
    if "caption" in class_names or "credit" in class_names:
        return True
    # A drop cap is hidden from screen readers too.
    if attributes.get("aria-hidden") == "true":
        return element.text_content().strip().count(" ") >= 2
    # The card's wrapper has a similar class, and also holds the visible words.
    return (
        bool(_HOVER_CARD_CLASS.search(class_names))
        and element.text_content().strip().count(" ") >= MIN_HOVER_CARD_WORDS - 1
        and not any(
            _HOVER_CARD_CLASS.search(child.get("class", ""))
            or is_hidden_element(dict(child.items()))
            for child in element.iterchildren("span")
            if element.text or child.getprevious() is not None
        )
    )
