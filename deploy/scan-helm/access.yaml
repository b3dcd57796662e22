# Helm keeps releases in Secrets or ConfigMaps. RBAC cannot narrow a list by type or label, so this lets the sender
# read every Secret and every ConfigMap.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: k8snotes-scan-helm
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: k8snotes-scan-helm
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: k8snotes-scan-helm
subjects:
  - kind: ServiceAccount
    name: k8snotes-scan
    namespace: k8snotes-scan
