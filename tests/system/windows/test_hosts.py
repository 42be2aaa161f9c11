"""The encrypted link on Windows, at both of its ends."""
import json
import socket

from harness import PATIENCE, wait_until
from wine import BUILD, WindowsTest, windows_path, wine


class Link(WindowsTest):
    def test_one_daemon_manages_another_by_its_code(self):
        manager, host = self.daemon(), self.daemon()
        address = f"127.0.0.1:{host.port}"
        code = json.loads(host.boinccmd("--json", "--remote_control", "on"))["code"]
        socket.create_connection(("127.0.0.2", host.port), PATIENCE).close()
        self.assertIn("its link is encrypted", manager.boinccmd("--add_host", address, code))
        wait_until(lambda: manager.rpc("get_hosts").findtext(".//state") == "ok", "the host's answer")

        (self.tmp / "hosts").write_text(f"{address} {code}\r\n")
        printed = wine("cmd", "/c", f"set XDG_STATE_HOME={windows_path(self.tmp)}&",
                       windows_path(BUILD / "client/boinccmd/boinccmd.exe"),
                       "--hosts", windows_path(self.tmp / "hosts"), "--json", "--get_cc_status")
        self.assertTrue(json.loads(printed)["hosts"][0]["encrypted"])
        self.assertIn(address, (self.tmp / "gleaner/known_hosts").read_text())

        host.boinccmd("--remote_control", "off")
        refused = manager.rpc("call_host", address=address, request="<get_cc_status/>")
        self.assertIn("the password is wrong", refused.findtext("error"))
