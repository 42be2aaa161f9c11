"""An account manager that a test scripts, and the calls that make a daemon contact it."""
import xml.etree.ElementTree as ET

from .base import to_xml, wait_until
from .keys import SigningKey


class Manager:
    """Replies with `accounts` and `fields`, and keeps each parsed request in `requests`."""

    def __init__(self, test):
        self.server, self.signer = test.mock_project(tls=True), SigningKey()
        self.url, self.requests, self.accounts, self.fields = self.server.url, [], [], {}
        self.server.routes["rpc.php"] = self.answer

    def answer(self, hit):
        self.requests.append(ET.fromstring(hit.body))
        return to_xml({"acct_mgr_reply": {"name": "Boss", "signing_key": self.signer.public,
                                          "account": self.accounts, **self.fields}})

    def account(self, project, **fields):
        return {"url": project.url, "url_signature": self.signer.sign(project.url.encode()),
                "authenticator": project.key, **fields}


def call(daemon, **fields):
    """The error number and the message."""
    daemon.do("acct_mgr_rpc", **(fields or {"use_config_file": True}))
    wait_until(lambda: daemon.rpc("acct_mgr_rpc_poll").findtext("*/error_num") != "-204")
    reply = daemon.rpc("acct_mgr_rpc_poll")
    return int(reply.findtext("*/error_num")), reply.findtext("*/message")


def join(daemon, manager):
    return call(daemon, url=manager.url, name="Vol@Example.org", password="p&ss")
