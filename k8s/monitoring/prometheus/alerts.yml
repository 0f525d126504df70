groups:
  - name: arcadeq
    rules:
      - alert: LearningStalled
        expr: rate(arcadeq_updates_total[2m]) == 0 and arcadeq_budget_spent < 1
        for: 3m
        annotations:
          summary: The run has budget left, but makes no updates. `arcadeq cluster status` says what it waits for.
      - alert: ServiceDown
        expr: >
          up{job="arcadeq"} == 0
          or absent(up{service="learner"}) or absent(up{service="replay"})
          or absent(up{service="policy"}) or absent(up{service="env-server"})
        for: 2m
        annotations:
          summary: "The {{ $labels.service }} service is down."
      - alert: LossNotFinite
        expr: increase(arcadeq_skipped_updates_total[10m]) > 0
        annotations:
          summary: The learner left out updates whose loss or gradient was not finite.
      - alert: DataDropped
        # A lane that moves to another shard loses a few transitions, so scaling alone stays under 1%.
        expr: >
          sum(increase(arcadeq_replay_transitions_total{event="lost"}[10m]))
          > 0.01 * sum(increase(arcadeq_replay_transitions_total{event="inserted"}[10m]))
          or sum(increase(arcadeq_lost_steps_total[10m])) > 0.01 * sum(increase(arcadeq_steps_total[10m]))
          or sum(increase(arcadeq_refused_messages_total[10m])) > 0
        annotations:
          summary: Transitions are being lost, or messages refused.
