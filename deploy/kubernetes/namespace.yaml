apiVersion: v1
kind: Namespace
metadata:
  name: k8snotes
  labels:
    pod-security.kubernetes.io/enforce: restricted
