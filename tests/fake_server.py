"""A loopback server for the faults that a real one will not show on demand."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content='{"post": "A new post"}', **choice):
    choice = {"finish_reason": "stop", "message": {"content": content}} | choice
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 15}
    return 200, {}, json.dumps({"model": "rerouted-2", "choices": [choice], "usage": usage})


@contextmanager
def serving(respond):
    """Yields the url, and the requests so far. `respond` gets the number and body of each, and
    returns the status, headers and text, or None to drop the connection."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
            requests.append({"headers": self.headers, **body})
            if answer := respond(len(requests), body):
                status, headers, text = answer
                with suppress(ConnectionError):
                    self.send_response(status)
                    for header in headers.items():
                        self.send_header(*header)
                    self.end_headers()
                    for piece in [text] if isinstance(text, str) else text:
                        self.wfile.write(piece.encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
