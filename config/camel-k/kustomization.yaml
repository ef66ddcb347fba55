# kubectl apply -k config/camel-k
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../kamelets
  - configmap.yaml
  - secret.yaml
  - integration.yaml
  - heartbeat.pipe.yaml
  - big-orders.pipe.yaml
