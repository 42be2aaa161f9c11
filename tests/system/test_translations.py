"""The catalogues, who reads which language, and what no locale changes."""
import contextlib
import os
import pty
import re
import shutil
import subprocess
import threading
import tty
import xml.etree.ElementTree as ET

from harness import BUILD, PATIENCE, SOURCE, Rpc, SystemTest, built, wait_until
from harness.control import BOINCCMD, Boinccmd, run
from harness.emulator import STATE
from harness.web import fetch

SCHED_SIM = BUILD / "sched_sim/sched_sim"
GERMAN = "de_DE.UTF-8"
CATALOGUES = sorted(SOURCE.glob("po/*.po"))
MISTAKE = "<cc_config><options>\n<ncpu>1</ncpu><no_gpus>1</no_gpus></options></cc_config>"


def speaking(locale, **more):
    return {"LC_ALL": "", "LC_MESSAGES": "", "LC_CTYPE": "", "LANG": locale, **more}


def output(*words, env, **options):
    return subprocess.run(words, env={**os.environ, **env}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          timeout=2 * PATIENCE, check=True, **options).stdout.decode()


def entries(path):
    """The English forms of each message, with its flags and its translated forms."""
    found = {}
    for block in path.read_text("utf-8").replace('"\n"', "").split("\n\n")[1:]:
        english, forms = (tuple(re.findall(rf'^{key}\S* "(.*)"$', block, re.M)) for key in ("msgid", "msgstr"))
        found[english] = "".join(re.findall(r"^#,.*", block, re.M)), forms
    return found


def holes(text):
    """Conversions keep their order, since Windows' printf knows no positions. Names may move."""
    return re.findall(r"%(?:%|[^a-z]*[hlz]*[a-z])", text), sorted(re.findall(r"\{\w+\}", text))


class Catalogues(SystemTest):
    def test_the_template_is_that_of_the_source(self):
        subprocess.run([SOURCE / "po/update.sh", self.tmp / "fresh.pot"], check=True)
        fresh, kept = entries(self.tmp / "fresh.pot"), entries(SOURCE / "po/gleaner.pot")
        self.assertEqual(fresh.keys() ^ kept.keys(), set(), "run po/update.sh, and translate what is new")
        self.assertEqual([english for english in fresh if "%<" in english[0]], [], "use %lld, not PRId64")
        for script in [*SOURCE.glob("client/web/*.js"), *SOURCE.glob("client/web/views/*.js")]:
            for text in re.findall(r'(?:\bN?_|ngettext)\(\s*"([^"]*)"', script.read_text("utf-8")):
                self.assertIn(text, {english[0] for english in fresh}, "xgettext has missed it")

    def test_each_is_complete_and_keeps_the_formats(self):
        template = entries(SOURCE / "po/gleaner.pot")
        self.assertLessEqual({"de", "es", "fr"}, {path.stem for path in CATALOGUES})
        for path in CATALOGUES:
            self.assertTrue((BUILD / f"share/locale/{path.stem}/LC_MESSAGES/gleaner.mo").exists())
            translated = entries(path)
            self.assertEqual(translated.keys() ^ template.keys(), set(), path.name)
            self.assertEqual([english for english, (flags, forms) in translated.items()
                              if "fuzzy" in flags or not all(forms)
                              or any(holes(form) != holes(english[0]) for form in forms)], [], path.name)


