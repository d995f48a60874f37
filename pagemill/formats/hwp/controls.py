"""The text of form controls, overlapped characters and 덧말, and the parameters of fields."""

import re

from pagemill.formats.hwp.characters import overlapped
from pagemill.formats.ooxml.xml import Element, attribute, child, children, content

_TARGET = re.compile(r"(?:\\.|[^\\;|])*")  # of a command: `target|tip;kind;…`
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.I)
_DIRECTION = re.compile(r"Direction:wstring:(\d{1,6}):")


def text_of(name: str, element: Element) -> str:
    """Returns nothing for a control that shows no text."""
    match name:
        case "compose":
            return overlapped(attribute(element, "composeText"), attribute(element, "circleType"))
        case "dutmal":
            main, small = content(child(element, "mainText")), content(child(element, "subText"))
            return f"{main}({small})" if small.strip() else main
        case "checkBtn" | "radioBtn":
            box = "☑" if attribute(element, "value") == "CHECKED" else "☐"
            return f" {box} {attribute(element, 'caption')} "
        case "btn":
            return f" {attribute(element, 'caption')} "
        case "edit":
            return f" {content(child(element, 'text'))} "
        case "comboBox" | "listBox":
            first = child(element, "listItem")
            shown = attribute(element, "selectedValue") or attribute(first, "displayText")
            return f" {shown or attribute(first, 'value')} "
    return ""


def parameter(field: Element, name: str) -> str:
    listed = children(child(field, "parameters"), "stringParam")
    return next((content(each) for each in listed if attribute(each, "name") == name), "")


def link_of(field: Element) -> str | None:
    """The target of a hyperlink, unless it is a place in the document."""
    if attribute(field, "type") != "HYPERLINK":
        return None
    command = _TARGET.match(parameter(field, "Command"))
    target = parameter(field, "Path") or re.sub(r"\\(.)", r"\1", command[0] if command else "")
    target = target.strip() or attribute(field, "name")
    if _SCHEME.match(target):
        return target
    if target.startswith("www."):
        return f"http://{target}"
    return f"mailto:{target}" if "@" in target else None


def prompt_of(field: Element) -> str:
    """What a click-here field (누름틀) shows until it is filled in."""
    if attribute(field, "type") != "CLICK_HERE":
        return ""
    command = parameter(field, "Command")
    found = _DIRECTION.search(command)
    return parameter(field, "Direction") or (
        command[found.end() :][: int(found[1])] if found else ""
    )
