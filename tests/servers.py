"""A real server in a process of its own, and plain clients for it."""

import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager

from samples import noise_texts

NEXTMOVE = [sys.executable, "-m", "nextmove"]


def message(text, subject="hello"):
    return f"From: a@example.com\nTo: b@example.com\nSubject: {subject}\n\n{text}\n".encode()


SPAM, HAM = message(f"{noise_texts(1, 7)[0]} jackpot"), message(noise_texts(1, 8)[0])


class Server:
    def __init__(self, process, errors):
        self.process, self._errors = process, errors
        line = process.stdout.readline()
        assert line, self.errors()
        facts = json.loads(line)
        self.port = int(facts["http"].rpartition(":")[2])
        self.spamd_port = facts["spamd"] and int(facts["spamd"].rpartition(":")[2])

    def errors(self):
        self._errors.seek(0)
        return self._errors.read().decode()

    def connection(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=20))

    def ask(self, path, body=None, **headers):
        """The status and the reply. A dict is sent as JSON."""
        with self.connection() as connection:
            body = json.dumps(body) if isinstance(body, dict) else body
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("GET" if body is None else "POST", path, body, named)
            reply = connection.getresponse()
            is_json = reply.headers["content-type"] == "application/json"
            return reply.status, json.load(reply) if is_json else reply.read().decode()

    def chances(self, body, of, **headers):
        status, reply = self.ask("/predict", body, **headers)
        assert status == 200, reply
        return [one["probabilities"][of] for one in reply["predictions"]]

    def metric(self, name):
        lines = self.ask("/metrics")[1].splitlines()
        return sum(float(line.split()[1]) for line in lines if line.startswith(f"nextmove_{name}"))

    def spamd(self, verb, message, *headers, version="1.5"):
        head = "\r\n".join([f"{verb} SPAMC/{version}", f"Content-length: {len(message)}", *headers, "", ""])
        return exchange(self.spamd_port, head.encode() + message)


def exchange(port, data, finish=True, source="127.0.0.1"):
    """All that the server says until it closes."""
    with socket.create_connection(("127.0.0.1", port), 20, (source, 0)) as connection:
        connection.sendall(data)
        if finish:
            connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


@contextmanager
def serving(*flags, **options):
    command = [*NEXTMOVE, "serve", "--port", "0", "--json", *map(str, flags)]
    with (
        tempfile.TemporaryFile("a+b") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, **options) as process,
    ):
        try:
            yield Server(process, errors)
        finally:
            process.terminate()


def until(condition):
    for _ in range(1500):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("it never happened")
