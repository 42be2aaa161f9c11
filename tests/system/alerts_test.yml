# For "promtool test rules": each alert fires for the host or project in trouble, and for no other.
rule_files: [../../packaging/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'gleaner_projects{job="g",instance="h"}', values: 2x60}
      - {series: 'gleaner_device_seconds_total{job="g",instance="h",device="CPU",state="starved"}', values: 0+6x60}
      - {series: 'gleaner_device_seconds_total{job="g",instance="h",device="ATI 0",state="starved"}', values: 0+60x60}
      - {series: 'gleaner_tasks_failed_total{instance="h",project="bad"}', values: 0+1x60}
      - {series: 'gleaner_tasks_succeeded_total{instance="h",project="bad"}', values: 0+1x60}
      - {series: 'gleaner_tasks_failed_total{instance="h",project="good"}', values: 0+1x60}
      - {series: 'gleaner_tasks_succeeded_total{instance="h",project="good"}', values: 0+50x60}
      - {series: 'gleaner_tasks_at_risk{instance="h",project="bad"}', values: 1x60}
      - {series: 'gleaner_tasks_at_risk{instance="h",project="good"}', values: 0x55 1x5}
    promql_expr_test:
      - expr: count by (alertname, device, project) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="GleanerDeviceStarved",device="ATI 0"}', value: 1}
          - {labels: '{alertname="GleanerTasksFailing",project="bad"}', value: 1}
          - {labels: '{alertname="GleanerDeadlineAtRisk",project="bad"}', value: 1}
