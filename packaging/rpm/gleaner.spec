# For Fedora and RHEL. The demo is left out, since its apps need boinc-client's own libraries.
%global unitdir %{_prefix}/lib/systemd/system
%global userunitdir %{_prefix}/lib/systemd/user
%global data /var/lib/boinc
%global as_boinc setpriv --reuid boinc --regid boinc --clear-groups
%global boinc_version 8.3.0

Name:           gleaner
Version:        0.1.0
Release:        1%{?dist}
Summary:        Volunteer-computing client for BOINC's science projects
Group:          Applications/Engineering
# The web page has Preact and uPlot in it.
License:        Apache-2.0 AND MIT
Packager:       Gleaner maintainers <gleaner@example.org>
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  gettext
BuildRequires:  libcsv-devel
BuildRequires:  make
BuildRequires:  pkgconfig(hwloc)
BuildRequires:  pkgconfig(libcurl)
BuildRequires:  pkgconfig(libmicrohttpd)
BuildRequires:  pkgconfig(libuv)
BuildRequires:  pkgconfig(libxml-2.0)
BuildRequires:  pkgconfig(openssl)
BuildRequires:  pkgconfig(sqlite3)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  uthash-devel

Recommends:     hwloc-libs
Recommends:     podman
Requires:       ca-certificates
Requires:       systemd
Requires(pre):  shadow-utils
Requires(post): coreutils
Requires(post): gawk
Requires(post): systemd
Requires(post): util-linux
Requires(preun): systemd
Requires(preun): util-linux
Provides:       boinc-client = %{boinc_version}
Obsoletes:      boinc-client < %{boinc_version}
Conflicts:      boinc-client

%description
Gleaner asks science projects for work, runs it on idle CPUs and GPUs, and
reports the results. BOINC's projects, apps, managers and data directories
work with it unchanged.

It takes the place of boinc-client and goes on with its tasks. Removing it
leaves them for boinc-client to go on with.

%prep
%autosetup

%build
%configure --disable-demo --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install systemunitdir=%{unitdir} userunitdir=%{userunitdir}
ln -s gleaner %{buildroot}%{_bindir}/boinc
echo '.so man1/gleaner.1' >%{buildroot}%{_mandir}/man1/boinc.1
rm %{buildroot}%{_datadir}/bash-completion/completions/gleaner-demo.bash
install -d %{buildroot}%{data}
%find_lang %{name}

%check
client/gleaner --version

%pre
getent group boinc >/dev/null || groupadd --system boinc
getent passwd boinc >/dev/null ||
    useradd --system --gid boinc --home-dir %{data} --shell /sbin/nologin \
        --comment "Volunteer computing" boinc

# The group can read the password. It is made as boinc, who could have put a link in its place.
%post
if [ ! -e %{data}/gui_rpc_auth.cfg ]; then
    od -An -N16 -tx1 /dev/urandom | tr -d ' \n' |
        %{as_boinc} sh -c 'umask 027; cat >%{data}/gui_rpc_auth.cfg' || :
fi
%{_libexecdir}/%{name}/add-subordinate-ids.sh boinc
if [ "$1" -eq 1 ]; then
    systemctl --no-reload enable gleaner.service || :
    mkdir -p /run/%{name}-is-new
fi

# boinc-client runs until its own removal, which comes after the script above. An upgrade leaves a
# service that is stopped as it is.
%posttrans
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if [ -d /run/%{name}-is-new ]; then
        systemctl start gleaner.service || :
    else
        systemctl try-restart gleaner.service || :
    fi
fi
rmdir /run/%{name}-is-new 2>/dev/null || :

# An orderly exit has left the state for BOINC, but the last exit may have been a crash. From an old
# state BOINC would delete the tasks that it does not know, so a failure stops the removal.
%preun
if [ "$1" -eq 0 ]; then
    if [ -d /run/systemd/system ]; then
        systemctl stop gleaner.service gleaner-tasks.service 'gleaner-*.socket' || :
    fi
    if [ -e %{data}/gleaner.db ] && ! %{as_boinc} %{_bindir}/gleaner --dir %{data} --export_state; then
        echo "Gleaner stays installed, since its tasks could not be left for BOINC." >&2
        echo "Mend the cause above, or move %{data}/gleaner.db away to do without." >&2
        exit 1
    fi
    systemctl --no-reload disable gleaner.service || :
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
fi

%files -f %{name}.lang
%license LICENSE
%doc %{_docdir}/%{name}
%{_bindir}/boinc
%{_bindir}/boinccmd
%{_bindir}/gleaner
%{_bindir}/sched_sim
%{_libexecdir}/%{name}
%{_datadir}/%{name}
%{_datadir}/bash-completion/completions/*
%{_mandir}/man1/*
%{unitdir}/gleaner*
%{userunitdir}/gleaner*
%dir %attr(0755,boinc,boinc) %{data}

%changelog
* Sat Jan 02 2027 Gleaner maintainers <gleaner@example.org> - 0.1.0-1
- CHANGELOG.md lists the changes.
