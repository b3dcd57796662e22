apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver
  namespace: kube-system
  labels: {component: kube-apiserver, tier: control-plane}
  annotations:
    kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint: 10.0.0.10:6443
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  securityContext:
    seccompProfile: {type: RuntimeDefault}
  containers:
  - name: kube-apiserver
    image: registry.k8s.io/kube-apiserver:v1.34.1
    command:
    - kube-apiserver
    - --advertise-address=10.0.0.10
    - --allow-privileged=true
    - --authorization-mode=Node,RBAC
    - --client-ca-file=/pki/ca.crt
    # - --cloud-provider=external
    - --enable-admission-plugins=NodeRestriction
    - --enable-bootstrap-token-auth=true
    - --etcd-servers=https://127.0.0.1:2379
    - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
    - --secure-port=6443
    - --service-account-issuer=https://kubernetes.default.svc
    - --service-account-key-file=/pki/sa.pub
    - --service-cluster-ip-range=10.96.0.0/12
    livenessProbe:
      failureThreshold: 8
      initialDelaySeconds: 10
      timeoutSeconds: 15
      httpGet: {path: /livez, port: 6443, scheme: HTTPS}
    volumeMounts: [{name: pki, mountPath: /pki, readOnly: true}]
  volumes:
  - name: pki
    hostPath: {path: /etc/kubernetes/pki, type: DirectoryOrCreate}
---
apiVersion: v1
kind: Pod
metadata: {name: kube-controller-manager}
spec:
  containers:
  - image: registry.k8s.io/kube-controller-manager:v1.34.1
    command:
    - kube-controller-manager
    - --allocate-node-cidrs=true
    - --bind-address=127.0.0.1
    - --cloud-provider=external
    - --cluster-cidr=10.244.0.0/16
    - --controllers=*,bootstrapsigner,tokencleaner
    - --kubeconfig=/etc/kubernetes/controller-manager.conf
    - --leader-elect=true
    - --use-service-account-credentials=true
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
clusterName: production
kubernetesVersion: v1.34.1
networking: {dnsDomain: cluster.local, podSubnet: 10.244.0.0/16}
scheduler:
  extraArgs:
  - {name: bind-address, value: 0.0.0.0}
etcd:
  local:
    extraArgs:
    - {name: feature-gates, value: InitialCorruptCheck=true}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true, cacheTTL: 0s}
cgroupDriver: systemd
clusterDNS: [10.96.0.10]
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
evictionHard: {memory.available: 100Mi}
featureGates:
  RotateKubeletServerCertificate: true
logging: {flushFrequency: 0, verbosity: 0}
maxPods: 110
rotateCertificates: true
staticPodPath: /etc/kubernetes/manifests
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clusterCIDR: 10.244.0.0/16
metricsBindAddress: 0.0.0.0:10249
mode: iptables
