"""XML results, read as a stream by expat, so that no tree is built and no entity is expanded."""

from xml.parsers import expat

from contextkit.evidence.results import dotnet, junit
from contextkit.evidence.results.outcome import Outcome, UnsoundResult

_CUT_SHORT = {
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
}


class _OtherXml(Exception):
    """The root is that of no result."""


def read_xml(text: str, *, named: bool) -> Outcome | None:
    """The outcome, or None for other markup. ``named`` says that the file's name is that of an XML file."""
    parser = expat.ParserCreate()
    reader: junit.JunitReader | dotnet.DotnetReader = junit.JunitReader()
    is_result = False

    def open_root(tag: str, attributes: dict[str, str]) -> None:
        nonlocal reader, is_result
        if tag in dotnet.FORMATS:
            reader = dotnet.DotnetReader(tag)
        elif tag not in junit.SUITES:
            raise _OtherXml
        is_result, parser.StartElementHandler, parser.EndElementHandler = True, reader.start, reader.end
        reader.start(tag, attributes)

    parser.StartElementHandler = open_root
    parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = _refuse_declaration
    try:
        parser.Parse(text, True)
    except _OtherXml:
        return None
    except UnsoundResult as error:
        if not is_result and "<testsuite" not in text:
            return None
        reader.tally.fault = str(error)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        cut = problem in _CUT_SHORT
        if not (is_result or (named and cut) or ((named or cut) and "<testsuite" in text)):
            return None
        reader.tally.fault = "cut short" if cut else f"malformed at line {error.lineno}: {problem}"
    else:
        return reader.finish()
    return reader.tally.outcome()


def _refuse_declaration(*_: object) -> None:
    raise UnsoundResult("uses XML entities or default attributes of its own, which are refused")
