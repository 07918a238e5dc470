"""Getting the parcel page by page from any neighbour that has more of it, and serving those that have less.

This is Deluge (Hui and Culler, 2004). The parcel's file only ever grows by a whole page, so its length is all
that a board must remember. Whoever overhears a chunk takes it, and holds back its own request or copy.
"""

from swarmtrack_protocol.bits import pack, unpack
from swarmtrack_protocol.kinds import GATEWAY
from swarmtrack_protocol.native import const
from swarmtrack_protocol.update import packets
from swarmtrack_protocol.update.packets import CHUNK_BYTES, PAGE_BYTES, PAGE_CHUNKS, page_count
from swarmtrack_protocol.update.parcel import PARCEL

from .schedule import REQUEST, SERVE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .agent import Agent

_MAX_REQUESTS = const(6)  # unanswered in a row; then it waits for another advert


class Spread:
    def __init__(self, agent: "Agent") -> None:
        self.agent = agent
        self.schedule = agent.schedule
        self.pages = page_count(agent.port.size(PARCEL))  # on flash
        self._chunks = {}  # type: dict[int, bytes]  # of the next page, by their place
        self._source = self._source_pages = self._requests = 0
        self._served_page = self._served = 0  # and a bit for each chunk of it that is still to be sent

    def is_wanting(self) -> bool:
        return self.agent.stage == packets.FETCHING and self.pages < page_count(self.agent.size)

    def on_offer(self, sender: int, pages: int) -> None:
        is_served = REQUEST in self.schedule.waits and self._source_pages > self.pages and not self._requests
        if pages > self.pages and self.is_wanting() and not is_served:
            self._source = sender
            self._source_pages = pages
            self._requests = 0
            self._request_after(0)

    def on_request(self, body: bytes) -> None:
        asked, page, wanted, is_brief = unpack(packets.REQUEST_FIELDS, body)
        if asked != self.agent.role.id or page >= self.pages:
            self._yield_to(page)
            return
        self.agent.stay()
        if is_brief and SERVE in self.schedule.waits:
            return
        if not self._served or page < self._served_page:
            self._served_page = page
            self._served = 0
        if page == self._served_page:
            self._served |= wanted
        if SERVE not in self.schedule.waits:
            self._serve()

    def on_chunk(self, sender: int, body: bytes) -> None:
        page, place = unpack(packets.CHUNK_FIELDS, body)
        chunk = body[packets.CHUNK_HEAD_BYTES :]
        if place >= PAGE_CHUNKS or not chunk or len(chunk) != self._chunk_bytes(page, place):
            return
        if page == self._served_page:
            self._served &= ~(1 << place)
        self._yield_to(page)
        if page != self.pages or not self.is_wanting():
            return
        self.agent.stay()
        self._chunks[place] = chunk
        self._requests = 0
        if not self._missing():
            chunks, self._chunks = self._chunks, {}
            self.agent.port.append(PARCEL, [chunks[each] for each in sorted(chunks)])
            self.pages += 1
            self.agent.on_page()
        if sender == GATEWAY or not self._chunks:
            self._request_after(0)

    def _chunk_bytes(self, page: int, place: int) -> int:
        return max(0, min(CHUNK_BYTES, self.agent.size - page * PAGE_BYTES - place * CHUNK_BYTES))

    def _missing(self) -> int:
        missing = 0
        for place in range(PAGE_CHUNKS):
            if place not in self._chunks and self._chunk_bytes(self.pages, place):
                missing |= 1 << place
        return missing

    def _yield_to(self, page: int) -> None:
        """This page or an earlier one is being sent, which goes first."""
        if page <= self.pages and REQUEST in self.schedule.waits and self._source != GATEWAY:
            self._request_after(self.agent.gap_ms)

    def _request_after(self, delay_ms: int) -> None:
        spread_ms = 0 if self._source == GATEWAY else self.agent.answer_ms
        self.schedule.plan(REQUEST, self._request, delay_ms, spread_ms)

    def _request(self) -> None:
        agent = self.agent
        if self.is_wanting() and self._source_pages > self.pages and self._requests < _MAX_REQUESTS:
            self._requests += 1
            wanted = self._missing()
            is_brief = int(bool(agent.is_tag and agent.role.sleep))
            if self._source == GATEWAY or is_brief:
                wanted &= -wanted  # the line takes one at a time, and a tag listens only briefly
            request = pack(packets.REQUEST_FIELDS, (self._source, self.pages, wanted, is_brief))
            agent.send(packets.REQUEST, request, self._source)
            self._request_after(agent.gap_ms + agent.answer_ms)

    def _serve(self) -> None:
        """One chunk, and then a gap that keeps the duty cycle and leaves room for tracking."""
        for place in range(PAGE_CHUNKS):
            if self._served & (1 << place):
                self._served &= ~(1 << place)
                page = self._served_page
                chunk = self.agent.port.read(PARCEL, page * PAGE_BYTES + place * CHUNK_BYTES, CHUNK_BYTES)
                self.agent.send(packets.CHUNK, pack(packets.CHUNK_FIELDS, (page, place)) + chunk)
                self.schedule.plan(SERVE, self._serve, self.agent.gap_ms)
                return