class Choice(SystemTest):
    def test_the_variables_count_as_for_gettext_with_no_locale_generated(self):
        for env, word in [
                (speaking(GERMAN), "Aufruf"), (speaking("de_AT@euro"), "Aufruf"), (speaking("es"), "Uso"),
                (speaking(GERMAN, LC_MESSAGES="fr_CA.UTF-8"), "Utilisation"), (speaking(GERMAN, LC_ALL="C"), "Usage"),
                (speaking("en_US.UTF-8", LANGUAGE="tr:es_MX:de"), "Uso"), (speaking(GERMAN, LANGUAGE="en_GB:de"), "Usage"),
                (speaking("C", LANGUAGE="de"), "Usage"), (speaking("tr_TR.UTF-8"), "Usage"), (speaking(""), "Usage")]:
            for program in BOINCCMD, BUILD / "client/gleaner", SCHED_SIM:
                text = output(program, "--help", env=env)
                self.assertRegex(text, rf"^{word}\s?:", env)
                self.assertLessEqual(max(map(len, text.splitlines()[1:])), 120)

    def test_a_program_finds_its_catalogues_wherever_it_is_moved(self):
        for program, catalogues in ("prefix/bin", "prefix/share/locale"), ("zip", "zip/locale"):
            shutil.copytree(BUILD / "share/locale", self.tmp / catalogues)
            (self.tmp / program).mkdir(exist_ok=True)
            (self.tmp / "link").unlink(missing_ok=True)
            (self.tmp / "link").symlink_to(shutil.copy(BOINCCMD, self.tmp / program))
            self.assertIn("Aufruf:", output(self.tmp / "link", "--help", env=speaking(GERMAN)))

    def test_an_app_gets_the_variable_language_as_the_daemon_did(self):
        for given in {"LANGUAGE": "tr:de"}, {"LANGUAGE": ""}, {}:
            project = self.mock_project()
            project.add_task("a", "shell 'env >&2'")
            daemon = self.daemon(project, start=False, env=speaking(GERMAN))
            del daemon.env["LANGUAGE"]
            daemon.env.update(given)
            daemon.start()
            seen = re.findall(r"^(LANG|LANGUAGE)=(.*)$", project.wait_report("a").stderr, re.M)
            self.assertCountEqual(seen, {"LANG": GERMAN, **given}.items())

    def test_the_demo_passes_in_german(self):
        text = output(built("demo/gleaner-demo"), "--cpu=2", "--cuda=0", "--opencl=0", "--opencl_cpu=0",
                      "--container=0", "--size=0.01",
                      env=speaking(GERMAN, TMPDIR=str(self.tmp)))
        self.assertIn("✓ cpu_1              664 579 Primzahlen", text)
        self.assertIn("2 von 2 Ergebnissen sind richtig", text)


