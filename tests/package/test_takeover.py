"""Installing over Debian's boinc-client, and going back to it."""
from machine import *
from harness import SystemTest


class Takeover(SystemTest):
    def boinc_at_work(self, tasks, pause):
        project = self.demo_project(cpu=tasks, size=0.001, pause=pause)
        attach(project)
        return project, wait_under_way()

    def assert_all_right(self, project, count):
        self.assertEqual(list(project.wait_verdicts(count).values()), ["right"] * count)

    def assert_settings_hold(self):
        self.assertEqual((DATA / "gui_rpc_auth.cfg").read_text(), "chosen\n")
        self.assertIn("skip_cpu_benchmarks", (DATA / "cc_config.xml").read_text())
        self.assertEqual((DATA / "cc_config.xml").resolve(), SETTINGS / "cc_config.xml")
        sh("runuser -u owner -- /opt/boinc/usr/bin/boinccmd --set_run_mode auto")

    def test_by_apt_and_back_after_a_crash(self):
        have_boinc()
        project, first = self.boinc_at_work(4, pause=3)
        sh(f"apt-get install -y {GLEANER}")
        wait_resumed(first)
        self.assertEqual([is_installed(name) for name in ["boinc-client", "boinc-manager", "boinctui"]],
                         [False, True, True])
        sh("apt-get check && systemctl reload gleaner")
        self.assertEqual(sh("systemd-analyze verify gleaner.service"), "")
        print(sh("systemd-analyze security --threshold=39 gleaner.service | tail -n 1"), end="")
        self.assert_settings_hold()
        self.assert_all_right(project, 2)

        second = wait_under_way(but=first)
        sh("systemctl kill -s KILL gleaner; systemctl stop gleaner")
        self.assertNotIn("written_by_gleaner", (DATA / "client_state.xml").read_text())
        sh(f"apt-get install -y {BOINC}")
        self.assertEqual((is_installed("gleaner"), sh("dpkg-divert --list '/etc/boinc*'")), (False, ""))
        wait_resumed(second)
        sh("dpkg --purge gleaner")
        self.assert_settings_hold()
        self.assert_all_right(project, 4)

    def test_the_empty_password_that_boinc_leaves_admits_only_its_group(self):
        have_boinc()
        (SETTINGS / "gui_rpc_auth.cfg").write_text("")
        sh(f"useradd stranger; dpkg -i {GLEANER}")
        command = "/opt/boinc/usr/bin/boinccmd --set_run_mode auto"
        self.assertEqual([attempt(f"runuser -u {user} -- {command}").returncode == 0
                          for user in ("owner", "stranger")], [True, False])

    def test_by_dpkg_through_an_upgrade_and_both_purges(self):
        have_boinc()
        project, slots = self.boinc_at_work(2, pause=5)
        sh(f"dpkg -i {GLEANER}")
        wait_resumed(slots)
        sh("dpkg --purge boinc-client")
        before = unit("MainPID")
        sh(f"dpkg -i {GLEANER}")
        self.assertNotIn(unit("MainPID"), [before, "0"])
        self.assert_settings_hold()
        wait_resumed(slots, 2)
        sh("dpkg --purge --force-depends gleaner")
        wait_until(lambda: not attempt("pgrep -u boinc").stdout, "no process to be left")
        sh(f"dpkg -i {BOINC}")
        wait_resumed(slots, 3)
        self.assert_settings_hold()
        self.assert_all_right(project, 2)

    def test_with_boinc_purged_by_the_same_command_and_its_data_in_a_home(self):
        have_boinc()
        sh(f"systemctl stop boinc-client; mv {DATA} /home/owner/boinc; chmod 755 /home/owner; "
           f"ln -s /home/owner/boinc {DATA}; apt-get install -y --purge {GLEANER}")
        self.assertEqual(unit("ActiveState"), "active")
        self.assertTrue(Path("/home/owner/boinc/gleaner.db").exists())
        self.assert_settings_hold()

    def test_boinc_manager_logs_in(self):
        have_boinc()
        sh(f"dpkg -i {GLEANER}")
        attach(self.mock_project(name="Seen"))
        sh("boinccmd --set gui_rpc_debug=1")
        manager = "Xvfb :7 & sleep 5; cd /var/lib/boinc-client; DISPLAY=:7 boincmgr"
        sh(f"systemd-run --unit=manager --uid=owner sh -c '{manager}'")
        self.addCleanup(sh, "systemctl stop manager")
        wait_until(lambda: "get_notices" in journal(), "an operation that needs the password")
        self.assertNotIn("wrong control password", journal())

    def test_it_stays_if_the_state_cannot_be_exported(self):
        have_gleaner()
        sh(f"chattr +i {DATA}/client_state.xml || (systemctl restart gleaner; "
           f"chattr +i {DATA}/client_state.xml)")
        refusal = attempt("dpkg --remove --force-depends gleaner")
        sh(f"chattr -i {DATA}/client_state.xml")
        self.assertIn("Gleaner stays installed", refusal.stdout)
        self.assertEqual((is_installed("gleaner"), unit("ActiveState")), (True, "active"))

    def test_what_a_purged_boinc_left_is_taken_up(self):
        have_boinc()
        sh("echo boinc-client boinc-client/remove_boinc_dir boolean false | debconf-set-selections; "
           f"dpkg --purge --force-depends boinc-client; chown -hR 4321 {DATA}; dpkg -i {GLEANER}")
        self.assertIn("Took over client_state.xml", journal())
        sh("boinccmd --set ncpus=1")

    def test_a_moved_directory_that_is_not_boincs_keeps_its_owner(self):
        wipe()
        sh(f"install -d -o owner /home/owner/own; ln -s /home/owner/own {DATA}")
        self.addCleanup(wipe)
        self.assertIn("cannot write to /home/owner/own", sh(f"dpkg -i {GLEANER} 2>&1"))
        self.assertEqual(Path("/home/owner/own").owner(), "owner")

    def test_the_service_of_a_source_installation(self):
        wipe()
        self.addCleanup(sh, "systemctl disable --now gleaner; rm -r /usr/local/lib/systemd "
                            "/usr/local/share/systemd /usr/local/bin/*")
        sh(f"cp -dR {SOURCE}/build/staged/usr/local /usr; "
           "useradd --system --user-group --home-dir /var/lib/boinc boinc; "
           "install -d -o boinc -g boinc /var/lib/boinc; systemctl enable --now gleaner")
        self.assertIn(unit("MainPID"), sh("pidof gleaner").split())
        sh("boinccmd --status && boinccmd --set_run_mode auto")

    def test_on_a_fresh_host(self):
        wipe()
        self.assertIn("adduser $USER boinc", sh(f"dpkg -i {GLEANER}"))
        self.assertEqual((unit("ActiveState"), unit("UnitFileState")), ("active", "enabled"))
        self.assertNotEqual(attempt("runuser -u owner -- boinccmd --set_run_mode auto").returncode, 0)
        sh("adduser owner boinc")
        for program in ["boinccmd", "/opt/boinc/usr/bin/boinccmd"]:
            sh(f"runuser -u owner -- {program} --set_run_mode auto")
        self.assertIn("right", sh("runuser -u owner -- gleaner-demo --size 0.01"))
        self.assertIn("/usr/share/gleaner/unconfined.conf", sh("man gleaner"))
        sh(f"apt-get install -y {BOINC}")
        sh("runuser -u owner -- timeout 100 sh -c 'until boinccmd --set_run_mode auto; do sleep 1; done'")
