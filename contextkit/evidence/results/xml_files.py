"""Parses an XML result for its format's reader, and says what is wrong with one that cannot be parsed."""

import re
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers import expat

from contextkit.evidence.results.formats import formats_of
from contextkit.evidence.results.known_cases import parse_in_rows
from contextkit.evidence.results.tally import CUT_SHORT, MAX_TESTS, Tally, refuse_too_many

_CUT_SHORT = {
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
}
_FIRST_TAG = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->)*+<(?P<doctype>!DOCTYPE\s+)?(?P<tag>[\w:.-]+)", re.DOTALL
)
_DEFINITION = re.compile("<!(?:ENTITY|ATTLIST)")
# XML forbids control characters, and runners copy them from a test's output all the same.
_CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*1?[0-9a-fA-F]|0*(?:[12]?\d|3[01]));")
_COLOUR = re.compile(r"(?:\x1b|&#27;|&#x1[bB];)\[[0-9;]*m")
_TAGS_PER_TEST = 8
_OPENING = 65536


def read_xml(text: str, *, named: bool) -> Tally | None:
    """What the file lists, or None for other markup. ``named`` says that its name is that of an XML file."""
    first = _FIRST_TAG.match(text)
    format = next(
        (each for each in formats_of("xml") if first and re.fullmatch(each.mark, first["tag"])), None
    )
    if not first or not format:
        return None if first and first["doctype"] else _damaged_result(text, named)
    if first["doctype"] and _DEFINITION.search(text):
        return Tally(
            format.name, fault="uses XML entities or default attributes of its own, which are refused"
        )
    if len(text) > MAX_TESTS:
        refuse_too_many(max(text.count("<testcase"), text.count("<") // _TAGS_PER_TEST))
    root = parse_in_rows(text) if format.module == "junit" else None
    root, fault = _parse(text) if root is None else (root, "")
    if fault and _CONTROL.search(text):
        root, fault = _parse(_CONTROL.sub(" ", _COLOUR.sub("", text)))
    tally = Tally(format.name, fault=fault)
    if root is not None and fault:
        _drop_last_case(root)
    is_result = root is not None and format.read(root, tally) is not None
    return tally if is_result or fault else None


def _damaged_result(text: str, named: bool) -> Tally | None:
    """A file that ends before its root, or has other output before it."""
    format = next((each for each in formats_of("xml") if re.search(f"<(?:{each.mark})[ >]", text)), None)
    if (not format and not named) or _DEFINITION.search(text):
        return None
    fault = _parse(text[:_OPENING])[1]
    is_result = len(text) <= _OPENING if fault == CUT_SHORT else fault and named and format
    return Tally(format.name if format else "xml", fault=fault) if is_result else None


def _parse(text: str) -> tuple[Element | None, str]:
    """As much of the tree as could be read, and why the rest could not."""
    builder = TreeBuilder(insert_comments=True)
    parser = XMLParser(target=builder)
    try:
        parser.feed(text)
        return parser.close(), ""
    except ParseError as error:
        problem = expat.ErrorString(error.code)
        fault = CUT_SHORT if problem in _CUT_SHORT else f"malformed at line {error.position[0]}: {problem}"
        return builder.close(), fault


def _drop_last_case(element: Element) -> None:
    """The test that was being written may lack its failure."""
    while len(element):
        if element[-1].tag == "testcase":
            del element[-1]
            return
        element = element[-1]
