"""What a question of 300 calls costs, and what saving skills adds: calls.py BINARY

A scripted model on loopback makes the calls. The figures are the agent's CPU time, best of three.
"""

import json
import resource
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

COUNT = 300
TRIVIAL = [f"(+ {n} 1)" for n in range(COUNT)]
DEFINITIONS = [f"(defun f{n} (x) (+ x {n}))" for n in range(COUNT)]
LARGE = "(defvar *large* (loop for i below 40000 collect i))"


def reply(forms: list[str], number: int) -> bytes:
    message: dict[str, object] = {"content": "Done."}
    if number < len(forms):
        function = {"name": "lisp-eval", "arguments": json.dumps({"form": forms[number]})}
        message = {"tool_calls": [{"id": f"call{number}", "function": function}]}
    return json.dumps({"choices": [{"message": message}]}).encode()


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ask(binary: str, forms: list[str]) -> tuple[float, float]:
    """Returns the agent's seconds, and CPython's for parsing and printing the same requests."""
    requests: list[bytes] = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + reply(forms, len(requests) - 1))

    with HTTPServer(("127.0.0.1", 0), Model) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"AGENT_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "AGENT_STEPS": "999"}
        before = children_seconds()
        command = [binary, "--quiet", "Go"]
        answer = subprocess.check_output(command, cwd=folder, env=settings, input=b"")
        ours = children_seconds() - before
        server.shutdown()
    assert answer == b"Done.\n" and len(requests) == len(forms) + 1
    before = time.process_time()
    for request in requests:
        json.dumps(json.loads(request))
    return ours, time.process_time() - before


def main(binary: str) -> None:
    trivial, python = map(min, zip(*(ask(binary, TRIVIAL) for _ in range(3))))
    print(f"{COUNT} trivial calls {trivial:19.2f} s   x {trivial / python:.1f} CPython's JSON work")
    for name, forms in ("defuns", DEFINITIONS), ("defuns after a large value", [LARGE, *DEFINITIONS]):
        seconds = min(ask(binary, forms)[0] for _ in range(3))
        print(f"{COUNT} {name:27}{seconds:6.2f} s   x {seconds / trivial:.1f} the trivial calls")


if __name__ == "__main__":
    main(sys.argv[1])
