"""What all our widgets share: work off the GUI thread, and one way to show errors and warnings."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from html import escape
from typing import Any

from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget

from ...progress import Progress
from .controls import keep_hidden

LONGEST_WAIT = 0.5


class Cancelled(BaseException):
    """No ``Exception``, so that code which reports a learner's failure lets it through."""


class Background(ConcurrentWidgetMixin):
    """For a widget with the messages ``Error.failed`` and ``Warning.doubtful``."""

    def __init__(self) -> None:
        super().__init__()
        self._caution = self._link_caution = ""
        # Orange makes these buttons for us, and puts them nowhere.
        keep_hidden(self, *filter(None, (getattr(self, name, None) for name in ("report_button", "graphButton"))))

    def run(self, job: Callable[[Progress], Any]) -> None:
        """Start the job in place of any that is running; ``show_result`` gets its result."""
        self.run_with_state(lambda state: job(progress_of(state)))

    def run_with_state(self, job: Callable[[TaskState], Any]) -> None:
        """Orange keeps each task's future as long as the widget, so the future must hold no result or traceback."""
        outcome: list[Any] = []

        def task(state: TaskState) -> None:
            with suppress(Cancelled):
                outcome.append(job(state))

        self._outcome = outcome
        self.start(task)

    def on_done(self, _nothing: None) -> None:
        self.show_result(self._outcome.pop())

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def clear_results(self) -> None:
        """Stop working, and take the last result off the screen."""
        self.cancel()
        self.Error.failed.clear()
        self.show_warnings(())

    def send_nothing(self) -> None:
        """Withdraw the outputs that the job makes."""
        raise NotImplementedError

    def on_exception(self, ex: Exception) -> None:
        reason = "Out of memory." if isinstance(ex, MemoryError) else str(ex) or type(ex).__name__
        ex.__traceback__ = ex.__cause__ = ex.__context__ = None
        self.Error.failed(reason)
        self.send_nothing()
        self.show_failure(reason)

    def show_failure(self, reason: str) -> None:
        """On the panel too, since the status bar clips the remedy."""
        if hasattr(self, "verdict"):
            self.verdict.say("There is no result.", [reason])

    def let_go(self) -> None:
        """Stop working. A connected learner cannot be interrupted, so its fit is not waited for."""
        self.cancel()
        closing = threading.Thread(target=self.shutdown, daemon=True)
        closing.start()
        closing.join(LONGEST_WAIT)

    def show_warnings(self, warnings: Sequence[object]) -> None:
        """One at a time, as on the panel."""
        self._caution = str(warnings[0]) if warnings else ""
        self._show_caution()

    def _show_caution(self) -> None:
        caution = self._link_caution or self._caution
        self.Warning.doubtful(caution, shown=bool(caution))

    def report_text(self, title: str, items: Iterable[tuple[str, object]]) -> None:
        """Orange's ``report_items`` would read users' text as HTML."""
        self.report_items(escape(title), [(escape(name), escape(str(value))) for name, value in items])

    def report_grid(self, title: str, rows: Iterable[Iterable[str]]) -> None:
        cells = ("".join(f"<td>{escape(cell).replace(chr(10), '<br/>')}</td>" for cell in row) for row in rows)
        self.report_raw(escape(title), "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>")


def progress_of(state: TaskState) -> Progress:
    def progress(done: float) -> None:
        if state.is_interruption_requested():
            raise Cancelled
        state.set_progress_value(100 * done)

    return progress


class BackgroundWidget(OWWidget, Background, openclass=True):  # type: ignore[call-arg]
    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        doubtful = Msg("{}")

    def __init__(self) -> None:
        OWWidget.__init__(self)
        Background.__init__(self)
        if self.want_main_area:
            self.resize(self.sizeHint())  # or else Qt would allow only two thirds of a laptop's screen

    def show_links(self, caution: str, repair: str) -> None:
        """What a `LinkWatcher` has found or done."""
        if caution != self._link_caution:
            self._link_caution = caution
            self._show_caution()
        self.verdict.say_of_links(caution, repair)

    def onDeleteWidget(self) -> None:
        self.let_go()
        super().onDeleteWidget()
