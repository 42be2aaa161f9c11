"""A project that a test scripts: its tasks, its replies and its faults."""
import hashlib
import re
import threading
import time
import xml.etree.ElementTree as ET
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from .base import built, to_xml, wait_until
from .keys import SigningKey, make_tls

PLATFORM = "@PLATFORM@"  # becomes the one that the request names


@dataclass
class Response:
    body: object = b""  # text, bytes, or an iterator of bytes to be sent as chunks
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: object = None  # hang up after this many bytes of the body


def chunked(parts):
    for part in parts:
        yield b"%x\r\n%s\r\n" % (len(part), part)
    yield b"0\r\n\r\n"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        project = self.server.project
        path, _, query = self.path.removeprefix(project.url).removeprefix("/").partition("?")
        size = int(self.headers.get("Content-Length", 0))
        limit = project.upload_cuts.pop(0) if (path == "file_upload_handler" and project.upload_cuts
                                               and size > project.upload_cuts[0]) else size
        hit = SimpleNamespace(path=path, query=query, headers=self.headers, time=time.monotonic(),
                              body=self.rfile.read(limit))
        response = project.answer(hit)
        body = response.body.encode() if isinstance(response.body, str) else response.body
        self.close_connection |= limit < size or response.cut is not None
        if limit == size:
            self.send_response(response.status)
            whole = isinstance(body, (bytes, bytearray))
            framing = {"Content-Length": len(body)} if whole else {"Transfer-Encoding": "chunked"}
            for name, value in {**framing, **response.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([body[:response.cut]] if whole else chunked(body))

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients hang up at any moment, so only other errors are shown."""
        try:
            raise
        except OSError:
            pass
        except Exception:
            super().handle_error(request, client_address)


class MockProject:
    """Sends its waiting tasks to the first request that asks for their resource.

    To script it:
      add_task, add_version   the work
      extra                   XML for every scheduler reply; `once` is a list, an item a reply
      routes[path]            a function of the hit that returns a Response, text or bytes, or None
                              for the usual answer. The paths: "" (the master page), "cgi",
                              "download/NAME", "file_upload_handler", or any other
      resends                 whether it sends again the tasks that a request neither lists nor reports
      upload_cuts             a list of sizes: each longer upload is cut off after the next of them
    What it has seen:
      hits                    each HTTP request's path, query, headers, body and monotonic time
      requests                each <scheduler_request>, parsed
      reports[task]           state, exit_status, stderr and xml
      uploads[file]           the bytes
    """

    def __init__(self, name="Mock", tls=False, certificate_for="IP:127.0.0.1", url=None):
        """With a `url`, it is reached as an HTTP proxy: give a daemon the options in `as_proxy`."""
        self.name, self.key, self.signer = name, "0123456789abcdef" * 2, SigningKey()
        self.extra, self.once, self.routes, self.upload_cuts = "", [], {}, []
        self.hits, self.requests, self.reports, self.uploads = [], [], {}, {}
        self.files, self.versions, self.waiting, self.sent = {}, {}, [], []
        self.lock, self.certificate = threading.RLock(), ""
        self.program = None  # the bytes of an app to stand in for the script app
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.project = self
        if tls:
            context, self.certificate = make_tls(certificate_for)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True,
                                                     do_handshake_on_connect=False)
        self.url = url or f"http{'s' if tls else ''}://127.0.0.1:{self.server.server_port}/"
        self.as_proxy = {"proxy_info": {"use_http_proxy": 1, "http_server_name": "127.0.0.1",
                                        "http_server_port": self.server.server_port}}
        self.resends = False
        threading.Thread(target=self.server.serve_forever, args=[0.2], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def add_file(self, name, data, **fields):
        """Serves a file, and returns its <file_info> as a dict."""
        self.files[name] = data = data.encode() if isinstance(data, str) else data
        check = ({"file_signature": self.signer.sign(data)} if fields.get("executable")
                 else {"md5_cksum": hashlib.md5(data).hexdigest()})
        return {"name": name, "url": f"{self.url}download/{name}", "nbytes": len(data), **check,
                **fields}

    def add_version(self, app="app", program=None, file=None, **fields):
        """`fields` go in <app_version>, as in coproc={"type": "NVIDIA", "count": 0.5}, and `file`
        in the program's <file_info>. The program is the script app unless its bytes are given."""
        program = program or self.program or built("tests/system/script_app").read_bytes()
        self.versions[app] = {
            "app": {"name": app, "user_friendly_name": app},
            "file_info": self.add_file(f"{app}_program", program, executable=1, **(file or {})),
            "app_version": {"app_name": app, "version_num": 100, "platform": PLATFORM,
                            "api_version": "7.20.5", "avg_ncpus": 1, "flops": 1e9,
                            "file_ref": {"file_name": f"{app}_program", "main_program": 1},
                            **fields}}

    def add_task(self, name, script="", app="app", inputs=None, outputs=(), workunit=None,
                 result=None):
        """`inputs` maps the names that the app opens to contents, and `outputs` lists such names.
        On the server each is NAME_OPENNAME. Returns the task's elements, which can be changed
        under `lock` until they are sent."""
        if app not in self.versions:
            self.add_version(app)
        version, inputs = self.versions[app]["app_version"], inputs or {}

        def refs(names):
            return [{"file_name": f"{name}_{each}", "open_name": each} for each in names]

        task = {
            "file_info": [self.add_file(f"{name}_{each}", data) for each, data in inputs.items()]
            + [{"name": f"{name}_{each}", "max_nbytes": 1e8,
                "url": f"{self.url}file_upload_handler"} for each in outputs],
            "workunit": {"name": f"{name}_wu", "app_name": app, "command_line": script,
                         "rsc_fpops_est": 1e10, "rsc_fpops_bound": 1e14, "rsc_memory_bound": 1e7,
                         "rsc_disk_bound": 1e9, "file_ref": refs(inputs), **(workunit or {})},
            "result": {"name": name, "wu_name": f"{name}_wu", "platform": PLATFORM,
                       "report_deadline": int(time.time()) + 7 * 86400,
                       "version_num": version["version_num"],
                       "plan_class": version.get("plan_class"), "file_ref": refs(outputs),
                       **(result or {})}}
        with self.lock:
            self.waiting.append(task)
        return task

    def wait_report(self, name):
        return wait_until(lambda: self.reports.get(name), f"the report of {name}")

    def wait_requests(self, count):
        wait_until(lambda: len(self.requests) >= count, f"scheduler request {count}")
        return self.requests[count - 1]

    def answer(self, hit):
        self.hits.append(hit)
        answer = self.routes.get(hit.path, lambda _: None)(hit)
        if answer is None:
            answer = self.usual(hit)
        return answer if isinstance(answer, Response) else Response(answer)

    def usual(self, hit):
        """The answer when there is no route. A route can call this and change what it gives."""
        with self.lock:
            if hit.path == "":
                return Response(f"<html><!-- <scheduler>{self.url}cgi</scheduler> --></html>")
            if hit.path == "cgi":
                return Response(f"<scheduler_reply>\n{self._schedule(hit)}</scheduler_reply>\n")
            if hit.path == "file_upload_handler":
                return Response(to_xml({"data_server_reply": self._upload(hit.body)}))
            return self._download(hit)

    def _download(self, hit):
        data = self.files.get(hit.path.removeprefix("download/"))
        if data is None:
            return Response("no such file", 404)
        if "Range" not in hit.headers:
            return Response(data)
        start = int(re.search(r"\d+", hit.headers["Range"])[0])
        if start >= len(data):
            return Response("", 416)
        return Response(data[start:], 206,
                        {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"})

    def _upload(self, body):
        head, _, data = body.partition(b"<data>\n")
        fields = dict(re.findall(r"^<(\w+)>(.*)</\1>$", head.decode(), re.M))
        if not fields.keys() & {"get_file_size", "offset"}:  # its sender was killed
            return {"status": 1}
        if "get_file_size" in fields:
            return {"status": 0, "file_size": len(self.uploads.get(fields["get_file_size"], b""))}
        kept, offset = self.uploads.get(fields["name"], b""), int(fields["offset"])
        if offset <= len(kept):
            kept = self.uploads[fields["name"]] = kept[:offset] + data
        return {"status": int(len(kept) != int(fields["nbytes"]))}

    def _schedule(self, hit):
        request = ET.fromstring(hit.body)
        self.requests.append(request)
        if request.findtext("authenticator") != self.key:
            return ('<message priority="notice">Invalid or missing account key.</message>\n'
                    "<request_delay>3600</request_delay>\n")
        names = [result.findtext("name") for result in request.findall("result")]
        for name, result in zip(names, request.findall("result")):
            self.reports[name] = SimpleNamespace(
                state=int(result.findtext("state")), exit_status=int(result.findtext("exit_status")),
                stderr=result.findtext("stderr_out", "") + "".join(
                    child.tail or "" for child in result.findall("stderr_out/*")), xml=result)
        head = to_xml({"project_name": self.name, "user_name": "tester", "userid": 1,
                       "hostid": 1 if request.findtext("hostid", "0") == "0" else None,
                       "code_sign_key": self.signer.public,
                       "result_ack": [{"name": name} for name in names]})
        return head + self._work(request) + self.extra + (self.once.pop(0) if self.once else "")

    def _work(self, request):
        def is_wanted(task):
            on_gpu = "coproc" in self.versions[task["workunit"]["app_name"]]["app_version"]
            asks = request.findall("coprocs/*/req_secs" if on_gpu else "cpu_req_secs")
            return any(float(ask.text) > 0 for ask in asks)

        tasks = [task for task in self.waiting if is_wanted(task)]
        self.waiting[:] = [task for task in self.waiting if not is_wanted(task)]
        listed = {name.text for name in request.findall("other_results/*/name")} | self.reports.keys()
        lost = [task for task in self.sent if self.resends and task["result"]["name"] not in listed]
        self.sent += tasks
        tasks = tasks + lost
        apps = sorted({task["workunit"]["app_name"] for task in tasks})
        text = "".join(map(to_xml, [self.versions[app] for app in apps] + tasks))
        return text.replace(PLATFORM, request.findtext("platform_name"))
