# Publishes an event each minute.
apiVersion: camel.apache.org/v1
kind: Pipe
metadata:
  name: heartbeat
spec:
  integration:
    template:
      spec:
        containers:
          - name: integration
            envFrom:
              - secretRef: {name: serai}
    dependencies: ["camel:kafka", "camel:aws2-sqs", "camel:yaml-dsl"]
    traits:
      camel:
        runtimeVersion: 3.31.0
        properties: [serai.name=heartbeat, serai.config=/etc/serai/engines.yaml, serai.data=/tmp/serai]
      mount:
        resources:
          - configmap:serai-resources@/etc/serai
  source:
    uri: timer:heartbeat?period=60000
  sink:
    ref: {apiVersion: camel.apache.org/v1, kind: Kamelet, name: serai-sink}
    properties:
      type: clock.ticked
      source: RAW(/heartbeat)
