"""XML from files that we cannot trust."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from hydrocast import HydrocastError
from hydrocast.sheets import read_text


class _WithoutDoctype(TreeBuilder):
    def doctype(self, name: str, pubid: str, system: str) -> None:
        raise ValueError(name)


def read_xml(path: Path) -> Element:
    """A file's root, with no namespaces in the tags.

    A DOCTYPE is refused, as its entities can expand without bound or name other files.
    """
    parser = XMLParser(target=_WithoutDoctype())
    text = read_text(path).lstrip()
    try:
        # The parser reads on to the end of what it is fed, even after an error.
        for start in range(0, len(text), 1024):
            parser.feed(text[start : start + 1024])
        root: Element = parser.close()
    except ParseError as error:
        raise HydrocastError(
            f"{path}, line {error.position[0]}: the XML is cut short or broken. Export it again."
        ) from None
    except ValueError:
        raise HydrocastError(f"{path} has a DOCTYPE, which is not read. Delete it.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def text_at(element: Element, path: str) -> str:
    """The text of the first element at `path`, or ""."""
    return (element.findtext(path) or "").strip()
