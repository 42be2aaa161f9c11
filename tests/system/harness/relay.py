"""Servers on loopback that stand between a caller and a daemon's control port."""
import contextlib
import hashlib
import re
import select
import socket
import socketserver
import threading

from .base import PATIENCE
from .keys import make_tls


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes both ways, and keeps them in `seen`. `target` is a daemon, and can be changed.

    The daemon sees the calls come from `source`. To it, 127.0.0.2 is another host.
    """

    daemon_threads = True

    def __init__(self, test, target, source="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.source, self.seen, self.callers = target, source, bytearray(), []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def finish_request(self, request, client_address):
        self.callers.append(request)
        with contextlib.suppress(OSError), socket.create_connection(
                ("127.0.0.1", self.target.port), PATIENCE, (self.source, 0)) as daemon:
            self.carry(request, daemon)

    def carry(self, caller, daemon):
        while True:
            for ready in select.select([caller, daemon], [], [])[0]:
                if not (data := ready.recv(1 << 16)):
                    return
                self.seen += data
                (daemon if ready is caller else caller).sendall(data)

    def hang_up(self):
        for caller in self.callers:
            with contextlib.suppress(OSError):
                caller.shutdown(socket.SHUT_RDWR)

    def receive(self, connection):
        """One request or reply of GUI RPC."""
        message = bytearray()
        while not message.endswith(b"\3"):
            if not (data := connection.recv(1 << 16)):
                raise ConnectionError
            message += data
        self.seen += message
        return bytes(message)


def reply(text):
    return f"<boinc_gui_rpc_reply>\n{text}\n</boinc_gui_rpc_reply>\n\3".encode()


class Downgrader(Relay):
    """Passes on only the operations that BOINC has, and refuses the others in its words."""

    OPERATIONS = re.compile(
        rb"auth[12]|exchange_versions|acct_mgr_\w+|project_\w+|(suspend|resume|abort)_result|\w+_file_transfer"
        rb"|set_(run|gpu|network)_mode|(get|set|read)_(cc_config|app_config|proxy_settings|global_prefs_\w+)"
        rb"|get_(state|cc_status|results|old_results|project_\w+|file_transfers|messages|notices|statistics"
        rb"|disk_usage|host_info|all_projects_list)|(lookup|create)_account(_poll)?|network_available")

    def answer(self, operation, request, daemon):
        if not self.OPERATIONS.fullmatch(operation):
            return reply(f"<error>unrecognized op: {operation.decode()}</error>")
        daemon.sendall(request)
        return self.receive(daemon)

    def carry(self, caller, daemon):
        while True:
            request = self.receive(caller)
            caller.sendall(self.answer(re.findall(rb"<(\w+)", request)[1], request, daemon))


class AsBoinc(Downgrader):
    """Shows a daemon as BOINC's. It has the password, and gives a nonce of BOINC's kind."""

    NONCE = "1798761600.123456"

    def answer(self, operation, request, daemon):
        def proof(nonce):
            return hashlib.md5((nonce + self.target.password).encode()).hexdigest().encode()

        if operation == b"auth1":
            return reply(f"<nonce>{self.NONCE}</nonce>")
        if operation == b"auth2":
            given = super().answer(b"auth1", b"<boinc_gui_rpc_request><auth1/></boinc_gui_rpc_request>\3", daemon)
            request = request.replace(proof(self.NONCE), proof(re.search(r"<nonce>(\w+)", given.decode())[1]))
        return super().answer(operation, request, daemon)


class Impostor(Relay):
    """Offers the link under a key of its own, and claims that every login is right."""

    def carry(self, caller, daemon):
        context, _ = make_tls("DNS:impostor")
        self.receive(caller)
        caller.sendall(reply("<success/>"))
        with context.wrap_socket(caller, server_side=True) as encrypted:
            while True:
                proof = re.search(rb"<proof>(\w+)", self.receive(encrypted))
                encrypted.sendall(reply(f"<proof>{proof[1].decode()}</proof>" if proof else "<success/>"))
