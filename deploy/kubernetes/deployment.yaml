apiVersion: apps/v1
kind: Deployment
metadata:
  name: k8snotes
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: k8snotes
  template:
    metadata:
      labels:
        app.kubernetes.io/name: k8snotes
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "3000"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # The Service would add K8SNOTES_* variables.
      terminationGracePeriodSeconds: 35 # The pause below, and a drain of up to 25 s.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: k8snotes
      containers:
        - name: bot
          image: k8snotes
          args: [serve]
          envFrom:
            - secretRef:
                name: k8snotes
          env:
            - name: REDIS_URL # Named, so that a Secret without it stops the pod with a clear event.
              valueFrom:
                secretKeyRef:
                  name: k8snotes
                  key: REDIS_URL
            - name: PORT
              value: "3000"
            - name: K8SNOTES_HOST
              value: "::"
            - name: K8SNOTES_DATA_DIR
              value: /var/lib/k8snotes
            - name: K8SNOTES_LOG_FORMAT
              value: json
          ports:
            - name: http
              containerPort: 3000
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 45
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop: # Requests keep coming until the Service has dropped this pod.
              exec:
                command: [sleep, "5"]
          resources:
            requests:
              cpu: 100m
              memory: 320Mi
            limits:
              cpu: "2"
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: index
              mountPath: /var/lib/k8snotes
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: index
          emptyDir:
            sizeLimit: 512Mi
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
