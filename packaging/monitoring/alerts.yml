groups:
  - name: gleaner
    rules:
      - alert: GleanerDeviceStarved
        expr: >-
          sum without (state) (rate(gleaner_device_seconds_total{state=~"starved|initial_idle"}[15m])) > 0.5
          and on (job, instance) gleaner_projects > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} has no work"
          description: "boinccmd --why says why no project supplies it."
      - alert: GleanerTasksFailing
        expr: >-
          increase(gleaner_tasks_failed_total[1h]) >= 3
          and increase(gleaner_tasks_failed_total[1h]) > increase(gleaner_tasks_succeeded_total[1h]) / 4
        labels:
          severity: warning
        annotations:
          summary: "Tasks of {{ $labels.project }} are failing on {{ $labels.instance }}"
          description: "boinccmd --history --since 1h lists them."
      - alert: GleanerDeadlineAtRisk
        expr: gleaner_tasks_at_risk > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Tasks of {{ $labels.project }} will be late on {{ $labels.instance }}"
          description: "boinccmd --why says what holds them up."
