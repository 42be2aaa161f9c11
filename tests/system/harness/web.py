"""HTTP on the control port."""
import http.client

from .base import PATIENCE


def fetch(daemon, path, body=None, context=None, **headers):
    """Returns the status, the text and the headers. With an SSL `context` it uses TLS."""
    kind, options = ((http.client.HTTPSConnection, {"context": context}) if context
                     else (http.client.HTTPConnection, {}))
    connection = kind("127.0.0.1", daemon.port, timeout=PATIENCE, **options)
    try:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers
    finally:
        connection.close()
