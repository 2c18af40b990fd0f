apiVersion: v1
kind: Service
metadata:
  name: kraul-web
spec:
  selector: { app: kraul, part: web }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kraul-web
spec:
  replicas: 2
  selector:
    matchLabels: { app: kraul, part: web }
  template:
    metadata:
      labels: { app: kraul, part: web }
    spec:
      containers:
        - name: kraul
          args: [serve]
          ports:
            - { name: http, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 20
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
