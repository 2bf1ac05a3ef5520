"""The UI in a browser is tested beside the report, with which it shares a store."""

import pytest

from gaexp.errors import UserError
from gaexp.tracking import server


def test_a_taken_port_is_replaced_unless_it_was_asked_for(monkeypatch):
    with server.listen(0) as first:
        taken = first.getsockname()[1]
        monkeypatch.setattr(server, "USUAL_PORT", taken)
        with server.listen(None) as second:
            host, port = second.getsockname()
        assert host == "127.0.0.1" and port != taken
        with pytest.raises(UserError, match=r"in use\. Give another --port"):
            server.listen(taken)


def test_a_port_must_be_in_range():
    with pytest.raises(UserError, match="Out of range"):
        server.listen(70_000)
