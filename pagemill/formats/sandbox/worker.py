"""The process that native parsers run in. `process.py` is its other end."""

import faulthandler
import gc
import os
import select
import sys
from collections.abc import Callable
from functools import partial

from pagemill.errors import OUT_OF_MEMORY, Code, DocumentError, parser_failure
from pagemill.formats.reader import Container, Weighing
from pagemill.formats.sandbox.lifeline import end_with_lifeline
from pagemill.formats.sandbox.messages import Opened, Reply, Request, become_child, receive, send
from pagemill.formats.sandbox.open_files import OpenFile, OpenFiles

YOUNG_OBJECTS = 20_000  # allocated between collections; most of a page's are freed before that


def open_file(files: OpenFiles, request: Request) -> Reply:
    file = files.open(request.file, request.options)
    reader, format = file.reader, file.format
    if not (reader.part_count or isinstance(reader, Container)):
        raise DocumentError(Code.EMPTY, "the document has no pages")
    if request.pages:
        return Reply(opened=Opened(reader.part_count, None))
    weights = reader.part_weights(request.options) if isinstance(reader, Weighing) else ()
    children, ignored = file.members()
    facts = file.sha256(), tuple(weights), format.version, format.part_kind
    return Reply(opened=Opened(reader.part_count, *facts, tuple(children), dict(ignored)))


def read_part(file: OpenFile, number: int, request: Request) -> Reply:
    file.budget.before(number)
    if file.budget.refusal:
        return Reply(refusal=file.budget.refusal)
    content = file.reader.read_part(number, request.options)
    file.budget.after(content)
    return Reply(refusal=refusal) if (refusal := file.budget.refusal) else Reply(content=content)


def attempt(work: Callable[[], Reply], seconds: float) -> Reply:
    """Does `work` within a deadline, and turns whatever a parser raises into a failure."""
    # A watchdog thread in C: it ends a parser that is stuck in native code, even an orphaned one.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return work()
    except DocumentError as error:
        return Reply(failure=error.failure)
    except MemoryError:
        return Reply(failure=OUT_OF_MEMORY)
    except Exception as error:
        return Reply(failure=parser_failure(error))
    finally:
        faulthandler.cancel_dump_traceback_later()


def main(page_seconds: float, memory_mb: int, idle_seconds: float = 0) -> None:
    """After `idle_seconds` with no request, if given, it closes its files."""
    replies = become_child()
    end_with_lifeline()
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft = memory_mb << 20 if hard == resource.RLIM_INFINITY else min(memory_mb << 20, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    os.dup2(1, 2)  # the parsers' warnings are not for the user either
    send(replies, Reply())
    gc.set_threshold(YOUNG_OBJECTS)
    files = OpenFiles()
    while request := receive(sys.stdin.buffer, Request):
        opening = attempt(partial(open_file, files, request), page_seconds)
        send(replies, opening)
        for number in request.pages if opening.opened else ():
            reply = attempt(partial(read_part, files.current, number, request), page_seconds)
            send(replies, reply)
            if reply.refusal:
                break
        if idle_seconds and not select.select([sys.stdin], [], [], idle_seconds)[0]:
            files.close()


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
