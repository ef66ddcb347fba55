# The bus, on the image of the Dockerfile. The operator builds nothing, so the image decides the Camel version.
apiVersion: camel.apache.org/v1
kind: Integration
metadata:
  name: serai
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: integration
          envFrom:
            - secretRef: {name: serai}
  traits:
    container:
      image: serai:0.1.0-SNAPSHOT
      port: 8080
      requestCPU: 500m
      limitCPU: "2"
      requestMemory: 640Mi
      limitMemory: 640Mi
    environment:
      vars:
        - SERAI_NAME=serai
        - SERAI_HTTP_PORT=8080
    mount:
      resources:
        - configmap:serai-resources@/etc/serai
    service:
      enabled: true
      auto: false
      type: ClusterIP
    health:
      enabled: true
      livenessProbeEnabled: true
      livenessProbe: /healthz
      livenessInitialDelay: 10
      readinessProbeEnabled: true
      readinessProbe: /readyz
