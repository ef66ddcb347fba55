# With "make servers" running in another terminal: make run ENGINE=nats
apiVersion: serai.dev/v1
kind: Engine
metadata:
  name: orders
spec:
  uri: nats:orders?servers=127.0.0.1:14222
  stream: orders
---
apiVersion: serai.dev/v1
kind: DeadLetterQueue
metadata:
  name: default
spec:
  uri: aws2-sqs:serai-dead-letters?region=eu-west-1&accessKey=test&secretKey=test&overrideEndpoint=true&uriEndpointOverride=http://127.0.0.1:19324
---
apiVersion: serai.dev/v1
kind: Subscription
metadata:
  name: print-orders
spec:
  types: ["order.*"]
  subscriber:
    uri: log:orders
