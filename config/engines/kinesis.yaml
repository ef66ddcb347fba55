# With "make servers" running in another terminal: make run ENGINE=kinesis
apiVersion: serai.dev/v1
kind: Engine
metadata:
  name: orders
spec:
  uri: aws2-kinesis:orders?region=eu-west-1&accessKey=test&secretKey=test&overrideEndpoint=true&uriEndpointOverride=http://127.0.0.1:14567&dynamoDbEndpoint=http://127.0.0.1:18000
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
