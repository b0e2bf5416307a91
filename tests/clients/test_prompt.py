"""The prompt, on a pseudo-terminal."""

import contextlib
import os
import pty
import re
import select
import signal
import termios

import pytest
from harness import LEEWAY, SILENT, environment, eventually

PROMPT = "leeway> "


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.unread = descriptor, b""

    def expect(self, text):
        """Gives what was shown up to the text."""

        def shown():
            while select.select([self.descriptor], [], [], 0)[0]:
                self.unread += os.read(self.descriptor, 65536)
            self.unread = re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]", b"", self.unread)
            return text.encode() in self.unread

        eventually(shown)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, keys, then):
        os.write(self.descriptor, keys.encode())
        return self.expect(then)


@contextlib.contextmanager
def prompt(home, *arguments):
    variables = environment(TERM="xterm", HOME=str(home), XDG_STATE_HOME=str(home))
    process, descriptor = pty.fork()
    if process == 0:
        termios.tcsetwinsize(0, (24, 200))
        os.execve(LEEWAY, [LEEWAY, "query", *map(str, arguments)], variables)
    try:
        terminal = Terminal(descriptor)
        terminal.expect(PROMPT)
        yield terminal
    finally:
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
        os.close(descriptor)


# The child only calls exec.
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture(params=["embedded", "remote"])
def terminal(request, tmp_path, data, server):
    with prompt(tmp_path, *(["--data", data] if request.param == "embedded" else ["--server", server.uri])) as terminal:
        yield terminal


def test_tab_completes_indices_commands_functions_and_fields(terminal):
    terminal.type("sou\t", "source=")
    terminal.type("ty\t", "types")
    terminal.type(" | eva\t", "eval ")
    terminal.type("shouted = uppe\t", "upper(")
    terminal.type("host.n\t", "host.name")
    terminal.type(") | fields sho\t", "fields shouted")
    assert "NODE-1" in terminal.type("\r", "2 rows in")


def test_a_line_goes_on_after_a_pipe(terminal):
    assert "5000" in terminal.type("source=many |\rstats count()\r", "1 row in")


def test_progress_shows_and_ctrl_c_stops_only_the_query(terminal):
    terminal.type(SILENT + "\r", " s)")
    terminal.type("\x03", "cancelled")
    terminal.expect(PROMPT)
    assert "/cart" in terminal.type("source=web\r", "3 rows in")


def test_history_outlives_the_process(tmp_path, data):
    with prompt(tmp_path, "--data", data) as terminal:
        terminal.type("source=payroll\r", "1 row in")
    with prompt(tmp_path, "--data", data) as terminal:
        assert "salary" in terminal.type("\x1b[A\r", "1 row in")
    assert (tmp_path / "leeway/history").stat().st_mode & 0o077 == 0
