"""The mock project's code-signing key and certificate."""
import functools
import hashlib
import math
import random
import ssl
import subprocess
import tempfile
import textwrap
from pathlib import Path

EXPONENT = 65537
SMALL_FACTORS = math.factorial(300)


def hex_lines(data):
    return "\n".join(textwrap.wrap(data.hex(), 64)) + "\n.\n"


def find_prime(rng):
    while True:
        number = rng.getrandbits(512) | 3 << 510 | 1
        if (math.gcd(number, SMALL_FACTORS) == 1 and number % EXPONENT != 1
                and pow(2, number - 1, number) == 1):
            return number


@functools.cache
class SigningKey:
    """An RSA key in BOINC's text form. A seed always gives the same one."""

    def __init__(self, seed=0):
        rng = random.Random(seed)
        p, q = find_prime(rng), find_prime(rng)
        self.modulus, self.secret = p * q, pow(EXPONENT, -1, (p - 1) * (q - 1))
        self.public = "1024\n" + hex_lines(self.modulus.to_bytes(128, "big")
                                           + EXPONENT.to_bytes(128, "big"))

    def sign(self, data):
        block = b"\0\1" + b"\xff" * 93 + b"\0" + hashlib.md5(data).hexdigest().encode()
        sealed = pow(int.from_bytes(block, "big"), self.secret, self.modulus)
        return hex_lines(sealed.to_bytes(128, "big"))


def make_tls(name):
    """A server's context and its self-signed certificate, for "IP:address" or "DNS:host"."""
    with tempfile.TemporaryDirectory() as directory:
        key, certificate = Path(directory, "key"), Path(directory, "certificate")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={key.parent.name}",
                        "-addext", f"subjectAltName={name}", "-keyout", key, "-out", certificate],
                       check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return context, certificate.read_text()
