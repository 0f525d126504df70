apiVersion: 1
providers:
  - name: arcadeq
    type: file
    options:
      path: $ARCADEQ_DASHBOARDS
