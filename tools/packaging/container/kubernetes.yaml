# Serves one claim to many pods. Change the image and --allow: see docs/containers.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shardnfs-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shardnfs-files
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shardnfs
spec:
  replicas: 1
  strategy:
    type: Recreate # only one daemon at a time can have the state directory
  selector:
    matchLabels: {app: shardnfs}
  template:
    metadata:
      labels: {app: shardnfs}
    spec:
      containers:
        - name: shardnfs
          image: localhost/shardnfs
          imagePullPolicy: IfNotPresent
          args:
            - --allow=192.0.2.0/24
            - --options=rw,insecure,no_root_squash
            - --nfs-versions=4
            - /srv/nfs
          ports:
            - containerPort: 2049
          livenessProbe:
            exec:
              command: [shardnfsctl, health]
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 20
          volumeMounts:
            - {name: state, mountPath: /var/lib/shardnfs}
            - {name: files, mountPath: /srv/nfs}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: shardnfs-state}
        - name: files
          persistentVolumeClaim: {claimName: shardnfs-files}
---
apiVersion: v1
kind: Service
metadata:
  name: shardnfs
spec:
  selector: {app: shardnfs}
  ports:
    - port: 2049
