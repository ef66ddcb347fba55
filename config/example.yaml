# With no Engine declared, events are kept in the data folder. This subscription prints each one.
apiVersion: serai.dev/v1
kind: Subscription
metadata:
  name: print-orders
spec:
  types: ["order.*"]
  subscriber:
    uri: log:orders
