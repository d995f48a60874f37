"""Gives the events of a calendar invitation as text."""

from datetime import date
from typing import Any

from pagemill.errors import Code, Failure, describe
from pagemill.formats.mail.message import Body, Content, fields_body

_LABELS = {
    **{"SUMMARY": "Event", "DTSTART": "Start", "DTEND": "End", "DUE": "Due", "RRULE": "Repeats"},
    **{"LOCATION": "Location", "ORGANIZER": "Organizer", "ATTENDEE": "Attendees"},
}


def invitation_content(text: str, *, with_description: bool) -> Content:
    """The description repeats the message's body, if it has one."""
    from icalendar import Calendar

    bodies: list[Body] = []
    try:
        calendars = Calendar.from_ical(text.encode(), multiple=True)  # a `str` may be a path to it
        for event in (each for one in calendars for each in one.walk()):
            if event.name in ("VEVENT", "VTODO"):
                bodies += fields_body((v, _text(event.get(k, ""))) for k, v in _LABELS.items())
                if with_description and (description := _text(event.get("DESCRIPTION", ""))):
                    bodies.append(Body("plain", description))
    except ValueError as error:
        message = f"its calendar invitation cannot be read: {describe(error)}"
        return Content(bodies, omitted=Failure(Code.DAMAGED, message))
    return Content(bodies)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, str):
        if not value.lower().startswith("mailto:"):
            return str(value)
        address, name = value[len("mailto:") :], getattr(value, "params", {}).get("CN")
        return f"{name} <{address}>" if name and name != address else address
    if isinstance(moment := getattr(value, "dt", None), date):
        return moment.isoformat()
    return str(value.to_ical().decode())