class Readers(SystemTest):
    def troubled_daemon(self, locale):
        project = self.mock_project(name="Über")
        project.add_task("a", "await go")
        daemon = self.daemon(project, start=False, env=speaking(locale))
        daemon.write("cc_config.xml", MISTAKE)
        daemon.start().wait_running("a")
        daemon.do("set_run_mode", never=1)
        return daemon

    def test_boinccmd_speaks_its_users_language_whatever_the_daemons_is(self):
        daemon = self.troubled_daemon("fr_FR.UTF-8")
        daemon.wait_log("Suspension du calcul\xa0: à la demande de l’utilisateur|Lancement de la tâche a")
        options = Boinccmd(daemon).options
        self.assertIn("computing is suspended: user request", run(*options, "--why").stdout)
        self.assertIn("die Berechnung ist angehalten: auf Wunsch des Benutzers",
                      run(*options, "--why", env=speaking(GERMAN)).stdout)
        self.assertIn("cc_config.xml: Zeile 2: <ncpu> ist unbekannt; meinten Sie <ncpus>?",
                      run(*options, "--status", env=speaking(GERMAN)).stdout)
        self.assertIn("ncpus debe ser un número entero, no «x»", run(*options, "--set", "ncpus=x", env=speaking("es")).stderr)

    def test_columns_line_up(self):
        daemon = self.troubled_daemon("C")
        (self.tmp / "hosts").write_text(f"127.0.0.1:{daemon.port} {daemon.password}\n")
        for language in "de", "es", "fr":
            status = run(*Boinccmd(daemon).options, "--status", env=speaking(language)).stdout
            fleet = run("--hosts", self.tmp / "hosts", "--status", env=speaking(language)).stdout
            for table, columns in (status.split("\n\n")[2], slice(1, 7)), (fleet, slice(1, 6)):
                head, row = ([cell.end() for cell in re.finditer(r"\S+( \S+)*", line)] for line in table.splitlines())
                self.assertEqual(head[columns], row[columns], table)

    def test_a_manager_gets_notices_in_the_language_that_it_sets(self):
        daemon = self.troubled_daemon(GERMAN)
        with contextlib.closing(Rpc(daemon.port, daemon.password)) as manager:
            manager.call("set_language", language="es_ES")
            self.assertIn("¿quería decir", manager.raw("<get_notices/>\n"))
            self.assertIn("did you mean", manager.raw("<get_messages/>\n"))
        self.assertIn("did you mean", daemon.connection.raw("<get_notices/>\n"))

    def test_a_projects_message_is_not_translated_even_if_gleaner_has_the_same(self):
        project = self.mock_project()
        project.extra = "".join(f'<message priority="{priority}">Resuming computation</message>\n'
                                for priority in ("low", "notice"))
        daemon = self.daemon(project, env=speaking(GERMAN))
        wait_until(lambda: len(daemon.log_lines(r"\[Mock\] Resuming computation")) >= 2, "both messages")
        daemon.do("set_run_mode", never=True)
        daemon.do("set_run_mode", always=True)
        daemon.wait_log("Die Berechnung wird fortgesetzt")
        self.assertEqual(daemon.log_lines(r"\[Mock\] Die Berechnung wird fortgesetzt"), [])

        token = ET.fromstring(fetch(daemon, "/page/rpc", f"<r><page_log_in><password>{daemon.password}"
                                    "</password></page_log_in></r>")[1]).findtext(".//token")
        reply = fetch(daemon, "/page/rpc", "<r><get_messages/></r>", Authorization=f"Bearer {token}",
                      **{"Accept-Language": "de"})[1]
        shown = {(message.findtext("project"), message.findtext("body")) for message in ET.fromstring(reply).iter("msg")}
        self.assertEqual({each for each in shown if each[1] in ("Resuming computation", "Die Berechnung wird fortgesetzt")},
                         {("Mock", "Resuming computation"), ("", "Die Berechnung wird fortgesetzt")})
        daemon.do("set_language", language="de_DE")
        self.assertIn("Resuming computation", daemon.notices())

    def test_the_page_gets_what_the_browser_asks_for(self):
        daemon = self.troubled_daemon(GERMAN)
        login = "<r><page_log_in><password>%s</password></page_log_in></r>"
        for wish, word, refusal in [("tr,fr-CH;q=0.9,en;q=0.8", '"fr"', "Ce n’est pas"), ("en-US,de", '"en"', "That is not"),
                                    ("../de,*", '"en"', "That is not")]:
            self.assertIn(word, fetch(daemon, "/page/words.js", **{"Accept-Language": wish})[1])
            self.assertIn(refusal, fetch(daemon, "/page/rpc", login % "guess", **{"Accept-Language": wish})[1])
        token = ET.fromstring(fetch(daemon, "/page/rpc", login % daemon.password)[1]).findtext(".//token")
        reply = fetch(daemon, "/page/rpc", "<r><get_messages/></r>", Authorization=f"Bearer {token}",
                      **{"Accept-Language": "es"})[1]
        self.assertIn("cc_config.xml: línea 2: <ncpu> es desconocido; ¿quería decir <ncpus>?",
                      [body.text for body in ET.fromstring(reply).iter("body")])


