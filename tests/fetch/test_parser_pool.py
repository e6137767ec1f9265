"""Parsing in real worker processes."""

import asyncio
import os
import time
from pathlib import Path

import pytest

from kcdwatch.errors import PermanentFetchError, TransientFetchError
from kcdwatch.ingest.parser_pool import ParserPool
from tests.fetch.server import generate_paragraphs, render_page


@pytest.fixture(autouse=True)
def parse_in_process():
    """Overrides the fixture, so that real workers parse."""


class CallOnUnpickle:
    """Makes the worker that receives it call a function."""

    def __init__(self, function, argument):
        self.call = function, (argument,)

    def __reduce__(self):
        return self.call


def test_a_parser_that_hangs_or_dies_is_replaced(monkeypatch):
    Path("queue.py").write_text("raise SystemExit('a script of the user')")

    async def run_scenario():
        parser_pool = ParserPool()
        with pytest.raises(TransientFetchError, match="the parser stopped"):
            await parser_pool.run("pages", "read_page", CallOnUnpickle(os._exit, 1))
        with monkeypatch.context() as patch:
            patch.setattr("kcdwatch.limits.PARSE_TIMEOUT_SECONDS", 1)
            with pytest.raises(TransientFetchError, match="not parsed in 1 seconds"):
                await parser_pool.run("pages", "read_page", CallOnUnpickle(time.sleep, 600))
        with pytest.raises(PermanentFetchError, match="not a feed"):
            await parser_pool.run("feeds", "read_feed", b"text", "http://news.test/")
        return await parser_pool.run(
            "pages", "read_page", render_page(generate_paragraphs(1)), None
        )

    assert asyncio.run(run_scenario()).text.paragraphs == tuple(generate_paragraphs(1))
