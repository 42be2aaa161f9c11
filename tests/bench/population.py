"""Draws hosts from a seed, and writes each as a scenario for sched_sim.

The hosts run from laptops to servers, with 1 to 30 projects, tasks of seconds to weeks, and buffers
of minutes to days. Some project can always fill each device, so no idleness is forced.
"""

import math
import random
from dataclasses import dataclass, field
from pathlib import Path

MINUTE, HOUR, DAY = 60, 3600, 86400
CPU_FLOPS, GPU_EFFICIENCY, CREDIT_PER_FLOPS = 4e9, 0.2, 200e-9
GPU_ELEMENTS = {"NVIDIA": "coproc_cuda", "ATI": "coproc_ati"}
# A host is drawn again if it would take too long to emulate, here or by stepping through time.
JOBS_MOST, STEPPING_COST_MOST = 20000, 2e8


def tags(**values: object) -> str:
    return "".join(f"<{name}>{value}</{name}>\n" for name, value in values.items()
                   if value is not None)


@dataclass
class App:
    resource: str
    cpus: float
    gpus: float
    seconds: float
    latency: float = 0
    limit: int | None = None

    @property
    def width(self) -> float:
        return self.gpus or self.cpus


@dataclass
class Project:
    name: str
    share: float
    apps: list[App] = field(default_factory=list)
    limit: int | None = None
    excluded: bool = False  # from the first NVIDIA card


