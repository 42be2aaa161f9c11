"""What differs between Linux systems: the platform's name, the certificates and OpenSSL's policy."""
import re
import shutil
import subprocess
from pathlib import Path

from harness import SOURCE, SystemTest, wait_until

FIPS_ONLY = """openssl_conf = init
[init]
alg_section = algorithms
[algorithms]
default_properties = fips=yes
"""


class Names(SystemTest):
    def test_each_architecture_and_byte_order_has_its_own(self):
        if not shutil.which("clang"):
            self.skipTest("it needs clang, which knows every target")
        for name in ["x86_64-pc-linux-gnu", "i686-pc-linux-gnu", "aarch64-unknown-linux-gnu",
                     "arm-unknown-linux-gnueabihf", "arm-unknown-linux-gnueabi", "s390x-ibm-linux-gnu",
                     "powerpc64le-unknown-linux-gnu", "powerpc64-unknown-linux-gnu",
                     "riscv64-unknown-linux-gnu"]:
            found = subprocess.check_output(
                ["clang", f"--target={name}", "-E", "-P", "-include",
                 SOURCE / "client/host/platform_name.h", "-"], input="OWN_PLATFORM", text=True)
            self.assertEqual(found.strip(), f'"{name}"')


class Certificates(SystemTest):
    def test_a_system_with_only_a_bundle_is_trusted_beside_the_users_own(self):
        known, own, stranger = (self.mock_project(tls=True) for _ in range(3))
        (self.tmp / "system.pem").write_text(known.certificate.rstrip())
        daemon = self.daemon(known, own, stranger, start=False, env={
            "SSL_CERT_FILE": str(self.tmp / "system.pem"), "SSL_CERT_DIR": str(self.directory())})
        daemon.write("ca-bundle.crt", own.certificate)
        daemon.start()
        known.wait_requests(1)
        own.wait_requests(1)
        daemon.wait_log(f"{stranger.server.server_port}.*not trusted")

    def test_a_directory_of_certificates_can_be_named(self):
        project, directory = self.mock_project(tls=True), self.directory()
        (directory / "root.pem").write_text(project.certificate)
        subprocess.run(["openssl", "rehash", directory], check=True)
        daemon = self.daemon(project, start=False, env={"SSL_CERT_DIR": str(directory)})
        (daemon.dir / "ca-bundle.crt").unlink()
        daemon.start()
        self.assertEqual(project.wait_requests(1).findtext("authenticator"), project.key)


class Footprint(SystemTest):
    def test_an_idle_daemon_gives_back_what_its_start_needed(self):
        daemon = self.daemon()

        def mapped():
            status = Path(f"/proc/{daemon.process.pid}/status").read_text()
            return int(re.search(r"RssFile:\s*(\d+)", status)[1])

        at_start = mapped()
        wait_until(lambda: mapped() < at_start * 0.75, "the libraries' pages to go")
        project = self.mock_project()
        project.add_task("a")
        daemon.attach(project)
        self.assertEqual(project.wait_report("a").exit_status, 0)


class Fips(SystemTest):
    def test_a_signed_app_runs_where_openssl_offers_neither_md5_nor_rsa(self):
        (self.tmp / "openssl.cnf").write_text(FIPS_ONLY)
        project = self.mock_project()
        project.add_task("a", inputs={"in": "text"})
        self.daemon(project, env={"OPENSSL_CONF": str(self.tmp / "openssl.cnf")})
        self.assertEqual(project.wait_report("a").exit_status, 0)
