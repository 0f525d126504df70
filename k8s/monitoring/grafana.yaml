apiVersion: apps/v1
kind: Deployment
metadata:
  name: grafana
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: grafana}
  template:
    metadata:
      labels: {app.kubernetes.io/component: grafana}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: main
          image: docker.io/grafana/grafana:12.1.0
          env:
            - name: GF_SECURITY_ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: arcadeq, key: grafana-password}}
            - {name: GF_ANALYTICS_REPORTING_ENABLED, value: "false"}
            - {name: GF_PATHS_DATA, value: /tmp/grafana}
            - {name: GF_PATHS_PLUGINS, value: /tmp/grafana/plugins}
            - {name: GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH, value: /dashboards/learning.json}
            - {name: ARCADEQ_DASHBOARDS, value: /dashboards}
            - {name: PROMETHEUS_URL, value: "http://prometheus:9090"}
          ports: [{name: http, containerPort: 3000}]
          startupProbe: {httpGet: {path: /api/health, port: http}, failureThreshold: 30}
          livenessProbe: {httpGet: {path: /api/health, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /api/health, port: http}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {cpu: 1, memory: 1Gi}
          volumeMounts:
            - {name: provisioning, mountPath: /etc/grafana/provisioning}
            - {name: dashboards, mountPath: /dashboards}
      volumes:
        - name: provisioning
          configMap:
            name: grafana-provisioning
            items:
              - {key: prometheus.yml, path: datasources/prometheus.yml}
              - {key: arcadeq.yml, path: dashboards/arcadeq.yml}
        - {name: dashboards, configMap: {name: grafana-dashboards}}
---
apiVersion: v1
kind: Service
metadata:
  name: grafana
spec:
  selector: {app.kubernetes.io/component: grafana}
  ports: [{name: http, port: 3000, targetPort: http}]
