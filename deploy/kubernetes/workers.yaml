# One workload an agent. More replicas than KRAUL_KAFKA_PARTITIONS would have nothing to do.
# A volume only saves time: a worker without its state restores it from Kafka.
apiVersion: v1
kind: Service
metadata:
  name: kraul-workers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { role: worker, app: kraul }
  ports:
    - { name: metrics, port: 9464 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kraul-frontier
  labels: { role: worker }
spec:
  replicas: 2
  serviceName: kraul-workers
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: kraul, part: frontier }
  template:
    metadata:
      labels: { app: kraul, part: frontier }
    spec:
      containers:
        - name: kraul
          args: [worker, frontier, fetcher]
          volumeMounts:
            - { name: state, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kraul-sitemap
  labels: { role: worker }
spec:
  replicas: 1
  selector:
    matchLabels: { app: kraul, part: sitemap }
  template:
    metadata:
      labels: { app: kraul, part: sitemap }
    spec:
      containers:
        - name: kraul
          args: [worker, sitemap]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kraul-extractor
  labels: { role: worker }
spec:
  replicas: 3
  serviceName: kraul-workers
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: kraul, part: extractor }
  template:
    metadata:
      labels: { app: kraul, part: extractor }
    spec:
      containers:
        - name: kraul
          args: [worker, extractor]
          volumeMounts:
            - { name: state, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kraul-indexer
  labels: { role: worker }
spec:
  replicas: 1
  selector:
    matchLabels: { app: kraul, part: indexer }
  template:
    metadata:
      labels: { app: kraul, part: indexer }
    spec:
      containers:
        - name: kraul
          args: [worker, indexer]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kraul-history
  labels: { role: worker }
spec:
  replicas: 1
  serviceName: kraul-workers
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: kraul, part: history }
  template:
    metadata:
      labels: { app: kraul, part: history }
    spec:
      containers:
        - name: kraul
          args: [worker, history]
          volumeMounts:
            - { name: state, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
