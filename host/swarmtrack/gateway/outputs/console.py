"""The gateway's log on the terminal, or in the journal."""

import sys
from datetime import datetime

from ..service import News


class Console:
    def __init__(self, with_track_events: bool) -> None:
        self._with_track_events = with_track_events

    def tell(self, news: News) -> None:
        for event in news.events:
            if self._with_track_events or (event.target is None and event.node is None):
                when = datetime.now().astimezone().strftime("%H:%M:%S")
                print(when, f"sink: {event.text}" if event.kind == "console" else event.text, file=sys.stderr)
