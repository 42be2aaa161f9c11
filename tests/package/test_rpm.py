"""The RPM, installed by rpm itself over a boinc-client that has Fedora's layout and scripts."""
from machine import *
from harness import SystemTest

FEDORA_DATA = Path("/var/lib/boinc")
STAND_IN = """Name: boinc-client
Version: 7.20.5
Release: 1
Summary: Debian's programs, placed as Fedora places them
License: LGPL-3.0-or-later
%global __os_install_post %{nil}
%description
%install
install -D -t %{buildroot}/usr/bin /opt/boinc/usr/bin/boinc /opt/boinc/usr/bin/boinccmd
install -D -m 644 -t %{buildroot}/usr/lib/systemd/system /opt/boinc/lib/systemd/system/boinc-client.service
install -d %{buildroot}/var/lib/boinc
%pre
getent passwd boinc >/dev/null || useradd -r -U -d /var/lib/boinc boinc
%preun
[ $1 != 0 ] || systemctl --no-reload disable --now boinc-client.service
%files
/usr/bin/*
/usr/lib/systemd/system/*
%attr(-,boinc,boinc) /var/lib/boinc
"""


class Rpm(SystemTest):
    def setUp(self):
        super().setUp()
        wipe()
        self.addCleanup(wipe)
        self.addCleanup(attempt, "rpm -e gleaner; rpm -e boinc-client")
        self.package = next((SOURCE / "build/dist").glob("gleaner-*.x86_64.rpm"))
        DATA.symlink_to(FEDORA_DATA)  # where these trials look

    def test_it_takes_over_is_upgraded_and_hands_back_after_a_crash(self):
        (self.tmp / "boinc.spec").write_text(STAND_IN)
        sh(f"rpmbuild -bb --define '_topdir {self.tmp}' {self.tmp}/boinc.spec")
        boinc = next(self.tmp.glob("RPMS/*/boinc-client-*.rpm"))
        sh(f"rpm -U --nodeps {boinc}")
        configure(DATA)
        (DATA / "gui_rpc_auth.cfg").write_text("chosen\n")
        sh("systemctl daemon-reload && systemctl enable --now boinc-client")
        project = self.demo_project(cpu=2, size=0.001, pause=5)
        attach(project)
        slots = wait_under_way()

        sh(f"rpm -U --nodeps {self.package}")
        self.assertEqual(sh("rpm -qa --queryformat '%{name} '"), "gleaner ")
        self.assertEqual((unit("ActiveState"), unit("UnitFileState")), ("active", "enabled"))
        wait_resumed(slots)
        before = unit("MainPID")
        sh(f"rpm -U --nodeps --replacepkgs {self.package}")
        self.assertNotIn(unit("MainPID"), [before, "0"])
        wait_resumed(slots, 2)

        sh("systemctl kill -s KILL gleaner; systemctl stop gleaner")
        sh(f"rpm -e gleaner && rpm -U --nodeps {boinc}")
        sh("systemctl daemon-reload && systemctl start boinc-client")
        self.assertEqual(list(project.wait_verdicts(2).values()), ["right"] * 2)
        self.assertEqual((DATA / "gui_rpc_auth.cfg").read_text(), "chosen\n")

    def test_on_a_fresh_host_only_the_group_controls_it(self):
        sh(f"rpm -U --nodeps {self.package}")
        command = "runuser -u owner -- boinccmd --set_run_mode auto"
        self.assertNotEqual(attempt(command).returncode, 0)
        sh(f"adduser owner boinc && {command}")
        self.assertEqual(sh("systemd-analyze verify gleaner.service; rpm -V --nodeps gleaner"), "")