class Locales(SystemTest):
    """Real locales, which a program that called setlocale would obey."""
    lock = threading.Lock()  # localedef takes a second of CPU

    def generated(self, locale):
        source, characters = locale.split(".")
        if not os.path.exists(f"/usr/share/i18n/locales/{source}"):
            self.skipTest("the sources of locales are not installed")
        with self.lock:
            subprocess.run(["localedef", "-i", source, "-f", characters, self.tmp / locale],
                           stdin=subprocess.DEVNULL, check=True)
        # glibc's newlocale leaks its copy of LOCPATH.
        return speaking(locale, LOCPATH=str(self.tmp), LSAN_OPTIONS="detect_leaks=0")

    def check_what_programs_read(self, env, started):
        project = self.mock_project(name="Größe I")
        project.add_task("good", "await go write out hello", outputs=["out"])
        project.add_task("lost", inputs={"in": "data"})
        project.files["lost_in"] = b"date"
        daemon = self.daemon(project, start=False, env=env, prefs={"work_buf_min_days": "0,25"})
        daemon.write("prices.csv", "00:00;0,5\n12:00;1.5\n")
        daemon.start().wait_log(started)
        environment = open(f"/proc/{daemon.pid('good')}/environ").read().split("\0")
        self.assertIn(f"LANG={env['LANG']}", environment)  # as under BOINC
        daemon.release("good")
        self.assertEqual(project.wait_report("good").exit_status, 0)
        self.assertIn("its MD5 checksum is", project.wait_report("lost").stderr)
        daemon.wait_no_tasks()
        options = Boinccmd(daemon).options
        for words in (["--get_project_status"], ["--get_messages"], ["--get_notices"], ["--get_host_info"],
                      ["--json", "--get"], ["--json", "--history", "GRößE i"], ["--json", "--set", "ncpus=x"],
                      ["--json", "--task", "nowhere", "a", "abort"]):
            wait_until(lambda: run(*options, *words).stdout == run(*options, *words, env=env).stdout != "", words)
        self.assertIn('"success":true', run(*options, "--json", "--project", "GRößE i", "suspend", env=env).stdout)
        self.assertIn("Starting task good", run(*options, "--get_messages", env=env).stdout)
        self.assertIn("= 0.25 ", run(*options, "--get", "work_buf_min_days", env=env).stdout)
        self.assertEqual(daemon.stop(), 0)
        self.assertIn("[Größe I]", daemon.log_path.read_text("utf-8"))
        for text in [hit.body.decode() for hit in project.hits] + [(daemon.dir / "client_state.xml").read_text("utf-8")]:
            self.assertNotRegex(text, r">-?\d+,\d+<")
        self.check_the_emulator(env)

    def check_the_emulator(self, env):
        def emulate(env):
            place = self.directory()
            (place / "client_state.xml").write_text(STATE)
            printed = output(SCHED_SIM, "--infile_prefix", f"{place}/", "--json", "--duration", "20000", env=env, cwd=place)
            return printed, [(place / name).read_bytes() for name in ("results.dat", "results.txt", "summary.txt")]
        self.assertEqual(emulate(env), emulate(speaking("C")))

    def test_german_changes_nothing_that_programs_read(self):
        self.check_what_programs_read(self.generated(GERMAN), "Aufgabe good wird gestartet")

    def test_nor_does_turkish(self):
        self.check_what_programs_read(self.generated("tr_TR.UTF-8"), "Starting task good")

    def test_nor_does_latin_1_which_only_a_terminal_gets(self):
        env = self.generated("fr_FR.ISO-8859-1")
        self.check_what_programs_read(env, "Lancement de la tâche good")
        screen, terminal = pty.openpty()
        tty.setraw(terminal)
        shown = b""
        with subprocess.Popen([BOINCCMD, "--help"], stdout=terminal, env={**os.environ, **env}):
            os.close(terminal)
            with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
                while part := file.read(4096):
                    shown += part
        piped = output(BOINCCMD, "--help", env=env)
        self.assertEqual(shown.decode("latin-1"), piped.replace("’", "'").replace("œ", "oe"))

    def test_an_international_host_name_needs_no_locale(self):
        project = self.mock_project()
        daemon = self.daemon(env=speaking("C"))
        daemon.do("project_attach", project_url=project.url.replace("127.0.0.1", "bücher.localhost"),
                  authenticator=project.key)
        self.assertRegex(wait_until(lambda: project.hits)[0].headers["Host"], "^xn--bcher-kva.localhost:")
