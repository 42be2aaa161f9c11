"""Installing, upgrading and removing the service."""
from harness import wait_until
from wine import BUILD, GLEANER, PREFIX, Service, WindowsTest, attempt, windows_path, wine

INSTALLED = PREFIX / "drive_c/Program Files/Gleaner/gleaner.exe"
BOINC_KEY = r"HKLM\SOFTWARE\Space Sciences Laboratory, U.C. Berkeley\BOINC Setup"
SERVICES = r"HKLM\System\CurrentControlSet\Services"


def setting(service, name):
    return wine("reg", "query", rf"{SERVICES}\{service}", "/v", name).split("    ")[-1].strip()


def exists(service):
    return attempt("sc", "query", service).returncode == 0


class Installing(WindowsTest):
    daemon_class = Service

    def busy_service(self, **options):
        project = self.mock_project()
        project.add_task("a", "await go write out done", outputs=["out"])
        return project, self.daemon(project, **options)

    def test_an_upgrade_takes_new_options_and_keeps_the_work(self):
        project, service = self.busy_service()
        service.wait_running("a")
        self.assertEqual(setting("Gleaner", "ObjectName"), r"NT SERVICE\Gleaner")
        self.assertIn(r"Gleaner\boinc.exe", setting("Gleaner", "ImagePath"))
        self.assertIn("a", wine(BUILD / "client/boinccmd/boinccmd.exe", "--host",
                                f"localhost:{service.port}", "--get_tasks").split())
        wine(GLEANER, "--install_service", "--gui_rpc_port", service.port, "--no_info_fetch",
             "--device_name", 'a "b" \\')
        service.connection.close()
        service.connection = service._connect()
        self.assertEqual(service.rpc("get_host_info").findtext(".//domain_name"), 'a "b" \\')
        service.release("a")
        self.assertEqual(project.wait_report("a").exit_status, 0)

    def test_removal_writes_boincs_state_though_the_service_is_down(self):
        _, service = self.busy_service()
        service.wait_running("a")
        service.stop()
        (service.dir / "client_state.xml").unlink()  # Wine's manager would not notice a crash
        service.installed = False
        self.assertIn("BOINC can carry on", wine(GLEANER, "--remove_service"))
        self.assertIn("<name>a</name>", (service.dir / "client_state.xml").read_text())
        self.assertFalse(exists("Gleaner") or INSTALLED.exists() or INSTALLED.with_name("boinc.exe").exists())

    def test_what_cannot_be_installed_is_named_and_leaves_nothing(self):
        service = self.daemon(start=False)
        elsewhere = self.directory()
        (elsewhere / "holiday.jpg").touch()
        for words, reason in ((["--attach_project", "https://a.test/", "key"], "every user"),
                              (["--dir", windows_path(elsewhere)], "holds other files"),
                              (["--daemon"], "no option that exits"),
                              (["--gui_rpc_address", "nonsense"], "did not start: \"nonsense\"")):
            done = attempt(GLEANER, "--install_service", *service.arguments(), *words)
            self.assertEqual(done.returncode, 1)
            self.assertIn(reason, done.stderr)
            self.assertFalse(exists("Gleaner") or INSTALLED.exists())

    def test_a_link_in_the_usual_place_is_not_followed(self):
        self.daemon(start=False)  # takes the prefix's room
        attempt("reg", "delete", r"HKLM\SOFTWARE\Gleaner", "/f")
        link = PREFIX / "drive_c/ProgramData/BOINC"
        link.symlink_to(self.directory())
        self.addCleanup(link.unlink)
        self.assertIn("BOINC is a link", attempt(GLEANER, "--install_service").stderr)
        self.assertFalse(exists("Gleaner") or any(link.iterdir()))

    def test_boincs_service_is_taken_over_and_given_back(self):
        """Another Gleaner stands in for BOINC."""
        project, service = self.busy_service(start=False)
        options = ["--gui_rpc_port", str(service.port), "--no_info_fetch"]
        wine("reg", "add", BOINC_KEY, "/v", "DATADIR", "/d", windows_path(service.dir) + "\\", "/f")
        self.addCleanup(wine, "reg", "delete", BOINC_KEY, "/f")
        attempt("reg", "delete", r"HKLM\SOFTWARE\Gleaner", "/f")
        wine("sc", "create", "BOINC", "start=", "auto",
             "binPath=", f'"{windows_path(GLEANER)}" --service {" ".join(options)}')
        self.addCleanup(wine, "sc", "delete", "BOINC")
        self.addCleanup(attempt, "net", "stop", "BOINC")
        wine("net", "start", "BOINC")
        service.connection = wait_until(service._connect, "the control port")
        service.wait_running("a")
        service.connection.close()

        wine(GLEANER, "--install_service", *options)
        try:
            self.assertEqual(setting("BOINC", "Start"), "0x4")
            self.assertIn(service.dir.parent.name, setting("Gleaner", "ImagePath"))
            service.connection = service._connect()
            service.release("a")
            self.assertEqual(project.wait_report("a").exit_status, 0)
            service.connection.close()
        finally:
            wine(GLEANER, "--remove_service")
        self.assertEqual(setting("BOINC", "Start"), "0x2")
        wait_until(lambda: "RUNNING" in wine("sc", "query", "BOINC"), "BOINC's service")
