rule_files: [../../k8s/monitoring/prometheus/alerts.yml]
tests:
  - name: a healthy run, which finishes after ten minutes
    interval: 1m
    input_series:
      - {series: 'up{job="arcadeq", service="learner"}', values: 1+0x30}
      - {series: 'up{job="arcadeq", service="replay"}', values: 1+0x30}
      - {series: 'up{job="arcadeq", service="policy"}', values: 1+0x30}
      - {series: 'up{job="arcadeq", service="env-server"}', values: 1+0x30}
      - {series: arcadeq_updates_total, values: 0+100x10 1000+0x20}
      - {series: arcadeq_budget_spent, values: 0+0.1x9 1+0x20}
      - {series: arcadeq_skipped_updates_total, values: 0+0x30}
      - {series: arcadeq_refused_messages_total, values: 0+0x30}
      - {series: 'arcadeq_replay_transitions_total{event="inserted"}', values: 0+10000x30}
      - {series: 'arcadeq_replay_transitions_total{event="lost"}', values: 0+0x5 128+0x25}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 9m, exp_samples: []}
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
  - name: everything goes wrong after five minutes
    interval: 1m
    input_series:
      - {series: 'up{job="arcadeq", service="learner"}', values: 1+0x30}
      - {series: 'up{job="arcadeq", service="replay"}', values: 1+0x5 0+0x25}
      - {series: 'up{job="arcadeq", service="policy"}', values: 1+0x5 stale}
      - {series: 'up{job="arcadeq", service="env-server"}', values: 1+0x30}
      - {series: arcadeq_updates_total, values: 0+100x5 500+0x25}
      - {series: arcadeq_budget_spent, values: 0.5+0x30}
      - {series: arcadeq_skipped_updates_total, values: 0+0x5 3+0x25}
      - {series: 'arcadeq_replay_transitions_total{event="inserted"}', values: 0+10000x30}
      - {series: 'arcadeq_replay_transitions_total{event="lost"}', values: 0+0x5 0+1000x25}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 4m, exp_samples: []}
      - expr: sum by (alertname, service) (ALERTS{alertstate="firing"})
        eval_time: 13m
        exp_samples:
          - {labels: '{alertname="LearningStalled"}', value: 1}
          - {labels: '{alertname="LossNotFinite"}', value: 1}
          - {labels: '{alertname="DataDropped"}', value: 1}
          - {labels: '{alertname="ServiceDown", service="replay"}', value: 1}
          - {labels: '{alertname="ServiceDown", service="policy"}', value: 1}
