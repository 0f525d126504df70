apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus # provisioned dashboards can only name a fixed one
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
    isDefault: true
    jsonData: {timeInterval: 5s}
