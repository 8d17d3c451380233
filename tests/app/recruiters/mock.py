"""Prolific's and SONA's APIs on loopback. They can lag, fail and answer 429."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "secret-token-123"
_SONA_REPLY = (
    '<WebstudyCreditResponse xmlns="urn:sona"><WebstudyCreditResult xmlns:a="urn:sona:data">'
    "<a:Errors>{errors}</a:Errors><a:Result>{result}</a:Result>"
    "</WebstudyCreditResult></WebstudyCreditResponse>"
)


class MockRecruiters(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        root = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "SATURA_PROLIFIC_API_URL": f"{root}/prolific/",
            "SATURA_SONA_URL": root + "/sona/{school}/",
        }
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.requests, self.credited = [], []
        # A `MockProlific`. Without one, no token is accepted.
        self.prolific = None
        # One for each coming request to SONA: None, a status, "garbled", "lag" or "lost reply".
        self.faults = []
        self.lag_over = threading.Event()

    def sona(self, query):
        if query["credit_token"] != TOKEN:
            errors = f"<string>Authentication failed for {query['credit_token']}</string>"
            return 200, _SONA_REPLY.format(errors=errors, result="")
        self.credited.append(query["survey_code"])
        return 200, _SONA_REPLY.format(errors="", result="<a:credit_status>G</a:credit_status>")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        if url.path.startswith("/prolific/"):
            path, token = url.path.removeprefix("/prolific/"), self.headers["Authorization"]
            if not mock.prolific:
                self.reply(401, "{}")
            elif reply := mock.prolific.serve(self.command, path, query, body, token):
                self.reply(*reply)
            return
        fault = mock.faults.pop(0) if mock.faults else None
        mock.requests.append((self.command, url.path))
        if fault == "lag" and not mock.lag_over.wait(30):
            # Its test is over, and another one is counting the credits.
            return
        if isinstance(fault, int) or fault == "garbled":
            status, text = (200 if fault == "garbled" else fault), "<html>Sorry<br></html>"
        else:
            status, text = mock.sona(query)
        if fault != "lost reply":
            self.reply(status, text)

    def reply(self, status, text):
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "120")
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
