"""A run's Prometheus metrics. Ray exports them, with `ray_` before each name."""

from ray.util.metrics import Counter, Gauge

from pagemill.inference.engine import Engine, Faults, Inputs, Result
from pagemill.runners.runner import DocumentRows, Message
from pagemill.stages.report import DocumentDone, RangeDone, Work


class Metrics:
    def __init__(self, model: str) -> None:
        self._model = model
        self._pages = Counter("pagemill_pages", "Pages read.")
        self._documents = Counter("pagemill_documents", "Documents finished.", ("status",))
        self._regions = Counter("pagemill_regions", "Regions finished.", ("outcome",))
        self._seconds = Counter("pagemill_stage_seconds", "Workers' time at work.", ("stage",))
        self._failures = Counter(
            "ocr_page_failures", "Pages on which a model failed.", ("provider", "reason")
        )

    def add(self, message: Message[DocumentRows]) -> None:
        for range in message.ranges:
            self.range_done(range)
        for document in message.records:
            self.document_done(document.done)
        for work in message.work:
            self.worked(work)

    def worked(self, work: Work) -> None:
        _add(self._seconds, work.seconds, stage=work.stage)

    def range_done(self, done: RangeDone) -> None:
        _add(self._pages, done.pages)
        for work in done.work:
            self.worked(work)

    def document_done(self, done: DocumentDone) -> None:
        _add(self._documents, 1, status=done.status)
        for outcome, count in done.regions.items():
            _add(self._regions, count, outcome=outcome)
        for reason, count in done.model_failures.items():
            _add(self._failures, count, provider=self._model, reason=reason)


class MeteredEngine(Engine):
    """Counts the regions that are with an engine, and the tokens that it writes."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._waiting = engine, 0
        self._in_flight = Gauge("pagemill_regions_in_flight", "Regions that are with the model.")
        self._tokens = Counter("pagemill_tokens", "Tokens that the model has written.")

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        self._count(len(inputs))
        try:
            results = await self._engine.infer(task, inputs, faults)
        finally:
            self._count(-len(inputs))
        _add(self._tokens, sum(result.tokens for result in results))
        return results

    def _count(self, change: int) -> None:
        self._waiting += change
        self._in_flight.set(self._waiting)


def _add(counter: Counter, amount: float, **tags: str) -> None:
    if amount > 0:  # Ray refuses a zero
        counter.inc(amount, tags)
