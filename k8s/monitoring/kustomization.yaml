apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [prometheus.yaml, grafana.yaml]
configMapGenerator:
  - name: prometheus
    files: [prometheus/prometheus.yml, prometheus/alerts.yml]
  - name: grafana-provisioning
    files: [grafana/datasources/prometheus.yml, grafana/dashboards/arcadeq.yml]
  - name: grafana-dashboards
    files: [grafana/dashboards/learning.json, grafana/dashboards/pipeline.json]
