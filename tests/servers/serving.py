"""What the local stand-ins for hosted warehouses share. They run in an environment of their own; see .ci/warehouse."""

import gzip
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

PORT = int(sys.argv[1])


def serve(answer):
    """`answer` takes a method, a path, parameters, headers and a body, and returns a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
            parameters = dict(parse_qsl(address.query))
            status, headers, content = answer(self.command, unquote(address.path), parameters, self.headers, body)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    print("SERVER STARTED", flush=True)
    server.serve_forever()