class Dice(random.Random):
    def between(self, low: float, high: float) -> float:
        """Each doubling is equally likely."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def chance(self, part: float) -> bool:
        return self.random() < part

    def sometimes(self, part: float, value: object) -> object:
        return value if self.chance(part) else None


class Host:
    """One host. With `troubled`, it also has what BOINC's emulator cannot express: delays, errors,
    servers' limits and work that is lost between checkpoints."""

    def __init__(self, seed: int, number: int, troubled: bool = False) -> None:
        self.dice, self.troubled = Dice(f"{seed}/{number}"), troubled
        kind = self.dice.choices(["laptop", "desktop", "server"], [3, 6, 1])[0]
        pace = self.dice.choices([(10, 5 * MINUTE), (15 * MINUTE, 12 * HOUR), (DAY, 10 * DAY)],
                                 [1, 8, 1])[0]
        while True:
            self.draw_hardware(kind)
            self.draw_projects(self.dice.between(*pace))
            if self.is_affordable():
                return

    def draw_hardware(self, kind: str) -> None:
        dice = self.dice
        self.all_cpus = dice.choice({"laptop": [1, 2, 4, 4, 8], "desktop": [2, 4, 6, 8, 8, 12, 16],
                                     "server": [24, 32, 32, 64, 128]}[kind])
        self.cpu_part = dice.choice([50, 75]) if self.all_cpus >= 4 and dice.chance(0.25) else 100
        self.count = {"CPU": self.all_cpus * self.cpu_part // 100}
        self.weight = {"CPU": CPU_FLOPS}
        for vendor, part in ("NVIDIA", 0.35), ("ATI", 0.07):
            if self.all_cpus >= 4 and dice.chance(part):
                self.count[vendor] = dice.choice([2, 4] if kind == "server" else [1, 1, 2])
                self.weight[vendor] = GPU_EFFICIENCY * dice.between(1e11, 1e13)
        rare = {"laptop": 0.8, "desktop": 0.2, "server": 0.0}[kind]
        self.phases = {name: (dice.uniform(0.4, 0.95), dice.between(HOUR, DAY / 2))
                       for name, part in (("on", rare), ("active", rare / 2),
                                          ("connected", rare / 3), ("gpu_active", rare))
                       if dice.chance(part)}
        self.availability = math.prod(self.phases.get(name, (1, 0))[0] for name in ("on", "active"))
        usual = dice.chance(0.4)
        self.buffer_min = 0.1 * DAY if usual else dice.between(5 * MINUTE, 3 * DAY)
        self.buffer_extra = 0.5 * DAY if usual else self.buffer_min * dice.between(0.3, 4)

    def draw_app(self, resource: str, usual: float, is_plain: bool, is_hurried: bool) -> App:
        dice, cpus = self.dice, self.count["CPU"]
        app = App(resource, 1, 0, max(usual * dice.between(1 / 3, 3), 10))
        availability = self.availability
        if resource != "CPU":
            app.gpus, app.cpus = dice.choice([1, 1, 0.5]), dice.choice([0.1, 0.2, 0.5, 1])
            app.cpus = min(app.cpus, cpus * app.gpus / sum(self.count.values()))
            app.seconds = max(app.seconds / 2, 10)
            availability *= self.phases.get("gpu_active", (1, 0))[0]
        elif cpus >= 4 and not is_plain and dice.chance(0.15):
            app.cpus = dice.randint(2, min(cpus, 16))
        if not is_plain and dice.chance(0.1):
            app.limit = dice.randint(1, max(int(self.count[resource] / app.width / 2), 1))
        wall = app.seconds / availability
        app.latency = (max(wall * dice.between(2, 8), 2 * HOUR) if is_hurried
                       else max(dice.between(DAY, 14 * DAY), wall * dice.between(2.5, 6)))
        return app

    def draw_projects(self, usual: float) -> None:
        dice = self.dice
        self.projects = []
        for number in range(dice.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 12, 12, 20, 30])):
            share = dice.choice([25, 50, 100, 100, 100, 100, 200, 400])
            self.projects.append(Project(f"p{number:02}", share))
        fillers = {resource: dice.choice(self.projects) for resource in self.count}
        for project in self.projects:
            filled = [resource for resource in self.count if fillers[resource] is project]
            others = dice.choices(list(self.count), [3] + [1] * (len(self.count) - 1),
                                  k=dice.choice([1, 1, 2, 3]) - bool(filled))
            is_hurried = dice.chance(0.12)
            project.apps = [self.draw_app(resource, usual, place < len(filled), is_hurried)
                            for place, resource in enumerate(filled + others)]
            if not filled:
                project.share *= not dice.chance(0.1)
                project.limit = dice.randint(1, self.count["CPU"]) if dice.chance(0.05) else None
                project.excluded = self.count.get("NVIDIA", 0) > 1 and dice.chance(0.2)
        self.apps = [app for project in self.projects for app in project.apps]
        lengths = [app.seconds for app in self.apps]
        # Long enough for the buffer to turn over, and for the longest tasks to follow each other.
        self.duration = round(max(6 * (self.buffer_min + self.buffer_extra),
                                  8 * max(lengths) / self.availability,
                                  min(300 * max(lengths), 5 * DAY), DAY / 2))
        self.phases = {name: (part, min(length, part * self.duration / 6))
                       for name, (part, length) in self.phases.items()}
        # A time step that would resolve the shortest tasks.
        self.step = round(min(max(min(lengths) / 10, 10), max(60, min(self.duration / 14400, 300))))

    def is_affordable(self) -> bool:
        rate = sum(count * sum(rates) / len(rates) for resource, count in self.count.items()
                   for rates in [[self.availability / app.seconds / app.width
                                  for app in self.apps if app.resource == resource]])
        instances = sum(self.count.values())
        queued = rate * (self.buffer_min + self.buffer_extra) + instances
        return (self.duration <= 120 * DAY and rate * self.duration <= JOBS_MOST and queued < 1000
                and queued * (instances + 4) * self.duration / self.step <= STEPPING_COST_MOST)

    def reach(self, project: Project, resource: str) -> float:
        """The most instances that the project's apps and limits let it use."""
        def most(app: App) -> float:
            instances = self.count[app.resource] - (project.excluded and app.resource == "NVIDIA")
            jobs = min(app.limit or math.inf, project.limit or math.inf, instances // app.width)
            return jobs * (app.cpus if resource == "CPU" else app.gpus * (app.resource == resource))

        widest = max(app.cpus if resource == "CPU" else app.gpus for app in project.apps)
        return min(sum(map(most, project.apps)), project.limit * widest if project.limit else math.inf,
                   self.count[resource] - (project.excluded and resource == "NVIDIA"))

    def steady_credit(self) -> dict[str, float]:
        """Each project's REC after a long time of fair division, by handing out small pieces."""
        pieces = 400
        flops = {project.name: 0.0 for project in self.projects}
        for resource in sorted(self.count, key=self.weight.__getitem__, reverse=True):
            piece = self.count[resource] / pieces
            left = {each.name: self.reach(each, resource) for each in self.projects
                    if each.share and any(app.resource == resource for app in each.apps)}
            for _ in range(pieces):
                first = min((each for each in self.projects if left.get(each.name, 0) > 0),
                            key=lambda each: flops[each.name] / each.share)
                left[first.name] -= piece
                flops[first.name] += piece * self.weight[resource] * self.availability
        return {name: value * CREDIT_PER_FLOPS for name, value in flops.items()}

    def trouble(self, part: float, value: object) -> object:
        drawn = self.dice.sometimes(part, value)
        return drawn if self.troubled else None

    def pattern(self) -> str:
        return tags(frac=self.dice.uniform(0.5, 0.95),
                    **{"lambda": self.dice.between(2 * HOUR, DAY)})

    def app_text(self, name: str, app: App, jobs: int) -> str:
        dice = self.dice
        flops = self.weight[app.resource] * app.width
        size, bias = app.seconds * flops, dice.choice([1, 1, dice.between(0.25, 4)])
        bias = min(bias, 0.7 * app.latency / app.seconds)  # or no server would send it
        text = tags(app=tags(
            name=name, fpops_est=size, latency_bound=app.latency,
            fpops=tags(mean=size * bias, std_dev=size * bias * dice.choice([0, 0.1, 0.25])),
            size_std_dev=dice.sometimes(0.6, size * dice.uniform(0, 0.3)),
            checkpoint_period=self.trouble(1, tags(mean=dice.between(MINUTE, HOUR / 2))),
            download_seconds=self.trouble(1, min(dice.between(1, 120), app.seconds / 10)),
            upload_seconds=self.trouble(1, min(dice.between(1, 120), app.seconds / 10)),
            error_rate=self.trouble(0.3, dice.uniform(0, 0.05)),
            temporary_exit_rate=self.trouble(0.1, dice.uniform(0, 0.1))))
        text += tags(app_version=tags(
            app_name=name, version_num=100, avg_ncpus=app.cpus, flops=flops,
            coproc=tags(type=app.resource, count=app.gpus) if app.gpus else None))
        for job in (f"{name}_{number}" for number in range(jobs)):
            text += tags(workunit=tags(name=job, app_name=name,
                                       rsc_fpops_est=size * dice.uniform(0.2, 1)),
                         result=tags(name=job, wu_name=job, version_num=100, state=2,
                                     received_time=DAY, report_deadline=DAY + app.latency))
        return text

    def project_text(self, project: Project, credit: float) -> str:
        dice = self.dice
        lacking = "".join(tags(no_rsc_apps=resource) for resource in self.count
                          if all(app.resource != resource for app in project.apps))
        text = tags(project=tags(
            master_url=f"http://{project.name}.example/", project_name=project.name,
            resource_share=project.share, rec=credit, dont_use_dcf=dice.sometimes(0.7, 1),
            available=dice.sometimes(0.15, self.pattern()),
            has_work=self.trouble(0.15, self.pattern()),
            rpc_seconds=self.trouble(1, dice.between(1, 10)),
            request_delay=self.trouble(1, dice.between(7, 600)),
            max_jobs_per_rpc=self.trouble(0.3, dice.randint(5, 50)),
            max_jobs_in_progress=self.trouble(0.2, self.all_cpus * dice.randint(2, 8)),
            transfer_failure_rate=self.trouble(0.2, dice.uniform(0, 0.1)),
        ) + (lacking if dice.chance(0.8) else ""))
        for number, app in enumerate(project.apps):
            rivals = sum(each.resource == app.resource for each in self.apps)
            jobs = int(self.count[app.resource] / app.width / rivals + dice.random())
            text += self.app_text(f"a{number}", app, min(jobs, app.limit or jobs) if credit else 0)
        return text

    def write_limits(self, directory: Path) -> None:
        for project in self.projects:
            limits = tags(project_max_concurrent=project.limit) + "".join(
                tags(app=tags(name=f"a{number}", max_concurrent=app.limit))
                for number, app in enumerate(project.apps) if app.limit)
            if limits:
                folder = directory / "projects" / f"{project.name}.example"
                folder.mkdir(parents=True, exist_ok=True)
                (folder / "app_config.xml").write_text(tags(app_config=limits))
        exclusions = "".join(
            tags(exclude_gpu=tags(url=f"http://{each.name}.example/", device_num=0, type="NVIDIA"))
            for each in self.projects if each.excluded)
        if exclusions:
            (directory / "cc_config.xml").write_text(tags(cc_config=tags(options=exclusions)))

    def write(self, directory: Path) -> None:
        """Half of the hosts are new. The others have tasks, and the credit of a fair past."""
        credit = self.steady_credit() if self.dice.chance(0.5) else {}
        cards = "".join(tags(**{GPU_ELEMENTS[vendor]: tags(
            count=count, peak_flops=self.weight[vendor] / GPU_EFFICIENCY, have_opencl=1)})
            for vendor, count in self.count.items() if vendor != "CPU")
        times = "".join(tags(**{f"{name}_frac": part, f"{name}_lambda": length})
                        for name in ("on", "connected", "active", "gpu_active")
                        for part, length in [self.phases.get(name, (1, HOUR))])
        state = tags(host_info=tags(p_ncpus=self.all_cpus, p_fpops=CPU_FLOPS, m_nbytes=64e9,
                                    coprocs=cards), time_stats=times)
        state += "".join(self.project_text(each, credit.get(each.name, 0)) for each in self.projects)
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "client_state.xml").write_text(tags(client_state=state))
        (directory / "global_prefs.xml").write_text(tags(global_preferences=tags(
            work_buf_min_days=self.buffer_min / DAY, max_ncpus_pct=self.cpu_part,
            work_buf_additional_days=self.buffer_extra / DAY)))
        self.write_limits(directory)
