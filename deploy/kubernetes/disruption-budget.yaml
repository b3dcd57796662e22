apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: k8snotes
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # Slack being out of reach must not block a node's drain.
  selector:
    matchLabels:
      app.kubernetes.io/name: k8snotes
