apiVersion: v1
kind: Service
metadata:
  name: k8snotes
spec:
  selector:
    app.kubernetes.io/name: k8snotes
  ports:
    - name: http
      port: 80
      targetPort: http
