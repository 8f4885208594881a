"""How long `ask-each` takes for 200 rows, from a model on loopback that needs 0.2 s for each: rows.py BINARY"""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROWS = 200
SECONDS = 0.2
FORM = f'(count "yes" (ask-each (loop for i below {ROWS} collect (format nil "Row ~d?" i))) :test #\'equal)'


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(SECONDS)
        reply = {"choices": [{"message": {"content": "yes"}}]}
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(reply).encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def main(binary: str) -> None:
    with Server(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"AGENT_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "AGENT_MEMORY": "/dev/null"}
        start = time.monotonic()
        answer = subprocess.check_output([binary, "--eval", FORM], env=settings)
        seconds = time.monotonic() - start
        server.shutdown()
    assert int(answer) == ROWS
    print(f"{ROWS} rows at {SECONDS} s each {seconds:14.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
