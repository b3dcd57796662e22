apiVersion: apps/v1
kind: Deployment
metadata:
  name: add-ons
  labels: {app.kubernetes.io/name: add-ons}
spec:
  revisionHistoryLimit: 3
  template:
    spec:
      serviceAccountName: add-ons
      terminationGracePeriodSeconds: 30
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
      containers:
      - name: ingress
        image: registry.k8s.io/ingress-nginx/controller:v1.13.0
        args: [/nginx-ingress-controller, --healthz-port=10254, --logtostderr]
      - name: certificates
        image: quay.io/jetstack/cert-manager-controller:v1.18.0
        args: [--feature-gates=ServerSideApply=true, --v=2]
      - name: provisioner
        image: registry.k8s.io/sig-storage/csi-provisioner:v5.3.0
        args: ["--feature-gates=HonorPVReclaimPolicy=false,VolumeAttributesClass=false"]
      - name: autoscaler
        image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0
        command: [./cluster-autoscaler, --cloud-provider=aws, --address=:8085, --stderrthreshold=info]
        resources:
          limits: {memory: 600Mi}
        securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: old
  ownerReferences:
  - {apiVersion: extensions/v1beta1, kind: Deployment, name: old}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  clusterIP: 10.96.0.20
  externalTrafficPolicy: Local
  ipFamilyPolicy: SingleStack
  sessionAffinity: None
  ports: [{port: 80, targetPort: http}]
---
apiVersion: batch.example.com/v1beta1
kind: CronJob
metadata: {name: custom}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: cluster}
spec:
  groups:
  - name: cluster
    rules:
    - alert: Errors
      expr: sum(rate(apiserver_request_total{code=~"5.."}[5m])) > 1
    - alert: Slow
      expr: histogram_quantile(0.99, rate(apiserver_request_duration_seconds_bucket[5m])) > 1
    - alert: Memory
      expr: container_memory_working_set_bytes / kube_pod_container_resource_limits > 0.9
